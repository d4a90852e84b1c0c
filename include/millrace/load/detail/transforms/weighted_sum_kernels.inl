// The kernels of `weighted_sum`. Each does whole vectors only, and returns the values done.

inline std::size_t add_differences(target, const std::uint8_t* other,
                                   std::span<const std::uint8_t> own, std::int32_t weight,
                                   std::int32_t* sums) {
  const hn::ScalableTag<std::int32_t> words;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  std::size_t at = 0;
  for (; at + hn::Lanes(words) <= own.size(); at += hn::Lanes(words)) {
    const auto difference = hn::PromoteTo(words, hn::LoadU(bytes, other + at)) -
                            hn::PromoteTo(words, hn::LoadU(bytes, own.data() + at));
    hn::StoreU(hn::LoadU(words, sums + at) + difference * hn::Set(words, weight), words, sums + at);
  }
  return at;
}

inline std::size_t apply_differences(target, const std::int32_t* sums,
                                     std::span<std::uint8_t> own) {
  const hn::ScalableTag<std::int32_t> words;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  std::size_t at = 0;
  for (; at + hn::Lanes(words) <= own.size(); at += hn::Lanes(words)) {
    const auto level = hn::PromoteTo(words, hn::LoadU(bytes, own.data() + at)) +
                       hn::ShiftRight<sum_weight_bits>(hn::LoadU(words, sums + at));
    hn::StoreU(hn::DemoteTo(bytes, level), bytes, own.data() + at);
  }
  return at;
}
