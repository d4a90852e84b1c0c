// What the files of one `remote` share.
#ifndef MILLRACE_REMOTE_DETAIL_SESSION_HPP
#define MILLRACE_REMOTE_DETAIL_SESSION_HPP

#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "millrace/core/detail/per_process.hpp"
#include "millrace/remote/detail/fetcher.hpp"

namespace millrace::inline v1::detail {

/// A forked child starts afresh, with threads and connections of its own.
class remote_session {
 public:
  remote_session(remote_options options, std::optional<any_cache> cache, std::stop_token stop)
      : options_{std::move(options)}, cache_{std::move(cache)}, stop_{std::move(stop)} {
    if (options_.timeout <= std::chrono::milliseconds::zero() || options_.connections == 0) {
      fail(errc::invalid_argument, "`timeout` and `connections` must be above 0");
    }
    if (options_.ca_file.empty()) {
      options_.ca_file = first_variable({"AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"});
    }
  }

  [[nodiscard]] const remote_options& options() const noexcept { return options_; }
  [[nodiscard]] fetcher& fetching() { return fetcher_.get(options_, cache_, stop_); }

  /// The threads that announce records, for all the sources that are alive. The session does not
  /// own them, since their tasks own the session.
  [[nodiscard]] std::shared_ptr<per_process<io_threads>> announcers() {
    const std::scoped_lock lock{announcers_mutex_};
    auto shared = announcers_.lock();
    if (!shared) announcers_ = shared = std::make_shared<per_process<io_threads>>();
    return shared;
  }

 private:
  remote_options options_;
  std::optional<any_cache> cache_;
  std::stop_token stop_;
  per_process<fetcher> fetcher_;
  std::mutex announcers_mutex_;
  std::weak_ptr<per_process<io_threads>> announcers_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_SESSION_HPP
