// The kernels of blurring, on int16 with `blur_bits` fractional bits, and of sharpening. Each reads
// and writes up to a whole vector past `count`.

using blur_lanes = hn::ScalableTag<std::int16_t>;

inline void to_fixed_point(target, const std::uint8_t* in, std::size_t count, std::int16_t* out) {
  const blur_lanes words;
  const hn::Rebind<std::uint8_t, blur_lanes> bytes;
  for (std::size_t at = 0; at < count; at += hn::Lanes(words)) {
    const auto whole = hn::PromoteTo(words, hn::LoadU(bytes, in + at));
    hn::StoreU(hn::ShiftLeft<blur_bits>(whole), words, out + at);
  }
}

inline void from_fixed_point(target, const std::int16_t* in, std::size_t count, std::uint8_t* out) {
  const blur_lanes words;
  const hn::Rebind<std::uint8_t, blur_lanes> bytes;
  const auto half = hn::Set(words, 1 << (blur_bits - 1));
  for (std::size_t at = 0; at < count; at += hn::Lanes(words)) {
    const auto whole = hn::ShiftRight<blur_bits>(hn::Add(hn::LoadU(words, in + at), half));
    hn::StoreU(hn::DemoteTo(bytes, whole), bytes, out + at);
  }
}

/// One pass of a symmetric filter. It makes two vectors at a time, which share each weight's load.
inline void sum_symmetric_taps(target, std::span<const tap_pair> taps, std::size_t count,
                               std::int16_t* HWY_RESTRICT out) {
  const blur_lanes words;
  const std::size_t lanes = hn::Lanes(words);
  for (std::size_t at = 0; at < count; at += 2 * lanes) {
    auto first = hn::Zero(words);
    auto second = hn::Zero(words);
    for (const tap_pair& tap : taps) {
      const auto weight = hn::Set(words, tap.weight);
      const auto weighed = [&](std::size_t from) __attribute__((always_inline)) {
        return hn::MulFixedPoint15(
            hn::Add(hn::LoadU(words, tap.before + from), hn::LoadU(words, tap.after + from)),
            weight);
      };
      first = hn::Add(first, weighed(at));
      second = hn::Add(second, weighed(at + lanes));
    }
    hn::StoreU(first, words, out + at);
    hn::StoreU(second, words, out + at + lanes);
  }
}

/// Blends each value of the row `middle` with its smoothed value: the mean of its 3x3
/// neighbourhood, with a weight of 5 for the centre. Horizontal neighbours are `step` bytes apart.
inline void sharpen_row(target, const std::uint8_t* middle, std::size_t pitch, std::size_t step,
                        std::size_t count, int factor, std::uint8_t* HWY_RESTRICT out) {
  const pixel_lanes lanes;
  const hn::Rebind<std::uint8_t, pixel_lanes> bytes;
  const auto at = [&](const std::uint8_t* from) __attribute__((always_inline)) {
    return hn::PromoteTo(lanes, hn::LoadU(bytes, from));
  };
  const auto three = [&](const std::uint8_t* from) __attribute__((always_inline)) {
    return at(from - step) + at(from) + at(from + step);
  };
  constexpr int thirteenth = 80660;  // Of 2^20, rounded up.
  for (std::size_t x = 0; x < count; x += hn::Lanes(lanes)) {
    const std::uint8_t* const here = middle + x;
    const pixel_vector own = at(here);
    const pixel_vector sum = three(here - pitch) + three(here) + three(here + pitch) +
                             hn::ShiftLeft<2>(own) + pixel_constant(6);
    const pixel_vector smooth = hn::ShiftRight<20>(sum * pixel_constant(thirteenth));
    hn::StoreU(hn::DemoteTo(bytes, blended(own, smooth, factor)), bytes, out + x);
  }
}
