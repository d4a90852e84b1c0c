// What a step of a pipeline is.
#ifndef MILLRACE_LOAD_TRANSFORM_HPP
#define MILLRACE_LOAD_TRANSFORM_HPP

#include <concepts>
#include <string>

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

/// What a step works on, which decides where in a pipeline it may come.
enum class step_stage {
  uint8,      ///< Any `transform` of a uint8 image. These come first, in any order.
  mosaic,     ///< Four uint8 images. At most once, among the uint8 transforms.
  erasing,    ///< `random_erasing`, on uint8 or float. Anywhere before `batch`.
  to_float,   ///< At most once, after the uint8 transforms.
  normalize,  ///< At most once, after those and any `to_float`.
  batch,      ///< Mixup or CutMix, on a whole batch. At most once, and last.
};

/// The numbers from `low` to `high`, which a step draws uniformly.
struct interval {
  double low = 0;
  double high = 0;

  /// From `-reach` to `reach`, as torchvision reads one number of degrees.
  static constexpr interval around(double reach) noexcept { return {-reach, reach}; }
};

namespace detail {

class runtime_pipeline;

/// Returns `value`, or refuses it by the name of its step and its parameter.
double checked(double value, double least, double most, const char* step, const char* parameter);

inline double checked_probability(double probability, const char* step) {
  return checked(probability, 0, 1, step, "probability");
}

template <class Step>
concept describable = requires(const Step& step) { std::string{step.describe()}; };

/// Refuses a range that is backwards, or not within `least` to `most`.
void check_interval(interval range, double least, double most, const char* step,
                    const char* parameter);

/// "step(value)", exactly.
std::string step_text(const char* step, double value);

/// "low to high", exactly.
std::string interval_text(interval range);

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORM_HPP
