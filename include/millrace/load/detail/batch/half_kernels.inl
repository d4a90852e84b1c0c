// float32 to and from float16 and bfloat16, in integer arithmetic: Highway's own conversions
// truncate on some targets. Each kernel runs on whole vectors, and then on single lanes for the
// rest.

template <class Tag>
HWY_INLINE std::size_t narrow_from(Tag words, std::size_t at, const float* in, std::size_t count,
                                   bool is_bfloat16, std::uint16_t* out) {
  const hn::Rebind<float, Tag> reals;
  const hn::Rebind<std::uint16_t, Tag> halves;
  const auto one = hn::Set(words, 1);
  const auto half = hn::Set(reals, 0.5F);  // Adding it rounds to a subnormal float16's last place.
  for (; at + hn::Lanes(words) <= count; at += hn::Lanes(words)) {
    const auto bits = hn::BitCast(words, hn::LoadU(reals, in + at));
    const auto size = hn::And(bits, hn::Set(words, INT32_MAX));
    const auto finite = hn::Min(size, hn::Set(words, is_bfloat16 ? 0x7F800000 : 0x47800000));
    auto rounded = finite;  // To nearest, with ties to even.
    if (is_bfloat16) {
      const auto odd = hn::And(hn::ShiftRight<16>(finite), one);
      rounded = hn::ShiftRight<16>(hn::Add(hn::Add(finite, hn::Set(words, 0x7FFF)), odd));
    } else {
      const auto odd = hn::And(hn::ShiftRight<13>(finite), one);
      const auto rebiased = hn::Add(finite, hn::Set(words, 0xFFF - (112 << 23)));
      const auto subnormal = hn::Sub(hn::BitCast(words, hn::Add(hn::BitCast(reals, finite), half)),
                                     hn::BitCast(words, half));
      rounded = hn::IfThenElse(hn::Lt(finite, hn::Set(words, 113 << 23)), subnormal,
                               hn::ShiftRight<13>(hn::Add(rebiased, odd)));
    }
    rounded =
        hn::IfThenElse(hn::Gt(size, hn::Set(words, 0x7F800000)), hn::Set(words, 0x7FFF), rounded);
    const auto sign = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 0x8000));
    hn::StoreU(hn::DemoteTo(halves, hn::Or(rounded, sign)), halves, out + at);
  }
  return at;
}

inline void narrow_floats(target, const float* in, std::size_t count, bool is_bfloat16,
                          std::uint16_t* out) {
  const std::size_t done =
      narrow_from(hn::ScalableTag<std::int32_t>{}, 0, in, count, is_bfloat16, out);
  narrow_from(hn::CappedTag<std::int32_t, 1>{}, done, in, count, is_bfloat16, out);
}

template <class Tag>
HWY_INLINE std::size_t widen_from(Tag words, std::size_t at, const std::uint16_t* in,
                                  std::size_t count, bool is_bfloat16, float* out) {
  const hn::Rebind<float, Tag> reals;
  const hn::RebindToUnsigned<Tag> unsigned_words;
  for (; at + hn::Lanes(words) <= count; at += hn::Lanes(words)) {
    const auto stored =
        hn::PromoteTo(unsigned_words, hn::LoadU(hn::Rebind<std::uint16_t, Tag>{}, in + at));
    auto bits = hn::BitCast(words, hn::ShiftLeft<16>(stored));
    if (!is_bfloat16) {  // As `from_half` does.
      const auto size = hn::ShiftRight<3>(hn::And(bits, hn::Set(words, INT32_MAX)));
      const auto finite =
          hn::BitCast(words, hn::Mul(hn::BitCast(reals, size), hn::Set(reals, 0x1p112F)));
      const auto value = hn::IfThenElse(hn::Lt(size, hn::Set(words, 0x7C00 << 13)), finite,
                                        hn::Or(size, hn::Set(words, 0x7F800000)));
      bits = hn::Or(value, hn::And(bits, hn::Set(words, INT32_MIN)));
    }
    hn::StoreU(hn::BitCast(reals, bits), reals, out + at);
  }
  return at;
}

inline void widen_halves(target, const std::uint16_t* in, std::size_t count, bool is_bfloat16,
                         float* out) {
  const std::size_t done =
      widen_from(hn::ScalableTag<std::int32_t>{}, 0, in, count, is_bfloat16, out);
  widen_from(hn::CappedTag<std::int32_t, 1>{}, done, in, count, is_bfloat16, out);
}
