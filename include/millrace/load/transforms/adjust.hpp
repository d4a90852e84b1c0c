// The four adjustments of colour jitter, in integers, on grey or RGB values with no gaps.
#ifndef MILLRACE_LOAD_TRANSFORMS_ADJUST_HPP
#define MILLRACE_LOAD_TRANSFORMS_ADJUST_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

/// Moves levels away from a base by a factor: 0 gives the base, and 1 changes nothing.
class level_stretch {
 public:
  // Beyond 256, every level but the base is clamped anyway.
  explicit level_stretch(double factor) noexcept
      : factor_{static_cast<int>(std::min(factor, 256.0) * (1 << bits))} {}

  std::uint8_t operator()(int level, int base) const noexcept {
    return static_cast<std::uint8_t>(std::clamp(base + ((level - base) * factor_ >> bits), 0, 255));
  }

  void apply(std::span<std::uint8_t> values, int base) const noexcept {
    std::array<std::uint8_t, 256> table{};
    for (int level = 0; level < 256; ++level) {
      table[static_cast<std::size_t>(level)] = (*this)(level, base);
    }
    for (std::uint8_t& value : values) value = table[value];
  }

 private:
  static constexpr int bits = 14;
  int factor_;
};

inline std::span<std::uint8_t> values_of(const mutable_image_view& pixels) noexcept {
  return {pixels.data(), pixels.row_bytes() * pixels.height()};
}

inline void adjust_brightness(const mutable_image_view& pixels, double factor) noexcept {
  level_stretch{factor}.apply(values_of(pixels), 0);
}

inline void adjust_contrast(const mutable_image_view& pixels, double factor) noexcept {
  const auto values = values_of(pixels);
  std::size_t sum = 0;
  if (pixels.channels() == 1) {
    sum = std::accumulate(values.begin(), values.end(), sum);
  } else {
    for (std::size_t i = 0; i < values.size(); i += 3) {
      sum += color{values[i], values[i + 1], values[i + 2]}.luma();
    }
  }
  const std::size_t count = pixels.size().area();
  level_stretch{factor}.apply(values, static_cast<int>((sum + count / 2) / count));
}

inline void adjust_saturation(const mutable_image_view& pixels, double factor) noexcept {
  if (pixels.channels() == 1) return;
  const level_stretch stretch{factor};
  const auto values = values_of(pixels);
  for (std::size_t i = 0; i < values.size(); i += 3) {
    const color old{values[i], values[i + 1], values[i + 2]};
    values[i] = stretch(old.red, old.luma());
    values[i + 1] = stretch(old.green, old.luma());
    values[i + 2] = stretch(old.blue, old.luma());
  }
}

/// Turns the hue by a share of the circle. That keeps a pixel's highest and lowest level, and moves
/// it along a hexagon whose sides are their difference long, so it takes no division.
inline void adjust_hue(const mutable_image_view& pixels, double turns) noexcept {
  if (pixels.channels() == 1) return;
  const int sides_turned = static_cast<int>((turns - std::floor(turns)) * (6 << 16));
  const auto values = values_of(pixels);
  for (std::size_t i = 0; i < values.size(); i += 3) {
    const int red = values[i];
    const int green = values[i + 1];
    const int blue = values[i + 2];
    const int high = std::max(std::max(red, green), blue);
    const int side = high - std::min(std::min(red, green), blue);
    const auto wrap = [around = 6 * side](int place) {
      return place >= around ? place - around : place;
    };
    const int from_red = high == red     ? wrap(6 * side + green - blue)
                         : high == green ? 2 * side + blue - red
                                         : 4 * side + red - green;
    const int turned = wrap(from_red + ((side * sides_turned + (1 << 15)) >> 16));
    const auto level = [&](int sides_ahead) {
      const int place = wrap(turned + sides_ahead * side);
      return static_cast<std::uint8_t>(high -
                                       std::clamp(std::min(place, 4 * side - place), 0, side));
    };
    values[i] = level(5);
    values[i + 1] = level(3);
    values[i + 2] = level(1);
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_TRANSFORMS_ADJUST_HPP
