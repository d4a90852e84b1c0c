// Depthwise convolution of bytes: stage padded rows of cells, add a cell's products to each lane at
// a step, deliver the sums.

/// Makes a vector of cells from the bytes of a row.
template <class... OnUse>
class cell_maker {
 public:
  cell_maker(const byte_call& call, const depthwise_bytes& weights) {
    const std::size_t part_bytes = weights.dot_product ? 1 : 2;
    std::array<std::int32_t, float_lanes> blocks{};
    std::array<std::uint8_t, byte_lanes> places{};
    std::array<std::uint8_t, byte_lanes> used{};
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      blocks[lane] = static_cast<std::int32_t>(lane / 4 * call.x.stride + lane % 4);
      for (std::size_t tap = 0; tap < weights.taps_in_a_cell; ++tap) {
        places[4 * lane + tap * part_bytes] =
            static_cast<std::uint8_t>(lane % 4 * call.x.stride + tap * call.x.dilation);
        used[4 * lane + tap * part_bytes] = 0xFF;
      }
    }
    blocks_ = hn::LoadU(ints, blocks.data());
    places_ = hn::LoadU(octets, places.data());
    used_ = hn::LoadU(octets, used.data());
    flip_ = hn::Set(octets, static_cast<std::uint8_t>(call.input_coding.sign_bit ^
                                                      (weights.signed_cells ? 0x80 : 0)));
    padding_ = hn::And(hn::Xor(hn::Set(octets, call.input_coding.quantize(0)), flip_), used_);
  }

  [[nodiscard]] HWY_INLINE int_vector padding() const { return hn::BitCast(ints, padding_); }

  /// The bytes of the cells that are pixels, for a load at `x` in a row of `width`.
  [[nodiscard]] HWY_INLINE byte_vector inside(std::ptrdiff_t x, std::ptrdiff_t width) const {
    const auto first = [](std::ptrdiff_t count) __attribute__((always_inline)) {
      const auto lanes = std::clamp<std::ptrdiff_t>(count, 0, byte_lanes);
      return hn::VecFromMask(octets, hn::FirstN(octets, static_cast<std::size_t>(lanes)));
    };
    return hn::And(in_cells(hn::AndNot(first(-x), first(width - x))), used_);
  }

  HWY_INLINE int_vector operator()(const std::uint8_t* from, byte_vector inside) const {
    return hn::BitCast(
        ints,
        hn::IfVecThenElse(inside, hn::Xor(in_cells(hn::LoadU(octets, from)), flip_), padding_));
  }

 private:
  [[nodiscard]] HWY_INLINE byte_vector in_cells(byte_vector bytes) const {
    if constexpr (byte_lanes > 16) {
      bytes = hn::BitCast(octets, hn::TableLookupLanes(hn::BitCast(ints, bytes),
                                                       hn::IndicesFromVec(ints, blocks_)));
    }
    return hn::TableLookupBytes(bytes, places_);
  }

  int_vector blocks_;
  byte_vector places_;
  byte_vector used_;
  byte_vector flip_;
  byte_vector padding_;
};

template <class... OnUse>
class depthwise_byte_worker {
 public:
  depthwise_byte_worker(const byte_call& call, const depthwise_bytes& weights,
                        const depthwise_turns& turns, float* scratch)
      : out_{call},
        make_cells_{call, weights},
        call_{call},
        weights_{weights},
        turns_{turns},
        sums_{reinterpret_cast<std::int32_t*>(scratch)},
        cells_{sums_ + turns.channels * turns.sums_pitch},
        copy_{reinterpret_cast<std::uint8_t*>(cells_ + turns.channels * turns.cells_pitch)} {
    pad(0, turns.channels * turns.cells_pitch);
  }

  void convolve(std::size_t image, index_range channels, index_range rows) const {
    stage({image * call_.in.channels + channels.first, channels.count}, rows);
    if constexpr (may_have_dot_product) {
      if (weights_.dot_product) sum<true>(channels, rows.count);
    }
    if (!weights_.dot_product) sum<false>(channels, rows.count);
    out_.deliver(
        {{image, 1}, {rows.first * call_.out.width, rows.count * call_.out.width}},
        {sums_, turns_.sums_pitch, channels.first, {rows_in_order.data(), channels.count}});
  }

 private:
  void pad(std::size_t first, std::size_t end) const {
    const int_vector padding = make_cells_.padding();
    for (std::size_t i = first; i < end; i += float_lanes) hn::Store(padding, ints, cells_ + i);
  }

