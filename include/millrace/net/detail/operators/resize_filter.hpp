// The input indices and weights for each output index along an axis of a Resize.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_RESIZE_FILTER_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_RESIZE_FILTER_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/kernels/arguments.hpp"

namespace millrace::inline v1::detail {

struct resize_modes {
  explicit resize_modes(const node& given)
      : mode{given.choice("mode", {"nearest", "linear", "cubic"})},
        coordinates{given.opset < 11
                        ? "asymmetric"
                        : given.choice("coordinate_transformation_mode",
                                       {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                        "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                        "tf_crop_and_resize"})},
        rounding{given.opset < 11
                     ? "by_direction"
                     : given.choice("nearest_mode",
                                    {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})},
        fit{given.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"})},
        cubic_a{given.number("cubic_coeff_a", -0.75F)},
        outside_value{given.number("extrapolation_value", 0)},
        excludes_outside{given.flag("exclude_outside")},
        antialiases{given.flag("antialias")} {}

  [[nodiscard]] bool crops() const noexcept { return coordinates == "tf_crop_and_resize"; }

  std::string_view mode;
  std::string_view coordinates;
  std::string_view rounding;
  std::string_view fit;
  double cubic_a;
  float outside_value;
  bool excludes_outside;
  bool antialiases;
};

/// Coordinates are computed in float32, so that ties round as in PyTorch and ONNX Runtime.
struct resized_axis {
  std::size_t old_length = 0;
  std::size_t length = 0;
  float scale = 1;
  float start = 0;  ///< `start` and `end` are the roi, as fractions of the axis.
  float end = 1;

  [[nodiscard]] float source_of(std::size_t index, const resize_modes& modes) const noexcept {
    const auto x = static_cast<float>(index);
    const auto count = static_cast<float>(length);
    const auto old_count = static_cast<float>(old_length);
    const std::string_view rule = modes.coordinates;
    if (scale == 1 && !modes.crops()) return x;  // Such as the batch, under any rule.
    if (rule == "asymmetric") return x / scale;
    if (rule == "tf_half_pixel_for_nn") return (x + 0.5F) / scale;
    if (rule == "align_corners") return length == 1 ? 0 : x * (old_count - 1) / (count - 1);
    if (rule == "pytorch_half_pixel" && length == 1) return 0;
    if (modes.crops()) {
      return length == 1
                 ? (start + end) / 2 * (old_count - 1)
                 : start * (old_count - 1) + x * (end - start) * (old_count - 1) / (count - 1);
    }
    const float shift =
        rule == "half_pixel_symmetric" ? old_count / 2 * (1 - count / (scale * old_count)) : 0;
    return shift + (x + 0.5F) / scale - 0.5F;
  }
};

/// Before opset 11 there is no `nearest_mode`, and ONNX Runtime rounds up where it shrinks.
inline double nearest_index(double source, std::string_view rounding, float scale) noexcept {
  if (rounding == "by_direction") rounding = scale < 1 ? "ceil" : "floor";
  if (rounding == "floor") return std::floor(source);
  if (rounding == "ceil") return std::ceil(source);
  // A scale such as 7/6 is rounded, which can take an exact tie to either side.
  const double half = 0.5 + (std::abs(source) + 1) * std::numeric_limits<float>::epsilon();
  return rounding == "round_prefer_ceil" ? std::floor(source + half) : std::ceil(source - half);
}

inline double tap_weight(const resize_modes& modes, double distance) noexcept {
  const double x = std::abs(distance);
  const double a = modes.cubic_a;
  if (modes.mode == "linear") return std::max(1 - x, 0.0);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? ((x - 5) * x + 8) * x * a - 4 * a : 0;
}

/// The input and output lengths must not be 0.
inline axis_filter filter_for(const resized_axis& axis, const resize_modes& modes) {
  const bool is_nearest = modes.mode == "nearest";
  const auto last = static_cast<double>(axis.old_length - 1);
  const double stretch =
      modes.antialiases ? std::clamp<double>(1 / axis.scale, 1, 2 * last + 2) : 1;
  const double reach = std::ceil((modes.mode == "cubic" ? 2 : 1) * stretch);
  axis_filter filter{axis.length, is_nearest ? 1 : 2 * static_cast<std::size_t>(reach),
                     round_up(axis.length, widest_vector)};
  filter.indices.resize(filter.taps * filter.pitch);
  filter.weights.resize(filter.indices.size());
  filter.constants.resize(filter.pitch);
  for (std::size_t j = 0; j < axis.length; ++j) {
    const double source = axis.source_of(j, modes);
    if (!std::isfinite(source) || (modes.crops() && (source < 0 || source > last))) {
      filter.constants[j] = modes.outside_value;
      continue;
    }
    double index = is_nearest ? nearest_index(source, modes.rounding, axis.scale)
                              : std::floor(source) - reach + 1;
    double sum = 0;
    for (std::size_t at = j; at < filter.indices.size(); at += filter.pitch, ++index) {
      const bool counts = !modes.excludes_outside || (index >= 0 && index <= last);
      const double weight = is_nearest ? 1
                            : counts   ? tap_weight(modes, (index - source) / stretch)
                                       : 0;
      filter.indices[at] = static_cast<std::int32_t>(std::clamp(index, 0.0, last));
      filter.weights[at] = static_cast<float>(weight);
      sum += weight;
    }
    for (std::size_t at = j; at < filter.indices.size() && sum != 0; at += filter.pitch) {
      filter.weights[at] = static_cast<float>(filter.weights[at] / sum);
    }
  }
  return filter;
}

/// The repeat count, if the filter is nearest-neighbour upsampling by an integer.
inline std::optional<std::size_t> repeats_of(const axis_filter& filter,
                                             std::size_t old_length) noexcept {
  if (filter.length % old_length != 0) return std::nullopt;
  const std::size_t repeats = filter.length / old_length;
  for (std::size_t j = 0; j < filter.length; ++j) {
    float own = 0;
    for (std::size_t at = j; at < filter.indices.size(); at += filter.pitch) {
      const bool is_own = static_cast<std::size_t>(filter.indices[at]) == j / repeats;
      if (!is_own && filter.weights[at] != 0) return std::nullopt;
      own += filter.weights[at];
    }
    if (own != 1) return std::nullopt;
  }
  return repeats;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_RESIZE_FILTER_HPP
