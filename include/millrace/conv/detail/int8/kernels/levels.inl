// Between a vector of bytes and its four quarters, each a vector of 32-bit lanes.

/// Interleaving and narrowing work within blocks of 16 bytes. Bytes that are `spread` come out of
/// the one with their quarters in order, and what comes out of the other is spread.
template <bool Spread>
HWY_INLINE byte_vector regrouped(byte_vector bytes) {
  if constexpr (byte_lanes > 16) {
    static constexpr auto places = [] {
      constexpr std::size_t across = Spread ? 4 : byte_lanes / 16;
      std::array<std::int32_t, float_lanes> made{};
      for (std::size_t i = 0; i < float_lanes; ++i)
        made[i] = static_cast<std::int32_t>(i % across * (float_lanes / across) + i / across);
      return made;
    }();
    const auto order = hn::IndicesFromVec(ints, hn::LoadU(ints, places.data()));
    return hn::BitCast(octets, hn::TableLookupLanes(hn::BitCast(ints, bytes), order));
  }
  return bytes;
}

HWY_INLINE byte_vector spread(byte_vector bytes) { return regrouped<true>(bytes); }
HWY_INLINE byte_vector in_order(byte_vector bytes) { return regrouped<false>(bytes); }

/// Gives each pixel a lane, with its bytes from `a`, `b`, `c` and `d`.
template <class Bytes>
HWY_INLINE void interleave(Bytes a, Bytes b, Bytes c, Bytes d, int_vector (&quarters)[4]) {
  const auto ab_low = hn::BitCast(shorts, hn::InterleaveLower(octets, a, b));
  const auto cd_low = hn::BitCast(shorts, hn::InterleaveLower(octets, c, d));
  const auto ab_high = hn::BitCast(shorts, hn::InterleaveUpper(octets, a, b));
  const auto cd_high = hn::BitCast(shorts, hn::InterleaveUpper(octets, c, d));
  quarters[0] = hn::BitCast(ints, hn::InterleaveLower(shorts, ab_low, cd_low));
  quarters[1] = hn::BitCast(ints, hn::InterleaveUpper(shorts, ab_low, cd_low));
  quarters[2] = hn::BitCast(ints, hn::InterleaveLower(shorts, ab_high, cd_high));
  quarters[3] = hn::BitCast(ints, hn::InterleaveUpper(shorts, ab_high, cd_high));
}

/// The levels of a quarter of a vector of bytes, from 0 to 255.
HWY_INLINE int_vector load_widened(const std::uint8_t* from, int_vector flip) {
  return hn::Xor(hn::PromoteTo(ints, hn::LoadU(hn::Rebind<std::uint8_t, float_tag>{}, from)), flip);
}

/// Rounds values, in steps of an output's scale, to its bytes. Halves go to the even neighbour.
template <class... OnUse>
class vector_quantizer {
 public:
  HWY_INLINE explicit vector_quantizer(const quant_params& coding,
                                       float low = -activation::infinity,
                                       float high = activation::infinity)
      : highest_{hn::Set(floats, coding.quantize_centered(high))},
        zero_{hn::Set(shorts, static_cast<std::int16_t>(coding.zero_point))},
        lowest_{hn::Set(octets, static_cast<std::uint8_t>(coding.quantize(std::min(low, high)) ^
                                                          coding.sign_bit))},
        flip_{hn::Set(octets, coding.sign_bit)} {}

  HWY_INLINE byte_vector operator()(const float_vector (&steps)[4]) const {
    const int_vector whole[4]{rounded(steps[0], highest_), rounded(steps[1], highest_),
                              rounded(steps[2], highest_), rounded(steps[3], highest_)};
    return hn::Xor(hn::Max(in_order(narrowed(whole, zero_)), lowest_), flip_);
  }

 private:
  float_vector highest_;
  short_vector zero_;
  byte_vector lowest_;
  byte_vector flip_;
};

/// The low half of each byte picks an entry in each row of 16, and the high bits choose among
/// those: `bits` has the next of them as its sign.
template <std::size_t Entries, class Bytes, class Signed>
HWY_INLINE Signed table_entries(const std::uint8_t* table, Bytes low_halves, Signed bits) {
  if constexpr (Entries == 16) {
    return hn::BitCast(hn::DFromV<Signed>{},
                       hn::TableLookupBytes(hn::LoadDup128(octets, table), low_halves));
  } else {
    const Signed lower_bits = hn::Add(bits, bits);
    return hn::IfNegativeThenElse(
        bits, table_entries<Entries / 2>(table + Entries / 2, low_halves, lower_bits),
        table_entries<Entries / 2>(table, low_halves, lower_bits));
  }
}

template <class Bytes>
HWY_INLINE Bytes table_lookup(const std::uint8_t* table, Bytes bytes) {
  if constexpr (sizeof(Bytes) == 64) {
    return looked_up_by_words(table, bytes);
  } else {
    const hn::RebindToSigned<hn::DFromV<Bytes>> signs;
    return hn::BitCast(octets, table_entries<256>(table, hn::And(bytes, hn::Set(octets, 15)),
                                                  hn::BitCast(signs, bytes)));
  }
}

/// Calls `convert(to, from...)` for `count` elements, a vector of bytes' worth at a time.
template <class To, class Convert, class... From>
HWY_INLINE void convert_run(std::size_t count, const Convert& convert, To* to,
                            const From*... from) {
  const std::size_t whole = count - count % byte_lanes;
  for (std::size_t i = 0; i < whole; i += byte_lanes) convert(to + i, (from + i)...);
  if (whole == count) return;
  const auto padded = [&]<class Element>(const Element* all) {
    std::array<Element, byte_lanes> lanes{};
    std::copy(all + whole, all + count, lanes.begin());
    return lanes;
  };
  std::array<To, byte_lanes> last;
  convert(last.data(), padded(from).data()...);
  std::copy_n(last.begin(), count - whole, to + whole);
}

template <class... OnUse>
void dequantize_run(target, const quant_params& coding, const std::uint8_t* bytes,
                    std::size_t count, float* values) {
  const int_vector flip = hn::Set(ints, coding.sign_bit);
  const int_vector zero = hn::Set(ints, coding.zero_point);
  const float_vector scale = hn::Set(floats, coding.scale);
  convert_run(
      count,
      [&](float* to, const std::uint8_t* from) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < byte_lanes; i += float_lanes) {
          hn::StoreU(
              hn::Mul(hn::ConvertTo(floats, hn::Sub(load_widened(from + i, flip), zero)), scale),
              floats, to + i);
        }
      },
      values, bytes);
}
