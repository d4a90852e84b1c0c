// Depthwise convolution with a channel in each lane, so that a map of any size fills the vectors.

inline constexpr std::size_t depthwise_pixels = 8;  ///< Enough sums to hide the latency of an FMA.

/// Outputs of one row that are a dilation apart, and so share their inputs.
struct depthwise_run {
  std::size_t count;
  std::size_t output;       ///< The first one's offset in the output.
  index_range kernel_rows;  ///< Those that meet the image.
  std::uint32_t columns;    ///< A bit for each column under the windows that is inside the image.
  std::ptrdiff_t input;     ///< The offset of the first such row's first column, inside or not.
};

/// Each input is loaded once for a row of the kernel, and goes into every sum whose window has it.
template <std::size_t Taps, std::size_t Stride>
HWY_NOINLINE void convolve_run(const nhwc_call& call, const float* weights,
                               const depthwise_run run) {
  constexpr std::size_t span = (depthwise_pixels - 1) * Stride + Taps;
  const std::size_t channels = call.groups;
  const std::size_t vector_floats = (1 + call.taps()) * float_lanes;
  const auto step = static_cast<std::ptrdiff_t>(call.x.dilation * call.input_pitch);
  const auto row_step =
      static_cast<std::ptrdiff_t>(call.y.dilation * call.in.width * call.input_pitch);
  const std::size_t output_step = call.x.dilation * channels;
  const float* const input = call.input;
  float* const output = call.output + run.output;
  const float low = call.last_step.low;
  const float high = call.last_step.high;
  for (std::size_t next = 0; next < channels; next += float_lanes, weights += vector_floats) {
    const std::size_t channel = std::min(next, channels - float_lanes);
    float_vector sums[depthwise_pixels];
#pragma GCC unroll 8
    for (float_vector& sum : sums) sum = hn::Load(floats, weights);
    std::ptrdiff_t row = run.input + static_cast<std::ptrdiff_t>(channel);
    for (std::size_t ky = run.kernel_rows.first; ky < run.kernel_rows.end();
         ++ky, row += row_step) {
      float_vector taps[Taps];
#pragma GCC unroll 8
      for (std::size_t kx = 0; kx < Taps; ++kx)
        taps[kx] = hn::Load(floats, weights + (1 + ky * Taps + kx) * float_lanes);
      std::ptrdiff_t at = row;
#pragma GCC unroll 32
      for (std::size_t column = 0; column < span; ++column, at += step) {
        if ((run.columns >> column & 1U) == 0) [[unlikely]]
          continue;
        const float_vector value = hn::LoadU(floats, input + at);
#pragma GCC unroll 8
        for (std::size_t kx = 0; kx < Taps; ++kx) {
          const std::size_t pixel = (column - kx) / Stride;
          if ((column - kx) % Stride == 0 && pixel < depthwise_pixels)
            sums[pixel] = hn::MulAdd(value, taps[kx], sums[pixel]);
        }
      }
    }
#pragma GCC unroll 8
    for (std::size_t pixel = 0; pixel < depthwise_pixels; ++pixel) {
      if (pixel < run.count)
        hn::StoreU(clamped(floats, sums[pixel], low, high), floats,
                   output + pixel * output_step + channel);
    }
  }
}

/// `rows` of the output, counted through the batch. There is no residual.
inline void convolve_depthwise(target, const nhwc_call& call, const nhwc_depthwise_weights& weights,
                               index_range rows) {
  constexpr std::size_t none = 0;
  constexpr std::array kernels{&convolve_run<3 + none, 1>, &convolve_run<3 + none, 2>,
                               &convolve_run<5 + none, 1>, &convolve_run<5 + none, 2>,
                               &convolve_run<7 + none, 1>, &convolve_run<7 + none, 2>};
  const window_axis& x = call.x;
  const auto kernel = kernels[x.taps - 3 + x.stride - 1];
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const std::size_t y = row % call.out.height;
    const index_range kernel_rows =
        call.y.taps_within(y, call.y.before, call.y.before + call.in.height);
    const std::size_t top = row / call.out.height * call.in.height + y * call.y.stride +
                            kernel_rows.first * call.y.dilation - call.y.before;
    for (std::size_t phase = 0; phase < std::min(x.dilation, call.out.width); ++phase) {
      for (std::size_t left = phase; left < call.out.width; left += depthwise_pixels * x.dilation) {
        window_axis whole = x;
        const std::size_t count =
            std::min(depthwise_pixels, ceil_div(call.out.width - left, x.dilation));
        whole.taps += (count - 1) * x.stride;
        const index_range inside = whole.taps_within(left, x.before, x.before + call.in.width);
        kernel(call, weights.data(),
               {count, (row * call.out.width + left) * call.groups, kernel_rows,
                ((1U << inside.count) - 1) << inside.first,
                static_cast<std::ptrdiff_t>((top * call.in.width + left * x.stride - x.before) *
                                            call.input_pitch)});
      }
    }
    call.rewrite({row * call.out.width, call.out.width}, {0, call.groups});
  }
}
