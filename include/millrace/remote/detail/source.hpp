// The records of a remote file, with what distance calls for.
#ifndef MILLRACE_REMOTE_DETAIL_SOURCE_HPP
#define MILLRACE_REMOTE_DETAIL_SOURCE_HPP

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "millrace/record/any_source.hpp"
#include "millrace/record/detail/read_interrupt.hpp"
#include "millrace/remote/detail/session.hpp"

namespace millrace::inline v1::detail {

/// While it lives, this thread's reads of remote files trust nothing that was fetched before.
class refetching {
 public:
  refetching() noexcept { active = true; }
  refetching(const refetching&) = delete;
  refetching& operator=(const refetching&) = delete;
  ~refetching() { active = false; }

  static inline thread_local bool active = false;
};

/// Its `prefetch` never waits, though the format's must first fetch index entries. And a damaged
/// record is fetched once more, since the damage may have been done on the way.
class remote_source {
 public:
  remote_source(const any_source& records, std::shared_ptr<const http_file> file,
                std::shared_ptr<remote_session> session)
      : records_{records},
        file_{std::move(file)},
        session_{std::move(session)},
        announcers_{session_->announcers()} {}

  [[nodiscard]] static bool is_remote() noexcept { return true; }
  [[nodiscard]] std::size_t size() const { return records_.size(); }
  [[nodiscard]] const millrace::schema& schema() const { return records_.schema(); }
  [[nodiscard]] digest identity() const { return records_.identity(); }
  [[nodiscard]] digest fingerprint() const { return records_.fingerprint(); }
  [[nodiscard]] std::uint64_t stored_bytes() const { return records_.stored_bytes(); }
  [[nodiscard]] std::size_t nesting() const { return records_.nesting(); }
  [[nodiscard]] std::string record_name(std::size_t index) const {
    return records_.record_name(index);
  }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const {
    try {
      return records_.read(index, buffer);
    } catch (const error& failure) {
      if (failure.code() != errc::corrupt) throw;
    }
    const refetching afresh;
    return records_.read(index, buffer);
  }

  void prefetch(std::span<const std::size_t> indices) const {
    if (indices.empty()) return;
    if (!continues_scan(indices)) announce({indices.begin(), indices.end()});
  }

  void check_unchanged(std::span<const std::size_t> indices) const {
    file_->check_unchanged();
    records_.check_unchanged(indices);
  }

  [[nodiscard]] verification verify(const verify_options& options, executor_ref threads) const {
    if (verification found = records_.verify(options, threads); found.ok()) return found;
    session_->fetching().forget(*file_, 0, file_->size());
    return records_.verify(options, threads);
  }

 private:
  static constexpr std::size_t most_announcers = 48;  // One for each lane of a window.
  static constexpr std::uint64_t scan_request = std::uint64_t{2} << 20U;
  static constexpr std::size_t most_requests_ahead = 16;

  /// Of a reader who has gone through the records in order. A race only wastes or misses a hint.
  struct scan {
    std::atomic<std::size_t> begin{0};
    std::atomic<std::size_t> end{0};
    std::atomic<std::size_t> announced{0};
  };

  /// If `indices` are the run that follows the last one, announces them and more. The longer that
  /// has gone on, the more, so that blocks that are neighbours by chance waste little.
  bool continues_scan(std::span<const std::size_t> indices) const {
    const auto is_gap = [](std::size_t index, std::size_t next) { return next != index + 1; };
    if (std::adjacent_find(indices.begin(), indices.end(), is_gap) != indices.end()) return false;
    const std::size_t end = std::min(indices.back() + 1, size());
    if (scan_->end.exchange(end) != indices.front() || indices.front() >= end) {
      scan_->begin = scan_->announced = end;
      return false;
    }
    const std::size_t request = scan_request / (stored_bytes() / size() + 1) + 1;
    const std::size_t behind =
        indices.front() - std::min<std::size_t>(scan_->begin, indices.front());
    const std::size_t ahead = std::min(4 * behind, most_requests_ahead * request);
    const std::size_t goal = std::min(end + ahead, size());
    std::size_t next = std::max<std::size_t>(scan_->announced, indices.front());
    while (next < end || next + ahead / 2 < goal) {
      std::vector<std::size_t> run(std::min(request, goal - next));
      std::iota(run.begin(), run.end(), next);
      next += run.size();
      announce(std::move(run));
    }
    scan_->announced = next;
    return true;
  }

  void announce(std::vector<std::size_t> indices) const {
    announcers_->get(most_announcers)
        .post([records = records_, wanted = std::move(indices)](const std::stop_token& stop) {
          try {
            const read_interrupt at_the_end{[&] { throw_if_stopped(stop, "fetching"); }};
            records.prefetch(wanted);
          } catch (...) {  // NOLINT(bugprone-empty-catch)
            // It was only a hint, and `read` reports what is wrong.
          }
        });
  }

  any_source records_;
  std::shared_ptr<const http_file> file_;
  std::shared_ptr<remote_session> session_;
  std::shared_ptr<per_process<io_threads>> announcers_;
  std::unique_ptr<scan> scan_ = std::make_unique<scan>();
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_SOURCE_HPP
