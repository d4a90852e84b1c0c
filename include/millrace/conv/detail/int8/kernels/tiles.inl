// The loops around the int8 microkernels: for each tile, im2col, then multiply and run the epilogue
// a block of rows at a time.

inline constexpr auto rows_in_order = [] {
  std::array<std::uint32_t, row_block> rows{};
  std::iota(rows.begin(), rows.end(), 0U);
  return rows;
}();

template <bool Dot>
class int8_tile_worker {
 public:
  int8_tile_worker(const int8_call& call, const int8_blocking& blocks, const tile_task& task,
                   float* scratch)
      : task_{task},
        first_channel_{task.group * call.rows},
        sums_{reinterpret_cast<std::int32_t*>(scratch)},
        vnni_{sums_ + row_block * int8_pitch},
        panel_{reinterpret_cast<std::uint8_t*>(vnni_ + blocks.k_groups * int8_pitch)},
        packer_{call, blocks, task.group, panel_},
        epilogue_{call} {}

  template <class... OnUse>
  void convolve(const sparse_int8_weights& weights, const tile& where) const {
    const int8_blocking& blocks = weights.cuts();
    packer_.pack(where);
    with_constant<int8_pitch / float_lanes>(
        ceil_div(where.size(), float_lanes), [&](auto quarters) {
          if constexpr (narrow_tail<>::is_in(quarters))
            narrow_tail<>::make(panel_ + quarters / 4 * blocks.vector_step(),
                                blocks.panel_bytes / int8_pitch);
        });
    for (std::size_t band = task_.bands.first; band < task_.bands.end(); ++band) {
      auto cursor = weights.at(task_.group, band);
      for (std::size_t left = blocks.band(band).count; left > 0;) {
        const std::span rows{cursor.rows, std::min(left, row_block)};
        with_constant<int8_pitch / float_lanes>(
            ceil_div(where.size(), float_lanes), [&](auto quarters) {
              sparse_int8_microkernel<Dot, quarters>::multiply(
                  cursor, rows.size(), weights.segments(), panel_, blocks.vector_step(), sums_);
            });
        epilogue_.apply(where, {sums_, int8_pitch, first_channel_, rows});
        left -= rows.size();
      }
    }
  }

  void convolve(const dense_int8_weights& weights, const tile& where) const {
    const int8_blocking& blocks = weights.cuts();
    packer_.pack(where);
    dense::to_vnni_layout(panel_, blocks.vector_step(), blocks.k_groups, where.size(), vnni_);
    const std::size_t tail = dense::tail_pixels(where.size(), blocks.k_groups);
    const index_range tail_pixels{where.size() - tail, tail};
    for (std::size_t i = 0; i < tail; ++i)
      dense::gather_pixel(vnni_, blocks.k_groups, tail_pixels.first + i, line(blocks, i));

    alignas(cache_line) std::array<std::int32_t, int8_pitch> input_sums;
    const std::optional<std::size_t> ones = weights.ones();
    if (ones) {
      multiply(weights, *ones, {0, 1}, tail_pixels);
      std::copy_n(sums_, int8_pitch, input_sums.begin());
    }
    const std::size_t end = blocks.band(task_.bands.end() - 1).end();
    for (std::size_t top = blocks.band(task_.bands.first).first; top < end; top += row_block) {
      const std::size_t rows = std::min(end - top, row_block);
      multiply(weights, task_.group, {top, rows}, tail_pixels);
      for (std::size_t row = 0; ones && row < rows; ++row)
        subtract_zero_point(weights.zero_point_of(task_.group, top + row),
                            {input_sums.data(), where.size()}, sums_ + row * int8_pitch);
      epilogue_.apply(where,
                      {sums_, int8_pitch, first_channel_ + top, {rows_in_order.data(), rows}});
    }
  }

 private:
  using dense = dense_int8_microkernel<Dot>;

  /// A tail pixel's K groups overwrite the panel, which is dead once it is in VNNI layout.
  [[nodiscard]] std::int32_t* line(const int8_blocking& blocks, std::size_t index) const noexcept {
    return reinterpret_cast<std::int32_t*>(panel_) + index * (blocks.k_groups + float_lanes);
  }

  /// Subtracts a row's weight zero point, times the sum of each pixel's inputs.
  static HWY_INLINE void subtract_zero_point(std::int32_t zero_point,
                                             std::span<const std::int32_t> input_sums,
                                             std::int32_t* sums) {
    for (std::size_t i = 0; i < input_sums.size(); i += float_lanes) {
      hn::Store(hn::Sub(hn::Load(ints, sums + i),
                        hn::Mul(hn::Set(ints, zero_point), hn::Load(ints, &input_sums[i]))),
                ints, sums + i);
    }
  }

  HWY_NOINLINE void multiply(const dense_int8_weights& weights, std::size_t group, index_range rows,
                             index_range tail_pixels) const {
    const std::size_t count = weights.cuts().k_groups;
    const std::size_t quarters = ceil_div(tail_pixels.first, float_lanes);
    for (std::size_t first = 0; first < quarters; first += dense::width) {
      for (std::size_t row = 0; row < rows.count; row += dense_int8_rows) {
        with_constant<dense_int8_rows / 2>(ceil_div(rows.count - row, 2), [&](auto pairs) {
          with_constant<dense::width>(quarters - first, [&](auto vectors) {
            dense::template multiply<2 * decltype(pairs)::value, vectors>(
                weights.at(group, rows.first + row), vnni_ + first * count * float_lanes, count,
                sums_ + row * int8_pitch + first * float_lanes);
          });
        });
      }
    }
    for (std::size_t row = 0; row < rows.count; row += dense_int8_rows) {
      for (std::size_t i = 0; i < tail_pixels.count; ++i) {
        dense::multiply_pixel(weights.at(group, rows.first + row), line(weights.cuts(), i), count,
                              sums_ + row * int8_pitch + tail_pixels.first + i);
      }
    }
  }

  const tile_task& task_;
  std::size_t first_channel_;
  std::int32_t* sums_;
  std::int32_t* vnni_;
  std::uint8_t* panel_;
  int8_packer<> packer_;
  int8_epilogue<> epilogue_;
};

/// `scratch` has room for the weights' `scratch_floats()`.
template <class Weights>
void convolve(target, const int8_call& call, const Weights& weights, const tiling& tiles,
              const tile_task& task, float* scratch) {
  const auto run = [&](const auto& tiler) {
    for (std::size_t index = task.tiles.first; index < task.tiles.end(); ++index)
      tiler.convolve(weights, tiles[index]);
  };
  if constexpr (may_have_dot_product) {
    if (weights.cuts().dot_product)
      return run(int8_tile_worker<true>{call, weights.cuts(), task, scratch});
  }
  run(int8_tile_worker<false>{call, weights.cuts(), task, scratch});
}
