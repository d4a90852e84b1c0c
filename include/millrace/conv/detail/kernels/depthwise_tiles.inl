// Depthwise convolution with no padded copy. A tile is one vector in each of a few output rows, and
// each input vector is added to every row of the tile whose window covers it.

/// For layers that satisfy `suits_depthwise_tiles` and skip no tap. The window has `Taps` rows.
template <std::size_t Taps, std::size_t Stride>
class depthwise_tiler {
 public:
  /// Rows narrower than a vector spill into the next, up to the offset `end` of the output.
  depthwise_tiler(const conv_call& call, std::size_t end) : call_{call}, end_{call.output + end} {}

  /// Loads may run past either end of `input` by the call's `depthwise_margin`.
  HWY_NOINLINE void convolve(const float* input, float* output, const depthwise_weights::tap* taps,
                             float bias) const {
    const std::size_t width = call_.out.width;
    for (std::size_t top = 0; top < call_.out.height; top += rows) {
      const std::size_t count = std::min(rows, call_.out.height - top);
      // A bit for each row under the tile that is in the image.
      const std::size_t first = top * Stride;
      const std::size_t end = first + (count - 1) * Stride + Taps;
      const auto below = [&](std::size_t y) {
        return (1U << (std::clamp(y, first, end) - first)) - 1;
      };
      const unsigned present = below(call_.y.before + call_.in.height) & ~below(call_.y.before);
      const auto row_offset =
          static_cast<std::ptrdiff_t>((first - call_.y.before) * call_.in.width);
      for (std::size_t done = 0; done < width; done += float_lanes) {
        const std::size_t x =
            std::min(done, std::max(width, float_lanes) - float_lanes);  // May overlap.
        float_vector sums[rows];
#pragma GCC unroll 16
        for (float_vector& sum : sums) sum = hn::Set(floats, bias);
        const std::size_t left = x * Stride - call_.x.before;
        constexpr std::size_t paired = Taps == 3 && Stride == 2 ? 2 : 0;  // Others lack registers.
        if constexpr (paired != 0)
          add_columns<paired>(sums, input, row_offset, left, present, taps);
        for (std::size_t kx = paired; kx < Taps; ++kx)
          add_columns<1>(sums, input, row_offset, left + kx, present, taps + kx);
        store(sums, count, output + top * width + x);
      }
    }
  }

 private:
  /// Seven sums and seven weights fit in 16 registers, and most heights are a multiple of 7.
  static constexpr std::size_t rows = 7;
  static constexpr std::size_t reach = (rows - 1) * Stride + Taps;  ///< A tile's input rows.

