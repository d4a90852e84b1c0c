// Operations that resizing and JPEG decoding share. Both work on blocks of 16 bytes, of which a
// vector of 32 holds two from different places.

/// For each int32 lane, the two int16 of `values` times the two of `weights`, summed.
template <class Sums, class Values>
HWY_INLINE hn::Vec<Sums> dot_pairs(Sums sums, Values values, std::int32_t weights) {
  const hn::Repartition<std::int16_t, Sums> words;
  auto rest = hn::Zero(sums);
  const auto part = hn::ReorderWidenMulAccumulate(sums, hn::BitCast(words, values),
                                                  hn::BitCast(words, hn::Set(sums, weights)),
                                                  hn::Zero(sums), rest);
  return hn::RearrangeToOddPlusEven(part, rest);
}

/// 16 bytes from `first`, and from `second` if the vector has room.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_halves(Tag tag, const hn::TFromD<Tag>* first,
                                    const hn::TFromD<Tag>* second) {
  if constexpr (hn::MaxLanes(Tag{}) * sizeof *first == 16) {
    return hn::LoadU(tag, first);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, hn::LoadU(half, second), hn::LoadU(half, first));
  }
}

template <class Tag>
HWY_INLINE void store_halves(hn::Vec<Tag> values, Tag tag, hn::TFromD<Tag>* first,
                             hn::TFromD<Tag>* second) {
  if constexpr (hn::MaxLanes(Tag{}) * sizeof *first == 16) {
    hn::StoreU(values, tag, first);
  } else {
    const hn::Half<Tag> half;
    hn::StoreU(hn::LowerHalf(half, values), half, first);
    hn::StoreU(hn::UpperHalf(half, values), half, second);
  }
}

/// Clamps the int16 of both to levels, and makes `even` the low byte of each and `odd` the high.
template <class Words>
HWY_INLINE hn::Vec<Words> join_levels(Words words, hn::Vec<Words> even, hn::Vec<Words> odd) {
  const auto zero = hn::Zero(words);
  const auto top = hn::Set(words, 255);
  return hn::Or(hn::Min(hn::Max(even, zero), top),
                hn::ShiftLeft<8>(hn::Min(hn::Max(odd, zero), top)));
}
