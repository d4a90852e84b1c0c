// Channels-last int8 convolution as a matrix product: the loops over panels, for a run of pixels.

template <bool Dot>
class int8_direct_convolution {
 public:
  /// `scratch` has room for the operands' `scratch_floats`.
  int8_direct_convolution(const int8_call& call, const padded_input<std::uint8_t>& input,
                          const int8_panels& weights, index_range pixels, float* scratch)
      : call_{call},
        input_{input},
        weights_{weights},
        pixels_{pixels},
        scratch_{scratch},
        epilogue_{call} {}

  void run(index_range panels) const {
    k_group_table inputs{};
    for (std::size_t index = panels.first; index < panels.end(); ++index) {
      const int8_panels::panel& panel = weights_[index];
      if (index == panels.first || panel.first_input != weights_[index - 1].first_input)
        inputs = find_k_groups<Dot>(input_, weights_.form(), pixels_, panel.first_input, scratch_);
      multiply(inputs, panel);
    }
    epilogue_.finish(pixels_, weights_.outputs_of(panels));
  }

 private:
  /// Fetches the next panel meanwhile.
  void multiply(const k_group_table& inputs, const int8_panels::panel& panel) const {
    const std::int32_t* const rows = weights_.rows(panel);
    const std::size_t row_bytes = panel.width * sizeof(std::int32_t);
    const std::size_t passes = ceil_div(pixels_.count, int8_tile_pixels) *
                               ceil_div(panel.width, kernel::width * float_lanes);
    line_prefetcher ahead{
        std::bit_cast<std::uintptr_t>(rows) + (1 + weights_.form().k_groups) * row_bytes,
        std::min(ceil_div(row_bytes, passes), cache_line)};
    alignas(cache_line) std::array<std::int32_t, row_block * byte_lanes> sums;
    if (panel.width % (2 * float_lanes) != 0) sums.fill(0);  // The epilogue reads pairs of vectors.
    for (std::size_t first = 0; first < pixels_.count; first += row_block) {
      const std::size_t count = std::min(row_block, pixels_.count - first);
      kernel::multiply(inputs, {first, count}, rows, panel.width, sums.data(), ahead);
      epilogue_.apply({sums.data(), byte_lanes, {pixels_.first + first, count}, panel.outputs});
    }
  }

  using kernel = nhwc_int8_microkernel<Dot>;
  static_assert(row_block % int8_tile_pixels == 0);

  const int8_call& call_;
  const padded_input<std::uint8_t>& input_;
  const int8_panels& weights_;
  index_range pixels_;
  float* scratch_;
  nhwc_int8_epilogue epilogue_;
};

template <class... OnUse>
void convolve_direct(target, const int8_call& call, const padded_input<std::uint8_t>& input,
                     const int8_panels& weights, index_range pixels, index_range panels,
                     float* scratch) {
  if constexpr (may_have_dot_product) {
    if (weights.form().dot_product)
      return int8_direct_convolution<true>{call, input, weights, pixels, scratch}.run(panels);
  }
  int8_direct_convolution<false>{call, input, weights, pixels, scratch}.run(panels);
}
