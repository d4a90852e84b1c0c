// The sparse-input int8 kernel, which skips the zeros that a ReLU leaves. A step takes any four
// non-zero inputs of a pixel, interleaves their weights, and adds four products to each lane.

/// Lists the non-zero `inputs` a vector of bytes at a time, and returns their number.
template <class Tag>
HWY_INLINE std::size_t list_by_bytes(Tag tag, const std::uint8_t* inputs, std::size_t channels,
                                     std::uint8_t flip, non_zero_list& list) {
  auto numbers = hn::Iota(tag, 0);
  std::size_t count = 0;
  for (std::size_t at = 0; at < channels; at += byte_lanes) {
    const auto values = hn::Xor(hn::LoadU(tag, inputs + at), hn::Set(tag, flip));
    const auto is_non_zero = hn::Ne(values, hn::Zero(tag));
    hn::StoreU(compress_bytes(values, is_non_zero), tag, &list.values[count]);
    hn::StoreU(compress_bytes(numbers, is_non_zero), tag, &list.channels[count]);
    count += hn::CountTrue(tag, is_non_zero);
    numbers = hn::Add(numbers, hn::Set(tag, std::uint8_t{byte_lanes}));
  }
  return count;
}

/// The same in 32-bit lanes, each with a value and its channel, which any target can compress.
template <class Tag>
HWY_INLINE std::size_t list_by_lanes(Tag tag, const std::uint8_t* inputs, std::size_t channels,
                                     std::uint8_t flip, non_zero_list& list) {
  const hn::Rebind<std::uint8_t, Tag> narrow;
  auto numbers = hn::ShiftLeft<8>(hn::Iota(tag, 0));
  std::size_t count = 0;
  for (std::size_t at = 0; at < channels; at += float_lanes) {
    const auto values = hn::BitCast(tag, load_widened(inputs + at, hn::Set(ints, flip)));
    const auto is_non_zero = hn::Ne(values, hn::Zero(tag));
    const auto entries = hn::Compress(hn::Or(values, numbers), is_non_zero);
    hn::StoreU(hn::TruncateTo(narrow, entries), narrow, &list.values[count]);
    hn::StoreU(hn::TruncateTo(narrow, hn::ShiftRight<8>(entries)), narrow, &list.channels[count]);
    count += hn::CountTrue(tag, is_non_zero);
    numbers = hn::Add(numbers, hn::Set(tag, std::uint32_t{float_lanes} << 8U));
  }
  return count;
}

/// Makes the lists of `pixels` of the input, counted through the batch.
template <class... OnUse>
void list_non_zeros(target, const padded_input<std::uint8_t>& input, std::uint8_t flip,
                    index_range pixels, non_zero_list* lists) {
  const std::size_t channels = input.sizes.channels;
  const auto count_of =
      [&, by_bytes = compresses_bytes() ](const std::uint8_t* inputs, std::size_t size,
                                          non_zero_list& list) __attribute__((always_inline)) {
    if constexpr (facts.is_wide()) {
      if (by_bytes) return list_by_bytes(octets, inputs, size, flip, list);
    }
    return list_by_lanes(naturals, inputs, size, flip, list);
  };
  non_zero_list* list = lists + pixels.first * lists_per_pixel(input.sizes);
  for (std::size_t pixel = pixels.first; pixel < pixels.end(); ++pixel) {
    for (std::size_t first = 0; first < channels; first += non_zero_list::most_channels, ++list) {
      const std::size_t count =
          count_of(input.pixels + pixel * input.pitch + first,
                   std::min(non_zero_list::most_channels, channels - first), *list);
      list->count = static_cast<std::uint32_t>(count);
      std::memset(&list->values[count], 0, 4);
      std::memset(&list->channels[count], 0, 4);
    }
  }
}

template <class... OnUse>
class sparse_input_convolution {
 public:
  /// `scratch` has room for the `sparse_input_scratch_floats`.
  sparse_input_convolution(const int8_call& call, const padded_input<non_zero_list>& lists,
                           const int8_panels& weights, index_range pixels, float* scratch)
      : call_{call},
        weights_{weights},
        pixels_{pixels},
        block_{reinterpret_cast<std::uint8_t*>(scratch)},
        sums_{reinterpret_cast<std::int32_t*>(block_ + non_zero_list::most_channels * outputs)},
        table_{reinterpret_cast<const non_zero_list**>(sums_ + pixels.count * outputs)},
        epilogue_{call} {
    lists.fill_table(pixels, table_);
  }

  /// For the strip that starts with panel `index`.
  void run(std::size_t index) const {
    const std::int32_t* const compensations = weights_.rows(weights_[index]);
    const std::int32_t* rows = compensations + byte_lanes;
    for (std::size_t tap = 0; tap < call_.taps(); ++tap) {
      for (std::size_t list = 0; list < lists_per_pixel(call_); ++list) {
        const std::size_t k_groups =
            std::min(non_zero_list::most_channels,
                     call_.channels - list * non_zero_list::most_channels) /
            4;
        take_block(rows, k_groups);
        rows += k_groups * byte_lanes;
        const bool is_last = rows == compensations + panel_step();
        multiply(table_ + tap * pixels_.count, list, tap + list == 0 ? compensations : nullptr,
                 is_last ? compensations + int8_strip_panels * panel_step() : rows);
      }
    }
    for (std::size_t first = 0; first < pixels_.count; first += row_block) {
      for (std::size_t panel = 0; panel < int8_strip_panels; ++panel) {
        epilogue_.apply({sums_ + first * outputs + panel * byte_lanes,
                         outputs,
                         {pixels_.first + first, std::min(row_block, pixels_.count - first)},
                         weights_[index + panel].outputs});
      }
    }
    epilogue_.finish(pixels_, weights_.outputs_of({index, int8_strip_panels}));
  }

