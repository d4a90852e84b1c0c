// Compiles a raster's kernels, and converts its rows.
#ifndef MILLRACE_IMAGE_DETAIL_RASTER_ROWS_HPP
#define MILLRACE_IMAGE_DETAIL_RASTER_ROWS_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "millrace/core/detail/simd/barrier.hpp"
#include "millrace/image/detail/raster/elements.hpp"
#include "millrace/image/raster.hpp"

namespace millrace::inline v1::detail {

struct row_conversion {
  bool mirrors = false;
  bool scales = false;  ///< As `write_scaled` does, by these two.
  float factor = 1;
  band_statistics statistics = {};
};

/// The source column and the weight of each output's first tap, then of each one's second, and so
/// on.
struct raster_taps {
  std::size_t pitch = 0;  ///< The outputs, rounded up to whole vectors.
  std::vector<std::int32_t> columns;
  std::vector<float> weights;
};

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/image/detail/raster/kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// Reads one row of a raster as floats, from left to right.
inline void read_reals(const raster_view& from, std::size_t channel, std::size_t y, float* out,
                       row_conversion how = {}) {
  how.mirrors = from.mirrored;
  with_raster_type(from.element, [&]<class T>(T /*type*/) {
    const auto* const in = reinterpret_cast<const T*>(from.row(channel, y));
    dispatch_narrow([&](auto target) { convert_values(target, in, from.size.width, how, out); });
  });
}

/// Writes floats as values of `element`.
inline void write_reals(const float* in, std::size_t count, element_type element, std::byte* out) {
  with_raster_type(element, [&]<class T>(T /*type*/) {
    dispatch_narrow(
        [&](auto target) { convert_values(target, in, count, {}, reinterpret_cast<T*>(out)); });
  });
}

/// Copies one row of a raster, from left to right.
inline void copy_raster_row(const raster_view& from, std::size_t channel, std::size_t y,
                            std::byte* out) {
  const std::size_t count = from.size.width;
  if (!from.mirrored)
    return void(std::memcpy(out, from.row(channel, y), count * size_of(from.element)));
  with_raster_type(from.element, [&]<class T>(T /*type*/) {
    const auto* const in = reinterpret_cast<const T*>(from.row(channel, y));
    dispatch_narrow([&](auto target) {
      convert_values(target, in, count, {.mirrors = true}, reinterpret_cast<T*>(out));
    });
  });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RASTER_ROWS_HPP
