// This program defines some system calls itself, to watch and to fail them.
#ifndef MILLRACE_TESTS_RECORD_SYSTEM_CALLS_HPP
#define MILLRACE_TESTS_RECORD_SYSTEM_CALLS_HPP

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace test {

/// Applies to all threads while it lives. There is one at a time.
struct system_calls {
  system_calls() noexcept;
  system_calls(const system_calls&) = delete;
  system_calls& operator=(const system_calls&) = delete;
  ~system_calls();

  std::size_t failing_change = 0;  ///< Which write, sync, link or rename fails, from 1.
  std::int64_t bad_byte = -1;      ///< Reads that cover this offset fail.
  bool stutter = false;  ///< Every other read and write is interrupted, and the rest are short.
  bool empty_probes = false;  ///< A read that may not wait gives 0 bytes, as Linux 5.10 can.
  bool instant_disk = false;  ///< Such a read gets its bytes in time, even from the disk.
  std::function<void()> before_transfer;  ///< Called before each read and write.

  std::atomic<std::size_t> changes{0};
  std::atomic<std::size_t> transfers{0};
  std::atomic<std::size_t> reads{0};
  std::atomic<std::size_t> bytes_read{0};
};

}  // namespace test

#endif  // MILLRACE_TESTS_RECORD_SYSTEM_CALLS_HPP
