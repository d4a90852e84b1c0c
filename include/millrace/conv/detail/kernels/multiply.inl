// The microkernels: one band of rows times one panel, with the sums in registers.

/// Where a band's sums are loaded from before a column block, and stored after it.
struct sum_route {
  const float* bias;  ///< Set in the first block, where sums start from it.
  float* partial;     ///< Partial sums between blocks, a row every `Pitch` floats.
  bool delivers;      ///< Set in the last block, if whole vectors can go straight to the output.
  outlet out;
  std::size_t offset;  ///< Of the first row's tile in the output.
  std::size_t plane;

  template <std::size_t Pitch, std::size_t Vectors>
  HWY_INLINE void fetch(float_vector (&sums)[Vectors], std::size_t row, std::size_t skip) const {
    if (delivers) out.prefetch<Vectors>(offset + row * plane + skip + Pitch);
    if (bias != nullptr) {
#pragma GCC unroll 16
      for (float_vector& sum : sums) sum = hn::Set(floats, bias[row]);
    } else {
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[v] = hn::Load(floats, partial + row * Pitch + skip + v * float_lanes);
      }
    }
  }

  template <std::size_t Pitch, std::size_t Vectors>
  HWY_INLINE void put(float_vector (&sums)[Vectors], std::size_t row, std::size_t skip) const {
    if (delivers) return out.deliver(sums, offset + row * plane + skip);
#pragma GCC unroll 16
    for (std::size_t v = 0; v < Vectors; ++v) {
      hn::Store(sums[v], floats, partial + row * Pitch + skip + v * float_lanes);
    }
  }
};

template <std::size_t Vectors>
HWY_INLINE void accumulate(float_vector (&sums)[Vectors], float weight, const float* inputs) {
  const float_vector scale = hn::Set(floats, weight);
#pragma GCC unroll 16
  for (std::size_t v = 0; v < Vectors; ++v) {
    sums[v] = hn::MulAdd(scale, hn::Load(floats, inputs + v * float_lanes), sums[v]);
  }
}

/// Loads a step into registers. The AVX-512 microkernel is load-bound, and a broadcast costs as
/// much as a vector load, so this uses two scalar loads in place of four.
HWY_INLINE sparse_step fetched(const sparse_step& step) {
  if constexpr (facts.is_wide()) {
    auto weights = std::bit_cast<std::uint64_t>(step.weights);
    auto offsets = std::bit_cast<std::uint32_t>(step.offsets);
    asm("" : "+r"(weights), "+r"(offsets));  // Or the compiler would load each part again.
    return {{std::bit_cast<float>(static_cast<std::uint32_t>(weights)),
             std::bit_cast<float>(static_cast<std::uint32_t>(weights >> 32U))},
            {static_cast<std::uint16_t>(offsets), static_cast<std::uint16_t>(offsets >> 16U)}};
  } else {
    return step;
  }
}

/// One broadcast for each non-zero weight, then one FMA for each vector, and an aligned load that
/// the other row may share.
struct sparse_microkernel {
  static constexpr register_tile shape = sparse_tile(facts);
  static constexpr std::size_t pitch = shape.tile_vectors * float_lanes;

  template <std::size_t Vectors>
  static HWY_NOINLINE void multiply(sparse_weights::section weights, std::size_t /*rows*/,
                                    const float* panel, const sum_route route, std::size_t skip) {
    const sparse_step* step = weights.steps;
    for (const row_pair& pair : weights.pairs) {
      float_vector sums[shape.rows][Vectors];
#pragma GCC unroll 16
      for (std::size_t r = 0; r < shape.rows; ++r) route.fetch<pitch>(sums[r], pair.rows[r], skip);
      const sparse_step* const end = step + pair.steps;
      if constexpr (shape.matches_rows) {
        for (const sparse_step* last = step + pair.shared_steps; step != last; ++step) {
          const auto [scales, offsets] = fetched(*step);
          accumulate(sums[0], scales[0], panel + offsets[0]);
          accumulate(sums[1], scales[1], panel + offsets[0]);
        }
      }
      for (; step != end; ++step) {
        const auto [scales, offsets] = fetched(*step);
        accumulate(sums[0], scales[0], panel + offsets[0]);
        accumulate(sums[1], scales[1], panel + offsets[1]);
      }
#pragma GCC unroll 16
      for (std::size_t r = 0; r < shape.rows; ++r) {
        if (r == 0 || pair.rows[r] != pair.rows[0]) route.put<pitch>(sums[r], pair.rows[r], skip);
      }
    }
  }
};

/// Multiplies by every weight. All rows of a register tile share each input load.
struct dense_microkernel {
  static constexpr register_tile shape = dense_tile(facts);
  static constexpr std::size_t pitch = shape.tile_vectors * float_lanes;

