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
#include "millrace/load/detail/transforms/portable_math.hpp"
#include "millrace/load/transforms/crop.hpp"
#include "millrace/load/transforms/erase.hpp"

namespace millrace::inline v1 {

namespace detail {

/// The sum of twelve uniform draws, which is within 0.3% of a standard normal's distribution and,
/// unlike the exact ways, takes no logarithm.
inline float approximate_normal(random_stream& random) noexcept {
  std::uint64_t sum = 0;
  for (std::uint64_t bits : {random.next(), random.next()}) {
    for (int part = 0; part < 6; ++part, bits >>= 10U) sum += bits & 1023U;
  }
  return (static_cast<float>(sum) - 6 * 1023) / 1024;
}

/// Sets `block` of a contiguous image to `value(channel)`. The calls come in the same order for
/// both layouts, so noise does not depend on the layout.
template <class Value, class Make>
void fill_rectangle(Value* values, image_size size, std::size_t channels, layout order,
                    const rectangle& block, const Make& value) {
  const std::size_t pixel_step = order == layout::hwc ? channels : 1;
  const std::size_t plane_step = order == layout::hwc ? 1 : size.area();
  for (std::size_t y = block.top; y < block.bottom(); ++y) {
    for (std::size_t channel = 0; channel < channels; ++channel) {
      Value* const row = values + channel * plane_step + (y * size.width + block.left) * pixel_step;
      for (std::size_t x = 0; x < block.width; ++x) row[x * pixel_step] = value(channel);
    }
  }
}

}  // namespace detail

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
  std::array<std::uint8_t, 3> fill{};
  for (std::size_t channel = 0; channel < fill.size(); ++channel) {
    fill[channel] =
        static_cast<std::uint8_t>(std::clamp(options_.value.values[channel], 0.0F, 255.0F));
  }
  detail::fill_rectangle(picture.pixels().data(), picture.size(), picture.channels(), layout::hwc,
                         block, [&, noise = options_.noise](std::size_t channel) {
                           return noise ? static_cast<std::uint8_t>(random.next()) : fill[channel];
                         });
}

MILLRACE_INLINE void random_erasing::erase(float* values, image_size size, std::size_t channels,
                                           layout order, random_stream& random,
                                           const normalize* later) const {
  const rectangle block = draw(size, random);
  detail::fill_rectangle(values, size, channels, order, block, [&](std::size_t channel) {
    const float value =
        options_.noise ? detail::approximate_normal(random) : options_.value.values[channel];
    if (later == nullptr) return value;
    return (value - later->mean().values[channel]) / later->stddev().values[channel];
  });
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
