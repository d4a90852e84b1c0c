// Finds where the values of a mask change.

/// Appends each position whose value differs from the one before it, or from 0 for the first.
template <class Value>
void find_changes(target, std::span<const Value> values, std::vector<std::uint32_t>& changes) {
  const hn::ScalableTag<Value> tag;
  const std::size_t lanes = hn::Lanes(tag);
  Value last = 0;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const auto same = hn::Set(tag, last);
    while (at + lanes < values.size() &&
           hn::AllTrue(tag, hn::Eq(hn::LoadU(tag, values.data() + at), same))) {
      at += lanes;
    }
    while (at < values.size() && values[at] == last) ++at;
    if (at == values.size()) return;
    changes.push_back(static_cast<std::uint32_t>(at));
    last = values[at];
  }
}
