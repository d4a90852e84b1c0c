// A pool of objects that are lent out and come back, so that their memory is reused.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_RECYCLER_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_RECYCLER_HPP

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "millrace/load/detail/batch/loaded.hpp"

namespace millrace::inline v1::detail {

/// It grows when all its objects are out, so a borrower never waits. A lease may outlive it.
template <class T>
class recycler {
  struct shelf {
    std::mutex mutex;
    std::vector<std::unique_ptr<T>> idle;
    std::size_t made = 0;
  };

  static void put(void* erased, T* object) noexcept {
    shelf& home = *static_cast<shelf*>(erased);
    const std::scoped_lock lock{home.mutex};
    home.idle.emplace_back(object);  // Cannot throw: room was reserved when it was made.
  }

 public:
  /// An idle object, or else a new one made from `arguments`.
  template <class... Arguments>
  lease<T> borrow(const Arguments&... arguments) const {
    const std::scoped_lock lock{shelf_->mutex};
    if (shelf_->idle.empty()) {
      shelf_->idle.reserve(shelf_->made + 1);
      shelf_->idle.push_back(std::make_unique<T>(arguments...));
      ++shelf_->made;
    }
    lease<T> lent{shelf_->idle.back().release(), {shelf_, put}};
    shelf_->idle.pop_back();
    return lent;
  }

 private:
  std::shared_ptr<shelf> shelf_ = std::make_shared<shelf>();
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_RECYCLER_HPP
