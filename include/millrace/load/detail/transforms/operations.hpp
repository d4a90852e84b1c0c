// The operations among which AutoAugment, RandAugment, TrivialAugmentWide and AugMix pick.
#ifndef MILLRACE_LOAD_DETAIL_TRANSFORMS_OPERATIONS_HPP
#define MILLRACE_LOAD_DETAIL_TRANSFORMS_OPERATIONS_HPP

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "millrace/load/detail/transforms/affine_maps.hpp"
#include "millrace/load/detail/transforms/blur.hpp"
#include "millrace/load/detail/transforms/tone.hpp"
#include "millrace/load/transforms/auto_augment.hpp"

namespace millrace::inline v1::detail {

/// Each operation's argument at the highest magnitude bin.
struct largest_magnitudes {
  double shear;     ///< The tangent of the angle.
  point translate;  ///< In pixels.
  double degrees;
  double factor;  ///< Added to 1 for brightness, saturation, contrast and sharpness.
  double dropped_bits;
  double most_bits = 8;  ///< What posterize keeps at the lowest bin.
};

/// AutoAugment's, which RandAugment took over.
inline largest_magnitudes auto_augment_magnitudes(image_size size) noexcept {
  const auto shift = [](std::size_t extent) { return 150.0 / 331 * static_cast<double>(extent); };
  return {.shear = 0.3,
          .translate = {shift(size.width), shift(size.height)},
          .degrees = 30,
          .factor = 0.9,
          .dropped_bits = 4};
}

enum class auto_operation : std::uint8_t {
  identity,
  shear_x,
  shear_y,
  translate_x,
  translate_y,
  rotate,
  brightness,
  saturation,
  contrast,
  sharpness,
  posterize,
  solarize,
  autocontrast,
  equalize,
  invert
};

/// `torch.linspace(first, last, bins)[bin]`, with its rounding: in float32, from the nearer end.
/// The last bit matters, since a translation is truncated to whole pixels.
inline double linspace_at(std::size_t bin, std::size_t bins, double first, double last) noexcept {
  const auto start = static_cast<float>(first);
  const auto end = static_cast<float>(last);
  const float step = (end - start) / static_cast<float>(bins - 1);
  return bin < bins / 2 ? std::fma(step, static_cast<float>(bin), start)
                        : std::fma(-step, static_cast<float>(bins - 1 - bin), end);
}

/// Draws among the fourteen operations of RandAugment and TrivialAugmentWide: all but `invert`.
inline auto_operation draw_operation(random_stream& random) noexcept {
  return static_cast<auto_operation>(
      random.below(static_cast<std::uint64_t>(auto_operation::invert)));
}

/// Draws a sign, and applies an operation at the magnitude of `bin`.
inline void apply_operation(canvas& picture, random_stream& random, auto_operation picked,
                            std::size_t bin, const largest_magnitudes& most,
                            const auto_augment_options& options) {
  using enum auto_operation;
  const bool negative = random.chance(0.5);
  const auto amount = [&](double largest) {
    return linspace_at(bin, options.bins, 0, negative ? -largest : largest);
  };
  const auto warp = [&](const affine_map& matrix) {
    picture.warp(matrix, picture.size(), options.filter, options.fill);
  };
  const double factor = 1 + amount(most.factor);
  switch (picked) {
    case shear_x: return warp({.xy = -amount(most.shear)});
    case shear_y: return warp({.yx = -amount(most.shear)});
    case translate_x: return warp({.x0 = std::trunc(amount(most.translate.x))});
    case translate_y: return warp({.y0 = std::trunc(amount(most.translate.y))});
    case rotate: return warp(about_center({}, picture.size(), rotation_map(-amount(most.degrees))));
    case brightness: return adjust_brightness(picture.pixels(), factor);
    case saturation: return adjust_saturation(picture.pixels(), factor);
    case contrast: return adjust_contrast(picture.pixels(), factor);
    case sharpness: return sharpen_pixels(picture.pixels(), factor);
    case posterize: {
      const double lost =
          static_cast<double>(bin) * most.dropped_bits / static_cast<double>(options.bins - 1);
      return posterize_pixels(picture.pixels(), static_cast<int>(std::rint(most.most_bits - lost)));
    }
    case solarize:
      return solarize_pixels(picture.pixels(),
                             static_cast<float>(255 * linspace_at(bin, options.bins, 1, 0)));
    case autocontrast: return autocontrast_pixels(picture.pixels());
    case equalize: return equalize_pixels(picture.pixels());
    case invert: return solarize_pixels(picture.pixels(), 0);
    case identity: return;
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_OPERATIONS_HPP
