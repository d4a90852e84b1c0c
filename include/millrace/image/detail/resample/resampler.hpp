// Resizes in two passes, across and then down, holding only the rows that the filter spans.
#ifndef MILLRACE_IMAGE_DETAIL_RESAMPLE_RESAMPLER_HPP
#define MILLRACE_IMAGE_DETAIL_RESAMPLE_RESAMPLER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/image/detail/resample/filter_bank.hpp"
#include "millrace/image/detail/sink.hpp"
#include "millrace/image/filter.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

struct column_taps {
  std::size_t offset;  ///< Of the first tap in a row, in bytes.
  const weight_pair* weights;
};

/// The horizontal pass, laid out for its kernel.
struct column_filter {
  using shuffle = std::array<std::uint8_t, 16>;

  const column_taps* taps = nullptr;  ///< In output order, padded to an even count.
  std::size_t count = 0;
  std::size_t pairs = 0;
  std::size_t source_channels = 0;
  std::size_t channels = 0;
  std::size_t bytes_read = 0;  ///< From the start of a row. It may be more than the row has.
  /// Of four source pixels, these pair up each channel of the first two and the last two as int16.
  alignas(16) shuffle near_taps{};
  alignas(16) shuffle far_taps{};
  /// Drops the unused channels of two results of four int16 each.
  alignas(16) shuffle close_gaps{};

  void make_shuffles() noexcept {
    constexpr std::uint8_t zero = 0x80;
    near_taps.fill(zero);
    far_taps.fill(zero);
    for (std::size_t channel = 0; channel < channels; ++channel) {
      for (std::size_t pixel = 0; pixel < 2; ++pixel) {
        const std::size_t lane = 4 * channel + 2 * pixel;
        near_taps[lane] = static_cast<std::uint8_t>(pixel * source_channels + channel);
        far_taps[lane] = static_cast<std::uint8_t>((pixel + 2) * source_channels + channel);
        const std::size_t kept = 2 * (pixel * channels + channel);
        close_gaps[kept] = static_cast<std::uint8_t>(8 * pixel + 2 * channel);
        close_gaps[kept + 1] = static_cast<std::uint8_t>(close_gaps[kept] + 1);
      }
    }
  }
};

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/image/detail/resample/kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// Keeps its working memory from one image to the next.
class resampler {
 public:
  /// `whole` is the size of the image that `source` is part of. Memory is taken for any crop of it.
  void run(const image_view& source, image_size whole, filter kind, const resample_axis& x,
           const resample_axis& y, const pixel_sink& out) {
    across_.build(kind, x, whole.width);
    down_.build(kind, y, whole.height);
    lay_out_columns(source, x);
    const std::size_t values = x.count * columns_.channels;
    ring_rows_ = down_.most_taps() + 2;
    ring_pitch_ = round_up(values + 16, cache_line);
    ring_ = ring_memory_.reserve<std::int16_t>(ring_rows_ * ring_pitch_);
    spare_pitch_ = (std::max(whole.width, source.width()) + across_.most_taps()) * 4 + 16;
    spare_ = spare_memory_.reserve<std::uint8_t>(2 * spare_pitch_);
    auto* rows = row_list_memory_.reserve<const std::int16_t*>(down_.most_taps());
    auto* result = result_memory_.reserve<std::uint8_t>(ring_pitch_);
    const auto order =
        is_blue_first(source.order()) ? channel_order::bgr : plain_order(columns_.channels);

    std::size_t next_row = 0;
    for (std::size_t i = 0; i < y.count; ++i) {
      const tap_span taps = down_.span(i);
      next_row = std::max<std::size_t>(next_row, taps.first);
      for (; next_row < taps.first + taps.count; next_row += 2) filter_two_rows(source, next_row);

      for (std::uint32_t tap = 0; tap < taps.count; ++tap) rows[tap] = ring_row(taps.first + tap);
      if (taps.count % 2 != 0) rows[taps.count] = rows[0];  // Its weight is 0.
      dispatch([&](auto target) {
        filter_down(target, rows, down_.weights(i), ceil_div(taps.count, 2), values, result);
      });
      out.at(0, y.flipped ? y.count - 1 - i : i).write({result, {x.count, 1}, order});
    }
  }

 private:
  /// Far enough to hide a trip to memory, and near enough to stay in the first cache.
  static constexpr std::size_t rows_ahead = 4;

  void lay_out_columns(const image_view& source, const resample_axis& x) {
    auto* taps = tap_memory_.reserve<column_taps>(x.count + 1);
    for (std::size_t i = 0; i < x.count; ++i) {
      taps[x.flipped ? x.count - 1 - i : i] = {across_.span(i).first * source.channels(),
                                               across_.weights(i)};
    }
    taps[x.count] = taps[0];
    const std::size_t last_load = across_.span(x.count - 1).first + (across_.pairs() - 1) / 2 * 4;
    columns_ = {.taps = taps,
                .count = x.count,
                .pairs = across_.pairs(),
                .source_channels = source.channels(),
                .channels = std::min<std::size_t>(source.channels(), 3),
                .bytes_read = last_load * source.channels() + 16};
    columns_.make_shuffles();
  }

  void filter_two_rows(const image_view& source, std::size_t y) {
    prefetch_row(source, y + rows_ahead);
    prefetch_row(source, y + rows_ahead + 1);
    const std::array in{
        readable_row(source, y, spare_),
        readable_row(source, std::min(y + 1, source.height() - 1), spare_ + spare_pitch_)};
    const std::array out{ring_row(y), ring_row(y + 1)};
    dispatch([&](auto target) { filter_across(target, columns_, in, out); });
  }

  /// The CPU's own prefetcher loses its way among the short rows of a crop, and keeps up on long
  /// ones.
  [[gnu::always_inline]] static void prefetch_row(const image_view& source,
                                                  std::size_t y) noexcept {
    if (y >= source.height()) return;
    const std::size_t bytes = std::min<std::size_t>(source.row_bytes(), 2048);
    for (std::size_t i = 0; i < bytes; i += cache_line) __builtin_prefetch(source.at(0, y) + i);
  }

  /// A row, or a copy of it in `spare` if the kernel would read past the end of the source.
  const std::uint8_t* readable_row(const image_view& source, std::size_t y,
                                   std::uint8_t* spare) const noexcept {
    const std::size_t remaining = (source.height() - 1 - y) * source.pitch() + source.row_bytes();
    if (columns_.bytes_read <= remaining) return source.at(0, y);
    std::copy_n(source.at(0, y), source.row_bytes(), spare);
    return spare;
  }

  [[nodiscard]] std::int16_t* ring_row(std::size_t y) const noexcept {
    return ring_ + y % ring_rows_ * ring_pitch_;
  }

  filter_bank across_;
  filter_bank down_;
  column_filter columns_;
  std::int16_t* ring_ = nullptr;  ///< The latest rows of the horizontal pass.
  std::size_t ring_rows_ = 0;
  std::size_t ring_pitch_ = 0;
  std::uint8_t* spare_ = nullptr;
  std::size_t spare_pitch_ = 0;
  scratch_buffer tap_memory_;
  scratch_buffer ring_memory_;
  scratch_buffer spare_memory_;
  scratch_buffer row_list_memory_;
  scratch_buffer result_memory_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RESAMPLE_RESAMPLER_HPP
