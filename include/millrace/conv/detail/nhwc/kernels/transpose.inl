// Transposing, which turns NCHW into NHWC and back.

/// Four floats for each 128-bit block of a vector, from places that are `step` apart.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const float* from, std::ptrdiff_t step) {
  constexpr auto blocks = static_cast<std::ptrdiff_t>(hn::MaxLanes(Tag{}) / 4);
  if constexpr (blocks == 1) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, from + blocks / 2 * step, step),
                       load_blocks(half, from, step));
  }
}

/// Writes four rows of one vector.
template <class Tag>
HWY_INLINE void transpose_vectors(Tag tag, const float* from, std::ptrdiff_t from_pitch, float* to,
                                  std::ptrdiff_t to_pitch) {
  const auto a = load_blocks(tag, from, 4 * from_pitch);
  const auto b = load_blocks(tag, from + from_pitch, 4 * from_pitch);
  const auto c = load_blocks(tag, from + 2 * from_pitch, 4 * from_pitch);
  const auto d = load_blocks(tag, from + 3 * from_pitch, 4 * from_pitch);
  const auto ac_low = hn::InterleaveLower(tag, a, c);
  const auto bd_low = hn::InterleaveLower(tag, b, d);
  const auto ac_high = hn::InterleaveUpper(tag, a, c);
  const auto bd_high = hn::InterleaveUpper(tag, b, d);
  hn::StoreU(hn::InterleaveLower(tag, ac_low, bd_low), tag, to);
  hn::StoreU(hn::InterleaveUpper(tag, ac_low, bd_low), tag, to + to_pitch);
  hn::StoreU(hn::InterleaveLower(tag, ac_high, bd_high), tag, to + 2 * to_pitch);
  hn::StoreU(hn::InterleaveUpper(tag, ac_high, bd_high), tag, to + 3 * to_pitch);
}

/// Makes `to[y * to_pitch + x]` equal `from[x * from_pitch + y]`, for `rows` by `columns` of them.
inline void transpose(target, const float* from, std::ptrdiff_t from_pitch, float* to,
                      std::ptrdiff_t to_pitch, std::size_t rows, std::size_t columns) {
  const auto height = static_cast<std::ptrdiff_t>(rows);
  const auto width = static_cast<std::ptrdiff_t>(columns);
  // The last vectors of each axis overlap those before.
  const auto cover = [&](auto tag) {
    constexpr auto lanes = static_cast<std::ptrdiff_t>(hn::MaxLanes(decltype(tag){}));
    constexpr std::ptrdiff_t tile = 64;  // Rows whose lines stay in L1 from one vector to the next.
    for (std::ptrdiff_t top = 0; top < height; top += tile) {
      for (std::ptrdiff_t left = 0; left < width; left += lanes) {
        const std::ptrdiff_t x = std::min(left, width - lanes);
        for (std::ptrdiff_t next = top; next < std::min(top + tile, height); next += 4) {
          const std::ptrdiff_t y = std::min(next, height - 4);
          transpose_vectors(tag, from + x * from_pitch + y, from_pitch, to + y * to_pitch + x,
                            to_pitch);
        }
      }
    }
  };
  if (rows >= 4 && columns >= float_lanes) return cover(floats);
  if (rows >= 4 && columns >= 4) return cover(hn::FixedTag<float, 4>{});
  for (std::ptrdiff_t y = 0; y < height; ++y) {
    for (std::ptrdiff_t x = 0; x < width; ++x) to[y * to_pitch + x] = from[x * from_pitch + y];
  }
}

/// Delivers channels-last `sums` for some pixels of one image to the NCHW output of `call`.
inline void deliver_transposed(target, const conv_call& call, const float* sums, std::size_t image,
                               index_range pixels, index_range channels) {
  constexpr std::size_t most_pixels = 256;
  constexpr std::size_t most_channels = 16;
  alignas(cache_line) std::array<float, most_channels * most_pixels> planes;
  for (std::size_t pixel = 0; pixel < pixels.count; pixel += most_pixels) {
    const std::size_t count = std::min(most_pixels, pixels.count - pixel);
    for (std::size_t first = channels.first; first < channels.end(); first += most_channels) {
      const index_range some{first, std::min(most_channels, channels.end() - first)};
      transpose(target{}, sums + pixel * call.out.channels + first,
                static_cast<std::ptrdiff_t>(call.out.channels), planes.data(), most_pixels,
                some.count, count);
      deliver_tile(call, {{image, 1}, {pixels.first + pixel, count}}, some, planes.data(),
                   most_pixels);
    }
  }
}
