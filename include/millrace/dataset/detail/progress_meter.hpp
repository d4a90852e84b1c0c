// One stage of long work on many threads: its progress, and its stopping.
#ifndef MILLRACE_DATASET_DETAIL_PROGRESS_METER_HPP
#define MILLRACE_DATASET_DETAIL_PROGRESS_METER_HPP

#include <cstdint>
#include <mutex>
#include <stop_token>
#include <string_view>

#include "millrace/core/progress.hpp"

namespace millrace::inline v1::detail {

class progress_meter {
 public:
  /// `options` has `progress` and `stop`, and outlives the meter.
  template <class Options>
  progress_meter(std::string_view name, std::uint64_t total, const Options& options)
      : state_{name, 0, total}, report_{&options.progress}, stop_{options.stop} {
    advance(0);
  }

  /// Counts finished work, and throws `errc::cancelled` if it is time to stop.
  void advance(std::uint64_t count = 1) {
    if (*report_) {
      const std::scoped_lock lock{mutex_};
      state_.done += count;
      (*report_)(state_);
    }
    throw_if_stopped(stop_, state_.stage);
  }

 private:
  progress state_;
  const progress_callback* report_;
  std::stop_token stop_;
  std::mutex mutex_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PROGRESS_METER_HPP
