// Rows of a raster. All arithmetic is in float32 and unfused, so every target gives the same bits.
// Each kernel runs on whole vectors, and then on single lanes for the rest of the row.

using raster_reals = hn::ScalableTag<float>;
using raster_real = hn::CappedTag<float, 1>;

template <class Tag, class T>
HWY_INLINE hn::Vec<Tag> load_reals(Tag reals, const T* in) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::LoadU(reals, in);
  } else {
    return hn::ConvertTo(
        reals, hn::PromoteTo(hn::RebindToSigned<Tag>{}, hn::LoadU(hn::Rebind<T, Tag>{}, in)));
  }
}

/// Integers are rounded, and saturate.
template <class Tag, class T>
HWY_INLINE void store_reals(hn::Vec<Tag> values, Tag reals, T* out) {
  if constexpr (std::is_same_v<T, float>) {
    hn::StoreU(values, reals, out);
  } else {
    const hn::Rebind<T, Tag> narrow;
    hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(values)), narrow, out);
  }
}

template <class Tag, class From, class To>
HWY_INLINE std::size_t convert_from(Tag reals, std::size_t x, const From* in, std::size_t count,
                                    const row_conversion& how, To* out) {
  const std::size_t lanes = hn::Lanes(reals);
  const bool mirrors = how.mirrors;
  const bool scales = how.scales;
  const auto factor = hn::Set(reals, how.factor);
  const auto mean = hn::Set(reals, how.statistics.mean);
  const auto stddev = hn::Set(reals, how.statistics.stddev);
  for (; x + lanes <= count; x += lanes) {
    auto values = load_reals(reals, in + (mirrors ? count - lanes - x : x));
    if constexpr (hn::MaxLanes(Tag{}) > 1) {
      if (mirrors) values = hn::Reverse(reals, values);
    }
    if (scales)
      values = hn::Div(hn::Sub(optimization_barrier(hn::Mul(values, factor)), mean), stddev);
    store_reals(values, reals, out + x);
  }
  return x;
}

template <class From, class To>
void convert_values(target, const From* in, std::size_t count, const row_conversion& how, To* out) {
  convert_from(raster_real{}, convert_from(raster_reals{}, 0, in, count, how, out), in, count, how,
               out);
}

template <class Tag, class T>
HWY_INLINE std::size_t weigh_rows_from(Tag reals, std::size_t x, const T* first,
                                       std::ptrdiff_t step, std::span<const float> weights,
                                       std::size_t count, float* out) {
  for (; x + hn::Lanes(reals) <= count; x += hn::Lanes(reals)) {
    auto sum = hn::Zero(reals);
    std::ptrdiff_t row = 0;
    for (const float weight : weights) {
      // A tap of no weight must not spread a NaN.
      if (weight != 0) {
        sum = hn::Add(sum, optimization_barrier(hn::Mul(load_reals(reals, first + row + x),
                                                        hn::Set(reals, weight))));
      }
      row += step;
    }
    hn::StoreU(sum, reals, out + x);
  }
  return x;
}

/// The weighted sum of rows that lie `step` values apart.
template <class T>
void weigh_rows(target, const T* first, std::ptrdiff_t step, std::span<const float> weights,
                std::size_t count, float* out) {
  const std::size_t done = weigh_rows_from(raster_reals{}, 0, first, step, weights, count, out);
  weigh_rows_from(raster_real{}, done, first, step, weights, count, out);
}

/// Fills all `taps.pitch` values of `out`.
inline void weigh_columns(target, const float* row, const raster_taps& taps, float* out) {
  const raster_reals reals;
  const hn::RebindToSigned<raster_reals> words;
  for (std::size_t x = 0; x < taps.pitch; x += hn::Lanes(reals)) {
    auto sum = hn::Zero(reals);
    for (std::size_t at = x; at < taps.weights.size(); at += taps.pitch) {
      const auto weight = hn::LoadU(reals, taps.weights.data() + at);
      const auto value = hn::GatherIndex(reals, row, hn::LoadU(words, taps.columns.data() + at));
      const auto product = optimization_barrier(hn::Mul(value, weight));
      sum = hn::Add(sum, hn::IfThenZeroElse(hn::Eq(weight, hn::Zero(reals)), product));
    }
    hn::StoreU(sum, reals, out + x);
  }
}
