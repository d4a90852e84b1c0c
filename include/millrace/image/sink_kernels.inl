// Moves rows of pixels between channel orders and layouts.

/// Wider vectors would leave more of a small image to scalar code, and memory is the limit anyway.
using pixel_bytes = hn::CappedTag<std::uint8_t, 32>;

HWY_INLINE hn::Vec<pixel_bytes> reversed(hn::Vec<pixel_bytes> values) {
  alignas(16) static constexpr std::array<std::uint8_t, 16> within_words{
      3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12};
  const pixel_bytes bytes;
  const hn::Repartition<std::uint32_t, pixel_bytes> words;
  return hn::TableLookupBytes(hn::BitCast(bytes, hn::Reverse(words, hn::BitCast(words, values))),
                              hn::LoadDup128(bytes, within_words.data()));
}

/// A batch is seldom in the caches, and a store waits for its line unless that was called for.
HWY_INLINE void store_in_plane(hn::Vec<pixel_bytes> values, std::uint8_t* out) {
  constexpr std::size_t prefetch_distance = 1024;
  __builtin_prefetch(out + prefetch_distance, 1);
  hn::StoreU(values, pixel_bytes{}, out);
}

template <std::size_t SourceChannels>
void move_vectors(const row_move& move) {
  const pixel_bytes bytes;
  const std::size_t lanes = hn::Lanes(bytes);
  const auto [in, out, count, plane_step, channels, blue_first, mirrored] = move;
  for (std::size_t done = 0; done < count; done += lanes) {
    const std::size_t x = std::min(done, count - lanes);  // The last vector overlaps.
    const std::uint8_t* from = in + (mirrored ? count - lanes - x : x) * SourceChannels;
    hn::Vec<pixel_bytes> first;
    hn::Vec<pixel_bytes> green;
    hn::Vec<pixel_bytes> third;
    if constexpr (SourceChannels == 1) {
      first = green = third = hn::LoadU(bytes, from);
    } else if constexpr (SourceChannels == 3) {
      hn::LoadInterleaved3(bytes, from, first, green, third);
    } else {
      hn::Vec<pixel_bytes> alpha;
      hn::LoadInterleaved4(bytes, from, first, green, third, alpha);
    }
    if (mirrored) {
      first = reversed(first);
      green = reversed(green);
      third = reversed(third);
    }
    const auto red = blue_first ? third : first;
    const auto blue = blue_first ? first : third;
    if (channels == 1) {
      hn::StoreU(green, bytes, out + x);
    } else if (plane_step == 1) {
      hn::StoreInterleaved3(red, green, blue, bytes, out + 3 * x);
    } else {
      store_in_plane(red, out + x);
      store_in_plane(green, out + plane_step + x);
      store_in_plane(blue, out + 2 * plane_step + x);
    }
  }
}

/// False, with nothing done, where plain code is better: the row is shorter than a vector, or this
/// target only emulates byte shuffles.
inline bool move_row(target, std::size_t source_channels, const row_move& move) {
  if constexpr (target::set == isa::baseline) {
    return false;
  } else {
    if (move.count < hn::Lanes(pixel_bytes{})) return false;
    if (source_channels == 1) move_vectors<1>(move);
    if (source_channels == 3) move_vectors<3>(move);
    if (source_channels == 4) move_vectors<4>(move);
    return true;
  }
}
