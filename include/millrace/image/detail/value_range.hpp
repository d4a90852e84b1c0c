// Narrowing 16-bit samples to 8 bits. A 16-bit file does not say how much of its range the sensor
// used, and narrowing a 12-bit scan as if it used all would leave 16 levels, nearly black.
#ifndef MILLRACE_IMAGE_DETAIL_VALUE_RANGE_HPP
#define MILLRACE_IMAGE_DETAIL_VALUE_RANGE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>

#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

/// Scales 0 to `max_value` onto 0 to 255. The full 16 bits give their high byte, as in Pillow.
constexpr std::uint8_t to_8_bits(std::uint32_t value, std::uint32_t max_value) noexcept {
  if (max_value == UINT16_MAX) return static_cast<std::uint8_t>(value >> 8U);
  return static_cast<std::uint8_t>((std::min(value, max_value) * 255 + max_value / 2) / max_value);
}

inline void check_max_value(std::optional<std::uint16_t> max_value) {
  if (max_value == 0) fail(errc::invalid_argument, "`max_value` must be from 1 to 65535, not 0");
}

/// Whether an image with this `decoded_region::peak` seems to hold 14 bits or fewer.
constexpr bool is_narrow_peak(std::uint16_t peak) noexcept { return peak != 0 && peak < 1U << 14U; }

/// Tells whether a set of 16-bit images is narrow. Among images that use the full range, one narrow
/// image, or up to a tenth of them, is taken for a dark frame.
class range_vote {
 public:
  /// `peak` is an image's `decoded_region::peak`. A blank image loses nothing, and has no vote.
  /// Safe from many threads.
  void add(std::uint16_t peak) {
    if (peak == 0) return;
    const std::scoped_lock lock{mutex_};
    ++images_;
    if (!is_narrow_peak(peak)) return;
    ++narrow_;
    narrow_peak_ = std::max(narrow_peak_, peak);
  }

  [[nodiscard]] bool any_narrow() const noexcept { return narrow_ != 0; }

  /// Throws if too many images are narrow. `cure` is a verb phrase that takes the option's name.
  void check(std::string_view cure = "give") const {
    if (narrow_ <= (images_ > 1 ? std::max<std::size_t>(images_ / 10, 1) : 0)) return;
    fail(errc::mismatch,
         images_ == 1 ? "a 16-bit image has"
                      : concat(narrow_, " of ", images_, " 16-bit images have"),
         " no value over ", narrow_peak_, ", and would be nearly black in 8 bits; ", cure,
         " `max_value`, the value of white: 1023 for 10-bit data, 4095 for 12-bit, or 65535 for ",
         "the full range");
  }

 private:
  std::mutex mutex_;
  std::size_t images_ = 0;
  std::size_t narrow_ = 0;
  std::uint16_t narrow_peak_ = 0;
};

/// Refuses an image that exceeds the range that was given, or that needs one to be given.
inline void check_value_range(std::uint16_t peak, std::optional<std::uint16_t> max_value) {
  if (!max_value) {
    range_vote alone;
    alone.add(peak);
    alone.check();
  } else if (peak > *max_value) {
    fail(errc::mismatch, "it has the value ", peak, ", which is over `max_value=", *max_value, "`");
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_VALUE_RANGE_HPP
