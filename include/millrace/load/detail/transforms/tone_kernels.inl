// Changes of levels that treat every byte alike, and the range of each channel.

using tone_bytes = hn::ScalableTag<std::uint8_t>;

/// Inverts the levels from `threshold` up, then keeps the bits of `kept`.
template <class... OnUse>
void flip_and_trim(target, std::span<std::uint8_t> values, std::uint8_t threshold, bool flips,
                   std::uint8_t kept) {
  const tone_bytes bytes;
  const auto lowest = hn::Set(bytes, threshold);
  const auto flipped_bits = hn::Set(bytes, flips ? 0xFF : 0);
  const auto kept_bits = hn::Set(bytes, kept);
  std::array<std::uint8_t, hn::MaxLanes(tone_bytes{})> last{};
  const auto change = [&](std::uint8_t * at) __attribute__((always_inline)) {
    const auto level = hn::LoadU(bytes, at);
    const auto flip = hn::IfThenElseZero(hn::Eq(hn::Max(level, lowest), level), flipped_bits);
    hn::StoreU(hn::And(hn::Xor(level, flip), kept_bits), bytes, at);
  };
  for (; values.size() >= last.size(); values = values.subspan(last.size())) change(values.data());
  std::copy(values.begin(), values.end(), last.begin());
  change(last.data());
  std::copy_n(last.begin(), values.size(), values.begin());
}

/// Of every third value. Three vectors are a whole number of pixels, so a lane keeps its channel.
template <class... OnUse>
level_ranges find_ranges(target, std::span<const std::uint8_t> values) {
  const tone_bytes bytes;
  constexpr std::size_t lanes = hn::MaxLanes(tone_bytes{});
  std::array<std::uint8_t, 3 * lanes> lows{};
  std::array<std::uint8_t, 3 * lanes> highs{};
  lows.fill(255);
  for (; values.size() >= lows.size(); values = values.subspan(lows.size())) {
    for (std::size_t at = 0; at < lows.size(); at += lanes) {
      const auto level = hn::LoadU(bytes, values.data() + at);
      hn::StoreU(hn::Min(level, hn::LoadU(bytes, &lows[at])), bytes, &lows[at]);
      hn::StoreU(hn::Max(level, hn::LoadU(bytes, &highs[at])), bytes, &highs[at]);
    }
  }
  level_ranges found;
  for (std::size_t at = 0; at < lows.size(); ++at) found[at % 3].widen({lows[at], highs[at]});
  for (std::size_t at = 0; at < values.size(); ++at) found[at % 3].widen({values[at], values[at]});
  return found;
}

template <class... OnUse>
void stretch_ranges(target, std::span<std::uint8_t> values, const level_ranges& ranges) {
  std::array<int, 3> lows{};
  std::array<int, 3> factors{};
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const int spread = ranges[channel].high - ranges[channel].low;
    lows[channel] = spread == 0 ? 0 : ranges[channel].low;
    factors[channel] = spread == 0 ? 1 << 16 : ((255 << 16) + spread - 1) / spread;
  }
  change_pixels(values, [=](levels& red, levels& green, levels& blue) {
    red = hn::ShiftRight<16>((red - all_levels(lows[0])) * all_levels(factors[0]));
    green = hn::ShiftRight<16>((green - all_levels(lows[1])) * all_levels(factors[1]));
    blue = hn::ShiftRight<16>((blue - all_levels(lows[2])) * all_levels(factors[2]));
  });
}
