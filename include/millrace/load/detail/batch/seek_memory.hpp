// A cache of seek indexes, kept between epochs, for JPEGs that were stored without one.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_SEEK_MEMORY_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_SEEK_MEMORY_HPP

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "millrace/image/builtin_decoder.hpp"

namespace millrace::inline v1::detail {

/// A full cache evicts nothing: every epoch visits every record, so an evicted index would be
/// needed again before the new one. Safe from many threads.
class seek_memory {
 public:
  explicit seek_memory(std::size_t max_bytes) noexcept : free_bytes_{max_bytes} {}

  /// The seek index of `record`, whose JPEG is `file`. May be empty. The cache owns it.
  std::span<const std::byte> index_of(std::size_t record, std::span<const std::byte> file) const {
    std::unique_lock lock{mutex_};
    if (const auto found = indexes_.find(record); found != indexes_.end()) return found->second;
    if (free_bytes_ == 0) return {};
    lock.unlock();
    std::vector<std::byte> made = make_seek_index(file);
    if (made.empty()) return {};
    lock.lock();
    free_bytes_ -= std::min(free_bytes_, made.size() + entry_overhead);
    if (free_bytes_ == 0) return {};
    return indexes_.try_emplace(record, std::move(made)).first->second;
  }

 private:
  static constexpr std::size_t entry_overhead = 96;  // A node, a bucket and 2 malloc headers.

  mutable std::mutex mutex_;
  mutable std::size_t free_bytes_;
  mutable std::unordered_map<std::size_t, std::vector<std::byte>> indexes_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_SEEK_MEMORY_HPP
