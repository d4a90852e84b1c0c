// Where a loader's time went.
#ifndef MILLRACE_LOAD_TIMES_HPP
#define MILLRACE_LOAD_TIMES_HPP

#include <ostream>
#include <string_view>

namespace millrace::inline v1 {

/// In seconds. The first two are summed over the worker threads; the last two are the caller's.
struct loader_times {
  double reading = 0;   ///< Fetching records and checking them.
  double decoding = 0;  ///< Decoding, transforming and writing into the batch.
  double waiting = 0;   ///< Waiting for a batch that was not ready.
  double consumer = 0;  ///< From getting one batch to asking for the next.

  /// The share of the caller's time that went to waiting, from 0 to 1.
  [[nodiscard]] double waiting_share() const noexcept {
    return waiting > 0 ? waiting / (waiting + consumer) : 0;
  }

  /// "consumer" if it waits under a tenth of its time; otherwise "reading" or "decoding".
  [[nodiscard]] std::string_view bottleneck() const noexcept {
    if (waiting_share() < 0.1) return "consumer";
    return reading > decoding ? "reading" : "decoding";
  }

  loader_times& operator+=(const loader_times& more) noexcept {
    reading += more.reading;
    decoding += more.decoding;
    waiting += more.waiting;
    consumer += more.consumer;
    return *this;
  }

  friend std::ostream& operator<<(std::ostream& out, const loader_times& times);
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TIMES_HPP
