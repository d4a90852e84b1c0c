// The int8 microkernels. Each leaves a row of `byte_pitch` exact sums for each row of weights.

template <bool Dot>
HWY_INLINE int_vector finished(int_vector total, int_vector rest, std::int32_t start) {
  return hn::Add(Dot ? total : hn::RearrangeToOddPlusEven(total, rest), hn::Set(ints, start));
}

/// Four loads of bytes and eight interleavings make four vectors of four products a lane, where
/// floats would take sixteen loads. Only `Quarters` of the tile have pixels.
template <bool Dot, std::size_t Quarters, class Cursor>
HWY_NOINLINE void multiply_sparse(Cursor& cursor, std::size_t rows, std::size_t stretches,
                                  const std::uint8_t* panel, std::int32_t* sums) {
  auto [order, starts, lengths, step, signs] = cursor;
  for (std::size_t row = 0; row < rows; ++row, sums += byte_pitch) {
    int_vector totals[Quarters];
    int_vector rests[Quarters];
#pragma GCC unroll 8
    for (std::size_t q = 0; q < Quarters; ++q) totals[q] = rests[q] = hn::Zero(ints);
    const std::uint8_t* stretch = panel;
    for (std::size_t left = stretches; left > 0; --left, stretch += byte_step::reach) {
      const std::uint8_t* halves[2]{stretch, stretch + byte_lanes};
      asm("" : "+r"(halves[1]));  // Or each address is worked out apart from its two loads.
      for (const byte_step* const end = step + *lengths++; step != end; ++step) {
        const int_vector weights = hn::Set(ints, load_unaligned<std::int32_t>(&step->weights));
        const auto both_signs = hn::Set(ints, Dot ? 0 : load_unaligned<std::int32_t>(signs++));
#pragma GCC unroll 2
        for (std::size_t first = 0; first < Quarters; first += 4) {
          const auto load = [&](std::size_t i) __attribute__((always_inline)) {
            return settled(
                hn::Load(octets, halves[first / 4] + byte_step::offset_unit * step->offsets[i]));
          };
          int_vector inputs[4];
          interleave(load(0), load(1), load(2), load(3), inputs);
#pragma GCC unroll 4
          for (std::size_t q = 0; q < 4; ++q) {
            if (first + q >= Quarters) continue;
            int_vector& total = totals[first + q];
            if constexpr (Dot) {
              total = add_dot_product(total, inputs[q], weights);
            } else {
              const auto pairs =
                  pair_products(hn::BitCast(shorts, weights), hn::BitCast(shorts, inputs[q]));
              total =
                  add_word_products(total, rests[first + q], hn::BitCast(ints, pairs), both_signs);
            }
          }
        }
      }
    }
#pragma GCC unroll 8
    for (std::size_t q = 0; q < Quarters; ++q)
      hn::Store(finished<Dot>(totals[q], rests[q], starts[row]), ints, sums + q * float_lanes);
  }
  cursor = {order + rows, starts + rows, lengths, step, signs};
}

/// Every row uses every column, so the panel is interleaved once, into cells of `dense_depth`
/// columns.
template <bool Dot>
struct dense_byte_microkernel {
  static constexpr std::size_t width = dense_vectors(facts, Dot);

  /// Each `width` of vectors gets a strip of its own, to be read from end to end.
  static void make_cells(const std::uint8_t* panel, std::size_t count, std::size_t pixels,
                         std::int32_t* cells) {
    const byte_vector zero = hn::Zero(octets);
    for (std::size_t first = 0; first * float_lanes < pixels; first += 4) {
      const std::uint8_t* from = panel + first * float_lanes;
      for (std::size_t cell = 0; cell < count; ++cell, from += dense_depth(Dot) * byte_pitch) {
        const byte_vector a = hn::Load(octets, from);
        const byte_vector b = hn::Load(octets, from + byte_pitch);
        int_vector quarters[4];
        if constexpr (Dot) {
          interleave(a, b, hn::Load(octets, from + 2 * byte_pitch),
                     hn::Load(octets, from + 3 * byte_pitch), quarters);
        } else {
          interleave(a, zero, b, zero, quarters);
        }
#pragma GCC unroll 4
        for (std::size_t q = 0; q < 4; ++q) {
          hn::Store(
              quarters[q], ints,
              cells + ((first + q - q % width) * count + cell * width + q % width) * float_lanes);
        }
      }
    }
  }

  template <std::size_t Rows, std::size_t Vectors>
  static HWY_NOINLINE void multiply(const std::int32_t* weights, const std::int32_t* starts,
                                    const std::int32_t* strip, std::size_t count,
                                    std::int32_t* sums) {
    int_vector totals[Rows * Vectors];
    int_vector rests[Rows * Vectors];
#pragma GCC unroll 24
    for (std::size_t i = 0; i < Rows * Vectors; ++i) totals[i] = rests[i] = hn::Zero(ints);
    for (; count > 0; --count, weights += dense_byte_rows, strip += width * float_lanes) {
      int_vector inputs[Vectors];
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v)
        inputs[v] = settled(hn::Load(ints, strip + v * float_lanes));
#pragma GCC unroll 24
      for (std::size_t i = 0; i < Rows * Vectors; ++i) {
        const int_vector cell = hn::Set(ints, weights[i / Vectors]);
        if constexpr (Dot) {
          totals[i] = add_dot_product(totals[i], inputs[i % Vectors], cell);
        } else {
          totals[i] = add_word_products(totals[i], rests[i], inputs[i % Vectors], cell);
        }
      }
    }
#pragma GCC unroll 24
    for (std::size_t i = 0; i < Rows * Vectors; ++i) {
      hn::Store(finished<Dot>(totals[i], rests[i], starts[i / Vectors]), ints,
                sums + i / Vectors * byte_pitch + i % Vectors * float_lanes);
    }
  }
};
