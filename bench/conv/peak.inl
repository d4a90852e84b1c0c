// A loop of independent FMAs on registers: the most arithmetic that a core can do.

/// Returns the number of floating-point operations done.
inline double burn_fmas(target, float seed, float* sink) {
  constexpr std::size_t chains = 12;
  constexpr std::size_t rounds = 200'000;
  const hn::ScalableTag<float> tag;
  const auto factor = hn::Set(tag, seed);
  hn::Vec<decltype(tag)> sums[chains];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < chains; ++i) sums[i] = hn::Iota(tag, static_cast<float>(i));
  for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 16
    for (auto& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
#pragma GCC unroll 16
  for (const auto& sum : sums) *sink += hn::GetLane(sum);
  return 2.0 * chains * rounds * static_cast<double>(hn::Lanes(tag));
}
