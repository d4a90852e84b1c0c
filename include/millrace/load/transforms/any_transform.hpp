// A transform whose type is chosen at run time.
#ifndef MILLRACE_LOAD_TRANSFORMS_ANY_TRANSFORM_HPP
#define MILLRACE_LOAD_TRANSFORMS_ANY_TRANSFORM_HPP

#include <concepts>
#include <memory>
#include <string>
#include <utility>

#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

/// Holds any transform, which its copies share. So the transform need not be copyable.
class any_transform {
 public:
  template <class Step>
    requires(!std::same_as<Step, any_transform> && transform<Step>)
  any_transform(Step step) : any_transform{borrowed{}, step} {
    owner_ = std::make_shared<const Step>(std::move(step));
    step_ = owner_.get();
    if constexpr (requires { std::string{step.describe()}; }) {
      describe_ = [](const void* erased) {
        return std::string{static_cast<const Step*>(erased)->describe()};
      };
    }
  }

  void operator()(canvas& picture, random_stream& random) const { apply_(step_, picture, random); }

  /// `errc::invalid_argument` if the transform has no `describe()`.
  [[nodiscard]] std::string describe() const;

 private:
  friend detail::runtime_pipeline;

  struct borrowed {};

  /// Only refers to `step`.
  template <class Step>
  any_transform(borrowed /*tag*/, const Step& step) noexcept
      : step_{std::addressof(step)},
        apply_{[](const void* erased, canvas& picture, random_stream& random) {
          detail::apply_step(*static_cast<const Step*>(erased), picture, random);
        }} {}

  const void* step_;
  void (*apply_)(const void*, canvas&, random_stream&);
  std::string (*describe_)(const void*) = nullptr;
  std::shared_ptr<const void> owner_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_ANY_TRANSFORM_HPP
