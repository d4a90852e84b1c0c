// The two passes of a resize. Both multiply pairs of int16 values by a `weight_pair`.

/// A sum of products for each int32 lane of `Sums`.
template <class Sums>
class weighted_sum {
 public:
  /// `values` holds the two taps of each lane side by side.
  template <class Values>
  HWY_INLINE void add(Values values, const weight_pair& weights) {
    high_ = hn::Add(high_, dot_pairs(Sums{}, values, weights.high));
    low_ = hn::Add(low_, dot_pairs(Sums{}, values, weights.low));
  }

  /// Rounded to whole levels, but not yet clamped.
  [[nodiscard]] HWY_INLINE hn::Vec<Sums> levels() const {
    return hn::ShiftRight<weight_bits>(hn::Add(hn::ShiftLeft<8>(high_), low_));
  }

  HWY_INLINE weighted_sum()
      : high_{hn::Zero(Sums{})}, low_{hn::Set(Sums{}, 1 << (weight_bits - 1))} {}

 private:
  hn::Vec<Sums> high_;
  hn::Vec<Sums> low_;
};

/// A block of 16 bytes makes one pixel of one row, so a wider vector takes a second row, which
/// shares the weights. `Pairs` is the bank's, or 0 for any number.
template <std::size_t Pairs>
void filter_rows(const column_filter& columns, const std::uint8_t* upper, const std::uint8_t* lower,
                 std::int16_t* upper_out, std::int16_t* lower_out) {
  using bytes_tag = hn::CappedTag<std::uint8_t, 32>;
  using sums_tag = hn::Repartition<std::int32_t, bytes_tag>;
  const bytes_tag bytes;
  const hn::Repartition<std::int16_t, bytes_tag> words;
  const auto near_taps = hn::LoadDup128(bytes, columns.near_taps.data());
  const auto far_taps = hn::LoadDup128(bytes, columns.far_taps.data());
  const auto close_gaps = hn::LoadDup128(bytes, columns.close_gaps.data());
  const std::size_t pairs = Pairs != 0 ? Pairs : columns.pairs;
  const std::size_t pair_bytes = 2 * columns.source_channels;
  const std::size_t channels = columns.channels;

  const auto filter_pixel = [&](const column_taps& taps) __attribute__((always_inline)) {
    weighted_sum<sums_tag> sum;
    for (std::size_t pair = 0; pair < pairs; pair += 2) {
      const std::size_t offset = taps.offset + pair * pair_bytes;
      const auto source = load_halves(bytes, upper + offset, lower + offset);
      sum.add(hn::TableLookupBytesOr0(source, near_taps), taps.weights[pair]);
      if (pair + 1 == pairs) break;
      sum.add(hn::TableLookupBytesOr0(source, far_taps), taps.weights[pair + 1]);
    }
    return sum.levels();
  };
  const column_taps* taps = columns.taps;
  for (std::size_t x = 0, count = columns.count; x < count; x += 2) {
    const auto both = hn::ReorderDemote2To(words, filter_pixel(taps[x]), filter_pixel(taps[x + 1]));
    const auto levels = hn::Min(hn::Max(both, hn::Zero(words)), hn::Set(words, 255));
    store_halves(hn::BitCast(words, hn::TableLookupBytes(hn::BitCast(bytes, levels), close_gaps)),
                 words, upper_out + x * channels, lower_out + x * channels);
  }
}

/// The horizontal pass over two rows. It writes up to 8 values past the end of each.
inline void filter_across(target, const column_filter& columns,
                          const std::array<const std::uint8_t*, 2>& in,
                          const std::array<std::int16_t*, 2>& out) {
  auto* kernel = filter_rows<0>;
  if (columns.pairs == 1) kernel = filter_rows<1>;
  if (columns.pairs == 2) kernel = filter_rows<2>;
  kernel(columns, in[0], in[1], out[0], out[1]);
  if (target::vector_bytes == 16) kernel(columns, in[1], in[1], out[1], out[1]);
}

template <std::size_t Pairs>
void blend_rows(const std::int16_t* const* rows, const weight_pair* weights, std::size_t any_pairs,
                std::size_t count, std::uint8_t* HWY_RESTRICT out) {
  using words_tag = hn::ScalableTag<std::int16_t>;
  using sums_tag = hn::Repartition<std::int32_t, words_tag>;
  const words_tag words;
  const hn::Rebind<std::uint8_t, words_tag> bytes;
  const std::size_t pairs = Pairs != 0 ? Pairs : any_pairs;
  for (std::size_t i = 0; i < count; i += hn::Lanes(words)) {
    weighted_sum<sums_tag> left;
    weighted_sum<sums_tag> right;
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const auto upper = hn::Load(words, rows[2 * pair] + i);
      const auto lower = hn::Load(words, rows[2 * pair + 1] + i);
      left.add(hn::InterleaveLower(words, upper, lower), weights[pair]);
      right.add(hn::InterleaveUpper(words, upper, lower), weights[pair]);
    }
    // Interleaving and this demotion both work on each block of 16 bytes, so they cancel.
    const auto levels = hn::ReorderDemote2To(words, left.levels(), right.levels());
    hn::StoreU(hn::DemoteTo(bytes, levels), bytes, out + i);
  }
}

/// The vertical pass for one row. `rows` are aligned, and they and `out` padded, to whole vectors.
inline void filter_down(target, const std::int16_t* const* rows, const weight_pair* weights,
                        std::size_t pairs, std::size_t count, std::uint8_t* out) {
  auto* kernel = blend_rows<0>;
  if (pairs == 1) kernel = blend_rows<1>;
  if (pairs == 2) kernel = blend_rows<2>;
  kernel(rows, weights, pairs, count, out);
}
