// State with threads or locks, which a forked child must not use.
#ifndef MILLRACE_CORE_DETAIL_PER_PROCESS_HPP
#define MILLRACE_CORE_DETAIL_PER_PROCESS_HPP

#include <atomic>
#include <cstdint>
#include <memory>

#include "millrace/core/os/machine.hpp"

namespace millrace::inline v1::detail {

/// A `State` that each process makes at first use. One inherited through fork() is abandoned, and
/// not even destroyed: its threads are gone, and its lock may be held.
template <class State>
class per_process {
 public:
  per_process() = default;
  per_process(const per_process&) = delete;
  per_process& operator=(const per_process&) = delete;
  ~per_process() {
    if (is_ours(current_.load())) delete current_.load();
  }

  /// `arguments` are for the constructor, if there is no state yet.
  template <class... Arguments>
  State& get(const Arguments&... arguments) {
    owned* found = current_.load();
    if (is_ours(found)) return found->state;
    auto made = std::make_unique<owned>(arguments...);
    return (current_.compare_exchange_strong(found, made.get()) ? made.release() : found)->state;
  }

 private:
  struct owned {
    template <class... Arguments>
    explicit owned(const Arguments&... arguments) : state{arguments...} {}

    State state;
    std::int64_t owner = process_id();
  };

  static bool is_ours(const owned* found) noexcept {
    return found != nullptr && found->owner == process_id();
  }

  std::atomic<owned*> current_{nullptr};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_PER_PROCESS_HPP
