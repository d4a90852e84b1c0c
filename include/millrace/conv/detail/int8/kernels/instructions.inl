// The instructions of int8 arithmetic that Highway 1.0.3 lacks. Dot products are in assembly, so
// that one copy of a target serves CPUs with and without them.

inline constexpr hn::Repartition<std::uint8_t, float_tag> octets;
inline constexpr hn::Repartition<std::int16_t, float_tag> shorts;
using byte_vector = hn::Vec<hn::Repartition<std::uint8_t, float_tag>>;
using short_vector = hn::Vec<hn::Repartition<std::int16_t, float_tag>>;
using int_vector = hn::Vec<hn::RebindToSigned<float_tag>>;
inline constexpr std::size_t byte_lanes = target::vector_bytes;
inline constexpr bool may_have_dot_product = byte_lanes > 16 || target::set == isa::neon;

/// Adds to each lane its four `inputs` times its four signed `weights`. The inputs are unsigned on
/// x86, and signed on ARM.
template <class Vector>
HWY_INLINE Vector add_dot_product(Vector sums, Vector inputs, Vector weights) {
#if HWY_ARCH_X86_64
  if constexpr (sizeof(Vector) == 64) {  // NOLINT(bugprone-branch-clone): the encodings differ.
    asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
  } else {
    asm("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}"
        : "+x"(sums.raw)
        : "x"(inputs.raw), "x"(weights.raw));
  }
#else
  // `sdot`, by its encoding: an assembler takes its name only if the whole file is for ARMv8.2.
  asm(".irp "
      "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      ".set .Lmillrace_v\\n, \\n\n"
      ".endr\n"
      ".inst 0x4E809400 | .Lmillrace_%0 | (.Lmillrace_%1 << 5) | (.Lmillrace_%2 << 16)"
      : "+w"(sums.raw)
      : "w"(inputs.raw), "w"(weights.raw));
#endif
  return sums;
}

/// `pmaddwd`: adds to each lane the products of its two int16 in `left` and `right`. Highway may
/// split the sums between `total` and `rest`.
template <class Vector>
HWY_INLINE Vector add_word_products(Vector total, Vector& rest, Vector left, Vector right) {
  const auto added_to = [&](Vector sums) __attribute__((always_inline)) {
    return hn::ReorderWidenMulAccumulate(ints, hn::BitCast(shorts, left),
                                         hn::BitCast(shorts, right), sums, rest);
  };
#if HWY_ARCH_X86_64
  if constexpr (sizeof(Vector) > 16) {  // g++ would copy each sum after adding to it.
    asm("vpaddd {%1, %0, %0|%0, %0, %1}" : "+v"(total.raw) : "v"(added_to(hn::Zero(ints)).raw));
    return total;
  }
#endif
  return added_to(total);
}

/// `add` gives each lane four products of 8-bit values if `Dot`, and otherwise two of int16.
template <bool Dot, std::size_t Count>
class int32_accumulators {
 public:
  /// Vector `i` starts at `initial[i / run]`.
  HWY_INLINE int32_accumulators(const std::int32_t* initial, std::size_t run) {
#pragma GCC unroll 24
    for (std::size_t i = 0; i < Count; ++i) {
      initial_[i] = initial[i / run];
      totals_[i] = hn::Set(ints, Dot ? initial_[i] : 0);
      rests_[i] = hn::Zero(ints);
    }
  }

  HWY_INLINE void add(std::size_t i, int_vector inputs, int_vector weights) {
    if constexpr (Dot) {
      totals_[i] = add_dot_product(totals_[i], inputs, weights);
    } else {
      totals_[i] = add_word_products(totals_[i], rests_[i], inputs, weights);
    }
  }

  HWY_INLINE int_vector operator[](std::size_t i) const {
    if constexpr (Dot) return totals_[i];
    return hn::Add(hn::RearrangeToOddPlusEven(totals_[i], rests_[i]), hn::Set(ints, initial_[i]));
  }

 private:
  int_vector totals_[Count];
  int_vector rests_[Count];
  std::int32_t initial_[Count];  // Added last, since Highway may permute the lanes of int16 sums.
};

/// `pmaddubsw`: in each int16 lane, two `magnitudes` of at most 128 times two int8 `inputs`. The
/// sum never saturates.
template <class Words>
HWY_INLINE Words pair_products(Words magnitudes, Words inputs) {
#if HWY_ARCH_X86_64
  if constexpr (sizeof(Words) == 64) return {_mm512_maddubs_epi16(magnitudes.raw, inputs.raw)};
  if constexpr (sizeof(Words) == 32) return {_mm256_maddubs_epi16(magnitudes.raw, inputs.raw)};
  if constexpr (target::set == isa::sse4) return {_mm_maddubs_epi16(magnitudes.raw, inputs.raw)};
#endif
  const Words low_byte = hn::Set(shorts, 0xFF);
  return hn::Add(
      hn::Mul(hn::And(magnitudes, low_byte), hn::ShiftRight<8>(hn::ShiftLeft<8>(inputs))),
      hn::Mul(hn::And(hn::ShiftRight<8>(magnitudes), low_byte), hn::ShiftRight<8>(inputs)));
}

