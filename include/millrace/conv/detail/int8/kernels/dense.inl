// The dense int8 microkernel. It leaves a row of `byte_pitch` exact sums for each row of weights.

/// Every row uses every column, so the panel is interleaved once, into cells of `dense_depth`
/// columns.
template <bool Dot>
struct dense_byte_microkernel {
  static constexpr std::size_t width = dense_vectors(facts, Dot);

  /// Each `width` of vectors gets a strip of its own, to be read from end to end.
  static void make_cells(const std::uint8_t* panel, std::size_t vector_step, std::size_t count,
                         std::size_t pixels, std::int32_t* cells) {
    const byte_vector zero = hn::Zero(octets);
    for (std::size_t first = 0; first * float_lanes < pixels; first += 4) {
      const std::uint8_t* from = panel + first / 4 * vector_step;
      for (std::size_t cell = 0; cell < count; ++cell, from += dense_depth(Dot) * column_bytes) {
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
              cells + ((first + q - q % width) * count + cell * width + q % width) * float_lanes);
        }
      }
    }
  }

  template <std::size_t Rows, std::size_t Vectors>
  static HWY_NOINLINE void multiply(const std::int32_t* set, const std::int32_t* strip,
                                    std::size_t count, std::int32_t* sums) {
    const std::int32_t* weights = set + dense_bytes::cells_at;
    byte_sums<Dot, Rows * Vectors> totals{set, Vectors};
    for (; count > 0; --count, weights += dense_byte_rows, strip += width * float_lanes) {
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
      hn::Store(totals[i], ints, sums + i / Vectors * byte_pitch + i % Vectors * float_lanes);
    }
  }

  /// The pixels at a tile's end that would leave most of a vector idle, and so go one by one.
  static std::size_t lone_pixels(std::size_t pixels, std::size_t count) {
    return pixels % float_lanes <= float_lanes / 3 && count >= 32 ? pixels % float_lanes : 0;
  }

  /// Takes one pixel's cells out of its strip, and ends them with zeros.
  static void line_up(const std::int32_t* cells, std::size_t count, std::size_t pixel,
                      std::int32_t* line) {
    const std::size_t in_strip = pixel % (width * float_lanes);
    cells += (pixel - in_strip) * count + in_strip;
    for (std::size_t cell = 0; cell < count; ++cell) line[cell] = cells[cell * width * float_lanes];
    hn::StoreU(hn::Zero(ints), ints, line + count);
  }

  /// One pixel's sums in a set of rows. Three vectors of their weights meet half a vector of cells.
  static HWY_NOINLINE void multiply_line(const std::int32_t* set, const std::int32_t* line,
                                         std::size_t count, std::int32_t* sums) {
    constexpr std::size_t vectors = dense_byte_rows / 2;
    static constexpr auto cell_of = [] {
      std::array<std::int32_t, vectors * float_lanes> made{};
      for (std::size_t i = 0; i < made.size(); ++i)
        made[i] = static_cast<std::int32_t>(i / dense_byte_rows);
      return made;
    }();
    const std::int32_t* const weights = set + dense_bytes::cells_at;
    constexpr std::int32_t none = 0;
    byte_sums<Dot, vectors> totals{&none, vectors};
    for (std::size_t cell = 0; cell < count; cell += float_lanes / 2) {
      const int_vector inputs = hn::LoadU(ints, line + cell);
#pragma GCC unroll 3
      for (std::size_t v = 0; v < vectors; ++v) {
        const auto places = hn::IndicesFromVec(ints, hn::LoadU(ints, &cell_of[v * float_lanes]));
        totals.add(v, hn::TableLookupLanes(inputs, places),
                   hn::LoadU(ints, weights + cell * dense_byte_rows + v * float_lanes));
      }
    }
    std::array<std::uint32_t, vectors * float_lanes> parts;
#pragma GCC unroll 3
    for (std::size_t v = 0; v < vectors; ++v)
      hn::StoreU(hn::BitCast(naturals, totals[v]), naturals, &parts[v * float_lanes]);
    for (std::size_t row = 0; row < dense_byte_rows; ++row) {
      auto total = static_cast<std::uint32_t>(set[row]);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < parts.size(); i += dense_byte_rows) total += parts[i + row];
      sums[row * byte_pitch] = static_cast<std::int32_t>(total);
    }
  }
};
