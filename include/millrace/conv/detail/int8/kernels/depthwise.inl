// Int8 depthwise convolution: expand padded rows into windows, accumulate a window's products in
// each lane, run the epilogue.

/// Makes a vector of windows from an input row. `depthwise_int8_weights` describes them.
template <class... OnUse>
class window_packer {
 public:
  window_packer(const int8_call& call, const depthwise_int8_weights& weights) {
    const std::size_t part_bytes = weights.dot_product ? 1 : 2;
    std::array<std::int32_t, float_lanes> lane_order{};
    std::array<std::uint8_t, byte_lanes> places{};
    std::array<std::uint8_t, byte_lanes> used{};
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      lane_order[lane] = static_cast<std::int32_t>(lane / 4 * call.x.stride + lane % 4);
      for (std::size_t tap = 0; tap < weights.taps_per_window; ++tap) {
        places[4 * lane + tap * part_bytes] =
            static_cast<std::uint8_t>(lane % 4 * call.x.stride + tap * call.x.dilation);
        used[4 * lane + tap * part_bytes] = 0xFF;
      }
    }
    lane_order_ = hn::LoadU(ints, lane_order.data());
    places_ = hn::LoadU(octets, places.data());
    used_ = hn::LoadU(octets, used.data());
    sign_bit_ = hn::Set(octets, static_cast<std::uint8_t>(call.input_params.sign_bit ^
                                                          (weights.signed_windows ? 0x80 : 0)));
    padding_ = hn::And(hn::Xor(hn::Set(octets, call.input_params.quantize(0)), sign_bit_), used_);
  }

  [[nodiscard]] HWY_INLINE int_vector padding() const { return hn::BitCast(ints, padding_); }

  /// A mask of the windows' bytes that are not padding, for a load at `x` in a row of `width`.
  [[nodiscard]] HWY_INLINE byte_vector inside(std::ptrdiff_t x, std::ptrdiff_t width) const {
    const auto first = [](std::ptrdiff_t count) __attribute__((always_inline)) {
      const auto lanes = std::clamp<std::ptrdiff_t>(count, 0, byte_lanes);
      return hn::VecFromMask(octets, hn::FirstN(octets, static_cast<std::size_t>(lanes)));
    };
    return hn::And(to_windows(hn::AndNot(first(-x), first(width - x))), used_);
  }

  HWY_INLINE int_vector operator()(const std::uint8_t* from, byte_vector inside) const {
    return hn::BitCast(
        ints, hn::IfVecThenElse(inside, hn::Xor(to_windows(hn::LoadU(octets, from)), sign_bit_),
                                padding_));
  }

 private:
  [[nodiscard]] HWY_INLINE byte_vector to_windows(byte_vector bytes) const {
    if constexpr (byte_lanes > 16) {
      bytes = hn::BitCast(octets, hn::TableLookupLanes(hn::BitCast(ints, bytes),
                                                       hn::IndicesFromVec(ints, lane_order_)));
    }
    return hn::TableLookupBytes(bytes, places_);
  }

  int_vector lane_order_;
  byte_vector places_;
  byte_vector used_;
  byte_vector sign_bit_;
  byte_vector padding_;
};

template <class... OnUse>
class depthwise_int8_worker {
 public:
  depthwise_int8_worker(const int8_call& call, const depthwise_int8_weights& weights,
                        const depthwise_int8_blocking& blocks, float* scratch)
      : epilogue_{call},
        pack_windows_{call, weights},
        call_{call},
        weights_{weights},
        blocks_{blocks},
        sums_{reinterpret_cast<std::int32_t*>(scratch)},
        windows_{sums_ + blocks.channels * blocks.sums_pitch},
        copy_{reinterpret_cast<std::uint8_t*>(windows_ + blocks.channels * blocks.windows_pitch)} {
    pad(0, blocks.channels * blocks.windows_pitch);
  }

  void convolve(std::size_t image, index_range channels, index_range rows) const {
    stage({image * call_.in.channels + channels.first, channels.count}, rows);
    if constexpr (may_have_dot_product) {
      if (weights_.dot_product) sum<true>(channels, rows.count);
    }
    if (!weights_.dot_product) sum<false>(channels, rows.count);
    epilogue_.apply(
        {{image, 1}, {rows.first * call_.out.width, rows.count * call_.out.width}},
        {sums_, blocks_.sums_pitch, channels.first, {rows_in_order.data(), channels.count}});
  }

 private:
  void pad(std::size_t first, std::size_t end) const {
    const int_vector padding = pack_windows_.padding();
    for (std::size_t i = first; i < end; i += float_lanes) hn::Store(padding, ints, windows_ + i);
  }