  HWY_NOINLINE void stage(index_range planes, index_range rows) const {
    const window_axis& y = call_.y;
    const std::size_t width = call_.in.width;
    const std::size_t plane = call_.in.plane();
    const std::size_t pitch = turns_.row_cells;
    // Of the strip's padded rows, those from `top` to `bottom` are in the image.
    const std::size_t start = rows.first * y.stride;
    const std::size_t count = (rows.count - 1) * y.stride + y.reach() + 1;
    const std::size_t top = std::clamp(y.before, start, start + count) - start;
    const std::size_t bottom = std::clamp(y.before + call_.in.height, start, start + count) - start;
    if (turns_.strips > 1) {  // Otherwise these rows are still padding.
      pad(0, top * pitch);
      pad(bottom * pitch, count * pitch);
    }
    if (top == bottom) return;
    const std::uint8_t* const first =
        with_margins(planes.first * plane + (start + top - y.before) * width,
                     (planes.count - 1) * plane + (bottom - top) * width);
    const cell_maker<OnUse...> make_cells = make_cells_;
    for (std::size_t cell = 0; cell < pitch; cell += float_lanes) {
      const auto x = static_cast<std::ptrdiff_t>(cell * call_.x.stride - call_.x.before);
      const byte_vector inside = make_cells.inside(x, static_cast<std::ptrdiff_t>(width));
      for (std::size_t i = 0; i < planes.count; ++i) {
        const std::uint8_t* from = first + i * plane + x;
        std::int32_t* to = cells_ + i * turns_.cells_pitch + top * pitch + cell;
        for (std::size_t left = bottom - top; left > 0; --left, from += width, to += pitch)
          hn::Store(make_cells(from, inside), ints, to);
      }
    }
  }

  /// Some bytes of the input, in a place where loads can run past both their ends.
  [[nodiscard]] const std::uint8_t* with_margins(std::size_t offset, std::size_t size) const {
    const std::uint8_t* const from = static_cast<const std::uint8_t*>(call_.input) + offset;
    if (std::min(offset, call_.in.size() - offset - size) >= turns_.margin) return from;
    return std::copy_n(from, size, copy_ + turns_.margin) - size;
  }

  /// It goes from the right, since the last vector of a row runs on into the next.
  template <bool Dot>
  void sum(index_range channels, std::size_t rows) const {
    for (std::size_t x = round_up(call_.out.width, float_lanes); x > 0;) {
      x -= float_lanes;
      for (std::size_t top = 0; top < rows; top += depthwise_turns::tile_rows) {
        with_constant<depthwise_turns::tile_rows>(
            rows - top, [&](auto count) { sum_tile<Dot, count>(channels, top, x); });
      }
    }
  }

  /// One vector in each of `Rows` rows, for every channel of the turn.
  template <bool Dot, std::size_t Rows>
  HWY_NOINLINE void sum_tile(index_range channels, std::size_t top, std::size_t x) const {
    const std::size_t width = call_.out.width;
    const std::size_t pitch = turns_.row_cells;
    const std::size_t row_step = call_.y.stride * pitch;
    for (std::size_t i = 0; i < channels.count; ++i) {
      const std::int32_t* const cells = cells_ + i * turns_.cells_pitch + top * row_step + x;
      byte_sums<Dot, Rows> totals{&weights_.start(channels.first + i), Rows};
      for (const depthwise_bytes::step& step : weights_.at(channels.first + i)) {
        const std::int32_t* const from = cells + step.row * pitch + step.cell;
        const int_vector weights = hn::Set(ints, step.weights);
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Rows; ++row)
          totals.add(row, hn::LoadU(ints, from + row * row_step), weights);
      }
      std::int32_t* const to = sums_ + i * turns_.sums_pitch + top * width + x;
#pragma GCC unroll 8
      for (std::size_t row = 0; row < Rows; ++row) hn::StoreU(totals[row], ints, to + row * width);
    }
  }

  byte_outlet<OnUse...> out_;
  cell_maker<OnUse...> make_cells_;
  const byte_call& call_;
  const depthwise_bytes& weights_;
  const depthwise_turns& turns_;
  std::int32_t* sums_;
  std::int32_t* cells_;
  std::uint8_t* copy_;
};

/// `part` counts through the turns of each image.
template <class... OnUse>
void convolve(target, const byte_call& call, const depthwise_bytes& weights,
              const depthwise_turns& turns, index_range part, float* scratch) {
  const depthwise_byte_worker<OnUse...> worker{call, weights, turns, scratch};
  for (std::size_t turn = part.first; turn < part.end(); ++turn) {
    const std::size_t first = turn % turns.in_an_image / turns.strips * turns.channels;
    const std::size_t top = turn % turns.strips * turns.rows;
    worker.convolve(turn / turns.in_an_image,
                    {first, std::min(turns.channels, call.groups - first)},
                    {top, std::min(turns.rows, call.out.height - top)});
  }
}
