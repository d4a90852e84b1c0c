// The inverse DCT of a strip of blocks. Each int16 lane is another block, so one transposition
// at the start also undoes the zigzag, and none is needed between the two passes.

struct strip_transform {
  using words_tag = hn::CappedTag<std::int16_t, 2 * jpeg::strip_blocks>;
  using sums_tag = hn::Repartition<std::int32_t, words_tag>;
  using words = hn::Vec<words_tag>;
  using sums = hn::Vec<sums_tag>;

  static constexpr bool takes_two_strips = target::vector_bytes > 16;

  /// Interleaves elements of type `T`, within each 16 bytes.
  template <class T>
  static HWY_INLINE void interleave(words a, words b, words& lower, words& upper) {
    const hn::Repartition<T, words_tag> tag;
    lower = hn::BitCast(words_tag{},
                        hn::InterleaveLower(tag, hn::BitCast(tag, a), hn::BitCast(tag, b)));
    upper = hn::BitCast(words_tag{},
                        hn::InterleaveUpper(tag, hn::BitCast(tag, a), hn::BitCast(tag, b)));
  }

  /// Fills `values` with the 64 dequantised coefficients, row by row.
  [[gnu::noinline]] static void load(const jpeg::strip_pair& strips, words* values) {
    for (std::size_t place = 0; place < jpeg::block_values; place += 8) {
      words a[8];
      words b[8];
      HWY_UNROLL(8)
      for (std::size_t block = 0; block < 8; ++block) {
        const std::size_t at = block * jpeg::block_values + place;
        a[block] = load_halves(words_tag{}, strips.blocks[0] + at, strips.blocks[1] + at);
      }
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < 4; ++i)
        interleave<std::uint16_t>(a[2 * i], a[2 * i + 1], b[i], b[i + 4]);
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < 4; ++i)
        interleave<std::uint32_t>(b[2 * i], b[2 * i + 1], a[i], a[i + 4]);
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < 4; ++i)
        interleave<std::uint64_t>(a[2 * i], a[2 * i + 1], b[i], b[i + 4]);
      HWY_UNROLL(8)
      for (std::size_t i = 0; i < 8; ++i) {
        const std::size_t at = place + (i >> 2U | (i & 2U) | (i & 1U) << 2U);  // Its bits reversed.
        values[jpeg::zigzag[at]] = hn::Mul(b[i], hn::Set(words_tag{}, strips.quantizer[at]));
      }
    }
  }

  /// For half of the lanes, the `Side` sums of one pass. `in` are coefficients 0 and 4, 2 and 6,
  /// 1 and 3, and 5 and 7, interleaved.
  template <std::size_t Side>
  static HWY_INLINE void weigh(const words* in, sums bias, sums* out) {
    const auto dot = [&](std::size_t pair, std::int32_t first, std::int32_t second)
        __attribute__((always_inline)) {
      return dot_pairs(sums_tag{}, in[pair], word_pair(first, second));
    };
    const auto set = [&](std::size_t i, sums even) __attribute__((always_inline)) {
      const auto& weights = jpeg::odd_weights<Side>[i];
      const sums odd = hn::Add(dot(2, weights[0], weights[1]), dot(3, weights[2], weights[3]));
      out[i] = hn::Add(even, odd);
      out[Side - 1 - i] = hn::Sub(even, odd);
    };
    if constexpr (Side == 8) {
      const sums outer = hn::Add(bias, dot(0, 8192, 8192));
      const sums inner = hn::Add(bias, dot(0, 8192, -8192));
      const sums outer_swing = dot(1, 10703, 4433);
      const sums inner_swing = dot(1, 4433, -10704);
      set(0, hn::Add(outer, outer_swing));
      set(1, hn::Add(inner, inner_swing));
      set(2, hn::Sub(inner, inner_swing));
      set(3, hn::Sub(outer, outer_swing));
    } else if constexpr (Side == 4) {
      const sums mean = hn::Add(bias, dot(0, 16384, 0));
      const sums swing = dot(1, 15137, -6270);
      set(0, hn::Add(mean, swing));
      set(1, hn::Sub(mean, swing));
    } else {
      set(0, hn::Sub(bias, dot(0, -32768, 0)));
    }
  }

  /// Eight coefficients, `Step` apart, become `Side` samples in their place.
  template <std::size_t Side, std::size_t Step, int Shift, int Level>
  static HWY_INLINE void pass(words* values) {
    constexpr int shift = Shift + std::countr_zero(8 / Side);
    const sums bias = hn::Set(sums_tag{}, (2 * Level + 1) << (shift - 1));
    words lower[4];
    words upper[4];
    interleave<std::uint16_t>(values[0], values[4 * Step], lower[0], upper[0]);
    interleave<std::uint16_t>(values[2 * Step], values[6 * Step], lower[1], upper[1]);
    interleave<std::uint16_t>(values[Step], values[3 * Step], lower[2], upper[2]);
    interleave<std::uint16_t>(values[5 * Step], values[7 * Step], lower[3], upper[3]);
    sums left[Side];
    sums right[Side];
    weigh<Side>(lower, bias, left);
    weigh<Side>(upper, bias, right);
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < Side; ++i) {
      values[i * Step] = hn::ReorderDemote2To(words_tag{}, hn::ShiftRight<shift>(left[i]),
                                              hn::ShiftRight<shift>(right[i]));
    }
  }

  /// One row of pixels of every block.
  template <std::size_t Side>
  static HWY_INLINE void store(const words* samples, std::uint8_t* first, std::uint8_t* second) {
    words a[Side / 2];
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < Side / 2; ++i)
      a[i] = join_levels(words_tag{}, samples[2 * i], samples[2 * i + 1]);
    if constexpr (Side == 4) interleave<std::uint16_t>(a[0], a[1], a[0], a[1]);
    if constexpr (Side == 8) {
      words b[4];
      interleave<std::uint16_t>(a[0], a[1], b[0], b[2]);
      interleave<std::uint16_t>(a[2], a[3], b[1], b[3]);
      interleave<std::uint32_t>(b[0], b[1], a[0], a[1]);
      interleave<std::uint32_t>(b[2], b[3], a[2], a[3]);
    }
    const hn::Repartition<std::uint8_t, words_tag> bytes;
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < Side / 2; ++i)
      store_halves(hn::BitCast(bytes, a[i]), bytes, first + 16 * i, second + 16 * i);
  }

  template <std::size_t Side>
  [[gnu::noinline]] static void run(const jpeg::strip_pair& strips) {
    words values[jpeg::block_values];
    load(strips, values);
    // The first pass keeps two bits after the point, and the second adds the middle level.
    for (std::size_t column = 0; column < 8; ++column) pass<Side, 8, 11, 0>(values + column);
    for (std::size_t row = 0; row < Side; ++row) {
      pass<Side, 1, 18, 128>(values + 8 * row);
      store<Side>(values + 8 * row, strips.pixels[0] + row * strips.pitch,
                  strips.pixels[1] + row * strips.pitch);
    }
  }
};

/// Each block becomes `side` pixels square: 8, 4 or 2.
inline void transform_strips(target, std::size_t side, jpeg::strip_pair strips) {
  using transform = strip_transform;
  auto* kernel = transform::template run<8>;
  if (side == 4) kernel = transform::template run<4>;
  if (side == 2) kernel = transform::template run<2>;
  kernel(strips);
  if (transform::takes_two_strips) return;
  strips.blocks[0] = strips.blocks[1];
  strips.pixels[0] = strips.pixels[1];
  kernel(strips);
}
