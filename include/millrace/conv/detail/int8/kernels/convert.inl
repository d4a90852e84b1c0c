// Conversions between a vector of 8-bit values and its four quarters, each a vector of 32-bit
// lanes: interleaving, quantising, dequantising and table lookup.

/// Interleaving and packing work within 16-byte blocks, which permutes wider vectors.
/// `before_interleave` and `after_pack` undo that, so that the quarters are in pixel order.
template <bool ForInterleave>
HWY_INLINE byte_vector permute_blocks(byte_vector bytes) {
  if constexpr (byte_lanes > 16) {
    static constexpr auto places = [] {
      constexpr std::size_t across = ForInterleave ? 4 : byte_lanes / 16;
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

HWY_INLINE byte_vector before_interleave(byte_vector bytes) { return permute_blocks<true>(bytes); }
HWY_INLINE byte_vector after_pack(byte_vector bytes) { return permute_blocks<false>(bytes); }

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

/// Transposes the 4x4 bytes in each 16-byte block.
HWY_INLINE byte_vector transpose_in_blocks(byte_vector bytes) {
  alignas(16) static constexpr std::array<std::uint8_t, 16> places{0, 4, 8,  12, 1, 5, 9,  13,
                                                                   2, 6, 10, 14, 3, 7, 11, 15};
  return hn::TableLookupBytes(bytes, hn::LoadDup128(octets, places.data()));
}

/// Transposes a square of 32-bit lanes: `load(i)` gives row `i`, and `store(i, vector)` takes
/// column `i`.
template <class Load, class Store>
HWY_INLINE void transpose_lanes(const Load& load, const Store& store) {
  constexpr std::size_t blocks = float_lanes / 4;
  const hn::Repartition<std::uint64_t, float_tag> longs;
  int_vector columns[4][blocks];  // Of each 4x4 square, for each four rows.
#pragma GCC unroll 4
  for (std::size_t b = 0; b < blocks; ++b) {
    const int_vector rows[4]{load(4 * b), load(4 * b + 1), load(4 * b + 2), load(4 * b + 3)};
    const auto low_ab = hn::BitCast(longs, hn::InterleaveLower(ints, rows[0], rows[1]));
    const auto low_cd = hn::BitCast(longs, hn::InterleaveLower(ints, rows[2], rows[3]));
    const auto high_ab = hn::BitCast(longs, hn::InterleaveUpper(ints, rows[0], rows[1]));
    const auto high_cd = hn::BitCast(longs, hn::InterleaveUpper(ints, rows[2], rows[3]));
    columns[0][b] = hn::BitCast(ints, hn::InterleaveLower(longs, low_ab, low_cd));
    columns[1][b] = hn::BitCast(ints, hn::InterleaveUpper(longs, low_ab, low_cd));
    columns[2][b] = hn::BitCast(ints, hn::InterleaveLower(longs, high_ab, high_cd));
    columns[3][b] = hn::BitCast(ints, hn::InterleaveUpper(longs, high_ab, high_cd));
  }
#pragma GCC unroll 4
  for (std::size_t c = 0; c < 4; ++c) {
#pragma GCC unroll 2
    for (std::size_t width = 1; width < blocks; width *= 2) {
      int_vector next[blocks];
#pragma GCC unroll 2
      for (std::size_t b = 0; b + 1 < blocks; b += 2) {
        next[b / 2] = concat_blocks<false>(columns[c][b + 1], columns[c][b]);
        next[(b + blocks) / 2] = concat_blocks<true>(columns[c][b + 1], columns[c][b]);
      }
#pragma GCC unroll 4
      for (std::size_t b = 0; b < blocks; ++b) columns[c][b] = next[b];
    }
#pragma GCC unroll 4
    for (std::size_t b = 0; b < blocks; ++b) store(4 * b + c, columns[c][b]);
  }
}

/// Without masks, part of a vector is moved in ever smaller halves. A copy through memory would
/// stall the load that follows it.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_by_halves(Tag tag, const std::uint8_t* from, std::size_t count) {
  constexpr std::size_t lanes = hn::MaxLanes(Tag{});
  if (count == lanes) return hn::LoadU(tag, from);
  if constexpr (lanes > 8) {
    const hn::Half<Tag> half;
    const std::size_t done = count > lanes / 2 ? lanes / 2 : 0;
    const auto rest = load_by_halves(half, from + done, count - done);
    return done != 0 ? hn::Combine(tag, rest, hn::LoadU(half, from))
                     : hn::Combine(tag, hn::Zero(half), rest);
  } else {
    std::array<std::uint8_t, lanes> copy{};
    std::memcpy(copy.data(), from, count);
    return hn::LoadU(tag, copy.data());
  }
}

template <class Tag>
HWY_INLINE void store_by_halves(Tag tag, hn::Vec<Tag> bytes, std::size_t count, std::uint8_t* to) {
  constexpr std::size_t lanes = hn::MaxLanes(Tag{});
  if (count == lanes) return hn::StoreU(bytes, tag, to);
  if constexpr (lanes > 8) {
    const hn::Half<Tag> half;
    const std::size_t done = count > lanes / 2 ? lanes / 2 : 0;
    if (done != 0) hn::StoreU(hn::LowerHalf(half, bytes), half, to);
    store_by_halves(half, done != 0 ? hn::UpperHalf(half, bytes) : hn::LowerHalf(half, bytes),
                    count - done, to + done);
  } else {
    std::array<std::uint8_t, lanes> copy;
    hn::StoreU(bytes, tag, copy.data());
    std::memcpy(to, copy.data(), count);
  }
}

/// `load_first_bytes` and `store_first_bytes` touch only `count` bytes, a vector's at most.
HWY_INLINE int_vector load_first_bytes(const std::uint8_t* from, std::size_t count) {
  if constexpr (facts.is_wide())
    return hn::BitCast(ints, hn::MaskedLoad(hn::FirstN(octets, count), octets, from));
  return hn::BitCast(ints, load_by_halves(octets, from, count));
}

HWY_INLINE void store_first_bytes(byte_vector bytes, std::size_t count, std::uint8_t* to) {
  if constexpr (facts.is_wide())
    return hn::BlendedStore(bytes, hn::FirstN(octets, count), octets, to);
  store_by_halves(octets, bytes, count, to);
}

/// Loads a quarter of a vector of quantised values, as uint8 widened to int32.
HWY_INLINE int_vector load_widened(const std::uint8_t* from, int_vector sign_bit) {
  return hn::Xor(hn::PromoteTo(ints, hn::LoadU(hn::Rebind<std::uint8_t, float_tag>{}, from)),
                 sign_bit);
}

/// Quantises floats that are already divided by the scale: rounds half to even, adds the zero
/// point, and clamps to the real range from `low` to `high`.
template <class... OnUse>
class vector_quantizer {
 public:
  HWY_INLINE explicit vector_quantizer(const quant_params& params,
                                       float low = -activation::infinity,
                                       float high = activation::infinity)
      : highest_{hn::Set(floats, params.quantize_centered(high))},
        zero_point_{hn::Set(shorts, static_cast<std::int16_t>(params.zero_point))},
        lowest_{hn::Set(octets, static_cast<std::uint8_t>(params.quantize(std::min(low, high)) ^
                                                          params.sign_bit))},
        sign_bit_{hn::Set(octets, params.sign_bit)} {}

  HWY_INLINE byte_vector operator()(const float_vector (&scaled)[4]) const {
    return after_pack(in_blocks(scaled));
  }

  /// The same bytes, in the order of `pack_saturated`.
  [[nodiscard]] HWY_INLINE byte_vector in_blocks(const float_vector (&scaled)[4]) const {
    const int_vector whole[4]{round_to_int(scaled[0], highest_), round_to_int(scaled[1], highest_),
                              round_to_int(scaled[2], highest_), round_to_int(scaled[3], highest_)};
    return hn::Xor(hn::Max(pack_saturated(whole, zero_point_), lowest_), sign_bit_);
  }

 private:
  float_vector highest_;
  short_vector zero_point_;
  byte_vector lowest_;
  byte_vector sign_bit_;
};

/// The low nibble of each index picks an entry in each row of 16, and the high bits choose the row.
/// `bits` has the next of those bits as its sign.
template <std::size_t Entries, class Bytes, class Signed>
HWY_INLINE Signed table_entries(const std::uint8_t* table, Bytes low_nibbles, Signed bits) {
  if constexpr (Entries == 16) {
    return hn::BitCast(hn::DFromV<Signed>{},
                       hn::TableLookupBytes(hn::LoadDup128(octets, table), low_nibbles));
  } else {
    const Signed lower_bits = hn::Add(bits, bits);
    return hn::IfNegativeThenElse(
        bits, table_entries<Entries / 2>(table + Entries / 2, low_nibbles, lower_bits),
        table_entries<Entries / 2>(table, low_nibbles, lower_bits));
  }
}

template <class Bytes>
HWY_INLINE Bytes table_lookup(const std::uint8_t* table, Bytes bytes) {
  if constexpr (sizeof(Bytes) == 64) {
    return table_lookup_by_words(table, bytes);
  } else {
    const hn::RebindToSigned<hn::DFromV<Bytes>> signs;
    return hn::BitCast(octets, table_entries<256>(table, hn::And(bytes, hn::Set(octets, 15)),
                                                  hn::BitCast(signs, bytes)));
  }
}

/// Calls `convert(to, from...)` for `count` elements, `byte_lanes` at a time.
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
void dequantize_run(target, const quant_params& params, const std::uint8_t* bytes,
                    std::size_t count, float* values) {
  const int_vector sign_bit = hn::Set(ints, params.sign_bit);
  const int_vector zero_point = hn::Set(ints, params.zero_point);
  const float_vector scale = hn::Set(floats, params.scale);
  convert_run(
      count,
      [&](float* to, const std::uint8_t* from) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < byte_lanes; i += float_lanes) {
          hn::StoreU(
              hn::Mul(hn::ConvertTo(floats, hn::Sub(load_widened(from + i, sign_bit), zero_point)),
                      scale),
              floats, to + i);
        }
      },
      values, bytes);
}
