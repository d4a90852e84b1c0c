// The operations among which RandAugment and TrivialAugmentWide pick.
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
};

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
  count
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

/// Draws an operation and a sign, and applies that operation at the magnitude of `bin`.
inline void apply_random_operation(canvas& picture, random_stream& random, std::size_t bin,
                                   const largest_magnitudes& most,
                                   const auto_augment_options& options) {
  using enum auto_operation;
  const auto picked = static_cast<auto_operation>(random.below(static_cast<std::uint64_t>(count)));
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
      return posterize_pixels(picture.pixels(), static_cast<int>(std::rint(8 - lost)));
    }
    case solarize:
      return solarize_pixels(picture.pixels(),
                             static_cast<float>(255 * linspace_at(bin, options.bins, 1, 0)));
    case autocontrast: return autocontrast_pixels(picture.pixels());
    case equalize: return equalize_pixels(picture.pixels());
    default: return;
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_OPERATIONS_HPP
