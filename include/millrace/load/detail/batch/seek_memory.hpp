// The seek indexes of JPEGs that came without one, kept from one epoch to the next.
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

/// Once it is full it takes no more: every epoch visits every record, so whatever it dropped would
/// be wanted again before the newcomer. Safe from many threads.
template <class... OnUse>
class seek_memory {
 public:
  explicit seek_memory(std::size_t max_bytes) noexcept : room_{max_bytes} {}

  /// The index of `record`, whose image is `file`. It lasts as long as this does, and may be empty.
  std::span<const std::byte> index_of(std::size_t record, std::span<const std::byte> file) const {
    std::unique_lock lock{mutex_};
    if (const auto found = indexes_.find(record); found != indexes_.end()) return found->second;
    if (room_ == 0) return {};
    lock.unlock();
    std::vector<std::byte> made = make_seek_index(file);
    if (made.empty()) return {};
    lock.lock();
    room_ -= std::min(room_, made.size() + overhead);
    if (room_ == 0) return {};
    return indexes_.try_emplace(record, std::move(made)).first->second;
  }

 private:
  static constexpr std::size_t overhead = 96;  // A node, a bucket and two allocations' headers.

  mutable std::mutex mutex_;
  mutable std::size_t room_;
  mutable std::unordered_map<std::size_t, std::vector<std::byte>> indexes_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_SEEK_MEMORY_HPP
