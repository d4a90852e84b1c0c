// Memory for fetched ranges, used again, since the first touch of a page costs more than filling
// it.
#ifndef MILLRACE_REMOTE_DETAIL_BUFFER_POOL_HPP
#define MILLRACE_REMOTE_DETAIL_BUFFER_POOL_HPP

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// Safe from many threads. Its spare buffers are freed once none is in use.
class buffer_pool {
 public:
  explicit buffer_pool(std::size_t most_spare_bytes) noexcept : most_spare_{most_spare_bytes} {}

  /// At least `size` bytes, with any contents. They may outlive the pool.
  [[nodiscard]] std::shared_ptr<std::byte[]> take(std::size_t size) {
    if (size < step) return std::shared_ptr<std::byte[]>{new std::byte[size]};
    const auto held = std::make_shared<lease>(spares_in_use(), round_up(size, step));
    return {held, held->buffer.mapped().get()};
  }

 private:
  // Sizes are rounded up to it, so that buffers suit each other's ranges.
  static constexpr std::size_t step = std::size_t{256} << 10U;

  using by_size = std::multimap<std::size_t, std::unique_ptr<std::byte[]>>;

  struct spares {
    std::mutex mutex;
    by_size buffers;
    std::size_t room = 0;  // In bytes.
  };

  struct lease {
    lease(std::shared_ptr<spares> from, std::size_t size) : owner{std::move(from)} {
      const std::scoped_lock lock{owner->mutex};
      auto found = owner->buffers.lower_bound(size);
      if (found != owner->buffers.end() && found->first <= size + size / 2) {
        owner->room += found->first;
      } else {
        found = owner->buffers.emplace(size, std::make_unique_for_overwrite<std::byte[]>(size));
      }
      buffer = owner->buffers.extract(found);
    }
    lease(const lease&) = delete;
    lease& operator=(const lease&) = delete;
    ~lease() {
      const std::scoped_lock lock{owner->mutex};
      if (buffer.key() > owner->room) return;
      owner->room -= buffer.key();
      owner->buffers.insert(std::move(buffer));
    }

    std::shared_ptr<spares> owner;
    by_size::node_type buffer;  // Putting a node back allocates nothing.
  };

  std::shared_ptr<spares> spares_in_use() {
    const std::scoped_lock lock{mutex_};
    std::shared_ptr<spares> shared = spares_.lock();
    if (shared) return shared;
    spares_ = shared = std::make_shared<spares>();
    shared->room = most_spare_;
    return shared;
  }

  std::size_t most_spare_;
  std::mutex mutex_;
  std::weak_ptr<spares> spares_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_BUFFER_POOL_HPP
