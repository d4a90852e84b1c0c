// The definitions behind erase.hpp.
#ifndef MILLRACE_LOAD_TRANSFORMS_ERASE_IPP
#define MILLRACE_LOAD_TRANSFORMS_ERASE_IPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/detail/sink.hpp"
#include "millrace/load/detail/transforms/noise.hpp"
#include "millrace/load/detail/transforms/portable_math.hpp"
#include "millrace/load/transforms/crop.hpp"
#include "millrace/load/transforms/erase.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE random_erasing::random_erasing(const random_erasing_options& options)
    : options_{options} {
  detail::checked_probability(options.probability, "random_erasing");
  detail::check_interval(options.scale, 0, 1, "random_erasing", "scale");
  detail::check_interval(options.ratio, 1e-6, 1e6, "random_erasing", "ratio");
  for (const double value : options.value.values) {
    detail::checked(value, -1e9, 1e9, "random_erasing", "value");
  }
}

MILLRACE_INLINE rectangle random_erasing::draw(image_size outer, random_stream& random) const {
  if (!random.chance(options_.probability)) return {};
  const interval log_ratio{detail::portable_log(options_.ratio.low),
                           detail::portable_log(options_.ratio.high)};
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area =
        static_cast<double>(outer.area()) * random.uniform(options_.scale.low, options_.scale.high);
    const double ratio = detail::portable_exp(random.uniform(log_ratio.low, log_ratio.high));
    const image_size block{static_cast<std::size_t>(std::rint(std::sqrt(area / ratio))),
                           static_cast<std::size_t>(std::rint(std::sqrt(area * ratio)))};
    if (block.width < outer.width && block.height < outer.height) {
      return detail::place_at_random(block, outer, random);
    }
  }
  return {};
}

MILLRACE_INLINE void random_erasing::operator()(canvas& picture, random_stream& random) const {
  const rectangle block = draw(picture.size(), random);
  if (block.size().empty()) return;
  std::uint8_t* const levels = picture.pixels().data();
  if (options_.noise) {
    return detail::fill_with_noise(levels, picture.size(), picture.channels(), layout::hwc, block,
                                   random);
  }
  std::array<std::uint8_t, 3> fill{};
  for (std::size_t channel = 0; channel < fill.size(); ++channel) {
    fill[channel] =
        static_cast<std::uint8_t>(std::clamp(options_.value.values[channel], 0.0F, 255.0F));
  }
  const detail::pixel_sink whole{levels, nullptr, picture.size(), picture.channels(), layout::hwc};
  whole.at(block.left, block.top).fill_with(block.size(), fill);
}

MILLRACE_INLINE void random_erasing::erase(float* values, image_size size, std::size_t channels,
                                           layout order, random_stream& random,
                                           const normalize* later) const {
  const rectangle block = draw(size, random);
  const std::array<float, 3> mean = (later != nullptr ? later->mean() : per_channel{0}).values;
  const std::array<float, 3> stddev = (later != nullptr ? later->stddev() : per_channel{1}).values;
  if (options_.noise) {
    return detail::fill_with_noise(values, size, channels, order, block, random, mean, stddev);
  }
  std::array<float, 3> fill{};
  for (std::size_t channel = 0; channel < fill.size(); ++channel) {
    fill[channel] = (options_.value.values[channel] - mean[channel]) / stddev[channel];
  }
  const detail::pixel_sink whole{values, nullptr, size, channels, order};
  whole.at(block.left, block.top).fill_with(block.size(), fill);
}

MILLRACE_INLINE std::string random_erasing::describe() const {
  using detail::exact_text;
  const auto& [red, green, blue] = options_.value.values;
  return detail::concat(
      "random_erasing(probability ", exact_text(options_.probability), ", scale ",
      detail::interval_text(options_.scale), ", ratio ", detail::interval_text(options_.ratio),
      ", ",
      options_.noise ? "noise" : exact_text(red) + "/" + exact_text(green) + "/" + exact_text(blue),
      ")");
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_ERASE_IPP
