// Rows of JPEG samples: doubling chroma, and turning YCbCr into RGB. Even and odd pixels are the
// low and high bytes of int16 lanes, so nothing is shuffled until the last store. Each kernel reads
// and writes whole vectors of up to 32 pixels.

/// Makes `count` pixels from half as many samples: 3/4 of the nearest and 1/4 of the next, first
/// from `near` and `far` and then across. The biases round even and odd pixels.
inline void double_row(target, const std::uint8_t* near, const std::uint8_t* far,
                       std::int16_t even_bias, std::int16_t odd_bias, std::size_t count,
                       std::uint8_t* out) {
  const hn::CappedTag<std::int16_t, 16> words;
  const hn::Rebind<std::uint8_t, decltype(words)> samples;
  const hn::Repartition<std::uint8_t, decltype(words)> bytes;
  const auto three = hn::Set(words, 3);
  const auto column = [&](std::ptrdiff_t offset) __attribute__((always_inline)) {
    return hn::Add(hn::Mul(hn::PromoteTo(words, hn::LoadU(samples, near + offset)), three),
                   hn::PromoteTo(words, hn::LoadU(samples, far + offset)));
  };
  for (std::size_t x = 0; x < count; x += hn::Lanes(bytes)) {
    const auto at = static_cast<std::ptrdiff_t>(x / 2);
    const auto middle = hn::Mul(column(at), three);
    const auto even = hn::Add(hn::Add(middle, column(at - 1)), hn::Set(words, even_bias));
    const auto odd = hn::Add(hn::Add(middle, column(at + 1)), hn::Set(words, odd_bias));
    const auto both = hn::Or(hn::ShiftRight<4>(even), hn::ShiftLeft<8>(hn::ShiftRight<4>(odd)));
    hn::StoreU(hn::BitCast(bytes, both), bytes, out + x);
  }
}

/// JFIF's formulas, with weights in 65536ths and each sum rounded once.
template <class Words>
HWY_INLINE void ycbcr_to_rgb(Words words, hn::Vec<Words> luma, hn::Vec<Words> blue_part,
                             hn::Vec<Words> red_part, hn::Vec<Words>* rgb) {
  const hn::Repartition<std::int32_t, Words> sums;
  const auto cb = hn::Sub(blue_part, hn::Set(words, 128));
  const auto cr = hn::Sub(red_part, hn::Set(words, 128));
  // A weight is whole units, and a rest that fits int16.
  const auto times = [&](hn::Vec<Words> chroma, std::int16_t rest) __attribute__((always_inline)) {
    return hn::ShiftRight<1>(
        hn::Add(hn::MulHigh(hn::Add(chroma, chroma), hn::Set(words, rest)), hn::Set(words, 1)));
  };
  const auto green = [&](hn::Vec<Words> both) __attribute__((always_inline)) {
    return hn::ShiftRight<16>(
        hn::Add(dot_pairs(sums, both, word_pair(-22554, 65536 - 46802)), hn::Set(sums, 1 << 15)));
  };
  rgb[0] = hn::Add(hn::Add(luma, cr), times(cr, 91881 - 65536));
  rgb[1] = hn::Add(hn::Sub(luma, cr),
                   hn::ReorderDemote2To(words, green(hn::InterleaveLower(words, cb, cr)),
                                        green(hn::InterleaveUpper(words, cb, cr))));
  rgb[2] = hn::Add(hn::Add(luma, hn::Add(cb, cb)), times(cb, 116130 - 2 * 65536));
}

/// Writes four bytes a pixel, of which the last is unused.
inline void ycbcr_row_to_rgb(target, const std::uint8_t* const* rows, std::size_t count,
                             std::uint8_t* out) {
  const hn::CappedTag<std::int16_t, 16> words;
  const hn::RebindToUnsigned<decltype(words)> pairs;
  const hn::Repartition<std::uint8_t, decltype(words)> bytes;
  using vector = hn::Vec<decltype(words)>;
  const std::array from{rows[0], rows[1], rows[2]};
  for (std::size_t x = 0; x < count; x += hn::Lanes(bytes)) {
    vector even[3];
    vector odd[3];
    HWY_UNROLL(3)
    for (std::size_t i = 0; i < 3; ++i) {
      const auto both = hn::BitCast(pairs, hn::LoadU(bytes, from[i] + x));
      even[i] = hn::BitCast(words, hn::And(both, hn::Set(pairs, 255)));
      odd[i] = hn::BitCast(words, hn::ShiftRight<8>(both));
    }
    ycbcr_to_rgb(words, even[0], even[1], even[2], even);
    ycbcr_to_rgb(words, odd[0], odd[1], odd[2], odd);
    const auto levels = [&](std::size_t i) __attribute__((always_inline)) {
      return hn::BitCast(bytes, join_levels(words, even[i], odd[i]));
    };
    hn::StoreInterleaved4(levels(0), levels(1), levels(2), hn::Set(bytes, 255), bytes, out + 4 * x);
  }
}
