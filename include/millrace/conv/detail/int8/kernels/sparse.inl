// The sparse int8 microkernel. It writes `int8_pitch` int32 sums for each row of weights.

/// On AVX-512, a tile's last vector of which only the first quarter has pixels, as in maps of 14x14
/// and 28x28. Its columns are compacted, four to a cache line.
template <class Tag = hn::DFromV<byte_vector>>
struct narrow_tail {
  static constexpr bool is_in(std::size_t quarters) { return facts.is_wide() && quarters % 4 == 1; }

  static void make(std::uint8_t* columns, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const hn::Vec<Tag> bytes = after_pack(hn::Load(octets, columns + i * byte_lanes));
      hn::Store(hn::LowerHalf(quarter, hn::LowerHalf(half, bytes)), quarter,
                columns + i * float_lanes);
    }
  }

  /// What `interleave` would give for that quarter.
  static HWY_INLINE int_vector inputs(const std::uint8_t* columns, const sparse_int8_step& step) {
    const auto pair = [&](std::size_t i) __attribute__((always_inline)) {
      constexpr std::size_t unit = sparse_int8_step::offset_unit / 4;
      return hn::Combine(half, hn::Load(quarter, columns + unit * step.offsets[i + 1]),
                         hn::Load(quarter, columns + unit * step.offsets[i]));
    };
    const byte_vector blocks = before_interleave(hn::Combine(Tag{}, pair(2), pair(0)));
    return hn::BitCast(ints, transpose_in_blocks(blocks));
  }

 private:
  static constexpr hn::Half<Tag> half{};
  static constexpr hn::Half<hn::Half<Tag>> quarter{};
};

/// `Quarters` is the tile's width in vectors of int32.
template <bool Dot, std::size_t Quarters>
class sparse_int8_microkernel {
 public:
  template <class Cursor>
  static HWY_NOINLINE void multiply(Cursor& cursor, std::size_t rows, std::size_t segments,
                                    const std::uint8_t* panel, std::size_t vector_step,
                                    std::int32_t* sums) {
    auto [order, compensations, lengths, step, signs] = cursor;
    for (std::size_t row = 0; row < rows; ++row, sums += int8_pitch) {
      int32_accumulators<Dot, Quarters> totals{compensations + row, Quarters};
      const std::uint8_t* columns[2]{panel, panel + vector_step};
      asm("" : "+r"(columns[1]));  // Or each address is worked out apart from its two loads.
      for (std::size_t left = segments; left > 0; --left) {
        for (const sparse_int8_step* const end = step + *lengths++; step != end; ++step) {
          __builtin_prefetch(step + steps_ahead);
          const int_vector both_signs =
              hn::Set(ints, Dot ? 0 : load_unaligned<std::int32_t>(signs++));
#pragma GCC unroll 2
          for (std::size_t v = 0; v <= last; ++v)
            add_step(totals, v, columns[v], *step, both_signs);
        }
#pragma GCC unroll 2
        for (std::size_t v = 0; v <= last; ++v)
          columns[v] += sparse_int8_step::reach / (is_narrow(v) ? 4 : 1);
      }
#pragma GCC unroll 8
      for (std::size_t q = 0; q < Quarters; ++q) hn::Store(totals[q], ints, sums + q * float_lanes);
    }
    cursor = {order + rows, compensations + rows, lengths, step, signs};
  }

 private:
  static constexpr std::size_t last = (Quarters - 1) / 4;
  /// Among the panel's loads, the hardware does not fetch the weights far enough ahead.
  static constexpr std::size_t steps_ahead = 64;

  static constexpr bool is_narrow(std::size_t vector) {
    return vector == last && narrow_tail<>::is_in(Quarters);
  }

  /// Four loads and eight interleavings make four vectors of four products a lane, where float32
  /// would take sixteen loads.
  static HWY_INLINE void add_step(int32_accumulators<Dot, Quarters>& totals, std::size_t vector,
                                  const std::uint8_t* columns, const sparse_int8_step& step,
                                  int_vector both_signs) {
    const auto load = [&](std::size_t i) __attribute__((always_inline)) {
      return optimization_barrier(
          hn::Load(octets, columns + sparse_int8_step::offset_unit * step.offsets[i]));
    };
    int_vector inputs[4]{};
    if (!is_narrow(vector)) {
      interleave(load(0), load(1), load(2), load(3), inputs);
    } else if constexpr (is_narrow(last)) {
      inputs[0] = narrow_tail<>::inputs(columns, step);
    }
    const int_vector weights = hn::Set(ints, load_unaligned<std::int32_t>(&step.weights));
#pragma GCC unroll 4
    for (std::size_t q = 0; q < 4; ++q) {
      if (4 * vector + q >= Quarters) continue;
      if constexpr (Dot) {
        totals.add(4 * vector + q, inputs[q], weights);
      } else {
        const auto pairs =
            pair_products(hn::BitCast(shorts, weights), hn::BitCast(shorts, inputs[q]));
        totals.add(4 * vector + q, hn::BitCast(ints, pairs), both_signs);
      }
    }
  }
};
