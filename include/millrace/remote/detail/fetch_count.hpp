// What `fetched_bytes` reports.
#ifndef MILLRACE_REMOTE_DETAIL_FETCH_COUNT_HPP
#define MILLRACE_REMOTE_DETAIL_FETCH_COUNT_HPP

#include <atomic>
#include <cstdint>

namespace millrace::inline v1::detail {

inline std::atomic<std::uint64_t> fetch_count{0};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_FETCH_COUNT_HPP
