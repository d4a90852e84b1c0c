// Depthwise convolution with a channel in each lane, so that a map of any size fills the vectors.

inline constexpr std::size_t depthwise_pixels = 8;  ///< Enough sums to hide the latency of an FMA.
/// Where there are registers for them, two output rows share each row that comes from L2.
inline constexpr std::size_t depthwise_rows = facts.registers / 16;

/// A block of outputs that share inputs: neighbouring rows, and columns that are a dilation apart.
struct depthwise_block {
  std::size_t rows;
  std::size_t columns;
  std::size_t output;           ///< The first one's offset in the output.
  index_range input_rows;       ///< The rows under the windows that are inside the image.
  std::uint32_t input_columns;  ///< A bit for each such column.
  std::ptrdiff_t input;         ///< The offset of the first such row's first column, inside or not.
};

/// Calls `visit(column, value)` for the inputs under a row of windows that are inside the image.
template <std::size_t Taps, std::size_t Stride, class Visit>
HWY_INLINE void for_each_column(const float* input, std::ptrdiff_t at, std::ptrdiff_t step,
                                std::uint32_t inside, const Visit& visit) {
#pragma GCC unroll 32
  for (std::size_t column = 0; column < (depthwise_pixels - 1) * Stride + Taps;
       ++column, at += step) {
    asm("" : "+r"(at));  // Or the compiler would keep every column's offset, on the stack.
    if ((inside >> column & 1U) != 0) [[likely]]
      visit(column, hn::LoadU(floats, input + at));
  }
}

/// Adds an input to each sum whose window has its column, by one row of the kernel.
template <std::size_t Stride, std::size_t Taps>
HWY_INLINE void add_to_windows(float_vector (&sums)[depthwise_pixels],
                               const float_vector (&taps)[Taps], std::size_t column,
                               float_vector value) {
#pragma GCC unroll 8
  for (std::size_t kx = 0; kx < Taps; ++kx) {
    const std::size_t pixel = (column - kx) / Stride;
    if ((column - kx) % Stride == 0 && pixel < depthwise_pixels)
      sums[pixel] = hn::MulAdd(value, taps[kx], sums[pixel]);
  }
}

template <std::size_t Taps>
HWY_INLINE void load_kernel_row(float_vector (&taps)[Taps], const float* weights, std::size_t ky) {
#pragma GCC unroll 8
  for (std::size_t kx = 0; kx < Taps; ++kx)
    taps[kx] = hn::Load(floats, weights + (1 + ky * Taps + kx) * float_lanes);
}

