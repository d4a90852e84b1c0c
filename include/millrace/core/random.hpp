// Counter-based random numbers: a draw depends on its key and its position, and on nothing else.
#ifndef MILLRACE_CORE_RANDOM_HPP
#define MILLRACE_CORE_RANDOM_HPP

#include <concepts>
#include <cstdint>

namespace millrace::inline v1 {

/// SplitMix64 (Steele, Lea and Flood, 2014) from a start that a key selects. Its draws are the
/// same on every platform, unlike those of the standard distributions. Not for cryptography.
class random_stream {
 public:
  /// Keys that differ in any word, or in length, give unrelated streams. Typically the key is
  /// (seed, epoch, sample).
  template <std::integral... Words>
  constexpr explicit random_stream(std::uint64_t seed, Words... words) noexcept : counter_{seed} {
    ((counter_ = mix(next() + static_cast<std::uint64_t>(words))), ...);
  }

  /// 64 uniform bits.
  constexpr std::uint64_t next() noexcept { return mix(counter_ += 0x9E3779B97F4A7C15U); }

  /// Uniform from 0 to `bound - 1`, with a bias under `bound / 2^64`. 0 if `bound` is 0.
  constexpr std::uint64_t below(std::uint64_t bound) noexcept {
    __extension__ using wide = unsigned __int128;
    return static_cast<std::uint64_t>((wide{next()} * bound) >> 64U);
  }

  /// Uniform in [0, 1).
  constexpr double uniform() noexcept { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  /// Uniform from `low` to `high`.
  double uniform(double low, double high) noexcept {
    // Always fused, since a compiler is otherwise free to fuse on some targets only.
    return __builtin_fma(uniform(), high - low, low);
  }

  /// True with the given probability.
  constexpr bool chance(double probability) noexcept { return uniform() < probability; }

 private:
  static constexpr std::uint64_t mix(std::uint64_t bits) noexcept {
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t counter_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_RANDOM_HPP
