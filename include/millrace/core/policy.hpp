// The tag that components share, and how they take their policies in any order.
#ifndef MILLRACE_CORE_POLICY_HPP
#define MILLRACE_CORE_POLICY_HPP

#include <concepts>
#include <type_traits>

namespace millrace::inline v1 {

/// Leaves a choice to the component: the Stores of a copier, the Kernel of a convolution.
struct automatic {};

namespace detail {

template <template <class> class Fits, class Default, class... Policies>
struct find_policy : std::type_identity<Default> {};

template <template <class> class Fits, class Default, class First, class... Rest>
struct find_policy<Fits, Default, First, Rest...>
    : std::conditional_t<Fits<First>::value, std::type_identity<First>,
                         find_policy<Fits, Default, Rest...>> {};

/// The first of `Policies` that `Fits`, or else `Default`.
template <template <class> class Fits, class Default, class... Policies>
using first_policy = typename find_policy<Fits, Default, Policies...>::type;

/// The value of type `Wanted` among those given, or else a default one.
template <class Wanted>
Wanted policy_among() {
  return Wanted{};
}

template <class Wanted, class First, class... Rest>
Wanted policy_among(const First& first, const Rest&... rest) {
  if constexpr (std::same_as<std::decay_t<First>, Wanted>) {
    return first;
  } else {
    return policy_among<Wanted>(rest...);
  }
}

template <class Policy, class... Others>
inline constexpr int occurrences = (0 + ... + int{std::same_as<std::decay_t<Others>, Policy>});

template <class... Given>
struct policies_fit {
  /// Each given policy is one of `Slots`, and none is given twice.
  template <class... Slots>
  static constexpr bool among = ((occurrences<Slots, Given...> <= 1) && ...) &&
                                (0 + ... + occurrences<Slots, Given...>) == sizeof...(Given);
};

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_POLICY_HPP
