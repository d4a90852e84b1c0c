// The dense int8 microkernel. It writes `int8_pitch` int32 sums for each row of weights.

/// Every row uses every column, so the panel is interleaved once into VNNI layout, where a 32-bit
/// lane holds one pixel's K group.
template <bool Dot>
struct dense_int8_microkernel {
  static constexpr std::size_t width = dense_vectors(facts, Dot);

  /// Each `width` of vectors gets a strip of its own, to be read from end to end.
  static void to_vnni_layout(const std::uint8_t* panel, std::size_t vector_step,
                             std::size_t k_groups, std::size_t pixels, std::int32_t* vnni) {
    const byte_vector zero = hn::Zero(octets);
    for (std::size_t first = 0; first * float_lanes < pixels; first += 4) {
      const std::uint8_t* from = panel + first / 4 * vector_step;
      for (std::size_t k = 0; k < k_groups; ++k, from += vnni_granularity(Dot) * column_bytes) {
        const byte_vector a = hn::Load(octets, from);
        const byte_vector b = hn::Load(octets, from + column_bytes);
        int_vector quarters[4];
        if constexpr (Dot) {
          interleave(a, b, hn::Load(octets, from + 2 * column_bytes),
                     hn::Load(octets, from + 3 * column_bytes), quarters);
        } else {
          interleave(a, zero, b, zero, quarters);
        }
#pragma GCC unroll 4
        for (std::size_t q = 0; q < 4; ++q) {
          hn::Store(
              quarters[q], ints,
              vnni + ((first + q - q % width) * k_groups + k * width + q % width) * float_lanes);
        }
      }
    }
  }

  template <std::size_t Rows, std::size_t Vectors>
  static HWY_NOINLINE void multiply(const std::int32_t* block, const std::int32_t* strip,
                                    std::size_t k_groups, std::int32_t* sums) {
    const std::int32_t* weights = block + dense_int8_weights::weights_offset;
    int32_accumulators<Dot, Rows * Vectors> totals{block, Vectors};
    for (; k_groups > 0; --k_groups, weights += dense_int8_rows, strip += width * float_lanes) {
      int_vector inputs[Vectors];
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v)
        inputs[v] = optimization_barrier(hn::Load(ints, strip + v * float_lanes));
#pragma GCC unroll 24
      for (std::size_t i = 0; i < Rows * Vectors; ++i) {
        totals.add(i, inputs[i % Vectors], hn::Set(ints, weights[i / Vectors]));
      }
    }
#pragma GCC unroll 24
    for (std::size_t i = 0; i < Rows * Vectors; ++i) {
      hn::Store(totals[i], ints, sums + i / Vectors * int8_pitch + i % Vectors * float_lanes);
    }
  }

  /// How many pixels at a tile's end would leave most of a vector idle, and so go one by one.
  static std::size_t tail_pixels(std::size_t pixels, std::size_t k_groups) {
    return pixels % float_lanes <= float_lanes / 3 && k_groups >= 32 ? pixels % float_lanes : 0;
  }

  /// Copies one pixel's K groups from their strip to `line`, and pads them with zeros.
  static void gather_pixel(const std::int32_t* vnni, std::size_t k_groups, std::size_t pixel,
                           std::int32_t* line) {
    const std::size_t in_strip = pixel % (width * float_lanes);
    vnni += (pixel - in_strip) * k_groups + in_strip;
    for (std::size_t k = 0; k < k_groups; ++k) line[k] = vnni[k * width * float_lanes];
    hn::StoreU(hn::Zero(ints), ints, line + k_groups);
  }

  /// One pixel's sums for a block of rows, vectorised along K: three vectors of weights meet half a
  /// vector of K groups.
  static HWY_NOINLINE void multiply_pixel(const std::int32_t* block, const std::int32_t* line,
                                          std::size_t k_groups, std::int32_t* sums) {
    constexpr std::size_t vectors = dense_int8_rows / 2;
    static constexpr auto k_group_of = [] {
      std::array<std::int32_t, vectors * float_lanes> made{};
      for (std::size_t i = 0; i < made.size(); ++i)
        made[i] = static_cast<std::int32_t>(i / dense_int8_rows);
      return made;
    }();
    const std::int32_t* const weights = block + dense_int8_weights::weights_offset;
    constexpr std::int32_t none = 0;
    int32_accumulators<Dot, vectors> totals{&none, vectors};
    for (std::size_t k = 0; k < k_groups; k += float_lanes / 2) {
      const int_vector inputs = hn::LoadU(ints, line + k);
#pragma GCC unroll 3
      for (std::size_t v = 0; v < vectors; ++v) {
        const auto places = hn::IndicesFromVec(ints, hn::LoadU(ints, &k_group_of[v * float_lanes]));
        totals.add(v, hn::TableLookupLanes(inputs, places),
                   hn::LoadU(ints, weights + k * dense_int8_rows + v * float_lanes));
      }
    }
    std::array<std::uint32_t, vectors * float_lanes> parts;
#pragma GCC unroll 3
    for (std::size_t v = 0; v < vectors; ++v)
      hn::StoreU(hn::BitCast(naturals, totals[v]), naturals, &parts[v * float_lanes]);
    for (std::size_t row = 0; row < dense_int8_rows; ++row) {
      auto total = static_cast<std::uint32_t>(block[row]);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < parts.size(); i += dense_int8_rows) total += parts[i + row];
      sums[row * int8_pitch] = static_cast<std::int32_t>(total);
    }
  }
};