/// The nearest integer to each of `values`, at most `highest`. NaN gives -256 or less.
template <class Floats>
HWY_INLINE int_vector round_to_int(Floats values, Floats highest) {
#if HWY_ARCH_X86_64
  if constexpr (sizeof(Floats) == 64)
    return {_mm512_maskz_cvtps_epi32(0xFFFF, hn::Min(highest, values).raw)};
  if constexpr (sizeof(Floats) == 32) return {_mm256_cvtps_epi32(hn::Min(highest, values).raw)};
#endif
  const Floats lowest = hn::Set(floats, -256);
  return hn::NearestInt(hn::Min(highest, hn::IfThenElse(hn::Gt(values, lowest), values, lowest)));
}

/// `quarters` plus `zero_point`, saturated to uint8. As with x86's packs, each 16-byte block of the
/// result comes from that block of all four inputs.
template <class Ints, class Words>
HWY_INLINE byte_vector pack_saturated(const Ints (&quarters)[4], Words zero_point) {
  if constexpr (sizeof(Ints) == 16) {
    const auto half = [&](Ints low, Ints high) {
      const hn::Rebind<std::int16_t, hn::DFromV<Ints>> four;
      const Words both =
          hn::Combine(hn::DFromV<Words>{}, hn::DemoteTo(four, high), hn::DemoteTo(four, low));
      return hn::DemoteTo(hn::Rebind<std::uint8_t, hn::DFromV<Words>>{},
                          hn::SaturatedAdd(both, zero_point));
    };
    return hn::Combine(octets, half(quarters[2], quarters[3]), half(quarters[0], quarters[1]));
#if HWY_ARCH_X86_64
  } else if constexpr (sizeof(Ints) == 32) {
    return {_mm256_packus_epi16(
        _mm256_adds_epi16(_mm256_packs_epi32(quarters[0].raw, quarters[1].raw), zero_point.raw),
        _mm256_adds_epi16(_mm256_packs_epi32(quarters[2].raw, quarters[3].raw), zero_point.raw))};
  } else {
    return {_mm512_packus_epi16(
        _mm512_adds_epi16(_mm512_packs_epi32(quarters[0].raw, quarters[1].raw), zero_point.raw),
        _mm512_adds_epi16(_mm512_packs_epi32(quarters[2].raw, quarters[3].raw), zero_point.raw))};
#endif
  }
}

/// The even 16-byte blocks of `low` and then of `high`, or their odd ones.
template <bool Odd, class Ints>
HWY_INLINE Ints concat_blocks(Ints high, Ints low) {
  if constexpr (sizeof(Ints) < 64) {
    const hn::DFromV<Ints> tag;
    return Odd ? hn::ConcatUpperUpper(tag, high, low) : hn::ConcatLowerLower(tag, high, low);
#if HWY_ARCH_X86_64
  } else {
    return {_mm512_maskz_shuffle_i32x4(0xFFFF, low.raw, high.raw, Odd ? 0xDD : 0x88)};
#endif
  }
}

/// Moves the `bytes` that are in `mask` to the first lanes. It needs `compresses_bytes()`.
template <class Bytes, class Mask>
HWY_INLINE Bytes compress_bytes(Bytes bytes, [[maybe_unused]] Mask mask) {
#if HWY_ARCH_X86_64
  asm("vpcompressb {%0, %0%{%1%}|%0%{%1%}, %0}" : "+v"(bytes.raw) : "Yk"(mask.raw));
#endif
  return bytes;
}

/// A lookup in a table of 256 bytes. AVX-512 without VBMI permutes only 16-bit words, so this finds
/// the word that holds each entry, for the even and the odd lanes, then picks the entry's half.
template <class Bytes>
HWY_INLINE Bytes table_lookup_by_words([[maybe_unused]] const std::uint8_t* table, Bytes bytes) {
#if HWY_ARCH_X86_64
  const auto part = [&](std::size_t index) __attribute__((always_inline)) {
    return hn::LoadU(hn::DFromV<Bytes>{}, table + 64 * index).raw;
  };
  const auto words_at = [&](auto places) __attribute__((always_inline)) {
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(places, _mm512_set1_epi16(64)),
                                   _mm512_permutex2var_epi16(part(0), places, part(1)),
                                   _mm512_permutex2var_epi16(part(2), places, part(3)));
  };
  const auto halves = hn::IfVecThenElse(hn::Set(hn::DFromV<Bytes>{}, 1), bytes,
                                        hn::And(hn::Iota(octets, 0), hn::Set(octets, 15)))
                          .raw;
  return {_mm512_mask_shuffle_epi8(
      _mm512_shuffle_epi8(words_at(_mm512_srli_epi16(bytes.raw, 1)), halves), 0xAAAA'AAAA'AAAA'AAAA,
      words_at(_mm512_srli_epi16(bytes.raw, 9)), halves)};
#else
  return bytes;
#endif
}
