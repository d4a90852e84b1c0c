// Copies a block of floats from one layout to another.

/// For a source whose columns have no gaps. Returns the rows and columns that it has done.
template <class... OnUse>
std::array<std::size_t, 2> transpose_fours(const element_block& block) {
  const hn::FixedTag<float, 4> four;
  const hn::FixedTag<std::uint64_t, 2> two;
  const auto rows = static_cast<std::ptrdiff_t>(block.rows & ~std::size_t{3});
  const auto count = static_cast<std::ptrdiff_t>(block.count & ~std::size_t{3});
  const std::ptrdiff_t step = block.in[0].step;
  const std::ptrdiff_t out_step = block.out_row_step;
  constexpr std::ptrdiff_t tile = 32;  // Columns whose lines stay in L1 from one row to the next.
  for (std::ptrdiff_t left = 0; left < count; left += tile) {
    for (std::ptrdiff_t y = 0; y < rows; y += 4) {
      for (std::ptrdiff_t x = left; x < std::min(left + tile, count); x += 4) {
        const float* from = static_cast<const float*>(block.in[0].first) + y + x * step;
        float* to = static_cast<float*>(block.out) + y * out_step + x;
        const auto store = [&](auto ab, auto cd, float* upper) {
          hn::StoreU(hn::BitCast(four, hn::InterleaveLower(two, hn::BitCast(two, ab),
                                                           hn::BitCast(two, cd))),
                     four, upper);
          hn::StoreU(hn::BitCast(four, hn::InterleaveUpper(two, hn::BitCast(two, ab),
                                                           hn::BitCast(two, cd))),
                     four, upper + out_step);
        };
        const auto a = hn::LoadU(four, from);
        const auto b = hn::LoadU(four, from + step);
        const auto c = hn::LoadU(four, from + 2 * step);
        const auto d = hn::LoadU(four, from + 3 * step);
        store(hn::InterleaveLower(four, a, b), hn::InterleaveLower(four, c, d), to);
        store(hn::InterleaveUpper(four, a, b), hn::InterleaveUpper(four, c, d), to + 2 * out_step);
      }
    }
  }
  return {static_cast<std::size_t>(rows), static_cast<std::size_t>(count)};
}

/// Copies as much as vectors can, and returns the rows and columns of that corner.
template <class... OnUse>
std::array<std::size_t, 2> copy_vectors(target, const element_block& block) {
  const auto* from = static_cast<const float*>(block.in[0].first);
  auto* to = static_cast<float*>(block.out);
  const auto [first, step, row_step] = block.in[0];
  if (row_step == 1 && block.count == 2 && block.out_row_step == 2) {  // As when doubling a width.
    std::size_t y = 0;
    for (; y + float_lanes <= block.rows; y += float_lanes) {
      hn::StoreInterleaved2(hn::LoadU(floats, from + y), hn::LoadU(floats, from + step + y), floats,
                            to + 2 * y);
    }
    return {y, 2};
  }
  if (row_step == 1 && step != 0 && block.rows >= 4) return transpose_fours(block);
  if (static_cast<std::size_t>(std::abs(step)) > INT32_MAX / float_lanes) return {};
  const auto places = hn::Mul(hn::Iota(ints, 0), hn::Set(ints, static_cast<std::int32_t>(step)));
  const auto count = static_cast<std::ptrdiff_t>(block.count - block.count % float_lanes);
  for (std::ptrdiff_t y = 0; y < static_cast<std::ptrdiff_t>(block.rows); ++y) {
    for (std::ptrdiff_t x = 0; x < count; x += std::ptrdiff_t{float_lanes}) {
      const float* start = from + y * row_step + x * step;
      hn::StoreU(step == 0 ? all(*start) : hn::GatherIndex(floats, start, places), floats,
                 to + y * block.out_row_step + x);
    }
  }
  return {block.rows, static_cast<std::size_t>(count)};
}
