// The default index of a mask's padding, which must never be that of an object.
#ifndef MILLRACE_IMAGE_DETAIL_TARGETS_MASK_FILL_HPP
#define MILLRACE_IMAGE_DETAIL_TARGETS_MASK_FILL_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/image/mask.hpp"

namespace millrace::inline v1::detail {

/// Which values occur in some masks. Masks of class indices keep their top value, 255 or 65535, for
/// pixels that a loss ignores, so that pads them. Masks that draw white objects on black get 0.
class mask_values {
 public:
  mask_values() = default;

  explicit mask_values(const index_mask& mask) : is_wide_{mask.bits == 16} {
    // The top 256 values of 16 bits take the places of the 8-bit ones. All below count as index 1.
    const int shift = is_wide_ ? 65535 - 255 : 0;
    for (const int value : mask.values) {
      occurs_[static_cast<std::uint8_t>(value > shift ? value - shift : std::min(value, 1))] = true;
    }
  }

  void add(const mask_values& other) noexcept {
    is_wide_ |= other.is_wide_;
    for (std::size_t value = 0; value < occurs_.size(); ++value)
      occurs_[value] |= other.occurs_[value];
  }

  /// Whether all are 0, which masks of either kind may be.
  [[nodiscard]] bool is_blank() const noexcept { return count(1, 256) == 0; }

  [[nodiscard]] std::uint16_t fill() const noexcept {
    if (draws_in_white()) return 0;
    return is_wide_ ? 65535 : 255;
  }

 private:
  [[nodiscard]] std::ptrdiff_t count(std::ptrdiff_t first, std::ptrdiff_t end) const noexcept {
    return std::count(occurs_.begin() + first, occurs_.begin() + end, true);
  }

  /// True of binary masks, of soft ones, and of up to three evenly spaced greys, as in a trimap.
  [[nodiscard]] bool draws_in_white() const noexcept {
    if (!occurs_[255]) return false;
    if (occurs_[254] && count(200, 255) >= 8) return true;
    const std::ptrdiff_t greys = count(1, 255);
    if (greys > 3) return false;
    for (std::ptrdiff_t step = 1; step <= greys; ++step) {
      const std::ptrdiff_t level = 255 * step / (greys + 1);
      if (count(level, level + 2) == 0) return false;
    }
    return true;
  }

  std::array<bool, 256> occurs_{};
  bool is_wide_ = false;
};

/// For a mask that comes alone. A blank one may be of a binary dataset, so it gets 0.
inline std::uint16_t fill_of_lone_mask(const index_mask& mask) {
  const mask_values values{mask};
  return values.is_blank() ? std::uint16_t{0} : values.fill();
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TARGETS_MASK_FILL_HPP
