// The kernels of solarize, posterize, autocontrast and equalize.

using tone_bytes = hn::ScalableTag<std::uint8_t>;

/// If `inverts`, inverts the values from `threshold` up. Then masks every value with `kept`.
inline void solarize_and_mask(target, std::span<std::uint8_t> values, std::uint8_t threshold,
                              bool inverts, std::uint8_t kept) {
  const tone_bytes bytes;
  const auto lowest = hn::Set(bytes, threshold);
  const auto inverted_bits = hn::Set(bytes, inverts ? 0xFF : 0);
  const auto kept_bits = hn::Set(bytes, kept);
  std::array<std::uint8_t, hn::MaxLanes(tone_bytes{})> last{};
  const auto change = [&](std::uint8_t * at) __attribute__((always_inline)) {
    const auto value = hn::LoadU(bytes, at);
    const auto flip = hn::IfThenElseZero(hn::Eq(hn::Max(value, lowest), value), inverted_bits);
    hn::StoreU(hn::And(hn::Xor(value, flip), kept_bits), bytes, at);
  };
  for (; values.size() >= last.size(); values = values.subspan(last.size())) change(values.data());
  std::copy(values.begin(), values.end(), last.begin());
  change(last.data());
  std::copy_n(last.begin(), values.size(), values.begin());
}

/// The minimum and maximum of each of three interleaved channels. Three vectors hold a whole number
/// of pixels, so each lane always sees the same channel.
inline channel_ranges find_channel_ranges(target, std::span<const std::uint8_t> values) {
  const tone_bytes bytes;
  constexpr std::size_t lanes = hn::MaxLanes(tone_bytes{});
  std::array<std::uint8_t, 3 * lanes> lows{};
  std::array<std::uint8_t, 3 * lanes> highs{};
  lows.fill(255);
  for (; values.size() >= lows.size(); values = values.subspan(lows.size())) {
    for (std::size_t at = 0; at < lows.size(); at += lanes) {
      const auto value = hn::LoadU(bytes, values.data() + at);
      hn::StoreU(hn::Min(value, hn::LoadU(bytes, &lows[at])), bytes, &lows[at]);
      hn::StoreU(hn::Max(value, hn::LoadU(bytes, &highs[at])), bytes, &highs[at]);
    }
  }
  channel_ranges found;
  for (std::size_t at = 0; at < lows.size(); ++at) found[at % 3].widen({lows[at], highs[at]});
  for (std::size_t at = 0; at < values.size(); ++at) found[at % 3].widen({values[at], values[at]});
  return found;
}

inline void stretch_to_full_range(target, std::span<std::uint8_t> values,
                                  const channel_ranges& ranges) {
  std::array<int, 3> lows{};
  std::array<int, 3> factors{};
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const int spread = ranges[channel].high - ranges[channel].low;
    lows[channel] = spread == 0 ? 0 : ranges[channel].low;
    factors[channel] = spread == 0 ? 1 << 16 : ((255 << 16) + spread - 1) / spread;
  }
  map_pixels(values, [=](pixel_vector& red, pixel_vector& green, pixel_vector& blue) {
    red = hn::ShiftRight<16>((red - pixel_constant(lows[0])) * pixel_constant(factors[0]));
    green = hn::ShiftRight<16>((green - pixel_constant(lows[1])) * pixel_constant(factors[1]));
    blue = hn::ShiftRight<16>((blue - pixel_constant(lows[2])) * pixel_constant(factors[2]));
  });
}

/// Looks `levels` up among `Entries` entries. A byte shuffle picks among 16 by the low four bits,
/// and each higher bit chooses between two halves of the table.
template <unsigned Entries>
HWY_INLINE hn::Vec<tone_bytes> look_up(const std::uint8_t* table, hn::Vec<tone_bytes> levels) {
  const tone_bytes bytes;
  if constexpr (Entries == 16) {
    return hn::TableLookupBytes(hn::LoadDup128(bytes, table), hn::And(levels, hn::Set(bytes, 15)));
  } else {
    constexpr std::uint8_t half = Entries / 2;
    return hn::IfThenElse(hn::TestBit(levels, hn::Set(bytes, half)),
                          look_up<half>(table + half, levels), look_up<half>(table, levels));
  }
}

/// Replaces each level by its entry in its channel's table, for as many pixels as fill whole
/// vectors. Returns the number of values done, which is 0 where vectors are too narrow to gain.
template <std::size_t Channels>
std::size_t look_up_vectors(target, std::span<std::uint8_t> values,
                            const std::array<lookup_table, Channels>& tables) {
  std::size_t at = 0;
  if constexpr (target::vector_bytes >= 32) {
    const tone_bytes bytes;
    alignas(16) const std::array<lookup_table, Channels> aligned = tables;
    const std::size_t step = Channels * hn::Lanes(bytes);
    for (; at + step <= values.size(); at += step) {
      std::uint8_t* const pixels = values.data() + at;
      if constexpr (Channels == 1) {
        hn::StoreU(look_up<256>(aligned[0].data(), hn::LoadU(bytes, pixels)), bytes, pixels);
      } else {
        hn::Vec<tone_bytes> red;
        hn::Vec<tone_bytes> green;
        hn::Vec<tone_bytes> blue;
        hn::LoadInterleaved3(bytes, pixels, red, green, blue);
        hn::StoreInterleaved3(look_up<256>(aligned[0].data(), red),
                              look_up<256>(aligned[1].data(), green),
                              look_up<256>(aligned[2].data(), blue), bytes, pixels);
      }
    }
  }
  return at;
}
