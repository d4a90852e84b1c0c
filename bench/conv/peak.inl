// A loop of independent FMAs on registers: the most arithmetic that a core can do.

/// Returns the number of floating-point operations done.
inline double burn_fmas(target, float seed, float* sink) {
  constexpr std::size_t chains = 12;
  constexpr std::size_t rounds = 200'000;
  const float_vector factor = hn::Set(floats, seed);
  float_vector sums[chains];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < chains; ++i) sums[i] = hn::Iota(floats, static_cast<float>(i));
  for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 16
    for (float_vector& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
#pragma GCC unroll 16
  for (const float_vector& sum : sums) *sink += hn::GetLane(sum);
  return 2.0 * chains * rounds * float_lanes;
}
