// The dense microkernel: some pixels times a block of one panel, with the sums in registers.

inline constexpr std::size_t panel_width = panel_vectors(facts) * float_lanes;

/// Where each pixel's sums come from before a block of weights, and where they go after it.
struct pixel_route {
  const float* bias;  ///< Set in the first block, where sums start from it.
  float* waiting;     ///< The sums between blocks, with no gaps between pixels.
  /// In the last block, the output channels that go straight to the output. Otherwise 0.
  std::size_t delivers;
  outlet out;
  std::size_t offset;  ///< Of the first pixel's sums in the output.
  std::size_t pitch;   ///< From one output pixel to the next.

  template <std::size_t Vectors>
  HWY_INLINE void fetch(float_vector (&sums)[Vectors], std::size_t pixel) const {
    if (delivers != 0) out.prefetch<Vectors>(offset + pixel * pitch);
    const float* const from = bias != nullptr ? bias : waiting + pixel * Vectors * float_lanes;
#pragma GCC unroll 16
    for (std::size_t v = 0; v < Vectors; ++v) sums[v] = hn::LoadU(floats, from + v * float_lanes);
  }

  template <std::size_t Vectors>
  HWY_INLINE void put(float_vector (&sums)[Vectors], std::size_t pixel) const {
    if (delivers == Vectors * float_lanes) return out.deliver(sums, offset + pixel * pitch);
    if constexpr (facts.is_wide() && Vectors < strip_vectors) {
      if (delivers != 0) return out.deliver_first(sums, delivers, offset + pixel * pitch);
    }
#pragma GCC unroll 16
    for (std::size_t v = 0; v < Vectors; ++v)
      hn::Store(sums[v], floats, waiting + (pixel * Vectors + v) * float_lanes);
  }
};

/// The inputs for a block of weights, reached through an indirection table.
struct pixel_inputs {
  const float* const* table;  ///< For each tap, a pointer for each pixel.
  std::size_t pixels;
  std::size_t taps;
  std::size_t offset;  ///< From such a pointer to the block's first channel.
  std::size_t channels;
  std::size_t channel_step = 1;
};

/// `Pixels` pixels from `first` on, or as many of them as there are.
template <std::size_t Pixels, std::size_t Vectors>
HWY_INLINE void multiply_tile(const pixel_inputs& in, std::size_t first, const float* weights,
                              const pixel_route& route, line_prefetcher& ahead) {
  const auto pixel = [&](std::size_t p) { return std::min(first + p, in.pixels - 1); };
  float_vector sums[Pixels][Vectors];
#pragma GCC unroll 16
  for (std::size_t p = 0; p < Pixels; ++p) route.fetch(sums[p], pixel(p));
  const std::size_t step = in.channel_step;
  const std::size_t end = in.offset + in.channels * step;
  for (std::size_t tap = 0; tap < in.taps; ++tap) {
    const float* inputs[Pixels];
#pragma GCC unroll 16
    for (std::size_t p = 0; p < Pixels; ++p) inputs[p] = in.table[tap * in.pixels + pixel(p)];
    // Neighbouring pixels usually follow one another, so this covers a later tile's inputs.
    line_prefetcher later_inputs{
        std::bit_cast<std::uintptr_t>(in.table[tap * in.pixels + first] + in.offset) +
            2 * Pixels * in.channels * sizeof(float),
        Pixels * sizeof(float)};
    std::size_t at = in.offset;
    do {
      if constexpr (Vectors > 1) ahead.step();  // With one vector, no load can be spared.
      later_inputs.step();
#pragma GCC unroll 16
      for (std::size_t p = 0; p < Pixels; ++p) accumulate(sums[p], inputs[p][at], weights);
      weights += Vectors * float_lanes;
      at += step;
    } while (at != end);
  }
#pragma GCC unroll 16
  for (std::size_t p = 0; p < Pixels; ++p) {
    if (first + p < in.pixels) route.put(sums[p], first + p);
  }
}

template <std::size_t Vectors>
HWY_NOINLINE void multiply_pixels(const pixel_inputs in, const float* weights,
                                  const pixel_route route) {
  constexpr std::size_t tile = tile_pixels(Vectors, facts);
  constexpr std::size_t row_bytes = Vectors * target::vector_bytes;
  line_prefetcher ahead{std::bit_cast<std::uintptr_t>(weights) + in.taps * in.channels * row_bytes,
                        std::min(ceil_div(row_bytes, ceil_div(in.pixels, tile)), cache_line)};
  std::size_t first = 0;
  // One or two last pixels are quicker alone than in a tile that is mostly idle.
  for (; first + 2 < in.pixels; first += tile)
    multiply_tile<tile, Vectors>(in, first, weights, route, ahead);
  for (; first < in.pixels; ++first) multiply_tile<1, Vectors>(in, first, weights, route, ahead);
}

/// `weights` are the block's rows in a panel that is `width` floats wide.
inline void multiply_pixels(const pixel_inputs& in, const float* weights, std::size_t width,
                            const pixel_route& route) {
  with_constant<panel_vectors(facts)>(
      width / float_lanes, [&](auto vectors) { multiply_pixels<vectors>(in, weights, route); });
}
