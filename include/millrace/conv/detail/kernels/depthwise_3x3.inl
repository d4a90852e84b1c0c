// Depthwise 3x3 convolution with no padded copy. Each input row of a vector-wide column is loaded
// once, and added to every output row whose window covers it.

/// For layers that satisfy `fits_in_registers` and skip no tap.
template <std::size_t Stride>
class rolling_worker {
 public:
  explicit rolling_worker(const conv_call& call) : call_{call} {}

  /// Computes `rows` of one output `plane`, which belongs to `channel`.
  void convolve(std::size_t plane, std::size_t channel, index_range rows,
                const depthwise_weights& weights) const {
    const depthwise_weights::tap* tap = weights.at(channel).data();
    float_vector scales[taps][taps];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < taps * taps; ++i)
      scales[i / taps][i % taps] = hn::Set(floats, tap[i].weight);
    const float_vector bias = hn::Set(floats, call_.bias[channel]);

    const outlet out{call_};
    const std::size_t width = call_.out.width;
    const std::size_t first = plane * call_.out.plane() + rows.first * width;
    const std::size_t end = first + rows.count * width;
    for (std::size_t x = 0; x < width; x += float_lanes) {
      const float_mask inside = hn::FirstN(floats, std::min(width - x, float_lanes));
      row_reader inputs{call_, plane, rows.first, x};
      float_vector row[taps];
      inputs.next(row);
      float_vector first_sum = add_row(bias, scales[0], row);  // Of the next output row.
      float_vector second_sum = bias;                          // Of the one after it.
      if constexpr (Stride == 1) {
        inputs.next(row);
        first_sum = add_row(first_sum, scales[1], row);
        second_sum = add_row(bias, scales[0], row);
      }
      for (std::size_t offset = first; offset != end; offset += width) {
        if constexpr (Stride == 2) {
          inputs.next(row);
          first_sum = add_row(first_sum, scales[1], row);
        }
        inputs.next(row);
        out.deliver(add_row(first_sum, scales[2], row), inside, offset + x);
        first_sum = add_row(second_sum, scales[2 - Stride], row);
        if constexpr (Stride == 1) second_sum = add_row(bias, scales[0], row);
      }
    }
    rewrite(call_, first, end - first, {channel, 1});
  }

 private:
  static constexpr std::size_t taps = 3;

  static HWY_INLINE float_vector add_row(float_vector sum, const float_vector (&scales)[taps],
                                         const float_vector (&row)[taps]) {
    return hn::MulAdd(scales[2], row[2],
                      hn::MulAdd(scales[1], row[1], hn::MulAdd(scales[0], row[0], sum)));
  }

  /// The inputs under each tap of a kernel row, for a vector of outputs, one input row at a time.
  /// Coordinates in the padding wrap around, and are masked.
  class row_reader {
   public:
    HWY_INLINE row_reader(const conv_call& call, std::size_t plane, std::size_t y, std::size_t x)
        : plane_{call.in.plane()},
          y_{y * Stride - call.y.before},
          height_{call.in.height},
          width_{call.in.width} {
      const std::size_t left = x * Stride - call.x.before;
      from_ = call.input + static_cast<std::ptrdiff_t>(plane * plane_ + y_ * width_ + left);
#pragma GCC unroll 16
      for (std::size_t i = 0; i < shifts.size(); ++i) {
        const auto xs = hn::Iota(ints, static_cast<std::int32_t>(left + shifts[i]));
        const auto limit = hn::Set(naturals, static_cast<std::uint32_t>(width_));
        masks_[i] = hn::RebindMask(floats, hn::Lt(hn::BitCast(naturals, xs), limit));
      }
    }

    HWY_INLINE void next(float_vector (&row)[taps]) {
      if (y_ >= height_) {
        row[0] = row[1] = row[2] = hn::Zero(floats);
      } else if constexpr (Stride == 1) {
        row[0] = load(0);
        row[1] = load(1);
        row[2] = load(2);
      } else {
        row[0] = hn::ConcatEven(floats, load(1), load(0));
        row[1] = hn::ConcatOdd(floats, load(1), load(0));
        row[2] = hn::ConcatEven(floats, load(3), load(2));
      }
      prefetch_run<Stride>(from_ + plane_);
      from_ += width_;
      ++y_;
    }

   private:
    static constexpr auto shifts = [] {
      if constexpr (Stride == 1) {
        return std::array<std::size_t, 3>{0, 1, 2};
      } else {
        return std::array<std::size_t, 4>{0, float_lanes, 2, 2 + float_lanes};
      }
    }();

    [[nodiscard]] HWY_INLINE float_vector load(std::size_t i) const {
      return hn::MaskedLoad(masks_[i], floats, from_ + shifts[i]);
    }

    const float* from_;
    std::size_t plane_;
    std::size_t y_;
    std::size_t height_;
    std::size_t width_;
    float_mask masks_[shifts.size()];
  };

  const conv_call& call_;
};
