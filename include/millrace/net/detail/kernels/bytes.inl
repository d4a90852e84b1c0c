// Kernels on contiguous 8-bit activations: quantise, table lookup, add, sum and transpose.

template <class... OnUse>
void quantize_run(target, const quant_params& params, const float* values, std::size_t count,
                  std::uint8_t* bytes) {
  const vector_quantizer<OnUse...> quantizer{params};
  const float_vector scale = all(params.scale);
  convert_run(
      count,
      [&](std::uint8_t* to, const float* from) {
        float_vector steps[4];
#pragma GCC unroll 4
        for (std::size_t q = 0; q < 4; ++q)
          steps[q] = hn::Div(hn::LoadU(floats, from + q * float_lanes), scale);
        hn::StoreU(quantizer(steps), octets, to);
      },
      bytes, values);
}

template <class... OnUse>
void look_up_run(target, const lookup_table& table, const std::uint8_t* bytes, std::size_t count,
                 std::uint8_t* results) {
  convert_run(
      count,
      [entries = table.data()](std::uint8_t* to, const std::uint8_t* from) {
        hn::StoreU(table_lookup(entries, hn::LoadU(octets, from)), octets, to);
      },
      results, bytes);
}

template <class... OnUse>
void add_runs(target, const quantized_add& sum, const std::uint8_t* left, const std::uint8_t* right,
              std::size_t count, std::uint8_t* results) {
  const vector_quantizer<OnUse...> quantizer{sum.result, sum.low, sum.high};
  const auto steps_of = [unit = sum.result.scale](const quant_params& params) {
    return [flip = hn::Set(ints, params.sign_bit), zero = hn::Set(ints, params.zero_point),
            factor = all(params.scale / unit)](const std::uint8_t* from) {
      return optimization_barrier(
          hn::Mul(hn::ConvertTo(floats, hn::Sub(load_widened(from, flip), zero)), factor));
    };
  };
  convert_run(
      count,
      [&, a = steps_of(sum.left), b = steps_of(sum.right)](std::uint8_t* to, const std::uint8_t* x,
                                                           const std::uint8_t* y) {
        float_vector steps[4];
#pragma GCC unroll 4
        for (std::size_t q = 0; q < 4; ++q)
          steps[q] = hn::Add(a(x + q * float_lanes), b(y + q * float_lanes));
        hn::StoreU(quantizer(steps), octets, to);
      },
      results, left, right);
}

/// The sum of the values as uint8. `flip` is the tensor's `quant_params::sign_bit`.
template <class... OnUse>
std::uint64_t sum_as_uint8(target, std::uint8_t flip, const std::uint8_t* bytes,
                           std::size_t count) {
  const hn::FixedTag<std::uint8_t, 16> sixteen;
  const hn::FixedTag<std::uint64_t, 2> two;
  auto sums = hn::Zero(two);
  std::size_t done = 0;
  for (; done + 16 <= count; done += 16)
    sums = hn::Add(sums,
                   hn::SumsOf8(hn::Xor(hn::LoadU(sixteen, bytes + done), hn::Set(sixteen, flip))));
  std::uint64_t total = hn::GetLane(hn::SumOfLanes(two, sums));
  for (; done < count; ++done) total += static_cast<std::uint8_t>(bytes[done] ^ flip);
  return total;
}

/// `sum_as_uint8` for each channel of `pixels` NHWC pixels. Needs at least 16 channels.
template <class... OnUse>
void sum_channels(target, std::uint8_t flip, const std::uint8_t* bytes, std::size_t pixels,
                  std::size_t channels, std::int32_t* sums) {
  const int_vector sign_bit = hn::Set(ints, flip);
  for (std::size_t next = 0; next < channels; next += float_lanes) {
    const std::size_t first = std::min(next, channels - float_lanes);
    int_vector sum = hn::Zero(ints);
    for (std::size_t pixel = 0; pixel < pixels; ++pixel)
      sum = hn::Add(sum, load_widened(bytes + pixel * channels + first, sign_bit));
    hn::StoreU(sum, ints, sums + first);
  }
}

/// Copies an 8-bit block of two or three contiguous columns, as in 2x upsampling or in converting
/// an image to NHWC.
template <class... OnUse>
void interleave_bytes(target, const element_block& block) {
  const hn::FixedTag<std::uint8_t, 16> sixteen;
  const auto column = [from = static_cast<const std::uint8_t*>(block.in[0].first),
                       step = block.in[0].step](std::size_t x) {
    return from + static_cast<std::ptrdiff_t>(x) * step;
  };
  auto* const to = static_cast<std::uint8_t*>(block.out);
  const std::size_t rows = block.rows;
  const std::size_t count = block.count;
  for (std::size_t done = 0; done < rows && rows >= 16; done += 16) {
    const std::size_t y = std::min(done, rows - 16);
    const auto load = [&](std::size_t x) { return hn::LoadU(sixteen, column(x) + y); };
    count == 2 ? hn::StoreInterleaved2(load(0), load(1), sixteen, to + 2 * y)
               : hn::StoreInterleaved3(load(0), load(1), load(2), sixteen, to + 3 * y);
  }
  for (std::size_t i = 0; i < rows * count && rows < 16; ++i) to[i] = column(i % count)[i / count];
}

/// Copies an 8-bit block whose columns are contiguous, with at least 16 rows and 16 columns. The
/// last squares of each axis overlap those before.
template <class... OnUse>
void transpose_bytes(target, const element_block& block) {
  const auto* const from = static_cast<const std::uint8_t*>(block.in[0].first);
  auto* const to = static_cast<std::uint8_t*>(block.out);
  const std::ptrdiff_t from_pitch = block.in[0].step;
  const std::ptrdiff_t to_pitch = block.out_row_step;
  const auto height = static_cast<std::ptrdiff_t>(block.rows);
  const auto width = static_cast<std::ptrdiff_t>(block.count);
  const hn::FixedTag<std::uint8_t, 16> sixteen;
  const auto copy_square = [&](std::ptrdiff_t y, std::ptrdiff_t x) __attribute__((always_inline)) {
    hn::Vec<decltype(sixteen)> lines[2][16];
#pragma GCC unroll 16
    for (std::ptrdiff_t i = 0; i < 16; ++i)
      lines[0][i] = hn::LoadU(sixteen, from + (x + i) * from_pitch + y);
      // Four perfect shuffles of 256 bytes transpose them.
#pragma GCC unroll 32
    for (std::size_t step = 0; step < 32; ++step) {
      const std::size_t old = step / 8 % 2;
      const std::size_t i = step % 8;
      lines[1 - old][2 * i] = hn::InterleaveLower(sixteen, lines[old][i], lines[old][i + 8]);
      lines[1 - old][2 * i + 1] = hn::InterleaveUpper(sixteen, lines[old][i], lines[old][i + 8]);
    }
#pragma GCC unroll 16
    for (std::ptrdiff_t i = 0; i < 16; ++i)
      hn::StoreU(lines[0][i], sixteen, to + (y + i) * to_pitch + x);
  };
  constexpr std::ptrdiff_t tile = 64;  // Rows whose lines stay in L1 from one square to the next.
  for (std::ptrdiff_t top = 0; top < height; top += tile) {
    for (std::ptrdiff_t x = 0; x < width; x += 16) {
      for (std::ptrdiff_t y = top; y < std::min(top + tile, height); y += 16)
        copy_square(std::min(y, height - 16), std::min(x, width - 16));
    }
  }
}
