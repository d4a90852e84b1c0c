// Counts the zeros in a layer's input.
#ifndef MILLRACE_CONV_DETAIL_ZEROS_HPP
#define MILLRACE_CONV_DETAIL_ZEROS_HPP

#include <algorithm>
#include <cstddef>
#include <optional>

#include "millrace/conv/detail/geometry.hpp"

namespace millrace::inline v1::detail {

/// An input's values, as runs with gaps between them. With no runs, it stands for any input
/// that has no zeros.
template <class Value>
struct value_runs {
  const Value* first = nullptr;
  std::size_t runs = 0;
  std::size_t length = 0;
  std::size_t pitch = 0;
  Value zero = 0;  ///< The zero point, if the values are quantised.

  /// A channels-last tensor has `pixel_pitch` values from one pixel to the next. 0 is for no gaps.
  static value_runs of(const Value* values, const image_batch& sizes, std::size_t pixel_pitch = 0,
                       Value zero = 0) noexcept {
    if (pixel_pitch <= sizes.channels) return {values, 1, sizes.size(), 0, zero};
    return {values, sizes.images * sizes.plane(), sizes.channels, pixel_pitch, zero};
  }

  [[nodiscard]] std::optional<double> zero_share() const noexcept {
    if (runs * length == 0) return std::nullopt;
    std::size_t zeros = 0;
    for (std::size_t run = 0; run < runs; ++run) zeros += zeros_at(run, 0, length);
    return static_cast<double>(zeros) / static_cast<double>(runs * length);
  }

  /// An estimate within a few percent, from sample positions that depend on the shape alone.
  [[nodiscard]] double sampled_zero_share() const noexcept {
    constexpr std::size_t samples = 64;
    constexpr double golden_ratio = 0.6180339887;  // Its multiples favour no row or channel.
    if (runs * length == 0) return 0;
    const std::size_t each = std::min<std::size_t>(length, 16);
    std::size_t zeros = 0;
    double share = 0;
    for (std::size_t i = 0; i < samples; ++i) {
      share += golden_ratio - (share + golden_ratio >= 1 ? 1 : 0);
      const auto place = static_cast<std::size_t>(share * static_cast<double>(runs * length));
      zeros += zeros_at(place / length, std::min(place % length, length - each), each);
    }
    return static_cast<double>(zeros) / static_cast<double>(samples * each);
  }

 private:
  [[nodiscard]] std::size_t zeros_at(std::size_t run, std::size_t start,
                                     std::size_t count) const noexcept {
    const Value* const from = first + run * pitch + start;
    std::size_t zeros = 0;
    for (std::size_t i = 0; i < count; ++i) zeros += static_cast<std::size_t>(from[i] == zero);
    return zeros;
  }
};

using input_runs = value_runs<float>;

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_ZEROS_HPP
