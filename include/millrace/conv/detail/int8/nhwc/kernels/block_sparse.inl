// The block-sparse int8 kernel, which skips the K groups of weights that are zero. Pixels lie along
// the lanes, and each load of inputs feeds every row of a quad that has weights for them.

template <bool Dot, std::size_t Vectors>
class block_sparse_microkernel {
 public:
  /// Multiplies `quads` of the weights' `stream` by the transposed inputs in `buffer`. If `adds`,
  /// the sums of earlier slices are kept.
  static HWY_NOINLINE void multiply(const std::byte* stream, std::size_t quads,
                                    const std::uint8_t* buffer, bool adds, std::int32_t* sums) {
    for (; quads > 0; --quads) {
      const std::byte* const header = stream;
      std::array<std::int32_t, quad_rows> initial;
#pragma GCC unroll 4
      for (std::size_t row = 0; row < quad_rows; ++row)
        initial[row] = field<std::int32_t>(header + offsetof(quad_header, initial_sums), row);
      accumulators totals{initial.data(), Vectors};
      stream += sizeof(quad_header);
      run_loops(totals, header + offsetof(quad_header, iterations), stream, buffer);
      const auto store = [&](auto to_old) __attribute__((always_inline)) {
#pragma GCC unroll 4
        for (std::size_t row = 0; row < quad_rows; ++row) {
          std::int32_t* const to =
              sums + tile_pixels * field<std::uint16_t>(header + offsetof(quad_header, rows), row);
#pragma GCC unroll 5
          for (std::size_t v = 0; v < Vectors; ++v) {
            const int_vector total = totals[row * Vectors + v];
            hn::Store(to_old ? hn::Add(total, hn::Load(ints, to + v * float_lanes)) : total, ints,
                      to + v * float_lanes);
          }
        }
      };
      adds ? store(std::true_type{}) : store(std::false_type{});
    }
  }

 private:
  using accumulators = int32_accumulators<Dot, quad_rows * Vectors>;
  using quad_header = block_sparse_weights::quad_header;

  static constexpr std::size_t tile_pixels = block_sparse_vectors(facts, Dot) * float_lanes;
  /// Among the loads of inputs, the hardware does not fetch the weights far enough ahead.
  static constexpr std::size_t bytes_ahead = 1536;

  template <class Element>
  static HWY_INLINE Element field(const std::byte* array, std::size_t index) {
    return load_unaligned<Element>(array + index * sizeof(Element));
  }

  template <std::size_t Loop = 0>
  static HWY_INLINE void run_loops(accumulators& totals, const std::byte* iterations,
                                   const std::byte*& step, const std::uint8_t* buffer) {
    constexpr index_range loop = quad_loops[Loop];
    constexpr std::size_t bytes = block_sparse_weights::iteration_bytes(loop);
    const std::byte* const end = step + field<std::uint16_t>(iterations, Loop) * bytes;
    for (; step != end; step += bytes) {
      __builtin_prefetch(
          std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(step) + bytes_ahead));
      add_steps<loop.first, loop.first + loop.count>(totals, step, buffer);
    }
    if constexpr (Loop + 1 < quad_loops.size())
      run_loops<Loop + 1>(totals, iterations, step, buffer);
  }

  /// A step of each pattern from `quad_patterns[Index]` up to `End`.
  template <std::size_t Index, std::size_t End>
  static HWY_INLINE void add_steps(accumulators& totals, const std::byte* step,
                                   const std::uint8_t* buffer) {
    constexpr unsigned pattern = quad_patterns[Index];
    const std::uint8_t* const from =
        buffer + load_unaligned<block_sparse_weights::offset_type>(step);
    int_vector inputs[Vectors];
#pragma GCC unroll 5
    for (std::size_t v = 0; v < Vectors; ++v)
      inputs[v] = optimization_barrier(hn::BitCast(ints, hn::Load(octets, from + v * byte_lanes)));
#pragma GCC unroll 4
    for (std::size_t row = 0; row < quad_rows; ++row) {
      if ((pattern >> row & 1U) == 0) continue;
      const std::size_t before = block_sparse_weights::step_bytes(pattern & ((1U << row) - 1));
      const int_vector weights = hn::Set(ints, load_unaligned<std::int32_t>(step + before));
#pragma GCC unroll 5
      for (std::size_t v = 0; v < Vectors; ++v) totals.add(row * Vectors + v, inputs[v], weights);
    }
    if constexpr (Index + 1 < End)
      add_steps<Index + 1, End>(totals, step + block_sparse_weights::step_bytes(pattern), buffer);
  }
};

