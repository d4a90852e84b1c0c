// The histogram of a tensor during calibration, and the 8-bit range that fits it best.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_HISTOGRAM_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_HISTOGRAM_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "millrace/conv/precision.hpp"

namespace millrace::inline v1::detail {

/// A bin is a float's sign, exponent and top five mantissa bits, so no range is needed beforehand.
class value_histogram {
 public:
  void add(float value) noexcept { ++counts_[std::bit_cast<std::uint32_t>(value) >> dropped_bits]; }

  void add(const value_histogram& other) {
    std::transform(other.counts_.begin(), other.counts_.end(), counts_.begin(), counts_.begin(),
                   std::plus{});
  }

  /// The range with the least squared error from rounding and clipping. Values below `floor` count
  /// as `floor`.
  [[nodiscard]] quantization best(float floor) const {
    std::vector<bin> seen;
    std::array<double, 2> ends{};  // The range's magnitudes above 0 and below 0.
    for (std::uint32_t index = 0; index < bins; ++index) {
      if (counts_[index] == 0) continue;
      const auto size = [&](std::uint32_t steps) {
        return double{std::abs(std::bit_cast<float>((index << dropped_bits) + steps))};
      };
      const double top = size((1U << dropped_bits) - 1);
      if (!std::isfinite(top))
        fail(errc::invalid_argument, "the calibration data gives it a value that is not finite");
      const std::size_t side = index / (bins / 2);
      ends[side] = side == 0 ? top : std::min<double>(top, -floor);
      seen.push_back({side, std::min(size(1U << (dropped_bits - 1)), ends[side]),
                      static_cast<double>(counts_[index])});
    }
    for (const std::size_t side : {0U, 1U, 0U, 1U}) {
      std::array<double, 2> tried = ends;
      for (double least = error_of(seen, ends), limit = ends[side] / 16;
           (tried[side] *= 0.98) > limit;) {
        if (const double error = error_of(seen, tried); error < least) least = error, ends = tried;
      }
    }
    return quantization::covering(static_cast<float>(-ends[1]), static_cast<float>(ends[0]));
  }

 private:
  static constexpr std::size_t dropped_bits = 18;
  static constexpr std::size_t bins = std::size_t{1} << (32 - dropped_bits);

  struct bin {
    std::size_t side;
    double size;
    double count;
  };

  static double error_of(const std::vector<bin>& seen, const std::array<double, 2>& ends) {
    // Rounding errors cancel in the next layer's sums, but clipping errors are biased.
    constexpr double clipping_weight = 4;
    const double step = (ends[0] + ends[1]) / 255;
    double total = 0;
    for (const bin& each : seen) {
      const double excess = std::max(each.size - ends[each.side], 0.0);
      total += each.count * (std::min(each.size * each.size, step * step / 12) +
                             clipping_weight * excess * excess);
    }
    return total;
  }

  std::vector<std::int64_t> counts_ = std::vector<std::int64_t>(bins);
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_HISTOGRAM_HPP
