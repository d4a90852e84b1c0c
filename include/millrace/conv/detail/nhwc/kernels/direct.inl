// Direct convolution as a matrix product: the loops over panels and blocks, for a run of pixels.

class direct_convolution {
 public:
  /// `scratch` has room for the `direct_scratch_floats`.
  direct_convolution(const nhwc_call& call, const weight_panels& weights, index_range pixels,
                     float* scratch)
      : call_{call},
        weights_{weights},
        pixels_{pixels},
        waiting_{scratch},
        table_{reinterpret_cast<const float**>(scratch + pixels.count * strip_width)} {}

  /// Fills the indirection table from a channels-last input.
  void find_inputs() const { call_.padded().fill_table(pixels_, table_); }

  void multiply(const weight_panels::panel& panel) const {
    const std::size_t depth = block_bytes / sizeof(float) / panel.width;
    const std::size_t taps_at_once = std::max<std::size_t>(depth / call_.channels, 1);
    for_each_block(taps_at_once, depth, panel, panel.outputs,
                   [&](const pixel_inputs& in, const float* block, const pixel_route& route) {
                     multiply_pixels(in, block, panel.width, route);
                   });
  }

  /// The same for the strip of full panels that starts with `panel`.
  void multiply_strip(const weight_panels::panel& panel) const {
    const std::size_t panel_step = call_.columns() * panel_width;
    const float* const end = weights_.row(panel, 0, 0) + panel_step;
    for_each_block(1, mask_channels, panel, {panel.outputs.first, strip_width},
                   [&](const pixel_inputs& in, const float* block, const pixel_route& route) {
                     const float* next = block + in.channels * panel_width;
                     if (next == end) next += (strip_panels - 1) * panel_step;
                     multiply_non_zeros(in, block, panel_step, next, route);
                   });
  }

  /// Takes the inputs from an im2col matrix, which has a row of `pitch` floats for each of a
  /// panel's, in place of the table.
  void multiply_columns(const weight_panels::panel& panel, const float* columns,
                        std::size_t pitch) const {
    for (std::size_t pixel = 0; pixel < pixels_.count; ++pixel) table_[pixel] = columns + pixel;
    multiply_pixels({table_, pixels_.count, 1, 0, call_.columns(), pitch},
                    weights_.row(panel, 0, 0), panel.width, route_for(panel.outputs, true, true));
    deliver_rest(panel.outputs);
  }

 private:
  // A block of weights and the next one stay in L2 while every pixel uses the first.
  static constexpr std::size_t block_bytes = std::size_t{128} << 10U;

  /// Whether sums can go from registers to the output. Only AVX-512 has quick masked stores.
  static bool is_direct(index_range outputs) {
    return facts.is_wide() || outputs.count % float_lanes == 0;
  }

  [[nodiscard]] pixel_route route_for(index_range outputs, bool is_first, bool is_last) const {
    return {.bias = is_first ? call_.bias + outputs.first : nullptr,
            .waiting = waiting_,
            .delivers = is_last && is_direct(outputs) ? outputs.count : 0,
            .out = outlet{call_},
            .offset = pixels_.first * call_.out.channels + outputs.first,
            .pitch = call_.out.channels};
  }

  void deliver_rest(index_range outputs) const {
    if (is_direct(outputs)) return;
    outlet{call_}.deliver(waiting_, pixels_.count, outputs.count,
                          round_up(outputs.count, float_lanes),
                          pixels_.first * call_.out.channels + outputs.first, call_.out.channels);
  }

  /// Blocks of several taps must have all the channels, so that they are one run of a panel.
  template <class Multiply>
  void for_each_block(std::size_t most_taps, std::size_t most_channels,
                      const weight_panels::panel& panel, index_range outputs,
                      const Multiply& multiply_block) const {
    for (std::size_t tap = 0; tap < call_.taps(); tap += most_taps) {
      const std::size_t taps = std::min(most_taps, call_.taps() - tap);
      for (std::size_t channel = 0; channel < call_.channels; channel += most_channels) {
        const std::size_t channels = std::min(most_channels, call_.channels - channel);
        const bool is_last = tap + taps == call_.taps() && channel + channels == call_.channels;
        multiply_block(pixel_inputs{table_ + tap * pixels_.count, pixels_.count, taps,
                                    panel.first_input + channel, channels},
                       weights_.row(panel, tap, channel),
                       route_for(outputs, tap == 0 && channel == 0, is_last));
      }
    }
    deliver_rest(outputs);
  }

  const nhwc_call& call_;
  const weight_panels& weights_;
  index_range pixels_;
  float* waiting_;
  const float** table_;
};

/// With `skips_zeros`, `panels` starts at a strip, in a layer of one group.
inline void convolve_direct(target, const nhwc_call& call, const weight_panels& weights,
                            index_range pixels, index_range panels, bool skips_zeros,
                            float* scratch) {
  const direct_convolution product{call, weights, pixels, scratch};
  product.find_inputs();
  const index_range outputs = weights.outputs(panels);
  std::size_t index = panels.first;
  for (std::size_t strips = skips_zeros ? outputs.count / strip_width : 0; strips > 0; --strips) {
    product.multiply_strip(weights[index]);
    index += strip_panels;
  }
  for (; index < panels.end(); ++index) product.multiply(weights[index]);
  call.rewrite(pixels, outputs);
}

/// From an NCHW input, as in a first layer, whose few channels are too short a run for the table.
inline void convolve_im2col(target, const nhwc_call& call, const weight_panels& weights,
                            const tile& where, float* scratch) {
  constexpr std::size_t pitch = im2col_vectors(facts) * float_lanes;
  const index_range pixels{where.images.first * call.out.plane() + where.pixels.first,
                           where.size()};
  float* const columns = scratch;
  tile_packer{call, where, 0, pitch}.pack({{0, call.channels}, {0, call.taps()}}, columns);
  const direct_convolution product{call, weights, pixels, scratch + call.columns() * pitch};
  for (std::size_t index = 0; index < weights.size(); ++index)
    product.multiply_columns(weights[index], columns, pitch);
  call.rewrite(pixels, {0, call.out.channels});
}
