// MixUp's blend, in place. Each kernel does whole vectors only, and returns the values done.

inline std::size_t blend_vectors(target, std::uint8_t* own, const std::uint8_t* previous,
                                 std::size_t count, std::uint32_t weight) {
  const hn::ScalableTag<std::int32_t> words;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  const auto own_weight = hn::Set(words, static_cast<std::int32_t>(weight));
  const auto half = hn::Set(words, weight_one / 2);
  std::size_t at = 0;
  for (; at + hn::Lanes(words) <= count; at += hn::Lanes(words)) {
    const auto base = hn::PromoteTo(words, hn::LoadU(bytes, previous + at));
    const auto difference = hn::Sub(hn::PromoteTo(words, hn::LoadU(bytes, own + at)), base);
    const auto part = hn::ShiftRight<16>(hn::Add(hn::Mul(difference, own_weight), half));
    hn::StoreU(hn::DemoteTo(bytes, hn::Add(base, part)), bytes, own + at);
  }
  return at;
}

inline std::size_t blend_vectors(target, float* own, const float* previous, std::size_t count,
                                 std::uint32_t weight) {
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> singles;
  const auto own_weight = hn::Set(doubles, static_cast<double>(weight) / weight_one);
  const auto previous_weight =
      hn::Set(doubles, static_cast<double>(weight_one - weight) / weight_one);
  std::size_t at = 0;
  for (; at + hn::Lanes(doubles) <= count; at += hn::Lanes(doubles)) {
    const auto sum = hn::MulAdd(
        hn::PromoteTo(doubles, hn::LoadU(singles, own + at)), own_weight,
        hn::Mul(hn::PromoteTo(doubles, hn::LoadU(singles, previous + at)), previous_weight));
    hn::StoreU(hn::DemoteTo(singles, sum), singles, own + at);
  }
  return at;
}
