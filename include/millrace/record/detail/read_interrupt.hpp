// Ending a read that waits for a network, though `read` takes no stop token.
#ifndef MILLRACE_RECORD_DETAIL_READ_INTERRUPT_HPP
#define MILLRACE_RECORD_DETAIL_READ_INTERRUPT_HPP

#include <functional>
#include <utility>

#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

/// While it lives, any long wait of this thread for a Storage calls `check` many times a second,
/// with no lock held. What `check` throws, the read throws.
class read_interrupt {
 public:
  explicit read_interrupt(std::function<void()> check) noexcept
      : check_{std::move(check)}, outer_{std::exchange(innermost, this)} {}
  read_interrupt(const read_interrupt&) = delete;
  read_interrupt& operator=(const read_interrupt&) = delete;
  ~read_interrupt() { innermost = outer_; }

  /// For a Storage that waits.
  static void poll() {
    for (const read_interrupt* each = innermost; each != nullptr; each = each->outer_) {
      each->check_();
    }
  }

 private:
  static inline thread_local const read_interrupt* innermost = nullptr;

  std::function<void()> check_;
  const read_interrupt* outer_;
};

/// Whether a read failed because it was stopped or its server failed, and not for its record.
inline bool was_interrupted(const error& failure, bool is_remote) noexcept {
  return failure.code() == errc::cancelled || (failure.code() == errc::io && is_remote);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_READ_INTERRUPT_HPP
