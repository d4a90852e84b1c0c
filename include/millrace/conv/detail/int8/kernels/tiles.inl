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
    packer_.pack(where);
    for (std::size_t band = task_.bands.first; band < task_.bands.end(); ++band) {
      auto cursor = weights.at(task_.group, band);
      for (std::size_t left = weights.cuts().band(band).count; left > 0;) {
        const std::span rows{cursor.rows, std::min(left, rows_in_a_turn)};
        with_constant<byte_pitch / float_lanes>(
            ceil_div(where.size(), float_lanes), [&](auto quarters) {
              multiply_sparse<Dot, quarters>(cursor, rows.size(), weights.stretches(), panel_,
                                             sums_);
            });
        out_.deliver(where, {sums_, byte_pitch, first_channel_, rows});
        left -= rows.size();
      }
    }
  }

  void convolve(const dense_bytes& weights, const tile& where) const {
    using microkernel = dense_byte_microkernel<Dot>;
    const byte_cuts& cuts = weights.cuts();
    packer_.pack(where);
    microkernel::make_cells(panel_, cuts.cells, where.size(), cells_);
    const std::size_t quarters = ceil_div(where.size(), float_lanes);
    const std::size_t end = cuts.band(task_.bands.end() - 1).end();
    for (std::size_t top = cuts.band(task_.bands.first).first; top < end; top += rows_in_a_turn) {
      const std::size_t rows = std::min(end - top, rows_in_a_turn);
      for (std::size_t first = 0; first < quarters; first += microkernel::width) {
        for (std::size_t row = 0; row < rows; row += dense_byte_rows) {
          with_constant<dense_byte_rows / 2>(ceil_div(rows - row, 2), [&](auto pairs) {
            with_constant<microkernel::width>(quarters - first, [&](auto vectors) {
              microkernel::template multiply<2 * decltype(pairs)::value, vectors>(
                  weights.cells(task_.group, top + row), weights.starts(task_.group, top + row),
                  cells_ + first * cuts.cells * float_lanes, cuts.cells,
                  sums_ + row * byte_pitch + first * float_lanes);
            });
          });
        }
      }
      out_.deliver(where, {sums_, byte_pitch, first_channel_ + top, {rows_in_order.data(), rows}});
    }
  }

 private:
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

/// Delivers some planes of one image, whose exact sums are floats that can be loaded as whole
/// vectors. `sums` has a row of `pitch` for each.
template <class... OnUse>
void deliver_planes(target, const byte_call& call, std::size_t image, index_range channels,
                    const float* planes, std::int32_t* sums, std::size_t pitch) {
  const std::size_t plane = call.out.plane();
  for (std::size_t row = 0; row < channels.count; ++row) {
    for (std::size_t i = 0; i < plane; i += float_lanes) {
      hn::Store(hn::ConvertTo(ints, hn::LoadU(floats, planes + row * plane + i)), ints,
                sums + row * pitch + i);
    }
  }
  byte_outlet<OnUse...>{call}.deliver(
      {{image, 1}, {0, plane}},
      {sums, pitch, channels.first, {rows_in_order.data(), channels.count}});
}
