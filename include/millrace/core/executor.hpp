// The Executor policy, through which all parallel work runs, and its plainest model.
#ifndef MILLRACE_CORE_EXECUTOR_HPP
#define MILLRACE_CORE_EXECUTOR_HPP

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>

#include "millrace/core/detail/function_ref.hpp"

namespace millrace::inline v1 {

/// A copyable handle on some threads. `parallel_for(count, task)` calls `task(i)` once for each
/// `i` below `count`, on up to `concurrency()` threads, and returns when all calls have.
/// Tasks may run one after another, so none may wait for another. Millrace's tasks never throw.
template <class Executor>
concept executor = std::copy_constructible<Executor> &&
                   requires(const Executor& handle, detail::function_ref<void(std::size_t)> task) {
                     { handle.concurrency() } -> std::convertible_to<std::size_t>;
                     handle.parallel_for(std::size_t{}, task);
                   };

/// Runs everything on the calling thread.
struct serial {
  [[nodiscard]] static constexpr std::size_t concurrency() noexcept { return 1; }

  template <std::invocable<std::size_t> Task>
  static void parallel_for(std::size_t count, const Task& task) {
    for (std::size_t index = 0; index < count; ++index) task(index);
  }
};

namespace detail {

template <class Policy>
struct is_executor : std::bool_constant<executor<Policy>> {};

/// Any executor, by reference, so that the code under it is compiled once and not per executor.
class executor_ref {
 public:
  template <class Executor>
    requires(!std::same_as<Executor, executor_ref> && executor<Executor>)
  executor_ref(const Executor& threads)
      : threads_{std::addressof(threads)},
        concurrency_{threads.concurrency()},
        run_{[](const void* erased, std::size_t count, function_ref<void(std::size_t)> task) {
          static_cast<const Executor*>(erased)->parallel_for(count, task);
        }} {}

  [[nodiscard]] std::size_t concurrency() const noexcept { return concurrency_; }

  void parallel_for(std::size_t count, function_ref<void(std::size_t)> task) const {
    run_(threads_, count, task);
  }

 private:
  const void* threads_;
  std::size_t concurrency_;
  void (*run_)(const void*, std::size_t, function_ref<void(std::size_t)>);
};

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_EXECUTOR_HPP
