// Packing: copies the inputs that one tile needs for one block of columns into the panel.

/// Every `Stride`th float from `from`, reading `Stride` whole vectors. 0 stands for any `stride`.
template <std::size_t Stride>
HWY_INLINE float_vector load_strided(const float* from, [[maybe_unused]] std::size_t stride) {
  if constexpr (Stride == 0) {
    const auto step = hn::Set(ints, static_cast<std::int32_t>(stride));
    return hn::GatherIndex(floats, from, hn::Mul(hn::Iota(ints, 0), step));
  } else if constexpr (Stride == 1) {
    return hn::LoadU(floats, from);
  } else {
    return hn::ConcatEven(floats, load_strided<Stride / 2>(from + Stride / 2 * float_lanes, stride),
                          load_strided<Stride / 2>(from, stride));
  }
}

/// Serves both microkernels, so the panel's pitch is known only at run time.
class tile_packer {
 public:
  tile_packer(const conv_call& call, const tile& where, std::size_t group, std::size_t pitch)
      : inputs_{call, where},
        call_{call},
        pitch_{pitch},
        vectors_{ceil_div(where.size(), float_lanes)},
        origin_{where.images.first * call.in.image() + group * call.channels * call.in.plane()},
        plain_{call.y.is_pointwise() && call.x.is_pointwise() && where.images.count == 1} {}

  void pack(const column_block& block, float* panel) const {
    const std::size_t first = origin_ + block.channels.first * call_.in.plane();
    const std::size_t last = first + (block.channels.count - 1) * call_.in.plane();
    const auto start = static_cast<std::size_t>(inputs_.pieces()[0].offset);
    if (plain_ && last + start + vectors_ * float_lanes <= call_.in.size()) {
      return with_constant<widest_tile>(vectors_, [&](auto vectors) {
        copy_columns<vectors>(call_.input + first + start, block.channels.count, panel);
      });
    }
    switch (call_.x.stride) {
      case 1: return gather_columns<1>(block, first, panel);
      case 2: return gather_columns<2>(block, first, panel);
      case 4: return gather_columns<4>(block, first, panel);
      default: return gather_columns<0>(block, first, panel);
    }
  }

 private:
  static constexpr std::size_t widest_tile =
      std::max(dense_tile(facts).tile_vectors, sparse_tile(facts).tile_vectors);

