// Mirrors part of a mask's row.

/// Writes the last indices of `in` to the start of `out` in reverse, for as many as fill whole
/// vectors, and says how many that was.
inline std::size_t reverse_indices(target, const std::uint16_t* in, std::size_t count,
                                   std::uint16_t* out) {
  const hn::ScalableTag<std::uint16_t> indices;
  const std::size_t lanes = hn::Lanes(indices);
  std::size_t done = 0;
  for (; done + lanes <= count; done += lanes) {
    const auto values = hn::LoadU(indices, in + count - done - lanes);
    hn::StoreU(hn::Reverse(indices, values), indices, out + done);
  }
  return done;
}
