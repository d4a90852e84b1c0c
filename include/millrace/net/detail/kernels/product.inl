// MatMul of two activations, where neither matrix can be packed ahead.

inline constexpr register_tile product_tile = dense_tile(facts);

/// Computes `width` output columns. `panel` holds those columns of the right matrix, zero-padded.
template <std::size_t Vectors>
void multiply_by_panel(const matrix_product& sizes, const float* left, const float* panel,
                       std::size_t width, float* out) {
  constexpr std::size_t rows = product_tile.rows;
  const std::ptrdiff_t step = sizes.left_step;
  for (std::size_t top = 0; top < sizes.rows; top += rows) {
    float_vector sums[rows][Vectors];
    const float* starts[rows];
#pragma GCC unroll 16
    for (std::size_t r = 0; r < rows; ++r) {
      starts[r] = left + static_cast<std::ptrdiff_t>(std::min(top + r, sizes.rows - 1)) *
                             sizes.left_row_step;
#pragma GCC unroll 16
      for (float_vector& sum : sums[r]) sum = hn::Zero(floats);
    }
    const float* inputs = panel;
    std::ptrdiff_t at = 0;
#pragma GCC unroll 2
    for (std::size_t k = sizes.depth; k > 0; --k, inputs += Vectors * float_lanes, at += step) {
#pragma GCC unroll 16
      for (std::size_t r = 0; r < rows; ++r) accumulate(sums[r], starts[r][at], inputs);
    }
    const bool is_whole = width == Vectors * float_lanes && top + rows <= sizes.rows;
    std::array<float, rows * Vectors * float_lanes> spare;
    float* const to = is_whole ? out + top * sizes.columns : spare.data();
    const std::size_t pitch = is_whole ? sizes.columns : Vectors * float_lanes;
#pragma GCC unroll 16
    for (std::size_t r = 0; r < rows; ++r) {
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Vectors; ++v)
        hn::StoreU(sums[r][v], floats, to + r * pitch + v * float_lanes);
    }
    for (std::size_t r = 0; !is_whole && r < std::min(rows, sizes.rows - top); ++r) {
      std::copy_n(to + r * pitch, width, out + (top + r) * sizes.columns);
    }
  }
}

/// `panel` has room for `depth` rows of four of the widest vectors.
template <class... OnUse>
void multiply_matrices(target, const matrix_product& sizes, index_range columns, const float* left,
                       const float* right, float* out, float* panel) {
  const std::size_t vectors = ceil_div(columns.count, float_lanes);
  const std::size_t passes = ceil_div(vectors, product_tile.vectors);
  for (std::size_t pass = 0; pass < passes; ++pass) {
    const index_range part = even_part(vectors, passes, pass);
    const std::size_t first = columns.first + part.first * float_lanes;
    const std::size_t width = std::min(part.count * float_lanes, columns.end() - first);
    float* to = panel;
    for (std::ptrdiff_t k = 0; k < static_cast<std::ptrdiff_t>(sizes.depth); ++k) {
      const float* from = right + k * sizes.right_row_step + first;
      for (std::size_t x = 0; x < width; x += float_lanes, to += float_lanes) {
        hn::Store(x + float_lanes <= width ? hn::LoadU(floats, from + x)
                                           : load_first(from + x, width - x),
                  floats, to);
      }
    }
    with_constant<product_tile.vectors>(part.count, [&](auto count) {
      multiply_by_panel<count>(sizes, left, panel, width, out + first);
    });
  }
}

/// A row-major matrix of `rows` by `depth`, times a vector.
template <class... OnUse>
void multiply_by_vector(target, std::size_t rows, std::size_t depth, const float* matrix,
                        const float* vector, float* out) {
  constexpr std::size_t tile = 8;  // Independent accumulators, to hide the latency of an FMA.
  const std::size_t rest = depth % float_lanes;
  const std::size_t whole = depth - rest;
  for (std::size_t top = 0; top < rows; top += tile) {
    float_vector sums[tile];
    const float* starts[tile];
#pragma GCC unroll 8
    for (std::size_t r = 0; r < tile; ++r) {
      starts[r] = matrix + std::min(top + r, rows - 1) * depth;
      sums[r] = rest == 0 ? hn::Zero(floats)
                          : hn::Mul(load_first(starts[r] + whole, rest),
                                    load_first(vector + whole, rest));
    }
    for (std::size_t k = 0; k < whole; k += float_lanes) {
      const float_vector factor = hn::LoadU(floats, vector + k);
#pragma GCC unroll 8
      for (std::size_t r = 0; r < tile; ++r)
        sums[r] = hn::MulAdd(hn::LoadU(floats, starts[r] + k), factor, sums[r]);
    }
#pragma GCC unroll 8
    for (std::size_t r = 0; r < tile; ++r)
      out[std::min(top + r, rows - 1)] = hn::GetLane(hn::SumOfLanes(floats, sums[r]));
  }
}