  template <std::size_t Vectors>
  static HWY_NOINLINE void multiply(dense_weights::section weights, std::size_t rows,
                                    const float* panel, const sum_route route, std::size_t skip) {
    const std::size_t tiled = rows - rows_in_pairs(rows, shape);
    std::size_t first = 0;
    for (; first < tiled; first += shape.rows, weights.values += shape.rows * weights.columns) {
      multiply_rows<shape.rows, Vectors>(weights, first, rows, panel, route, skip);
    }
    for (; first < rows; first += 2, weights.values += 2) {
      multiply_rows<2, Vectors>(weights, first, rows, panel, route, skip);
    }
  }

  /// For a single pixel at `skip`, as in a batch of one vector or the last pixel of 7x7. To use
  /// every lane, the inputs are repeated to match the layout of the packed weights.
  static HWY_NOINLINE void multiply_one_pixel(dense_weights::section weights, std::size_t rows,
                                              const float* panel, const sum_route route,
                                              std::size_t skip) {
    constexpr std::size_t chunk = 3 * float_lanes;  // Whole columns, for either number of rows.
    alignas(cache_line)
        std::array<float, (max_panel_bytes / sizeof(float) / pitch + 1) * 5 / 4 * shape.rows>
            inputs;
    for (std::size_t c = 0; c < weights.columns; ++c)
      std::fill_n(&inputs[c * shape.rows], shape.rows, panel[c * pitch + skip]);
    const std::size_t count = weights.columns * shape.rows;
    const std::size_t whole = count - count % chunk;
    for (std::size_t first = 0; first < rows; first += shape.rows, weights.values += count) {
      float_vector sums[3]{hn::Zero(floats), hn::Zero(floats), hn::Zero(floats)};
      for (std::size_t i = 0; i < whole; i += chunk) {
#pragma GCC unroll 3
        for (std::size_t v = 0; v < 3; ++v) {
          sums[v] = hn::MulAdd(hn::LoadU(floats, weights.values + i + v * float_lanes),
                               hn::Load(floats, &inputs[i + v * float_lanes]), sums[v]);
        }
      }
      std::array<float, chunk> lanes;
#pragma GCC unroll 3
      for (std::size_t v = 0; v < 3; ++v) hn::StoreU(sums[v], floats, &lanes[v * float_lanes]);
      std::array<float, shape.rows> totals;
#pragma GCC unroll 2
      for (std::size_t row = 0; row + 4 <= shape.rows; row += 2) {
        const hn::FixedTag<float, 4> four;
        auto total = hn::Zero(four);
#pragma GCC unroll 8
        for (std::size_t i = row; i < chunk; i += shape.rows)
          total = hn::Add(total, hn::LoadU(four, &lanes[i]));
        for (std::size_t i = whole + row; i < count; i += shape.rows) {
          total =
              hn::MulAdd(hn::LoadU(four, weights.values + i), hn::LoadU(four, &inputs[i]), total);
        }
        hn::StoreU(total, four, &totals[row]);
      }
      for (std::size_t row = first; row < std::min(first + shape.rows, rows); ++row) {
        float& sum = route.partial[row * pitch + skip];
        sum = (route.bias != nullptr ? route.bias[row] : sum) + totals[row - first];
      }
    }
  }

 private:
  /// `Rows` rows from `first` on, or as many of them as there are.
  template <std::size_t Rows, std::size_t Vectors>
  static HWY_INLINE void multiply_rows(dense_weights::section weights, std::size_t first,
                                       std::size_t rows, const float* panel, const sum_route& route,
                                       std::size_t skip) {
    float_vector sums[Rows][Vectors];
#pragma GCC unroll 16
    for (std::size_t r = 0; r < Rows; ++r) {
      route.fetch<pitch>(sums[r], std::min(first + r, rows - 1), skip);
    }
    sum_columns(sums, weights.values, panel + skip, weights.columns);
#pragma GCC unroll 16
    for (std::size_t r = 0; r < Rows; ++r) {
      if (first + r < rows) route.put<pitch>(sums[r], first + r, skip);
    }
  }

  template <std::size_t Rows, std::size_t Vectors>
  static HWY_INLINE void sum_columns(float_vector (&sums)[Rows][Vectors], const float* weight,
                                     const float* inputs, std::size_t columns) {
    if constexpr (Vectors == 1) {
      // One vector leaves too few sums to hide an FMA's latency, so odd columns get their own.
      float_vector odd_sums[Rows][1];
#pragma GCC unroll 16
      for (auto& row : odd_sums) row[0] = hn::Zero(floats);
      for (; columns >= 2; columns -= 2, weight += 2 * shape.rows, inputs += 2 * pitch) {
#pragma GCC unroll 16
        for (std::size_t r = 0; r < Rows; ++r) {
          accumulate(sums[r], weight[r], inputs);
          accumulate(odd_sums[r], weight[shape.rows + r], inputs + pitch);
        }
      }
#pragma GCC unroll 16
      for (std::size_t r = 0; r < Rows; ++r) sums[r][0] = hn::Add(sums[r][0], odd_sums[r][0]);
    }
#pragma GCC unroll 2
    for (; columns > 0; --columns, weight += shape.rows, inputs += pitch) {
#pragma GCC unroll 16
      for (std::size_t r = 0; r < Rows; ++r) accumulate(sums[r], weight[r], inputs);
    }
  }
};
