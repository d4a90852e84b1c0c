// Counter-based random numbers: a draw depends on its key and its position, and on nothing else.
#ifndef MILLRACE_CORE_RANDOM_HPP
#define MILLRACE_CORE_RANDOM_HPP

#include <concepts>
#include <cstdint>

namespace millrace::inline v1 {
namespace detail {

inline constexpr std::uint64_t splitmix_increment = 0x9E3779B97F4A7C15U;
inline constexpr std::uint64_t splitmix_multipliers[] = {0xBF58476D1CE4E5B9U, 0x94D049BB133111EBU};

}  // namespace detail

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
  constexpr std::uint64_t next() noexcept { return mix(counter_ += detail::splitmix_increment); }

  /// Skips `draws` calls of `next`. Returns SplitMix64's state before them, from which a SIMD
  /// kernel can make them all at once.
  constexpr std::uint64_t skip(std::uint64_t draws) noexcept {
    const std::uint64_t before = counter_;
    counter_ += draws * detail::splitmix_increment;
    return before;
  }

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
    bits = (bits ^ (bits >> 30U)) * detail::splitmix_multipliers[0];
    bits = (bits ^ (bits >> 27U)) * detail::splitmix_multipliers[1];
    return bits ^ (bits >> 31U);
  }

  std::uint64_t counter_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_RANDOM_HPP
