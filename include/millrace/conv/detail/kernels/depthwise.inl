// Depthwise convolution: copy a padded strip of one channel, sum its taps, store its rows.

class depthwise_worker {
 public:
  depthwise_worker(const conv_call& call, const depthwise_stage& stage, float* scratch)
      : call_{call},
        stage_{stage},
        staged_{scratch},
        sums_{staged_ + stage.input_floats()},
        tap_offsets_{reinterpret_cast<std::uint32_t*>(sums_ + stage.sums_floats)} {
    std::fill_n(staged_, stage.input_floats(), 0.0F);  // The side padding is never written again.
    for (std::size_t tap = 0; tap < call.taps(); ++tap) {
      tap_offsets_[tap] =
          static_cast<std::uint32_t>(row_offset(tap / call.x.taps * call.y.dilation) +
                                     column_offset(tap % call.x.taps * call.x.dilation));
    }
  }

  /// Computes `rows` of one output `plane`, which belongs to `channel`.
  void convolve(std::size_t plane, std::size_t channel, index_range rows,
                const depthwise_weights& weights) const {
    stage(call_.input + plane * call_.in.plane(), rows);

    constexpr std::size_t run = depthwise_stage::run_vectors;
    const std::size_t vectors =
        ceil_div((rows.count - 1) * stage_.pitch + call_.out.width, float_lanes);
    const auto taps = weights.at(channel);
    std::size_t done = 0;
    for (; done + run / 2 < vectors; done += run)
      sum<run>(taps, call_.bias[channel], done * float_lanes);
    if (done < vectors) sum<run / 2>(taps, call_.bias[channel], done * float_lanes);

    const std::size_t width = call_.out.width;
    const std::size_t offset = plane * call_.out.plane() + rows.first * width;
    outlet{call_}.deliver(sums_, rows.count, width, stage_.pitch, offset, width);
    rewrite(call_, offset, rows.count * width, {channel, 1});
  }

 private:
  // Both take a padded coordinate. The strides are 1 or 2, so shifts and masks can divide.
  [[nodiscard]] std::size_t row_offset(std::size_t y) const noexcept {
    const std::size_t shift = call_.y.stride - 1;
    return (y & shift) * call_.x.stride * stage_.phase_floats + (y >> shift) * stage_.pitch;
  }
  [[nodiscard]] std::size_t column_offset(std::size_t x) const noexcept {
    const std::size_t shift = call_.x.stride - 1;
    return (x & shift) * stage_.phase_floats + (x >> shift);
  }

  void stage(const float* plane, index_range rows) const {
    const window_axis& y = call_.y;
    // Of the strip's padded rows, those from `top` to `bottom` are in the image.
    const std::size_t start = rows.first * y.stride;
    const std::size_t count = (rows.count - 1) * y.stride + y.reach() + 1;
    const std::size_t top = std::clamp(y.before, start, start + count) - start;
    const std::size_t bottom = std::clamp(y.before + call_.in.height, start, start + count) - start;
    if (stage_.strips > 1) {  // Otherwise these rows are still zero.
      for (std::size_t row = 0; row < top; ++row) clear_row(row);
      for (std::size_t row = bottom; row < count; ++row) clear_row(row);
    }
    for (std::size_t row = top; row < std::min(top + y.stride, bottom); ++row) {
      copy_rows(plane + (start + row - y.before) * call_.in.width, staged_ + row_offset(row),
                (bottom - row + y.stride - 1) >> (y.stride - 1));
    }
  }

  void clear_row(std::size_t row) const {
    for (std::size_t phase = 0; phase < call_.x.stride; ++phase) {
      std::fill_n(staged_ + row_offset(row) + column_offset(phase), stage_.pitch, 0.0F);
    }
  }

  // Copies the rows of one vertical phase.
  void copy_rows(const float* from, float* to, std::size_t rows) const {
    const std::size_t width = call_.in.width;
    const std::size_t step = call_.y.stride * width;
    const std::size_t pitch = stage_.pitch;
    float* evens = to + column_offset(call_.x.before);
    if (call_.x.stride == 1) {
      return for_each_vector(rows, width, [&](auto tag, std::size_t row, std::size_t i) {
        hn::StoreU(hn::LoadU(tag, from + row * step + i), tag, evens + row * pitch + i);
      });
    }
    float* odds = to + column_offset(call_.x.before + 1);
    for_each_vector(rows, width / 2, [&](auto tag, std::size_t row, std::size_t i) {
      auto even = hn::Zero(tag);
      auto odd = hn::Zero(tag);
      hn::LoadInterleaved2(tag, from + row * step + 2 * i, even, odd);
      hn::StoreU(even, tag, evens + row * pitch + i);
      hn::StoreU(odd, tag, odds + row * pitch + i);
    });
    for (std::size_t row = 0; width % 2 != 0 && row < rows; ++row) {
      evens[row * pitch + width / 2] = from[row * step + width - 1];
    }
  }

  template <std::size_t Vectors>
  HWY_INLINE void sum(std::span<const depthwise_weights::tap> taps, float bias,
                      std::size_t position) const {
    float_vector sums[Vectors];
#pragma GCC unroll 16
    for (float_vector& sum : sums) sum = hn::Set(floats, bias);
    for (const depthwise_weights::tap& tap : taps) {
      const float* inputs = staged_ + position + tap_offsets_[tap.index];
      const float_vector scale = hn::Set(floats, tap.weight);
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[v] = hn::MulAdd(scale, hn::LoadU(floats, inputs + v * float_lanes), sums[v]);
      }
    }
    float* to = sums_ + position;
#pragma GCC unroll 16
    for (std::size_t v = 0; v < Vectors; ++v) hn::Store(sums[v], floats, to + v * float_lanes);
  }

  const conv_call& call_;
  depthwise_stage stage_;
  float* staged_;
  float* sums_;
  std::uint32_t* tap_offsets_;
};

/// `strips` is a range of the strips of all planes, in NCHW order.
template <class Worker>
void convolve_strips(const Worker& worker, const conv_call& call, const depthwise_weights& weights,
                     const depthwise_stage& stage, index_range strips) {
  // Counters avoid divisions, which matter when a small plane takes a few hundred cycles.
  std::size_t plane = strips.first / stage.strips;
  std::size_t channel = plane % call.groups;
  std::size_t row = strips.first % stage.strips * stage.rows;
  for (std::size_t done = 0; done < strips.count; ++done) {
    worker.convolve(plane, channel, {row, std::min(stage.rows, call.out.height - row)}, weights);
    row += stage.rows;
    if (row < call.out.height) continue;
    row = 0;
    ++plane;
    channel = channel + 1 == call.groups ? 0 : channel + 1;
  }
}

/// `scratch` has the stage's `scratch_floats()`.
inline void convolve(target, const conv_call& call, const depthwise_weights& weights,
                     const depthwise_stage& stage, index_range strips, float* scratch) {
  if constexpr (facts.is_wide()) {
    if (!weights.skips_zeros() && fits_in_registers(call, facts)) {
      return with_constant<2>(call.x.stride, [&](auto stride) {
        convolve_strips(rolling_worker<stride>{call}, call, weights, stage, strips);
      });
    }
  }
  convolve_strips(depthwise_worker{call, stage, scratch}, call, weights, stage, strips);
}
