// A filter's weights along one axis. The arithmetic is that of Pillow's resize, down to its
// rounding, so that the pixels are too.
#ifndef MILLRACE_IMAGE_DETAIL_RESAMPLE_FILTER_BANK_HPP
#define MILLRACE_IMAGE_DETAIL_RESAMPLE_FILTER_BANK_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/image/detail/axis_plan.hpp"
#include "millrace/image/detail/unfused.hpp"
#include "millrace/image/detail/word_pairs.hpp"
#include "millrace/image/filter.hpp"

namespace millrace::inline v1::detail {

/// The bits of a weight after the point.
inline constexpr int weight_bits = 22;

inline double filter_value(filter kind, double distance) noexcept {
  const double x = std::abs(distance);
  if (kind == filter::bilinear) return x < 1 ? 1 - x : 0;
  // Keys's cubic with a = -0.5.
  if (x < 1) return unfused((unfused(1.5 * x) - 2.5) * x * x) + 1;
  return x < 2 ? (unfused((unfused((x - 5) * x) + 8) * x) - 4) * -0.5 : 0;
}

/// The weights of two neighbouring taps, as `256 * high + low`, so that SIMD multiplies of 16 bits
/// are exact. Each member holds two int16 values.
struct weight_pair {
  std::int32_t high = 0;
  std::int32_t low = 0;

  static weight_pair of(std::int32_t first, std::int32_t second) noexcept {
    return {word_pair(first >> 8, second >> 8), word_pair(first & 0xFF, second & 0xFF)};
  }
};

/// The source pixels that one output pixel is made of.
struct tap_span {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// The taps and weights of each wanted pixel of an axis, in unflipped order.
class filter_bank {
 public:
  /// Memory is taken for any span of a source of `extent` pixels, so that the next crop of it
  /// needs no more.
  void build(filter kind, const resample_axis& axis, std::size_t extent) {
    if (axis.scale() == 1 && axis.begin == std::floor(axis.begin)) kind = filter::nearest;
    const double widest = std::max(axis.length, static_cast<double>(extent));
    const double reach = filter_reach(kind, widest / static_cast<double>(axis.resized));
    most_taps_ = round_up(static_cast<std::size_t>(2 * std::max(reach, 1.0)) + 2, 2);
    spans_ = span_memory_.reserve<tap_span>(axis.count);
    weights_ = weight_memory_.reserve<weight_pair>(axis.count * most_taps_ / 2);
    auto* values = value_memory_.reserve<double>(most_taps_);
    if (kind == filter::nearest) return pick_nearest(axis);
    find_spans(kind, axis);
    for (std::size_t i = 0; i < axis.count; ++i) weigh(kind, axis, i, values);
  }

  [[nodiscard]] tap_span span(std::size_t pixel) const noexcept { return spans_[pixel]; }
  /// `pairs()` of them, padded with zeros.
  [[nodiscard]] const weight_pair* weights(std::size_t pixel) const noexcept {
    return weights_ + pixel * pairs_;
  }
  /// One of those as a real number.
  [[nodiscard]] float weight(std::size_t pixel, std::size_t tap) const noexcept {
    const weight_pair& pair = weights(pixel)[tap / 2];
    const auto half = [&](std::int32_t both) {
      return static_cast<std::int16_t>(both >> (16 * (tap % 2)));
    };
    return static_cast<float>(256 * half(pair.high) + half(pair.low)) / (1 << weight_bits);
  }
  [[nodiscard]] std::size_t pairs() const noexcept { return pairs_; }
  /// A bound on `2 * pairs()` that does not depend on the crop.
  [[nodiscard]] std::size_t most_taps() const noexcept { return most_taps_; }

 private:
  /// The middle of wanted pixel `i`, counted from the first source pixel that the span touches.
  static double center(const resample_axis& axis, std::size_t i, double origin) noexcept {
    return axis.begin - origin +
           unfused((static_cast<double>(axis.first + i) + 0.5) * axis.scale());
  }

  static std::int64_t edge_near(double position) noexcept {
    return static_cast<std::int64_t>(position + 0.5);  // NOLINT(*-roundings): Pillow rounds so.
  }

  void pick_nearest(const resample_axis& axis) noexcept {
    pairs_ = 1;
    const double origin = std::floor(axis.begin);
    const double scale = axis.scale();
    double position = axis.begin - origin + scale / 2;
    for (std::size_t skipped = 0; skipped < axis.first; ++skipped) position += scale;
    for (std::size_t i = 0; i < axis.count; ++i, position += scale) {
      spans_[i] = {static_cast<std::uint32_t>(origin + std::floor(position)), 1};
      weights_[i] = weight_pair::of(1 << weight_bits, 0);
    }
  }

  void find_spans(filter kind, const resample_axis& axis) noexcept {
    origin_ = std::floor(axis.begin);
    const auto limit = static_cast<std::int64_t>(std::ceil(axis.begin + axis.length) - origin_);
    const double reach = filter_reach(kind, axis.scale());
    std::uint32_t longest = 0;
    for (std::size_t i = 0; i < axis.count; ++i) {
      const double middle = center(axis, i, origin_);
      const auto first = std::max<std::int64_t>(edge_near(middle - reach), 0);
      const auto end = std::min(edge_near(middle + reach), limit);
      spans_[i] = {static_cast<std::uint32_t>(static_cast<std::int64_t>(origin_) + first),
                   static_cast<std::uint32_t>(end - first)};
      longest = std::max(longest, spans_[i].count);
    }
    pairs_ = ceil_div(longest, 2);
  }

  void weigh(filter kind, const resample_axis& axis, std::size_t i, double* values) noexcept {
    const auto [first, count] = spans_[i];
    const double middle = center(axis, i, origin_);
    const double step = 1 / std::max(axis.scale(), 1.0);
    double sum = 0;
    for (std::uint32_t tap = 0; tap < count; ++tap) {
      values[tap] = filter_value(kind, unfused((first + tap - origin_ - middle + 0.5) * step));
      sum += values[tap];
    }
    const auto fixed = [&, taps = count](std::size_t tap) {
      if (tap >= taps) return 0;
      const double weight = values[tap] / sum * (1 << weight_bits);
      return static_cast<std::int32_t>(weight + std::copysign(0.5, weight));
    };
    for (std::size_t pair = 0; pair < pairs_; ++pair) {
      weights_[i * pairs_ + pair] = weight_pair::of(fixed(2 * pair), fixed(2 * pair + 1));
    }
  }

  scratch_buffer span_memory_;
  scratch_buffer weight_memory_;
  scratch_buffer value_memory_;
  tap_span* spans_ = nullptr;
  weight_pair* weights_ = nullptr;
  std::size_t pairs_ = 0;
  std::size_t most_taps_ = 0;
  double origin_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RESAMPLE_FILTER_BANK_HPP