 private:
  static constexpr std::size_t outputs = int8_strip_panels * byte_lanes;
  static constexpr std::size_t vectors = outputs / float_lanes;

  [[nodiscard]] std::size_t panel_step() const noexcept {
    return (1 + weights_.form().k_groups) * byte_lanes;
  }

  /// Copies some K groups into L1 as a row for each input channel, which `interleave` undoes.
  /// That shuffle returns to its start every third time.
  HWY_NOINLINE void take_block(const std::int32_t* rows, std::size_t k_groups) const {
    const std::size_t step = panel_step();
    std::uint8_t* const block = block_;
    for (std::size_t i = 0; i < k_groups * int8_strip_panels; ++i) {
      const std::size_t k = i / int8_strip_panels;
      const std::size_t panel = i % int8_strip_panels;
      const auto load = [from = rows + panel * step + k * byte_lanes](std::size_t q) {
        return hn::BitCast(octets, hn::Load(ints, from + q * float_lanes));
      };
      int_vector once[4];
      int_vector twice[4];
      interleave(load(0), load(1), load(2), load(3), once);
      interleave(hn::BitCast(octets, once[0]), hn::BitCast(octets, once[1]),
                 hn::BitCast(octets, once[2]), hn::BitCast(octets, once[3]), twice);
#pragma GCC unroll 4
      for (std::size_t q = 0; q < 4; ++q)
        hn::Store(hn::BitCast(octets, twice[q]), octets,
                  block + (4 * k + q) * outputs + panel * byte_lanes);
    }
  }

  /// Adds the block's products to each pixel's sums, which start from any `compensations`.
  /// Meanwhile it fetches the block at `next_rows`.
  HWY_NOINLINE void multiply(const non_zero_list* const* table, std::size_t which,
                             const std::int32_t* compensations,
                             const std::int32_t* next_rows) const {
    constexpr std::size_t pixels_ahead = 3;
    constexpr std::size_t block_lines = non_zero_list::most_channels * byte_lanes / cache_line;
    const std::size_t pixels = pixels_.count;
    const std::size_t step = panel_step();
    const std::size_t lines_each = ceil_div(block_lines, pixels);
    const std::uint8_t* const block = block_;
    std::int32_t* sums = sums_;
    line_prefetcher ahead[int8_strip_panels]{
        {std::bit_cast<std::uintptr_t>(next_rows), cache_line},
        {std::bit_cast<std::uintptr_t>(next_rows) + step * sizeof(std::int32_t), cache_line}};
    for (std::size_t pixel = 0; pixel < pixels; ++pixel, sums += outputs) {
      const non_zero_list& later = table[std::min(pixel + pixels_ahead, pixels - 1)][which];
      for (const std::uint8_t* bytes : {later.values.data(), later.channels.data()}) {
        __builtin_prefetch(bytes);
        __builtin_prefetch(bytes + cache_line);
      }
      for (std::size_t line = 0; line < lines_each; ++line) ahead[0].step(), ahead[1].step();
      const non_zero_list& list = table[pixel][which];
      if (list.count == 0 && compensations == nullptr) continue;
      int_vector totals[vectors];
#pragma GCC unroll 8
      for (std::size_t v = 0; v < vectors; ++v) {
        totals[v] = hn::Load(ints, compensations != nullptr
                                       ? compensations + v / 4 * step + v % 4 * float_lanes
                                       : sums + v * float_lanes);
      }
      for (std::size_t at = 0, end = list.count; at < end; at += 4) {
        const int_vector inputs = hn::Set(ints, load_unaligned<std::int32_t>(&list.values[at]));
        const std::uint8_t* rows[4];
#pragma GCC unroll 4
        for (std::size_t i = 0; i < 4; ++i) {
          rows[i] = block + list.channels[at + i] * outputs;
          asm("" : "+r"(rows[i]));  // g++ would work it out anew for each panel.
        }
#pragma GCC unroll 2
        for (std::size_t panel = 0; panel < int8_strip_panels; ++panel) {
          const auto row = [&](std::size_t i) __attribute__((always_inline)) {
            return optimization_barrier(hn::Load(octets, rows[i] + panel * byte_lanes));
          };
          int_vector weights[4];
          interleave(row(0), row(1), row(2), row(3), weights);
#pragma GCC unroll 4
          for (std::size_t q = 0; q < 4; ++q)
            totals[4 * panel + q] = add_dot_product(totals[4 * panel + q], inputs, weights[q]);
        }
      }
#pragma GCC unroll 8
      for (std::size_t v = 0; v < vectors; ++v) hn::Store(totals[v], ints, sums + v * float_lanes);
    }
  }

  const int8_call& call_;
  const int8_panels& weights_;
  index_range pixels_;
  std::uint8_t* block_;
  std::int32_t* sums_;
  const non_zero_list** table_;
  nhwc_int8_epilogue epilogue_;
};

/// `panels` are whole strips.
template <class... OnUse>
void convolve_non_zeros(target, const int8_call& call, const padded_input<non_zero_list>& lists,
                        const int8_panels& weights, index_range pixels, index_range panels,
                        float* scratch) {
  if constexpr (may_have_dot_product) {
    const sparse_input_convolution<OnUse...> product{call, lists, weights, pixels, scratch};
    for (std::size_t index = panels.first; index < panels.end(); index += int8_strip_panels)
      product.run(index);
  }
}
