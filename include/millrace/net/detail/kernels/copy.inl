// Copies a block of floats from one layout to another.

/// Copies the top left corner that whole vectors cover, and returns its rows and columns.
template <class... OnUse>
std::array<std::size_t, 2> copy_vectors(target, const element_block& block) {
  const auto* from = static_cast<const float*>(block.in[0].first);
  auto* to = static_cast<float*>(block.out);
  const auto [first, step, row_step] = block.in[0];
  if (row_step == 1 && block.count == 2 && block.out_row_step == 2) {  // As in 2x upsampling.
    std::size_t y = 0;
    for (; y + float_lanes <= block.rows; y += float_lanes) {
      hn::StoreInterleaved2(hn::LoadU(floats, from + y), hn::LoadU(floats, from + step + y), floats,
                            to + 2 * y);
    }
    return {y, 2};
  }
  if (row_step == 1 && step != 0 && block.rows >= 4) {
    transpose(target{}, from, step, to, block.out_row_step, block.rows, block.count);
    return {block.rows, block.count};
  }
  if (static_cast<std::size_t>(std::abs(step)) > INT32_MAX / float_lanes) return {};
  // Highway's gathers take no negative offsets, so a reversed run starts from its last lane.
  const std::int32_t lowest = step < 0 ? std::int32_t{float_lanes - 1} : 0;
  const auto places =
      hn::Mul(hn::Iota(ints, -lowest), hn::Set(ints, static_cast<std::int32_t>(step)));
  const auto count = static_cast<std::ptrdiff_t>(block.count - block.count % float_lanes);
  for (std::ptrdiff_t y = 0; y < static_cast<std::ptrdiff_t>(block.rows); ++y) {
    for (std::ptrdiff_t x = 0; x < count; x += std::ptrdiff_t{float_lanes}) {
      const float* start = from + y * row_step + (x + lowest) * step;
      hn::StoreU(step == 0 ? all(*start) : hn::GatherIndex(floats, start, places), floats,
                 to + y * block.out_row_step + x);
    }
  }
  return {block.rows, static_cast<std::size_t>(count)};
}
