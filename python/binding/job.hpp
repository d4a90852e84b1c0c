// Long work on one thread, as another sees it.
#ifndef MILLRACE_PYTHON_BINDING_JOB_HPP
#define MILLRACE_PYTHON_BINDING_JOB_HPP

#include <memory>
#include <millrace/cache.hpp>
#include <mutex>
#include <stop_token>
#include <string>

#include "values.hpp"

namespace binding {

/// Python polls it, so that no worker ever waits for the GIL to report progress.
class job {
 public:
  /// It may outlive the job, since a dataset keeps it.
  [[nodiscard]] mr::progress_callback reporter() const {
    return [latest = latest_](const mr::progress& now) {
      const std::scoped_lock lock{latest->mutex};
      latest->stage = now.stage;
      latest->done = now.done;
      latest->total = now.total;
    };
  }

  [[nodiscard]] nb::tuple progress() const {
    std::unique_lock lock{latest_->mutex};
    const report seen = *latest_;  // NOLINT(cppcoreguidelines-slicing)
    lock.unlock();
    return nb::make_tuple(text(seen.stage), seen.done, seen.total);
  }

  [[nodiscard]] std::stop_token token() const noexcept { return stop_.get_token(); }
  void stop() noexcept { stop_.request_stop(); }

 private:
  struct report {
    std::string stage;
    std::uint64_t done = 0;
    std::uint64_t total = 0;
  };
  struct guarded_report : report {
    std::mutex mutex;
  };

  std::shared_ptr<guarded_report> latest_ = std::make_shared<guarded_report>();
  std::stop_source stop_;
};

/// The cache in that folder, or the user's.
inline mr::any_cache cache_in(const settings::value& folder) {
  return mr::content_cache{{.folder = folder ? folder.as<std::filesystem::path>() : ""}};
}

}  // namespace binding

#endif  // MILLRACE_PYTHON_BINDING_JOB_HPP
