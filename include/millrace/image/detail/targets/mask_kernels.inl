// One row of a mask's crop, flip and resize.

/// `out[x] = row[columns[x]]`, for columns that only rise or only fall. Neighbouring outputs come
/// from a few vectors of the row, so permuting those takes the place of a gather, which is slow.
/// False, with nothing done, if the row is shorter than a vector or shrinks too far for that to
/// pay.
template <class Index>
bool pick_columns(target, std::span<const std::uint16_t> row, std::span<const std::int32_t> columns,
                  Index* out) {
  if constexpr (target::set == isa::baseline) {
    return false;
  } else {
    const hn::ScalableTag<std::int32_t> words;
    const hn::Rebind<std::uint16_t, decltype(words)> halves;
    constexpr auto lanes = static_cast<std::int32_t>(hn::MaxLanes(decltype(words){}));
    const auto count = static_cast<std::int32_t>(columns.size());
    const std::int32_t last_start = static_cast<std::int32_t>(row.size()) - lanes;
    if (count < lanes || last_start < 0) return false;
    if (std::abs(columns.back() - columns.front()) / (lanes / 4) > count) return false;
    for (std::int32_t done = 0; done < count; done += lanes) {
      const std::int32_t x = std::min(done, count - lanes);  // The last vector overlaps.
      const std::int32_t* const own = columns.data() + x;
      const auto wanted = hn::LoadU(words, own);
      const std::int32_t highest = std::max(own[0], own[lanes - 1]);
      auto picked = hn::Zero(words);
      for (std::int32_t next = std::min(own[0], own[lanes - 1]); next <= highest; next += lanes) {
        const std::int32_t start = std::min(next, last_start);
        const auto offsets = hn::Sub(wanted, hn::Set(words, start));
        const auto permuted = hn::TableLookupLanes(
            hn::PromoteTo(words, hn::LoadU(halves, row.data() + start)),
            hn::IndicesFromVec(words, hn::And(offsets, hn::Set(words, lanes - 1))));
        picked = hn::IfThenElse(hn::Lt(offsets, hn::Zero(words)), picked, permuted);
      }
      if constexpr (sizeof(Index) == sizeof(std::int32_t)) {
        hn::StoreU(picked, words, out + x);
      } else {
        hn::StoreU(hn::DemoteTo(halves, picked), halves, out + x);
      }
    }
    return true;
  }
}