  HWY_NOINLINE void stage(index_range planes, index_range rows) const {
    const window_axis& y = call_.y;
    const std::size_t width = call_.in.width;
    const std::size_t plane = call_.in.plane();
    const std::size_t pitch = blocks_.row_windows;
    // Of the strip's padded rows, those from `top` to `bottom` are in the image.
    const std::size_t start = rows.first * y.stride;
    const std::size_t count = (rows.count - 1) * y.stride + y.reach() + 1;
    const std::size_t top = std::clamp(y.before, start, start + count) - start;
    const std::size_t bottom = std::clamp(y.before + call_.in.height, start, start + count) - start;
    if (blocks_.strips > 1) {  // Otherwise these rows are still padding.
      pad(0, top * pitch);
      pad(bottom * pitch, count * pitch);
    }
    if (top == bottom) return;
    const std::uint8_t* const first =
        with_margins(planes.first * plane + (start + top - y.before) * width,
                     (planes.count - 1) * plane + (bottom - top) * width);
    const window_packer<OnUse...> pack_windows = pack_windows_;
    for (std::size_t window = 0; window < pitch; window += float_lanes) {
      const auto x = static_cast<std::ptrdiff_t>(window * call_.x.stride - call_.x.before);
      const byte_vector inside = pack_windows.inside(x, static_cast<std::ptrdiff_t>(width));
      for (std::size_t i = 0; i < planes.count; ++i) {
        const std::uint8_t* from = first + i * plane + x;
        std::int32_t* to = windows_ + i * blocks_.windows_pitch + top * pitch + window;
        for (std::size_t left = bottom - top; left > 0; --left, from += width, to += pitch)
          hn::Store(pack_windows(from, inside), ints, to);
      }
    }
  }

  /// Returns a range of the input, copied if loads could otherwise run past the tensor's ends.
  [[nodiscard]] const std::uint8_t* with_margins(std::size_t offset, std::size_t size) const {
    const std::uint8_t* const from = static_cast<const std::uint8_t*>(call_.input) + offset;
    if (std::min(offset, call_.in.size() - offset - size) >= blocks_.margin) return from;
    return std::copy_n(from, size, copy_ + blocks_.margin) - size;
  }

  /// Goes from right to left, since the last vector of a row overruns into the next row.
  template <bool Dot>
  void sum(index_range channels, std::size_t rows) const {
    for (std::size_t x = round_up(call_.out.width, float_lanes); x > 0;) {
      x -= float_lanes;
      for (std::size_t top = 0; top < rows; top += depthwise_int8_blocking::tile_rows) {
        with_constant<depthwise_int8_blocking::tile_rows>(
            rows - top, [&](auto count) { sum_tile<Dot, count>(channels, top, x); });
      }
    }
  }

  /// Accumulates one vector in each of `Rows` rows, for every channel of the block.
  template <bool Dot, std::size_t Rows>
  HWY_NOINLINE void sum_tile(index_range channels, std::size_t top, std::size_t x) const {
    const std::size_t width = call_.out.width;
    const std::size_t pitch = blocks_.row_windows;
    const std::size_t row_step = call_.y.stride * pitch;
    for (std::size_t i = 0; i < channels.count; ++i) {
      const std::int32_t* const windows = windows_ + i * blocks_.windows_pitch + top * row_step + x;
      int32_accumulators<Dot, Rows> totals{&weights_.compensation(channels.first + i), Rows};
      for (const depthwise_int8_weights::step& step : weights_.at(channels.first + i)) {
        const std::int32_t* const from = windows + step.row * pitch + step.window;
        const int_vector weights = hn::Set(ints, step.weights);
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Rows; ++row)
          totals.add(row, hn::LoadU(ints, from + row * row_step), weights);
      }
      std::int32_t* const to = sums_ + i * blocks_.sums_pitch + top * width + x;
#pragma GCC unroll 8
      for (std::size_t row = 0; row < Rows; ++row) hn::StoreU(totals[row], ints, to + row * width);
    }
  }

  int8_epilogue<> epilogue_;
  window_packer<OnUse...> pack_windows_;
  const int8_call& call_;
  const depthwise_int8_weights& weights_;
  const depthwise_int8_blocking& blocks_;
  std::int32_t* sums_;
  std::int32_t* windows_;
  std::uint8_t* copy_;
};

/// `part` is a range of blocks, numbered image by image.
template <class... OnUse>
void convolve(target, const int8_call& call, const depthwise_int8_weights& weights,
              const depthwise_int8_blocking& blocks, index_range part, float* scratch) {
  const depthwise_int8_worker<OnUse...> worker{call, weights, blocks, scratch};
  for (std::size_t block = part.first; block < part.end(); ++block) {
    const std::size_t first = block % blocks.per_image / blocks.strips * blocks.channels;
    const std::size_t top = block % blocks.strips * blocks.rows;
    worker.convolve(block / blocks.per_image,
                    {first, std::min(blocks.channels, call.groups - first)},
                    {top, std::min(blocks.rows, call.out.height - top)});
  }
}
