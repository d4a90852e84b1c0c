// The checked sizes of a layer and of one call of it. Kernels trust what passes here.
#ifndef MILLRACE_CONV_DETAIL_GEOMETRY_HPP
#define MILLRACE_CONV_DETAIL_GEOMETRY_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include "millrace/conv/options.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/shape.hpp"

namespace millrace::inline v1::detail {

using shape4 = std::array<std::size_t, 4>;

struct index_range {
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] std::size_t end() const noexcept { return first + count; }
};

/// A sliding window along one axis. `before` and `after` are the padding.
struct window_axis {
  // Kernels keep coordinates, and a vector's worth of strides, in 32-bit lanes.
  static constexpr std::size_t max_extent = std::size_t{1} << 30U;
  static constexpr std::size_t max_step = std::size_t{1} << 24U;

  std::size_t taps = 1;
  std::size_t stride = 1;
  std::size_t dilation = 1;
  std::size_t before = 0;
  std::size_t after = 0;

  /// The distance from the first tap to the last.
  [[nodiscard]] std::size_t reach() const noexcept { return (taps - 1) * dilation; }

  [[nodiscard]] bool is_pointwise() const noexcept {
    return taps == 1 && stride == 1 && before == 0 && after == 0;
  }

  /// The taps of the window of `output` whose padded coordinates are from `low` up to `high`.
  [[nodiscard]] index_range taps_within(std::size_t output, std::size_t low,
                                        std::size_t high) const noexcept {
    const std::size_t start = output * stride;
    const auto taps_before = [&](std::size_t limit) {
      return std::min(ceil_div(std::max(limit, start) - start, dilation), taps);
    };
    return {taps_before(low), taps_before(high) - taps_before(low)};
  }

  /// The first input in the window of `output`, and the number of taps that are not in padding.
  [[nodiscard]] index_range inputs_under(std::size_t output, std::size_t extent) const noexcept {
    const index_range inside = taps_within(output, before, before + extent);
    return {inside.count == 0 ? 0 : output * stride + inside.first * dilation - before,
            inside.count};
  }

  void check() const;

  /// The output size for an input of size `extent`. `dimension` names the axis in errors.
  [[nodiscard]] std::size_t outputs(std::size_t extent, std::string_view dimension) const;

 private:
  static void check_range(std::string_view what, std::size_t value, std::size_t least,
                          std::size_t most);
};

/// What is known of a layer before it sees an input. Within a group it is a matrix product: a row
/// of the weights for each output channel, a column for each input channel and tap.
struct layer_geometry {
  layer_geometry(const shape4& weights, const conv_options& options);

  [[nodiscard]] std::size_t taps() const noexcept { return y.taps * x.taps; }
  [[nodiscard]] std::size_t columns() const noexcept { return channels * taps(); }
  [[nodiscard]] std::size_t weights() const noexcept { return groups * rows * columns(); }

  std::size_t groups;
  std::size_t rows;      ///< Output channels of one group.
  std::size_t channels;  ///< Input channels of one group.
  window_axis y;
  window_axis x;
};

/// The share of aligned groups of four input channels whose weights are zero, at one tap.
template <class Weights>
double zero_k_group_share(const layer_geometry& layer, const Weights& oihw) noexcept {
  if (layer.channels % 4 != 0) return 0;
  const std::size_t taps = layer.taps();
  std::size_t zeros = 0;
  for (std::size_t first = 0; first < oihw.size(); first += 4 * taps) {
    for (std::size_t i = first; i < first + taps; ++i) {
      bool is_zero = true;  // With no branch, which pruned weights would mispredict.
      for (std::size_t channel = 0; channel < 4; ++channel)
        is_zero &= oihw[i + channel * taps] == 0;
      zeros += is_zero ? 4 : 0;
    }
  }
  return static_cast<double>(zeros) / static_cast<double>(oihw.size());
}

/// The sizes of an NCHW tensor.
struct image_batch {
  explicit image_batch(const shape4& sizes) noexcept
      : images{sizes[0]}, channels{sizes[1]}, height{sizes[2]}, width{sizes[3]} {}

  [[nodiscard]] shape4 shape() const noexcept { return {images, channels, height, width}; }
  [[nodiscard]] std::size_t plane() const noexcept { return height * width; }
  [[nodiscard]] std::size_t image() const noexcept { return channels * plane(); }
  [[nodiscard]] std::size_t size() const noexcept { return images * image(); }

  void check(std::string_view what) const {
    checked_product({images + (images == 0 ? 1 : 0), channels, height, width, 2 * sizeof(float)},
                    what);
  }

  std::size_t images;
  std::size_t channels;
  std::size_t height;
  std::size_t width;
};

struct call_geometry : layer_geometry {
  call_geometry(const layer_geometry& layer, const shape4& input);

  /// Unchecked, for estimates.
  call_geometry(const layer_geometry& layer, const image_batch& input, const image_batch& output)
      : layer_geometry{layer}, in{input}, out{output} {}

  /// The rows of the input that the windows of some output rows reach.
  [[nodiscard]] index_range input_rows(index_range output_rows) const noexcept {
    const auto inside = [&](std::size_t padded_row) {
      return std::clamp(padded_row, y.before, y.before + in.height) - y.before;
    };
    const std::size_t top = inside(output_rows.first * y.stride);
    return {top, inside((output_rows.end() - 1) * y.stride + y.reach() + 1) - top};
  }

  /// The call that makes just `output_rows`, from just their `input_rows`.
  [[nodiscard]] call_geometry band(index_range output_rows) const noexcept {
    call_geometry part = *this;
    part.in.height = input_rows(output_rows).count;
    part.out.height = output_rows.count;
    part.y.before -= std::min(y.before, output_rows.first * y.stride);
    return part;
  }

  image_batch in;
  image_batch out;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_GEOMETRY_HPP
