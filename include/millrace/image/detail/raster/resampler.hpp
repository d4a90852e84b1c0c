// Resizes a raster with the uint8 images' filters, but in float32 and rounding once.
#ifndef MILLRACE_IMAGE_DETAIL_RASTER_RESAMPLER_HPP
#define MILLRACE_IMAGE_DETAIL_RASTER_RESAMPLER_HPP

#include <cstddef>
#include <cstdint>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/detail/raster/rows.hpp"
#include "millrace/image/detail/resample/filter_bank.hpp"

namespace millrace::inline v1::detail {

/// Keeps its working memory from one raster to the next.
class raster_resampler {
 public:
  /// Rows are summed first, which needs no gather, and leaves fewer values that do.
  void run(const raster_view& from, filter kind, const resample_axis& x, const resample_axis& y,
           raster& into) {
    into.reset(from.element, {x.count, y.count}, from.channels);
    lay_out_columns(kind, x, from);
    bank_.build(kind, y, from.size.height);
    row_.resize(from.size.width + taps_.pitch);
    float* const narrowed = row_.data() + from.size.width;
    for (std::size_t row = 0; row < y.count; ++row) {
      const tap_span rows = bank_.span(row);
      weights_.resize(rows.count);
      for (std::size_t tap = 0; tap < rows.count; ++tap) weights_[tap] = bank_.weight(row, tap);
      for (std::size_t channel = 0; channel < from.channels; ++channel) {
        with_raster_type(from.element, [&]<class T>(T /*type*/) {
          const auto* const first = reinterpret_cast<const T*>(from.row(channel, rows.first));
          const std::ptrdiff_t step = from.row_step / static_cast<std::ptrdiff_t>(sizeof(T));
          dispatch_narrow([&](auto target) {
            weigh_rows(target, first, step, weights_, from.size.width, row_.data());
            weigh_columns(target, row_.data(), taps_, narrowed);
          });
        });
        write_reals(narrowed, x.count, from.element, into.row(channel, row));
      }
    }
  }

 private:
  void lay_out_columns(filter kind, const resample_axis& x, const raster_view& from) {
    constexpr std::size_t most_lanes = 8;
    bank_.build(kind, x, from.size.width);
    taps_.pitch = round_up(x.count, most_lanes);
    taps_.columns.clear();
    taps_.weights.clear();
    for (std::size_t pixel = 0; pixel < x.count; ++pixel) {
      const auto [first, count] = bank_.span(pixel);
      if (count * taps_.pitch > taps_.weights.size()) {
        taps_.columns.resize(count * taps_.pitch);
        taps_.weights.resize(count * taps_.pitch);
      }
      for (std::size_t tap = 0; tap < count; ++tap) {
        const std::size_t column = from.mirrored ? from.size.width - 1 - first - tap : first + tap;
        taps_.columns[tap * taps_.pitch + pixel] = static_cast<std::int32_t>(column);
        taps_.weights[tap * taps_.pitch + pixel] = bank_.weight(pixel, tap);
      }
    }
  }

  filter_bank bank_;
  raster_taps taps_;
  std::vector<float> weights_;  // Of one output row.
  std::vector<float> row_;      // The sum of its source rows, and then that resized.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RASTER_RESAMPLER_HPP