template <std::size_t Taps, std::size_t Stride>
HWY_NOINLINE void convolve_block(const nhwc_call& call, const float* weights,
                                 const depthwise_block block) {
  const std::size_t channels = call.groups;
  const window_axis y = call.y;
  const auto step = static_cast<std::ptrdiff_t>(call.x.dilation * call.input_pitch);
  const auto row_step = static_cast<std::ptrdiff_t>(y.dilation * call.in.width * call.input_pitch);
  const std::size_t output_step = call.x.dilation * channels;
  const std::size_t output_row = call.out.width * channels;
  const float* const input = call.input;
  float* const output = call.output + block.output;
  const float low = call.last_step.low;
  const float high = call.last_step.high;
  for (std::size_t next = 0; next < channels;
       next += float_lanes, weights += (1 + y.taps * Taps) * float_lanes) {
    const std::size_t channel = std::min(next, channels - float_lanes);
    float_vector sums[depthwise_rows][depthwise_pixels];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < depthwise_rows * depthwise_pixels; ++i)
      sums[i / depthwise_pixels][i % depthwise_pixels] = hn::Load(floats, weights);
    std::ptrdiff_t at = block.input + static_cast<std::ptrdiff_t>(channel);
    if (Taps == 3 && depthwise_rows == 2 && y.taps == 3 && y.stride == Stride) {
      // All nine weights fit in registers, so each input is loaded once for both rows.
      float_vector taps[3][Taps];
#pragma GCC unroll 3
      for (std::size_t ky = 0; ky < 3; ++ky) load_kernel_row(taps[ky], weights, ky);
#pragma GCC unroll 5
      for (std::size_t row = 0; row < 3 + Stride; ++row) {
        if (row - block.input_rows.first >= block.input_rows.count) continue;
        for_each_column<Taps, Stride>(
            input, std::exchange(at, at + row_step), step, block.input_columns,
            [&](std::size_t column, float_vector value) __attribute__((always_inline)) {
              if (row < 3) add_to_windows<Stride>(sums[0], taps[row], column, value);
              if (row >= Stride)
                add_to_windows<Stride>(sums[depthwise_rows - 1], taps[row - Stride], column, value);
            });
      }
    } else {
      for (std::size_t row = block.input_rows.first; row < block.input_rows.end();
           ++row, at += row_step) {
#pragma GCC unroll 2
        for (std::size_t r = 0; r < depthwise_rows; ++r) {
          if (r >= block.rows || row - r * y.stride >= y.taps) continue;
          float_vector taps[Taps];
          load_kernel_row(taps, weights, row - r * y.stride);
          for_each_column<Taps, Stride>(
              input, at, step, block.input_columns,
              [&](std::size_t column, float_vector value) __attribute__((always_inline)) {
                add_to_windows<Stride>(sums[r], taps, column, value);
              });
        }
      }
    }
#pragma GCC unroll 2
    for (std::size_t r = 0; r < depthwise_rows; ++r) {
      std::size_t to = r * output_row + channel;
#pragma GCC unroll 8
      for (std::size_t pixel = 0; pixel < depthwise_pixels; ++pixel, to += output_step) {
        asm("" : "+r"(to));
        if (r < block.rows && pixel < block.columns)
          hn::StoreU(clamped(floats, sums[r][pixel], low, high), floats, output + to);
      }
    }
  }
}

/// Which taps of the windows of `count` outputs from `first`, taken as one window, meet the image.
inline index_range taps_inside(window_axis axis, std::size_t first, std::size_t count,
                               std::size_t extent) {
  axis.taps += (count - 1) * axis.stride;
  return axis.taps_within(first, axis.before, axis.before + extent);
}

/// `rows` of the output, counted through the batch. There is no residual.
inline void convolve_depthwise(target, const nhwc_call& call, const nhwc_depthwise_weights& weights,
                               index_range rows) {
  constexpr std::array kernels{&convolve_block<3, 1>, &convolve_block<3, 2>, &convolve_block<5, 1>,
                               &convolve_block<5, 2>, &convolve_block<7, 1>, &convolve_block<7, 2>};
  const window_axis& x = call.x;
  const auto kernel = kernels[x.taps - 3 + x.stride - 1];
  for (std::size_t row = rows.first; row < rows.end();) {
    const std::size_t y = row % call.out.height;
    const std::size_t height = std::min(
        {call.y.dilation == 1 ? depthwise_rows : 1, call.out.height - y, rows.end() - row});
    const index_range down = taps_inside(call.y, y, height, call.in.height);
    const std::size_t top = row / call.out.height * call.in.height + y * call.y.stride +
                            down.first * call.y.dilation - call.y.before;
    for (std::size_t phase = 0; phase < std::min(x.dilation, call.out.width); ++phase) {
      for (std::size_t left = phase; left < call.out.width; left += depthwise_pixels * x.dilation) {
        const std::size_t width =
            std::min(depthwise_pixels, ceil_div(call.out.width - left, x.dilation));
        const index_range across = taps_inside(x, left, width, call.in.width);
        kernel(call, weights.data(),
               {height, width, (row * call.out.width + left) * call.groups, down,
                ((1U << across.count) - 1) << across.first,
                static_cast<std::ptrdiff_t>((top * call.in.width + left * x.stride - x.before) *
                                            call.input_pitch)});
      }
    }
    call.rewrite({row * call.out.width, height * call.out.width}, {0, call.groups});
    row += height;
  }
}
