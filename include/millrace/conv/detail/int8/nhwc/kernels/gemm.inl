// The channels-last int8 microkernel: some pixels times all the rows of a panel. It writes
// `byte_lanes` int32 sums for each pixel.

/// Each pixel's K groups, reached through an indirection table.
struct k_group_table {
  const std::uint8_t* const* table;  ///< For each tap, a pointer for each pixel.
  std::size_t pixels;
  std::size_t taps;
  index_range bytes;  ///< From such a pointer.
};

template <bool Dot>
struct nhwc_int8_microkernel {
  static constexpr std::size_t width = dense_vectors(facts, Dot);

  /// `rows` are those of a panel that is `pitch` lanes wide.
  static HWY_INLINE void multiply(const k_group_table& in, index_range pixels,
                                  const std::int32_t* rows, std::size_t pitch, std::int32_t* sums,
                                  line_prefetcher& ahead) {
    for (std::size_t lane = 0; lane < pitch; lane += width * float_lanes) {
      with_constant<width>((pitch - lane) / float_lanes, [&](auto vectors) {
        multiply_vectors<vectors>(in, pixels, rows + lane, pitch, sums + lane, ahead);
      });
    }
  }

 private:
  template <std::size_t Vectors>
  static HWY_NOINLINE void multiply_vectors(const k_group_table in, index_range pixels,
                                            const std::int32_t* rows, std::size_t pitch,
                                            std::int32_t* sums, line_prefetcher& prefetcher) {
    line_prefetcher ahead = prefetcher;
    std::size_t done = 0;
    // One or two last pixels are quicker alone than in a tile that is mostly idle.
    for (; done + 2 < pixels.count; done += int8_tile_pixels) {
      multiply_tile<int8_tile_pixels, Vectors>(in, pixels.first + done, rows, pitch,
                                               sums + done * byte_lanes, ahead);
    }
    for (; done < pixels.count; ++done)
      multiply_tile<1, Vectors>(in, pixels.first + done, rows, pitch, sums + done * byte_lanes,
                                ahead);
    prefetcher = ahead;
  }

  /// The last pixel stands in for any beyond it.
  template <std::size_t Pixels, std::size_t Vectors>
  static HWY_INLINE void multiply_tile(const k_group_table& in, std::size_t first,
                                       const std::int32_t* rows, std::size_t pitch,
                                       std::int32_t* sums, line_prefetcher& ahead) {
    constexpr std::int32_t none = 0;
    int32_accumulators<Dot, Pixels * Vectors> totals{&none, Pixels * Vectors};
    const std::int32_t* row = rows;
    const std::size_t end = in.bytes.end();
    for (std::size_t tap = 0; tap < in.taps; ++tap) {
      const std::uint8_t* inputs[Pixels];
#pragma GCC unroll 6
      for (std::size_t p = 0; p < Pixels; ++p)
        inputs[p] = in.table[tap * in.pixels + std::min(first + p, in.pixels - 1)];
      std::size_t at = in.bytes.first;
      do {
        ahead.step();
        row += pitch;
        int_vector weights[Vectors];
#pragma GCC unroll 4
        for (std::size_t v = 0; v < Vectors; ++v)
          weights[v] = optimization_barrier(hn::Load(ints, row + v * float_lanes));
#pragma GCC unroll 6
        for (std::size_t p = 0; p < Pixels; ++p) {
          std::int32_t k_group = 0;
          std::memcpy(&k_group, inputs[p] + at, sizeof(k_group));
          const int_vector input = hn::Set(ints, k_group);
#pragma GCC unroll 4
          for (std::size_t v = 0; v < Vectors; ++v) totals.add(p * Vectors + v, input, weights[v]);
        }
        at += sizeof(std::int32_t);
      } while (at != end);
    }
#pragma GCC unroll 24
    for (std::size_t i = 0; i < Pixels * Vectors; ++i) {
      const std::size_t lane = i % Vectors * float_lanes;
      hn::Store(hn::Add(totals[i], hn::Load(ints, rows + lane)), ints,
                sums + i / Vectors * byte_lanes + lane);
    }
  }
};
