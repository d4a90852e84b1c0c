// CIELab to sRGB.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_CIELAB_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_CIELAB_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

namespace millrace::inline v1::detail {

/// Converts in place from TIFF's 8-bit CIELab: L* from 0 to 255, then signed a* and b*. White is
/// D50, as ICC, Photoshop and Pillow have it.
inline void cielab_to_srgb(std::span<std::uint8_t> pixels) {
  // From XYZ as shares of D50's white to linear sRGB, by Bradford's adaptation.
  static constexpr std::array<std::array<double, 3>, 3> matrix{
      {{3.02195, -1.61739, -0.40456}, {-0.94377, 1.91625, 0.02752}, {0.06938, -0.22898, 1.15960}}};
  // The linear light at which each sRGB level gives way to the next.
  static const auto thresholds = [] {
    std::array<double, 255> made{};
    for (std::size_t level = 0; level < made.size(); ++level) {
      const double value = (static_cast<double>(level) + 0.5) / 255;
      made[level] = value > 0.04045 ? std::pow((value + 0.055) / 1.055, 2.4) : value / 12.92;
    }
    return made;
  }();
  const auto linear = [](double f) {
    return f > 6.0 / 29 ? f * f * f : (116 * f - 16) * 27 / 24389;
  };
  for (std::size_t at = 0; at < pixels.size(); at += 3) {
    const double f = (pixels[at] * 100.0 / 255 + 16) / 116;
    const double x = linear(f + static_cast<std::int8_t>(pixels[at + 1]) / 500.0);
    const double y = linear(f);
    const double z = linear(f - static_cast<std::int8_t>(pixels[at + 2]) / 200.0);
    for (std::size_t c = 0; c < 3; ++c) {
      const double light = matrix[c][0] * x + matrix[c][1] * y + matrix[c][2] * z;
      pixels[at + c] = static_cast<std::uint8_t>(
          std::upper_bound(thresholds.begin(), thresholds.end(), light) - thresholds.begin());
    }
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_CIELAB_HPP
