// Winograd convolution: transform the tiles' inputs, take 36 matrix products, and transform back.

using six_vectors = float_vector[winograd::inputs];

/// Multiplies by B^T.
HWY_INLINE void transform_inputs(six_vectors& d) {
  constexpr float a = winograd::a;
  constexpr float b = winograd::b;
  const auto times = [](float factor, float_vector value, float_vector addend) {
    return hn::MulAdd(hn::Set(floats, factor), value, addend);
  };
  const auto less = [](float factor, float_vector value, float_vector addend) {
    return hn::NegMulAdd(hn::Set(floats, factor), value, addend);
  };
  const float_vector even_a = less(b * b, d[2], d[4]);
  const float_vector odd_a = less(b * b, d[1], d[3]);
  const float_vector even_b = less(a * a, d[2], d[4]);
  const float_vector odd_b = less(a * a, d[1], d[3]);
  d[0] = times(a * a * b * b, d[0], less(a * a + b * b, d[2], d[4]));
  d[5] = times(a * a * b * b, d[1], less(a * a + b * b, d[3], d[5]));
  d[1] = times(a, odd_a, even_a);
  d[2] = less(a, odd_a, even_a);
  d[3] = times(b, odd_b, even_b);
  d[4] = less(b, odd_b, even_b);
}

/// Multiplies by A^T, which leaves four outputs at the front.
HWY_INLINE void transform_products(six_vectors& m) {
  constexpr float a = winograd::a;
  constexpr float b = winograd::b;
  const float_vector even_a = hn::Add(m[1], m[2]);
  const float_vector odd_a = hn::Sub(m[1], m[2]);
  const float_vector even_b = hn::Add(m[3], m[4]);
  const float_vector odd_b = hn::Sub(m[3], m[4]);
  const auto all = [](float value) { return hn::Set(floats, value); };
  m[0] = hn::Add(m[0], hn::Add(even_a, even_b));
  m[1] = hn::MulAdd(all(a), odd_a, hn::Mul(all(b), odd_b));
  m[2] = hn::MulAdd(all(a * a), even_a, hn::Mul(all(b * b), even_b));
  m[3] = hn::MulAdd(all(a * a * a), odd_a, hn::MulAdd(all(b * b * b), odd_b, m[5]));
}

/// Applies `Transform`, which keeps `Kept` of six, to the columns and then the rows of a tile that
/// `load(index)` gives, and calls `store(y, x, value)` with the results.
template <void (*Transform)(six_vectors&), std::size_t Kept, class Load, class Store>
HWY_INLINE void transform_tile(const Load& load, const Store& store) {
  constexpr std::size_t side = winograd::inputs;
  six_vectors rows[Kept];
  for (std::size_t x = 0; x < side; ++x) {
    six_vectors column;
#pragma GCC unroll 6
    for (std::size_t y = 0; y < side; ++y) column[y] = load(y * side + x);
    Transform(column);
#pragma GCC unroll 6
    for (std::size_t y = 0; y < Kept; ++y) rows[y][x] = column[y];
  }
  for (std::size_t y = 0; y < Kept; ++y) {
    six_vectors row;
#pragma GCC unroll 6
    for (std::size_t x = 0; x < side; ++x) row[x] = rows[y][x];
    Transform(row);
#pragma GCC unroll 6
    for (std::size_t x = 0; x < Kept; ++x) store(y, x, row[x]);
  }
}

/// Writes one tile's row in each of 36 matrices, which are `matrix` floats apart.
inline void transform_input_tile(const nhwc_call& call, winograd_tiles::corner at, float* to,
                                 std::size_t matrix) {
  constexpr std::size_t side = winograd::inputs;
  std::array<const float*, winograd::products> pixels;
  for (std::size_t y = 0; y < side; ++y) {
    for (std::size_t x = 0; x < side; ++x)
      pixels[y * side + x] = call.padded().at({at.image, at.y + y, at.x + x});
  }
  const std::size_t channels = call.channels;
  for (std::size_t next = 0; next < channels; next += float_lanes) {
    const std::size_t c = std::min(next, channels - float_lanes);  // The last vector may overlap.
    transform_tile<transform_inputs, side>(
        [&](std::size_t i) { return hn::LoadU(floats, pixels[i] + c); },
        [&](std::size_t y, std::size_t x, float_vector value) {
          hn::StoreU(value, floats, to + (y * side + x) * matrix + c);
        });
  }
}

