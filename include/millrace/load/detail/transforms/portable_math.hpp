// A logarithm, an exponential and a sine that give the same bits everywhere, unlike the C
// library's. All are accurate to about 1e-15 for the moderate arguments that random draws have.
#ifndef MILLRACE_LOAD_DETAIL_TRANSFORMS_PORTABLE_MATH_HPP
#define MILLRACE_LOAD_DETAIL_TRANSFORMS_PORTABLE_MATH_HPP

#include <cmath>
#include <numbers>

#include "millrace/image/detail/unfused.hpp"

namespace millrace::inline v1::detail {

/// For a positive, finite `x`.
inline double portable_log(double x) noexcept {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  // log(f) = 2 (z + z^3 / 3 + z^5 / 5 + ...), where z lies between -1/3 and 0.
  const double z = (fraction - 1) / (fraction + 1);
  double series = 0;
  for (int power = 33; power >= 1; power -= 2) series = unfused(series * z * z) + 1.0 / power;
  return unfused(2 * z * series) + unfused(exponent * std::numbers::ln2);
}

inline double portable_exp(double x) noexcept {
  const double doublings = std::floor(x / std::numbers::ln2 + 0.5);
  const double rest = x - unfused(doublings * std::numbers::ln2);
  double series = 1;
  for (int term = 14; term >= 1; --term) series = 1 + series * rest / term;
  return std::ldexp(series, static_cast<int>(doublings));
}

/// Of a finite angle in degrees. It is exact at multiples of 90.
inline double portable_sin(double degrees) noexcept {
  double folded = std::remainder(degrees, 360);
  if (std::abs(folded) > 90) folded = std::copysign(180, folded) - folded;
  if (std::abs(folded) == 90) return folded / 90;
  const double x = folded * std::numbers::pi / 180;
  double series = 1;
  for (int term = 22; term >= 2; term -= 2) series = 1 - series * x * x / (term * (term + 1));
  return unfused(x * series);
}

inline double portable_cos(double degrees) noexcept { return portable_sin(90 - degrees); }

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_PORTABLE_MATH_HPP
