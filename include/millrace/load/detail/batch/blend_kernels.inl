// Mixup's blend. Each does as many values as fill whole vectors, and says how many that was.

template <class... OnUse>
std::size_t blend_vectors(target, std::uint8_t* own, const std::uint8_t* other, std::size_t count,
                          std::uint32_t weight) {
  const hn::ScalableTag<std::int32_t> words;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  const auto share = hn::Set(words, static_cast<std::int32_t>(weight));
  const auto half = hn::Set(words, mix_steps / 2);
  std::size_t at = 0;
  for (; at + hn::Lanes(words) <= count; at += hn::Lanes(words)) {
    const auto from = hn::PromoteTo(words, hn::LoadU(bytes, other + at));
    const auto way = hn::Sub(hn::PromoteTo(words, hn::LoadU(bytes, own + at)), from);
    const auto part = hn::ShiftRight<16>(hn::Add(hn::Mul(way, share), half));
    hn::StoreU(hn::DemoteTo(bytes, hn::Add(from, part)), bytes, own + at);
  }
  return at;
}

template <class... OnUse>
std::size_t blend_vectors(target, float* own, const float* other, std::size_t count,
                          std::uint32_t weight) {
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> singles;
  const auto share = hn::Set(doubles, static_cast<double>(weight) / mix_steps);
  const auto rest = hn::Set(doubles, static_cast<double>(mix_steps - weight) / mix_steps);
  std::size_t at = 0;
  for (; at + hn::Lanes(doubles) <= count; at += hn::Lanes(doubles)) {
    const auto sum =
        hn::MulAdd(hn::PromoteTo(doubles, hn::LoadU(singles, own + at)), share,
                   hn::Mul(hn::PromoteTo(doubles, hn::LoadU(singles, other + at)), rest));
    hn::StoreU(hn::DemoteTo(singles, sum), singles, own + at);
  }
  return at;
}
