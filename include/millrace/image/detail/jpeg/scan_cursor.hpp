// A place in a scan, and all that reading on from there depends on.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_SCAN_CURSOR_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_SCAN_CURSOR_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/image/detail/jpeg/frame.hpp"
#include "millrace/image/detail/jpeg/scan_window.hpp"

namespace millrace::inline v1::detail::jpeg {

/// What one MCU hands to the next: each component's last DC value, or in an AC scan how many more
/// blocks are empty.
using carried_values = std::array<std::uint16_t, max_components>;

/// The bytes of a scan between two restart markers, less any padding.
using interval_list = std::vector<std::span<const std::byte>>;

class scan_cursor {
 public:
  /// Goes to the start of `mcu`, which lies at bit `position` of the file.
  void seek(const frame& image, const scan& pass, std::size_t mcu, std::size_t position,
            const carried_values& values) {
    file_ = image.file;
    interval_start_ = position / 8;
    reader = window.open(file_, position);
    carried = values;
    interval_ = pass.restart_interval != 0 ? pass.restart_interval : SIZE_MAX;
    restarts_ = mcu == 0 ? 0 : (mcu - 1) / interval_;
    until_restart_ = (restarts_ + 1) * interval_ - mcu;
  }

  /// Call before each MCU. `local` is the caller's copy of `reader`, which stays in registers.
  [[gnu::always_inline]] void begin_mcu(bit_reader& local) {
    if (until_restart_ == 0) [[unlikely]] {
      local = restart(local);
    }
    --until_restart_;
  }

  /// Call after the last MCU. A hole or a splice seldom leaves a scan with just the right length.
  void finish() { end_interval(reader); }

  scan_window window;
  bit_reader reader;
  carried_values carried{};
  interval_list* intervals = nullptr;  ///< If set, it gets each one as it ends.

 private:
  /// Returns the offset of the code of the marker that follows, or the size of the file.
  std::size_t end_interval(bit_reader last) {
    const std::size_t end = window.end_of(last);
    if (intervals != nullptr)
      intervals->push_back(file_.subspan(interval_start_, end - interval_start_));
    return end + skip_padding(file_.subspan(end));
  }

  [[gnu::noinline]] bit_reader restart(bit_reader last) {
    const std::size_t code = end_interval(last);
    if (code == file_.size() ||
        std::to_integer<unsigned>(file_[code]) != first_restart + restarts_++ % 8) {
      refuse_missing_restart();
    }
    carried = {};
    until_restart_ = interval_;
    interval_start_ = code + 1;
    return window.open(file_, 8 * interval_start_);
  }

  std::span<const std::byte> file_;
  std::size_t interval_ = 0;
  std::size_t interval_start_ = 0;
  std::size_t until_restart_ = 0;
  std::size_t restarts_ = 0;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_SCAN_CURSOR_HPP