/// Gives each of `k_groups` a row of `buffer`, with a lane for each pixel. The last pixel stands in
/// for any beyond it.
inline HWY_NOINLINE void transpose_k_groups(const k_group_table in, index_range k_groups,
                                            std::uint8_t* buffer, std::size_t row_bytes) {
  const std::size_t per_tap = in.bytes.count / sizeof(std::int32_t);
  for (std::size_t first = 0; first < in.pixels; first += float_lanes) {
    std::uint8_t* to = buffer + first * sizeof(std::int32_t);
    std::size_t tap = k_groups.first / per_tap;
    std::size_t k = k_groups.first % per_tap;
    const auto store = [&](std::size_t i, int_vector made) __attribute__((always_inline)) {
      hn::Store(hn::BitCast(octets, made), octets, to + i * row_bytes);
    };
    for (std::size_t left = k_groups.count; left > 0;) {
      const std::uint8_t* const* const pixels = in.table + tap * in.pixels + first;
      const std::size_t at = in.bytes.first + k * sizeof(std::int32_t);
      const std::size_t count = std::min({float_lanes, per_tap - k, left});
      if (count == float_lanes && first + float_lanes <= in.pixels) {
        transpose_lanes(
            [&](std::size_t i) __attribute__((always_inline)) {
              return hn::BitCast(ints, hn::LoadU(octets, pixels[i] + at));
            },
            store);
      } else {
        transpose_lanes(
            [&](std::size_t i) __attribute__((always_inline)) {
              return load_first_bytes(pixels[std::min(i, in.pixels - 1 - first)] + at,
                                      count * sizeof(std::int32_t));
            },
            store);
      }
      to += count * row_bytes;
      left -= count;
      k += count;
      if (k == per_tap) k = 0, ++tap;
    }
  }
}

/// A tile of `pixels` times some `panels`. `scratch` has room for the blocking's buffer and sums,
/// then the operands' `scratch_floats`.
template <bool Dot>
void multiply_block_sparse(const int8_call& call, const padded_input<std::uint8_t>& input,
                           const int8_panels& dense, const block_sparse_weights& weights,
                           index_range pixels, index_range panels, float* scratch) {
  const block_sparse_blocking& blocks = weights.cuts();
  auto* const buffer = reinterpret_cast<std::uint8_t*>(scratch);
  scratch += blocks.buffer_floats();
  auto* const all_sums = reinterpret_cast<std::int32_t*>(scratch);
  scratch += blocks.sums_floats(call.rows);
  const k_group_table inputs = find_k_groups<Dot>(input, dense.form(), pixels, 0, scratch);
  const transposing_epilogue epilogue{call};
  const std::size_t slices = blocks.slices.parts;
  for (std::size_t slice = 0; slice < slices; ++slice) {
    transpose_k_groups(inputs, blocks.slices[slice], buffer, blocks.row_bytes());
    for (std::size_t index = panels.first; index < panels.end(); ++index) {
      const index_range channels = dense[index].outputs;
      std::int32_t* const sums = all_sums + (slices > 1 ? channels.first * blocks.tile_pixels : 0);
      with_constant<block_sparse_vectors(facts, Dot)>(
          ceil_div(pixels.count, float_lanes), [&](auto vectors) {
            block_sparse_microkernel<Dot, vectors>::multiply(weights.at(slice, index),
                                                             ceil_div(channels.count, quad_rows),
                                                             buffer, slice != 0, sums);
          });
      if (slice + 1 == slices) epilogue.apply({sums, blocks.tile_pixels, pixels, channels});
    }
  }
  epilogue.finish(pixels, dense.outputs_of(panels));
}

template <class... OnUse>
void convolve_block_sparse(target, const int8_call& call, const padded_input<std::uint8_t>& input,
                           const int8_panels& dense, const block_sparse_weights& weights,
                           index_range pixels, index_range panels, float* scratch) {
  if constexpr (may_have_dot_product) {
    if (dense.form().dot_product)
      return multiply_block_sparse<true>(call, input, dense, weights, pixels, panels, scratch);
  }
  multiply_block_sparse<false>(call, input, dense, weights, pixels, panels, scratch);
}
