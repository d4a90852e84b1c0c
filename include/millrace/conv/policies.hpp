// The Kernel and Epilogue policies of conv2d.
#ifndef MILLRACE_CONV_POLICIES_HPP
#define MILLRACE_CONV_POLICIES_HPP

#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>
#include <type_traits>

#include "millrace/conv/plan.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/policy.hpp"

namespace millrace::inline v1 {

/// Always skips zero weights, so a NaN or infinity under one does not reach the output.
struct sparse {};

/// Always multiplies by every weight, so a NaN or infinity under a zero gives NaN.
struct dense {};

template <class Kernel>
concept conv_kernel =
    std::same_as<Kernel, automatic> || std::same_as<Kernel, sparse> || std::same_as<Kernel, dense>;

/// The last step for each output, after the bias and the residual: a function of the value, or of
/// the value and its output channel. It is called from several threads at once.
template <class Epilogue>
concept epilogue = std::copy_constructible<Epilogue> &&
                   (std::is_invocable_r_v<float, const Epilogue&, float> ||
                    std::is_invocable_r_v<float, const Epilogue&, float, std::size_t>);

struct identity {
  constexpr float operator()(float value) const noexcept { return value; }
};

/// Limits values to a range, as ReLU6 does. NaN stays NaN.
class clamp {
 public:
  constexpr clamp(float low, float high) : low_{low}, high_{high} {
    if (!(low <= high)) {
      detail::fail(errc::invalid_argument, "cannot clamp to the range from ", low, " to ", high);
    }
  }

  [[nodiscard]] constexpr float low() const noexcept { return low_; }
  [[nodiscard]] constexpr float high() const noexcept { return high_; }

  constexpr float operator()(float value) const noexcept {
    if (value < low_) return low_;
    return value > high_ ? high_ : value;
  }

 private:
  float low_;
  float high_;
};

struct relu : clamp {
  constexpr relu() : clamp{0, std::numeric_limits<float>::infinity()} {}
};

namespace detail {

template <class Policy>
struct is_conv_kernel : std::bool_constant<conv_kernel<Policy>> {};

template <class Policy>
struct is_epilogue : std::bool_constant<epilogue<Policy>> {};

template <conv_kernel Kernel>
constexpr std::optional<kernel_kind> forced_kernel() noexcept {
  if (std::same_as<Kernel, automatic>) return std::nullopt;
  return std::same_as<Kernel, sparse> ? kernel_kind::sparse : kernel_kind::dense;
}

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_POLICIES_HPP
