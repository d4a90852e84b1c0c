// The loops around the int8 microkernels: for each tile, pack it, then sum and deliver a few rows
// at a time.

inline constexpr auto rows_in_order = [] {
  std::array<std::uint32_t, rows_in_a_turn> rows{};
  std::iota(rows.begin(), rows.end(), 0U);
  return rows;
}();

template <bool Dot>
class byte_tiler {
 public:
  byte_tiler(const byte_call& call, const byte_cuts& cuts, const tile_task& task, float* scratch)
      : task_{task},
        first_channel_{task.group * call.rows},
        sums_{reinterpret_cast<std::int32_t*>(scratch)},
        cells_{sums_ + rows_in_a_turn * byte_pitch},
        panel_{reinterpret_cast<std::uint8_t*>(cells_ + cuts.cells * byte_pitch)},
        packer_{call, cuts, task.group, panel_},
        out_{call} {}

  template <class... OnUse>
  void convolve(const sparse_bytes<OnUse...>& weights, const tile& where) const {
    const byte_cuts& cuts = weights.cuts();
    packer_.pack(where);
    with_constant<byte_pitch / float_lanes>(
        ceil_div(where.size(), float_lanes), [&](auto quarters) {
          if constexpr (narrow_end<>::is_in(quarters))
            narrow_end<>::make(panel_ + quarters / 4 * cuts.vector_step(),
                               cuts.panel_bytes / byte_pitch);
        });
    for (std::size_t band = task_.bands.first; band < task_.bands.end(); ++band) {
      auto cursor = weights.at(task_.group, band);
      for (std::size_t left = cuts.band(band).count; left > 0;) {
        const std::span rows{cursor.rows, std::min(left, rows_in_a_turn)};
        with_constant<byte_pitch / float_lanes>(
            ceil_div(where.size(), float_lanes), [&](auto quarters) {
              sparse_byte_microkernel<Dot, quarters>::multiply(
                  cursor, rows.size(), weights.stretches(), panel_, cuts.vector_step(), sums_);
            });
        out_.deliver(where, {sums_, byte_pitch, first_channel_, rows});
        left -= rows.size();
      }
    }
  }

  void convolve(const dense_bytes& weights, const tile& where) const {
    const byte_cuts& cuts = weights.cuts();
    packer_.pack(where);
    dense::make_cells(panel_, cuts.vector_step(), cuts.cells, where.size(), cells_);
    const std::size_t lone = dense::lone_pixels(where.size(), cuts.cells);
    const index_range lone_pixels{where.size() - lone, lone};
    for (std::size_t i = 0; i < lone; ++i)
      dense::line_up(cells_, cuts.cells, lone_pixels.first + i, line(cuts, i));

    alignas(cache_line) std::array<std::int32_t, byte_pitch> input_sums;
    const std::optional<std::size_t> ones = weights.ones();
    if (ones) {
      multiply(weights, *ones, {0, 1}, lone_pixels);
      std::copy_n(sums_, byte_pitch, input_sums.begin());
    }
    const std::size_t end = cuts.band(task_.bands.end() - 1).end();
    for (std::size_t top = cuts.band(task_.bands.first).first; top < end; top += rows_in_a_turn) {
      const std::size_t rows = std::min(end - top, rows_in_a_turn);
      multiply(weights, task_.group, {top, rows}, lone_pixels);
      for (std::size_t row = 0; ones && row < rows; ++row)
        take_off(weights.zero_of(task_.group, top + row), {input_sums.data(), where.size()},
                 sums_ + row * byte_pitch);
      out_.deliver(where, {sums_, byte_pitch, first_channel_ + top, {rows_in_order.data(), rows}});
    }
  }

 private:
  using dense = dense_byte_microkernel<Dot>;

  /// A lone pixel's cells take the place of the panel, which has served its turn.
  [[nodiscard]] std::int32_t* line(const byte_cuts& cuts, std::size_t index) const noexcept {
    return reinterpret_cast<std::int32_t*>(panel_) + index * (cuts.cells + float_lanes);
  }

  /// Takes what a row's zero point has added off its sums.
  static HWY_INLINE void take_off(std::int32_t zero, std::span<const std::int32_t> input_sums,
                                  std::int32_t* sums) {
    for (std::size_t i = 0; i < input_sums.size(); i += float_lanes) {
      hn::Store(hn::Sub(hn::Load(ints, sums + i),
                        hn::Mul(hn::Set(ints, zero), hn::Load(ints, &input_sums[i]))),
                ints, sums + i);
    }
  }

  HWY_NOINLINE void multiply(const dense_bytes& weights, std::size_t group, index_range rows,
                             index_range lone_pixels) const {
    const std::size_t count = weights.cuts().cells;
    const std::size_t quarters = ceil_div(lone_pixels.first, float_lanes);
    for (std::size_t first = 0; first < quarters; first += dense::width) {
      for (std::size_t row = 0; row < rows.count; row += dense_byte_rows) {
        with_constant<dense_byte_rows / 2>(ceil_div(rows.count - row, 2), [&](auto pairs) {
          with_constant<dense::width>(quarters - first, [&](auto vectors) {
            dense::template multiply<2 * decltype(pairs)::value, vectors>(
                weights.at(group, rows.first + row), cells_ + first * count * float_lanes, count,
                sums_ + row * byte_pitch + first * float_lanes);
          });
        });
      }
    }
    for (std::size_t row = 0; row < rows.count; row += dense_byte_rows) {
      for (std::size_t i = 0; i < lone_pixels.count; ++i) {
        dense::multiply_line(weights.at(group, rows.first + row), line(weights.cuts(), i), count,
                             sums_ + row * byte_pitch + lone_pixels.first + i);
      }
    }
  }

  const tile_task& task_;
  std::size_t first_channel_;
  std::int32_t* sums_;
  std::int32_t* cells_;
  std::uint8_t* panel_;
  byte_packer<> packer_;
  byte_outlet<> out_;
};

/// `scratch` has room for the weights' `scratch_floats()`.
template <class Weights>
void convolve(target, const byte_call& call, const Weights& weights, const tiling& tiles,
              const tile_task& task, float* scratch) {
  const auto run = [&](const auto& tiler) {
    for (std::size_t index = task.tiles.first; index < task.tiles.end(); ++index)
      tiler.convolve(weights, tiles[index]);
  };
  if constexpr (may_have_dot_product) {
    if (weights.cuts().dot_product)
      return run(byte_tiler<true>{call, weights.cuts(), task, scratch});
  }
  run(byte_tiler<false>{call, weights.cuts(), task, scratch});
}
