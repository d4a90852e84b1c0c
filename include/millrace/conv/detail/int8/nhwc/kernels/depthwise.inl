// The channels-last int8 depthwise kernel. The inputs under four taps are interleaved, which gives
// each channel a K group.

/// Writes `byte_lanes` sums for each pixel of `in`. Its bytes are the channels of the panel whose
/// `rows` are `Vectors` wide.
template <bool Dot, std::size_t Vectors, bool IsWhole>
HWY_NOINLINE void multiply_taps(const k_group_table in, const std::int32_t* rows, std::uint8_t flip,
                                std::int32_t* sums) {
  constexpr std::size_t pitch = Vectors * float_lanes;
  constexpr std::size_t taps_at_once = vnni_granularity(Dot);
  const byte_vector sign_bit = hn::Set(octets, flip);
  for (std::size_t pixel = 0; pixel < in.pixels; ++pixel, sums += byte_lanes) {
    constexpr std::int32_t none = 0;
    int32_accumulators<Dot, Vectors> totals{&none, Vectors};
    const std::uint8_t* const* taps = in.table + pixel;
    const std::int32_t* row = rows;
    // Taps past the last have weights of 0.
    const auto add = [&](std::size_t count) __attribute__((always_inline)) {
      const auto load = [&](std::size_t tap) __attribute__((always_inline)) {
        if (tap >= count) return hn::Zero(octets);
        const std::uint8_t* const from = taps[tap * in.pixels] + in.bytes.first;
        const byte_vector bytes = IsWhole
                                      ? hn::LoadU(octets, from)
                                      : hn::BitCast(octets, load_first_bytes(from, in.bytes.count));
        return before_interleave(hn::Xor(bytes, sign_bit));
      };
      int_vector inputs[4];
      if constexpr (Dot) {
        interleave(load(0), load(1), load(2), load(3), inputs);
      } else {
        interleave(load(0), hn::Zero(octets), load(1), hn::Zero(octets), inputs);
      }
      row += pitch;
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v)
        totals.add(v, inputs[v], hn::Load(ints, row + v * float_lanes));
    };
    std::size_t left = in.taps;
    for (; left > taps_at_once; left -= taps_at_once, taps += taps_at_once * in.pixels)
      add(taps_at_once);
    left == 1 ? add(1) : add(left);  // Any square window of an odd size leaves one.
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v)
      hn::Store(hn::Add(totals[v], hn::Load(ints, rows + v * float_lanes)), ints,
                sums + v * float_lanes);
  }
}

template <bool Dot>
void multiply_depthwise(const int8_call& call, const padded_input<std::uint8_t>& input,
                        const int8_panels& weights, index_range pixels,
                        const std::uint8_t** table) {
  const nhwc_int8_epilogue epilogue{call};
  const std::uint8_t flip = weights.form().flip;
  alignas(cache_line) std::array<std::int32_t, row_block * byte_lanes> sums{};
  for (std::size_t first = pixels.first; first < pixels.end(); first += row_block) {
    const std::size_t count = std::min(row_block, pixels.end() - first);
    input.fill_table({first, count}, table);
    for (std::size_t index = 0; index < weights.size(); ++index) {
      const int8_panels::panel& panel = weights[index];
      const k_group_table inputs{table, count, call.taps(), panel.outputs};
      if (panel.outputs.count == byte_lanes) {
        multiply_taps<Dot, 4, true>(inputs, weights.rows(panel), flip, sums.data());
      } else {
        with_constant<4>(panel.width / float_lanes, [&](auto vectors) {
          multiply_taps<Dot, vectors, false>(inputs, weights.rows(panel), flip, sums.data());
        });
      }
      epilogue.apply({sums.data(), byte_lanes, {first, count}, panel.outputs});
    }
    epilogue.finish({first, count}, {0, call.out.channels});
  }
}

/// `scratch` has room for an indirection table of `row_block` pixels.
template <class... OnUse>
void convolve_depthwise(target, const int8_call& call, const padded_input<std::uint8_t>& input,
                        const int8_panels& weights, index_range pixels, float* scratch) {
  auto* const table = reinterpret_cast<const std::uint8_t**>(scratch);
  if constexpr (may_have_dot_product) {
    if (weights.form().dot_product)
      return multiply_depthwise<true>(call, input, weights, pixels, table);
  }
  multiply_depthwise<false>(call, input, weights, pixels, table);
}