/// Delivers the part of a tile that is inside the image, from its row in each of 36 matrices.
/// Returns false instead if a sum is not finite, since the transforms spread that through the tile.
inline bool transform_output_tile(const nhwc_call& call, winograd_tiles::corner at,
                                  const weight_panels::panel& panel, const float* from,
                                  std::size_t matrix) {
  constexpr std::size_t side = winograd::outputs;
  alignas(cache_line) std::array<float, side * side * panel_width> sums;
  float_vector totals[side]{hn::Zero(floats), hn::Zero(floats), hn::Zero(floats), hn::Zero(floats)};
  for (std::size_t c = 0; c < panel.width; c += float_lanes) {
    const float_vector bias = hn::LoadU(floats, call.bias + panel.outputs.first + c);
    transform_tile<transform_products, side>(
        [&](std::size_t i) { return hn::Load(floats, from + i * matrix + c); },
        [&](std::size_t y, std::size_t x, float_vector value) {
          totals[x] = hn::Add(totals[x], value);
          hn::Store(hn::Add(value, bias), floats, &sums[(y * side + x) * panel_width + c]);
        });
  }
  if (!hn::AllTrue(floats, hn::IsFinite(hn::Add(hn::Add(totals[0], totals[1]),
                                                hn::Add(totals[2], totals[3])))))
    return false;
  const outlet out{call};
  for (std::size_t y = 0; y < at.rows(call.out); ++y) {
    const index_range pixels = at.pixels(call.out, y);
    out.deliver(&sums[y * side * panel_width], pixels.count, panel.outputs.count, panel_width,
                pixels.first * call.out.channels + panel.outputs.first, call.out.channels);
  }
  return true;
}

/// Works out one tile for one panel of the untransformed weights.
inline HWY_NOINLINE void convolve_tile_directly(const nhwc_call& call, winograd_tiles::corner at,
                                                const weight_panels& direct, std::size_t panel) {
  alignas(cache_line) std::array<float, direct_scratch_floats(winograd::outputs, 9, facts)> scratch;
  for (std::size_t y = 0; y < at.rows(call.out); ++y) {
    const direct_convolution product{call, direct, at.pixels(call.out, y), scratch.data()};
    product.find_inputs();
    product.multiply(direct[panel]);
  }
}

/// `weights` are the transform of `direct`. `scratch` has room for the `winograd_scratch` of `some`
/// tiles, and a pointer for each.
inline void convolve_winograd(target, const nhwc_call& call, const weight_panels& direct,
                              const weight_panels& weights, index_range some, index_range panels,
                              float* scratch) {
  const winograd_tiles tiles{call.out};
  const winograd_scratch room{some.count, call, facts};
  float* const products = scratch + winograd::products * room.input_matrix;
  auto* const table = reinterpret_cast<const float**>(scratch + room.floats());
  for (std::size_t i = 0; i < some.count; ++i) {
    float* const row = scratch + i * call.channels;
    transform_input_tile(call, tiles[some.first + i], row, room.input_matrix);
    table[i] = row;
  }
  for (std::size_t index = panels.first; index < panels.end(); ++index) {
    const weight_panels::panel& panel = weights[index];
    for (std::size_t i = 0; i < winograd::products; ++i) {
      multiply_pixels({table, some.count, 1, i * room.input_matrix, call.channels},
                      weights.row(panel, i, 0), panel.width,
                      {call.zeros, products + i * room.product_matrix, 0, outlet{call}, 0, 0});
    }
    for (std::size_t i = 0; i < some.count; ++i) {
      const winograd_tiles::corner at = tiles[some.first + i];
      if (!transform_output_tile(call, at, panel, products + i * panel.width, room.product_matrix))
        convolve_tile_directly(call, at, direct, index);
    }
  }
  // Tiles that are side by side are rewritten together, a row of pixels at a time.
  for (std::size_t index = some.first; call.last_step.rewrite && index < some.end();) {
    const winograd_tiles::corner at = tiles[index];
    for (std::size_t y = 0; y < at.rows(call.out); ++y)
      call.rewrite(at.pixels(call.out, y, some.end() - index), weights.outputs(panels));
    index += ceil_div(call.out.width - at.x, winograd::outputs);
  }
}
