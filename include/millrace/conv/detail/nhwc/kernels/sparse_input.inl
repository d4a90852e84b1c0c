// The sparse-input microkernel, which skips the zeros that a ReLU leaves. It adds the other terms
// in the dense microkernel's order.

inline constexpr std::size_t strip_panels = strip_vectors / panel_vectors(facts);
inline constexpr std::size_t strip_width = strip_vectors * float_lanes;

/// A bit for each of `count` inputs that is not zero. `count` is whole vectors, and at most 64.
HWY_INLINE std::uint64_t non_zero_mask(const float* inputs, std::size_t count) {
  const auto bits_at = [&](std::size_t i) __attribute__((always_inline)) {
    std::array<std::uint8_t, 8> bytes;
    hn::StoreMaskBits(floats, hn::Eq(hn::LoadU(floats, inputs + i), hn::Zero(floats)),
                      bytes.data());
    using bits = std::conditional_t<(float_lanes > 8), std::uint16_t, std::uint8_t>;
    return std::uint64_t{load_unaligned<bits>(bytes.data())} << i;
  };
  std::uint64_t zeros = 0;
  if (count == mask_channels) [[likely]] {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < mask_channels; i += float_lanes) zeros |= bits_at(i);
    return ~zeros;
  }
  for (std::size_t i = 0; i < count; i += float_lanes) zeros |= bits_at(i);
  return ~zeros & ((std::uint64_t{1} << count) - 1);
}

/// One tap and up to 64 channels, whose weights stay in L1, for a strip of full panels that lie
/// `panel_step` floats apart. `next_weights` are those of the block after this one.
inline HWY_NOINLINE void multiply_non_zeros(const pixel_inputs in, const float* weights,
                                            std::size_t panel_step, const float* next_weights,
                                            const pixel_route route) {
  constexpr std::size_t line = cache_line / sizeof(float);
  constexpr std::size_t block_lines = mask_channels * panel_width / line;
  constexpr std::size_t pixels_ahead = 4;
  const std::size_t lines_each = ceil_div(block_lines, in.pixels);
  const std::size_t last = in.pixels - 1;
  const auto inputs_of = [&](std::size_t pixel) {
    return in.table[std::min(pixel, last)] + in.offset;
  };
  std::size_t fetched = 0;
  // Each mask is made a pixel early, so that the end of a loop over bits is known in good time.
  std::uint64_t next_mask = non_zero_mask(inputs_of(0), in.channels);
  for (std::size_t pixel = 0; pixel <= last; ++pixel) {
    std::uint64_t mask = std::exchange(next_mask, non_zero_mask(inputs_of(pixel + 1), in.channels));
#pragma GCC unroll 4
    for (std::size_t i = 0; i < mask_channels; i += line)
      __builtin_prefetch(inputs_of(pixel + pixels_ahead) + i);
    for (const std::size_t end = std::min(fetched + lines_each, block_lines); fetched < end;
         ++fetched) {
#pragma GCC unroll 4
      for (std::size_t panel = 0; panel < strip_panels; ++panel)
        __builtin_prefetch(next_weights + panel * panel_step + fetched * line, 0, 2);
    }
    if (mask == 0 && route.bias == nullptr && route.delivers == 0) continue;

    const float* const inputs = inputs_of(pixel);
    float_vector sums[strip_vectors];
    route.fetch(sums, pixel);
    for (; mask != 0; mask &= mask - 1) {
      const auto channel = static_cast<std::size_t>(__builtin_ctzll(mask));
      const float_vector input = hn::Set(floats, inputs[channel]);
      const float* row = weights + channel * panel_width;
#pragma GCC unroll 8
      for (std::size_t v = 0; v < strip_vectors; ++v) {
        constexpr std::size_t across = panel_vectors(facts);
        const float* const from = row + v / across * panel_step + v % across * float_lanes;
        sums[v] = hn::MulAdd(input, hn::Load(floats, from), sums[v]);
      }
    }
    route.put(sums, pixel);
  }
}