  /// At stride 2 the even lanes take the first half of the outputs and the odd lanes the second, so
  /// that a blend replaces a shuffle. The sums are put in order last.
  struct lane_order {
    alignas(cache_line)
        std::array<std::int32_t, float_lanes> inputs;  ///< The offset that each lane loads.
    std::array<std::int32_t, float_lanes> lanes;       ///< The lane of each output.
  };
  static constexpr lane_order order = [] {
    lane_order made{};
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      const std::size_t offset = lane + lane % Stride * (float_lanes - 1);
      made.inputs[lane] = static_cast<std::int32_t>(offset);
      made.lanes[offset / Stride] = static_cast<std::int32_t>(lane);
    }
    return made;
  }();

  /// Loads one tap's inputs or, at stride 2, two adjacent taps' inputs from the same loads.
  template <std::size_t Count>
  static HWY_INLINE void load(const float* from, float_vector (&inputs)[Count]) {
    const float_vector low = hn::LoadU(floats, from);
    if constexpr (Stride == 1) {
      inputs[0] = low;
    } else if constexpr (Count == 1) {
      inputs[0] = hn::OddEven(hn::LoadU(floats, from + float_lanes - 1), low);
    } else {
      const float_vector high = hn::LoadU(floats, from + float_lanes);
      inputs[0] = hn::OddEven(hn::Shuffle2301(high), low);
      inputs[1] = hn::OddEven(high, hn::Shuffle2301(low));
    }
  }

  /// Adds `Count` columns of the kernel, whose first tap is `taps` and lies over column `left` of
  /// the rows from `input` on.
  template <std::size_t Count>
  HWY_INLINE void add_columns(float_vector (&sums)[rows], const float* input,
                              std::ptrdiff_t row_offset, std::size_t left, unsigned present,
                              const depthwise_weights::tap* taps) const {
    float_vector inside[Count];
    float_vector weights[Count][Taps];
#pragma GCC unroll 2
    for (std::size_t k = 0; k < Count; ++k) {
      inside[k] = axis_lanes{order.inputs.data(), left + k, call_.in.width}.inside();
#pragma GCC unroll 16
      for (std::size_t ky = 0; ky < Taps; ++ky)
        weights[k][ky] = hn::Set(floats, taps[ky * Taps + k].weight);
    }
    const auto width = static_cast<std::ptrdiff_t>(call_.in.width);
    const auto add_rows = [&](unsigned which) __attribute__((always_inline)) {
      std::ptrdiff_t at = row_offset + static_cast<std::ptrdiff_t>(left);
#pragma GCC unroll 32
      for (std::size_t y = 0; y < reach; ++y, at += width) {
        if ((which >> y & 1U) == 0) [[unlikely]]
          continue;
        float_vector inputs[Count];
        load(input + at, inputs);
#pragma GCC unroll 2
        for (std::size_t k = 0; k < Count; ++k) {
          inputs[k] = hn::And(inputs[k], inside[k]);
#pragma GCC unroll 16
          for (std::size_t row = 0; row < rows; ++row) {
            if (y - row * Stride < Taps)
              sums[row] = hn::MulAdd(weights[k][y - row * Stride], inputs[k], sums[row]);
          }
        }
      }
    };
    // In most tiles only the first row or the last can be padding, and the rest need no test.
    constexpr unsigned inner = (1U << (reach - 1)) - 2;
    Taps == 3 && (present & inner) == inner ? add_rows(present | inner) : add_rows(present);
  }

  HWY_INLINE void store(float_vector (&sums)[rows], std::size_t count, float* to) const {
    const std::size_t width = call_.out.width;
    if constexpr (Stride == 2) {
      const auto lanes = hn::SetTableIndices(floats, order.lanes.data());
#pragma GCC unroll 16
      for (float_vector& sum : sums) sum = hn::TableLookupLanes(sum, lanes);
    }
    if (call_.last_step.clamps()) {
#pragma GCC unroll 16
      for (float_vector& sum : sums)
        sum = clamped(floats, sum, call_.last_step.low, call_.last_step.high);
    }
    const bool fits =
        count == rows && static_cast<std::size_t>(end_ - to) >= (rows - 1) * width + float_lanes;
    std::array<float, rows * float_lanes> spare;
    float* const first = fits ? to : spare.data();
    const std::size_t pitch = fits ? width : float_lanes;
#pragma GCC unroll 16
    for (std::size_t row = 0; row < rows; ++row) hn::StoreU(sums[row], floats, first + row * pitch);
    for (std::size_t row = 0; !fits && row < count; ++row) {
      std::copy_n(first + row * pitch, std::min(width, float_lanes), to + row * width);
    }
  }

  const conv_call& call_;
  const float* end_;
};

/// `scratch` has room for a plane of the input between two margins.
template <std::size_t Taps, std::size_t Stride>
void convolve_planes(const conv_call& call, const depthwise_weights& weights, index_range planes,
                     float* scratch) {
  const depthwise_tiler<Taps, Stride> tiler{call, planes.end() * call.out.plane()};
  const std::size_t margin = depthwise_margin(call, facts);
  const std::size_t size = call.in.plane();
  const std::size_t group_floats = 2048;  // Rewritten together, while they are in L1.
  index_range channels{planes.first % call.groups, 0};
  for (std::size_t plane = planes.first; plane < planes.end(); ++plane) {
    const float* input = call.input + plane * size;
    if (plane * size < margin || call.in.size() - (plane + 1) * size < margin) {
      input = std::copy_n(input, size, scratch + margin) - size;
    }
    const std::size_t channel = channels.first + channels.count++;
    tiler.convolve(input, call.output + plane * call.out.plane(), weights.at(channel).data(),
                   call.bias[channel]);
    if (channels.count * call.out.plane() < group_floats && channels.end() < call.groups &&
        plane + 1 < planes.end())
      continue;
    rewrite(call, (plane + 1 - channels.count) * call.out.plane(), call.out.plane(), channels);
    channels = {channels.end() < call.groups ? channels.end() : 0, 0};
  }
}

inline void convolve_planes(target, const conv_call& call, const depthwise_weights& weights,
                            index_range planes, float* scratch) {
  with_constant<3>(call.y.reach() / 2, [&](auto half) {
    with_constant<2>(call.y.stride, [&](auto stride) {
      convolve_planes<2 * decltype(half)::value + 1, stride>(call, weights, planes, scratch);
    });
  });
}
