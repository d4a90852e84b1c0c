// Fills a rectangle with noise: uniform on levels, and standard normal on floats.
#ifndef MILLRACE_LOAD_DETAIL_TRANSFORMS_NOISE_HPP
#define MILLRACE_LOAD_DETAIL_TRANSFORMS_NOISE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/core/random.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

template <class Value>
struct noise_row {
  Value* out;  ///< With room for whole vectors.
  std::size_t width;
  std::size_t channels;
  std::size_t plane_step;     ///< 1 if the channels are interleaved.
  std::array<float, 3> mean;  ///< Floats are normalised by these.
  std::array<float, 3> stddev;
};

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/load/detail/transforms/noise_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// Fills `block` of a contiguous image. The draws go by row, then channel, then column, so the
/// noise does not depend on the layout.
template <class Value>
void fill_with_noise(Value* values, image_size size, std::size_t channels, layout order,
                     const rectangle& block, random_stream& random,
                     const std::array<float, 3>& mean = {},
                     const std::array<float, 3>& stddev = {}) {
  constexpr std::size_t most_lanes = 8;
  const std::size_t room = round_up(size.width, most_lanes);
  const std::size_t pixel_step = order == layout::hwc ? channels : 1;
  thread_scratch<noise_row<Value>> memory;
  const noise_row<Value> row{memory.template reserve<Value>(channels * room),
                             block.width,
                             channels,
                             order == layout::hwc ? 1 : room,
                             mean,
                             stddev};
  for (std::size_t y = block.top; y < block.bottom(); ++y) {
    dispatch([&](auto target) { make_noise(target, row, random); });
    for (std::size_t plane = 0; plane < channels / pixel_step; ++plane) {
      std::copy_n(row.out + plane * room, block.width * pixel_step,
                  values + plane * size.area() + (y * size.width + block.left) * pixel_step);
    }
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_NOISE_HPP
