// The vector of floats that kernels work on, and loops over runs of them.

using float_tag = hn::ScalableTag<float>;
using float_vector = hn::Vec<float_tag>;
using float_mask = hn::Mask<float_tag>;
inline constexpr float_tag floats;
inline constexpr std::size_t float_lanes = target::vector_bytes / sizeof(float);
inline constexpr target_facts facts{float_lanes, target::registers};

template <std::size_t Lanes, class Visit>
HWY_INLINE void for_each_partial_vector(std::size_t rows, std::size_t count, const Visit& visit) {
  if ((count & Lanes) != 0) {
    const std::size_t index = count & ~(2 * Lanes - 1);
#pragma GCC unroll 2
    for (std::size_t row = 0; row < rows; ++row) visit(hn::CappedTag<float, Lanes>{}, row, index);
  }
  if constexpr (Lanes > 1) for_each_partial_vector<Lanes / 2>(rows, count, visit);
}

/// Calls `visit(tag, row, index)` to cover `rows` runs of `count` floats exactly: with whole
/// vectors, then with ever narrower ones. Masked stores are slow on AMD and absent from NEON.
template <class Visit>
HWY_INLINE void for_each_vector(std::size_t rows, std::size_t count, const Visit& visit) {
  const std::size_t whole = count - count % float_lanes;
  if (whole > 3 * float_lanes) {
    for (std::size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 2
      for (std::size_t index = 0; index < whole; index += float_lanes) visit(floats, row, index);
    }
  } else {  // Short runs are taken a column at a time, to keep the inner loop long.
    for (std::size_t index = 0; index < whole; index += float_lanes) {
#pragma GCC unroll 2
      for (std::size_t row = 0; row < rows; ++row) visit(floats, row, index);
    }
  }
  for_each_partial_vector<float_lanes / 2>(rows, count, visit);
}

/// Prefetches `Vectors` from `first` into L2, except a line shared with the previous run.
template <std::size_t Vectors>
HWY_INLINE void prefetch_run(const float* first) {
  constexpr std::size_t line = cache_line / sizeof(float);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Vectors * float_lanes; i += line) {
    __builtin_prefetch(first + std::min(i + line, Vectors * float_lanes) - 1, 0, 2);
  }
}

/// Prefetches the next data into L2 a little at a time, so that the arithmetic never stalls.
struct line_prefetcher {
  std::uintptr_t address;
  std::size_t bytes_each_step;

  HWY_INLINE void step() {
    __builtin_prefetch(std::bit_cast<const void*>(address), 0, 2);
    address += bytes_each_step;
  }
};

/// Calls `visit(std::integral_constant)` with `count`, which is from 1 to `Most`.
template <std::size_t Most, class Visit>
HWY_INLINE void with_constant(std::size_t count, const Visit& visit) {
  if constexpr (Most > 1) {
    if (count < Most) return with_constant<Most - 1>(count, visit);
  }
  visit(std::integral_constant<std::size_t, Most>{});
}

/// Keeps NaN, which Highway's Min and Max do on some targets only.
template <class Tag>
HWY_INLINE hn::Vec<Tag> clamped(Tag tag, hn::Vec<Tag> value, float low, float high) {
  if constexpr (target::set == isa::neon || target::set == isa::baseline) {
    value = hn::IfThenElse(hn::Lt(value, hn::Set(tag, low)), hn::Set(tag, low), value);
    return hn::IfThenElse(hn::Gt(value, hn::Set(tag, high)), hn::Set(tag, high), value);
  } else {
    return hn::Min(hn::Set(tag, high), hn::Max(hn::Set(tag, low), value));
  }
}
