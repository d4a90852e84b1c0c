// What a step of a pipeline is.
#ifndef MILLRACE_LOAD_TRANSFORM_HPP
#define MILLRACE_LOAD_TRANSFORM_HPP

#include <concepts>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/random.hpp"
#include "millrace/image/canvas.hpp"

namespace millrace::inline v1 {

/// Changes one image, through `step(canvas&, random_stream&)` or `step(canvas&)`. It is called from
/// many threads at once, and its result is repeatable if it draws from that stream alone.
///
/// To be part of a cache key it also needs `describe()`: text that changes whenever its pixels
/// might.
template <class Step>
concept transform =
    std::invocable<const Step&, canvas&, random_stream&> || std::invocable<const Step&, canvas&>;

namespace detail {

class runtime_pipeline;

inline double checked_probability(double probability, const char* owner) {
  if (probability >= 0 && probability <= 1) return probability;
  fail(errc::invalid_argument, owner, " needs a probability from 0 to 1, not ", probability);
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORM_HPP