  // Lanes past the tile's end get whatever follows it in the input. Their sums are dropped.
  template <std::size_t Vectors>
  void copy_columns(const float* from, std::size_t columns, float* panel) const {
    const std::size_t plane = call_.in.plane();
    const std::size_t pitch = pitch_;
    for (std::size_t column = 0; column < columns; ++column, panel += pitch) {
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Vectors; ++v) {
        const float_vector inputs = hn::LoadU(floats, from + column * plane + v * float_lanes);
        hn::Store(inputs, floats, panel + v * float_lanes);
      }
    }
  }

  template <std::size_t Stride>
  void gather_columns(const column_block& block, std::size_t first, float* panel) const {
    const window_axis x = call_.x;
    const std::size_t channels = block.channels.count;
    // Loads run past a row's ends, and are masked. Only past the tensor's ends is that unsafe.
    const auto safe_end = static_cast<std::ptrdiff_t>(
        call_.in.size() - (channels - 1) * call_.in.plane() - x.reach() - x.stride * float_lanes);
    for (std::size_t tap = block.taps.first; tap < block.taps.end();) {
      const std::size_t ky = tap / x.taps;
      const index_range kx{tap % x.taps, std::min(x.taps - tap % x.taps, block.taps.end() - tap)};
      const std::size_t down = ky * call_.y.dilation;
      for (const vector_piece& part : inputs_.pieces()) {
        const auto offset =
            part.offset + static_cast<std::ptrdiff_t>(first + down * call_.in.width);
        if (offset >= 0 && offset <= safe_end) [[likely]] {
          const float* from = call_.input + offset;
          const std::size_t done = Stride == 2 && x.dilation == 1
                                       ? fill_twins(part, down, kx, channels, panel, from)
                                       : 0;
          if (done == kx.count) continue;
          fill(part, down, {kx.first + done, kx.count - done}, channels,
               panel + done * channels * pitch_,
               [&](std::size_t skip) { return load_strided<Stride>(from + skip, x.stride); });
        } else {
          fill_near_ends(part, down, kx, channels, panel, offset);
        }
      }
      tap += kx.count;
      panel += kx.count * channels * pitch_;
    }
  }

  /// Fills one piece of the columns for the taps `kx` of a kernel row, `down` rows from its top.
  template <class Load>
  HWY_INLINE void fill(const vector_piece& part, std::size_t down, index_range kx,
                       std::size_t channels, float* panel, const Load& load) const {
    const std::size_t plane = call_.in.plane();
    const std::size_t pitch = pitch_;
    const std::size_t dilation = call_.x.dilation;
    const std::size_t across = kx.first * dilation;
    const float_vector row_inside =
        axis_lanes{inputs_.ys(part.position), down, call_.in.height}.inside();
    const axis_lanes first_xs{inputs_.xs(part.position), across, call_.in.width};
    float* const first_column = panel + part.position;

    // The longer loop goes inside: over taps in a first layer, over channels in most others.
    const auto for_each_column = [&](const auto& store) {
      if (channels < kx.count) {
        for (std::size_t c = 0; c < channels; ++c) {
          axis_lanes xs = first_xs;
          std::size_t skip = c * plane + across;
          float* column = first_column + c * pitch;
          for (std::size_t k = kx.count; k > 0; --k, skip += dilation, column += channels * pitch) {
            store(hn::And(hn::And(row_inside, xs.inside()), load(skip)), column);
            xs.advance(dilation);
          }
        }
      } else {
        axis_lanes xs = first_xs;
        float* column = first_column;
        for (std::size_t k = 0; k < kx.count; ++k, xs.advance(dilation)) {
          const float_vector mask = hn::And(row_inside, xs.inside());
          std::size_t skip = across + k * dilation;
          for (std::size_t c = channels; c > 0; --c, skip += plane, column += pitch) {
            store(hn::And(mask, load(skip)), column);
          }
        }
      }
    };
    if (part.first_lane == 0) {
      for_each_column(
          [](float_vector inputs, float* column) { hn::Store(inputs, floats, column); });
    } else {
      const auto earlier = hn::FirstN(floats, part.first_lane);
      for_each_column([&](float_vector inputs, float* column) {
        hn::Store(hn::IfThenElse(earlier, hn::Load(floats, column), inputs), floats, column);
      });
    }
  }

  /// At stride 2, neighbouring taps are the even and the odd lanes of the same loads. Fills those
  /// two at a time, and returns how many it filled.
  HWY_INLINE std::size_t fill_twins(const vector_piece& part, std::size_t down, index_range kx,
                                    std::size_t channels, float* panel, const float* from) const {
    const std::size_t plane = call_.in.plane();
    const std::size_t pitch = pitch_;
    const float_vector row_inside =
        axis_lanes{inputs_.ys(part.position), down, call_.in.height}.inside();
    axis_lanes xs{inputs_.xs(part.position), kx.first, call_.in.width};
    const float_mask earlier = hn::FirstN(floats, part.first_lane);
    const auto store = [&](float_vector inputs, float* column) {
      if (part.first_lane != 0) inputs = hn::IfThenElse(earlier, hn::Load(floats, column), inputs);
      hn::Store(inputs, floats, column);
    };
    float* column = panel + part.position;
    std::size_t done = 0;
    for (; done + 2 <= kx.count; done += 2, column += channels * pitch) {
      const float_vector even_mask = hn::And(row_inside, xs.inside());
      xs.advance(1);
      const float_vector odd_mask = hn::And(row_inside, xs.inside());
      xs.advance(1);
      for (std::size_t c = 0; c < channels; ++c, column += pitch) {
        const float* row = from + c * plane + kx.first + done;
        const float_vector low = hn::LoadU(floats, row);
        const float_vector high = hn::LoadU(floats, row + float_lanes);
        store(hn::And(even_mask, hn::ConcatEven(floats, high, low)), column);
        store(hn::And(odd_mask, hn::ConcatOdd(floats, high, low)), column + channels * pitch);
      }
    }
    return done;
  }

  HWY_NOINLINE void fill_near_ends(const vector_piece& part, std::size_t down, index_range kx,
                                   std::size_t channels, float* panel,
                                   std::ptrdiff_t offset) const {
    fill(part, down, kx, channels, panel,
         [&](std::size_t skip) { return load_checked(static_cast<std::size_t>(offset) + skip); });
  }

  /// `offset` has wrapped around if it is before the input.
  HWY_NOINLINE float_vector load_checked(std::size_t offset) const {
    if (call_.x.stride == 1 && offset < call_.in.size() &&
        call_.in.size() - offset >= float_lanes) {
      return hn::LoadU(floats, call_.input + offset);
    }
    alignas(cache_line) std::array<float, float_lanes> lanes{};
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      const std::size_t index = offset + lane * call_.x.stride;
      if (index < call_.in.size()) lanes[lane] = call_.input[index];
    }
    return hn::Load(floats, lanes.data());
  }

  tile_inputs<widest_tile * float_lanes> inputs_;
  const conv_call& call_;
  std::size_t pitch_;
  std::size_t vectors_;
  std::size_t origin_;
  bool plain_;  ///< The tile's inputs are one run in each channel.
};
