// The loops around the microkernels: for each tile, pack each block and multiply each band by it.

template <class Microkernel, class Weights>
void convolve_tile(const conv_call& call, const Weights& weights, const tile_task& task,
                   const tile& where, float* scratch) {
  constexpr register_tile shape = Microkernel::shape;
  const blocking& cuts = weights.cuts();
  float* panel = scratch;
  float* partial = scratch + cuts.panel_floats();
  const std::size_t first_row = cuts.band(task.bands.first).first;
  const std::size_t first_channel = task.group * call.rows;
  const std::size_t tile_offset = where.images.first * call.out.image() + where.pixels.first;
  constexpr bool is_dense = std::is_same_v<Microkernel, dense_microkernel>;
  const bool has_lone_pixel = is_dense && where.size() % float_lanes == 1;
  const std::size_t vectors = ceil_div(where.size() - (has_lone_pixel ? 1 : 0), float_lanes);
  const std::size_t passes = ceil_div(vectors, shape.vectors);
  const bool direct = where.images.count == 1 && where.size() % float_lanes == 0;

  const tile_packer packer{call, where, task.group, Microkernel::pitch};
  for (std::size_t block = 0; block < cuts.blocks.size(); ++block) {
    packer.pack(cuts.blocks[block], panel);
    for (std::size_t band = task.bands.first; band < task.bands.end(); ++band) {
      const index_range rows = cuts.band(band);
      const std::size_t channel = first_channel + rows.first;
      const sum_route route{.bias = block == 0 ? call.bias + channel : nullptr,
                            .partial = partial + (rows.first - first_row) * cuts.pitch,
                            .delivers = direct && block + 1 == cuts.blocks.size(),
                            .out = outlet{call},
                            .offset = tile_offset + channel * call.out.plane(),
                            .plane = call.out.plane()};
      for (std::size_t pass = 0; pass < passes; ++pass) {
        const index_range part = even_part(vectors, passes, pass);
        with_constant<shape.vectors>(part.count, [&](auto count) {
          Microkernel::template multiply<count>(weights.at(task.group, block, band), rows.count,
                                                panel, route, part.first * float_lanes);
        });
      }
      if constexpr (is_dense) {
        if (has_lone_pixel)
          Microkernel::multiply_one_pixel(weights.at(task.group, block, band), rows.count, panel,
                                          route, where.size() - 1);
      }
      if (route.delivers) rewrite(call, route.offset, where.size(), {channel, rows.count});
    }
  }
  if (!direct) {
    const std::size_t rows = cuts.band(task.bands.end() - 1).end() - first_row;
    deliver_tile(call, where, {first_channel + first_row, rows}, partial, cuts.pitch);
  }
}

/// `scratch` has room for the weights' `scratch_floats()`.
template <class Weights>
void convolve(target, const conv_call& call, const Weights& weights, const tiling& tiles,
              const tile_task& task, float* scratch) {
  using microkernel = std::conditional_t<std::is_same_v<Weights, sparse_weights>,
                                         sparse_microkernel, dense_microkernel>;
  std::fill_n(scratch + weights.cuts().zero_column(), microkernel::pitch, 0.0F);
  for (std::size_t index = task.tiles.first; index < task.tiles.end(); ++index) {
    convolve_tile<microkernel>(call, weights, task, tiles[index], scratch);
  }
  if (call.streams) finish_streaming();
}
