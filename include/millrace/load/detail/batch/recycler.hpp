// An object pool, through which batches and workspaces reuse their memory.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_RECYCLER_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_RECYCLER_HPP

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "millrace/load/detail/batch/loaded.hpp"

namespace millrace::inline v1::detail {

/// The pool grows when all objects are in use, so `borrow` never waits. A lease may outlive it.
template <class T>
class recycler {
  struct free_list {
    std::mutex mutex;
    std::vector<std::unique_ptr<T>> idle;
    std::size_t made = 0;
  };

  static void put(void* erased, T* object) noexcept {
    free_list& pool = *static_cast<free_list*>(erased);
    const std::scoped_lock lock{pool.mutex};
    pool.idle.emplace_back(object);  // Cannot throw: `borrow` reserved its slot.
  }

 public:
  /// An idle object, or else a new one made from `arguments`.
  template <class... Arguments>
  lease<T> borrow(const Arguments&... arguments) const {
    const std::scoped_lock lock{free_list_->mutex};
    if (free_list_->idle.empty()) {
      free_list_->idle.reserve(free_list_->made + 1);
      free_list_->idle.push_back(std::make_unique<T>(arguments...));
      ++free_list_->made;
    }
    lease<T> lent{free_list_->idle.back().release(), {free_list_, put}};
    free_list_->idle.pop_back();
    return lent;
  }

 private:
  std::shared_ptr<free_list> free_list_ = std::make_shared<free_list>();
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_RECYCLER_HPP
