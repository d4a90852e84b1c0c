inline std::size_t vector_bytes(target) { return hn::Lanes(hn::ScalableTag<std::uint8_t>{}); }

inline float sum_of_ones(target) {
  const hn::ScalableTag<float> tag;
  const auto sum = [&](auto vector) { return hn::SumOfLanes(tag, vector); };
  return hn::ExtractLane(sum(hn::Set(tag, 1.0F)), 0);
}
