// A reference to a callable, which erases its type without allocating.
#ifndef MILLRACE_CORE_DETAIL_FUNCTION_REF_HPP
#define MILLRACE_CORE_DETAIL_FUNCTION_REF_HPP

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace millrace::inline v1::detail {

template <class Signature>
class function_ref;

/// Valid while the callable that it was made from lives.
template <class Result, class... Args>
class function_ref<Result(Args...)> {
 public:
  template <class Callable>
    requires(!std::same_as<Callable, function_ref> &&
             std::is_invocable_r_v<Result, const Callable&, Args...>)
  function_ref(const Callable& callable) noexcept
      : callable_{std::addressof(callable)}, call_{[](const void* erased, Args... args) -> Result {
          return (*static_cast<const Callable*>(erased))(std::forward<Args>(args)...);
        }} {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_FUNCTION_REF_HPP
