// Moves rows of pixels between channel orders and layouts, as bytes or as normalised floats.

/// Leaves levels as they are.
struct as_levels {
  /// Wider vectors would leave more of a small image to scalar code, and memory is the limit.
  using bytes = hn::CappedTag<std::uint8_t, 32>;
  using values = bytes;

  HWY_INLINE static hn::Vec<values> reversed(hn::Vec<values> levels) {
    alignas(16) static constexpr std::array<std::uint8_t, 16> within_words{
        3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12};
    const hn::Repartition<std::uint32_t, bytes> words;
    return hn::TableLookupBytes(
        hn::BitCast(bytes{}, hn::Reverse(words, hn::BitCast(words, levels))),
        hn::LoadDup128(bytes{}, within_words.data()));
  }

  HWY_INLINE static hn::Vec<values> convert(std::size_t /*channel*/, hn::Vec<bytes> levels) {
    return levels;
  }
};

/// Computes what a table that is `computable` holds. It needs a multiply-add that is fused.
struct as_normalized {
  using values = hn::ScalableTag<float>;
  using bytes = hn::Rebind<std::uint8_t, values>;

  HWY_INLINE static hn::Vec<values> reversed(hn::Vec<values> results) {
    return hn::Reverse(values{}, results);
  }

  HWY_INLINE static hn::Vec<values> times(const reciprocal& scale, hn::Vec<values> dividends) {
    return hn::MulAdd(dividends, hn::Set(values{}, scale.high),
                      hn::Mul(dividends, hn::Set(values{}, scale.low)));
  }

  HWY_INLINE hn::Vec<values> convert(std::size_t channel, hn::Vec<bytes> levels) const {
    const auto whole = hn::PromoteTo(hn::RebindToSigned<values>{}, levels);
    const auto shares = times(reciprocal{level_table::top_level}, hn::ConvertTo(values{}, whole));
    return times(table->scales[channel], hn::Sub(shares, hn::Set(values{}, table->means[channel])));
  }

  const level_table* table;
};

/// A batch is seldom in the caches, and a store waits for its line unless that was called for.
template <class Tag>
HWY_INLINE void store_in_plane(hn::Vec<Tag> values, Tag tag, hn::TFromD<Tag>* out) {
  constexpr std::size_t prefetch_distance = 1024;
  __builtin_prefetch(reinterpret_cast<const std::byte*>(out) + prefetch_distance, 1);
  hn::StoreU(values, tag, out);
}

template <std::size_t SourceChannels, class Value, class Form>
void move_vectors(const row_move<Value>& move, Form form) {
  using levels = hn::Vec<typename Form::bytes>;
  const typename Form::bytes bytes;
  const typename Form::values values;
  const std::size_t lanes = hn::Lanes(bytes);
  const auto [in, out, count, plane_step, channels, blue_first, mirrored] = move;
  for (std::size_t done = 0; done < count; done += lanes) {
    const std::size_t x = std::min(done, count - lanes);  // The last vector overlaps.
    const std::uint8_t* from = in + (mirrored ? count - lanes - x : x) * SourceChannels;
    levels first;
    levels second;
    levels third;
    if constexpr (SourceChannels == 1) {
      first = second = third = hn::LoadU(bytes, from);
    } else if constexpr (SourceChannels == 3) {
      hn::LoadInterleaved3(bytes, from, first, second, third);
    } else {
      levels alpha;
      hn::LoadInterleaved4(bytes, from, first, second, third, alpha);
    }
    auto red = form.convert(0, blue_first ? third : first);
    auto green = form.convert(1, second);
    auto blue = form.convert(2, blue_first ? first : third);
    if (mirrored) {
      red = Form::reversed(red);
      green = Form::reversed(green);
      blue = Form::reversed(blue);
    }
    if (channels == 1) {
      hn::StoreU(red, values, out + x);
    } else if (plane_step == 1) {
      hn::StoreInterleaved3(red, green, blue, values, out + 3 * x);
    } else {
      store_in_plane(red, values, out + x);
      store_in_plane(green, values, out + plane_step + x);
      store_in_plane(blue, values, out + 2 * plane_step + x);
    }
  }
}

template <class Value, class Form>
bool move_row_as(Form form, std::size_t source_channels, const row_move<Value>& move) {
  if (move.count < hn::Lanes(typename Form::bytes{})) return false;
  if (source_channels == 1) move_vectors<1>(move, form);
  if (source_channels == 3) move_vectors<3>(move, form);
  if (source_channels == 4) move_vectors<4>(move, form);
  return true;
}

/// False, with nothing done, where plain code is better: the row is shorter than a vector, or this
/// target only emulates byte shuffles.
inline bool move_row(target, std::size_t source_channels, const row_move<std::uint8_t>& move) {
  if constexpr (target::set == isa::baseline) {
    return false;
  } else {
    return move_row_as(as_levels{}, source_channels, move);
  }
}

/// The same, and false too where computing would not give the table's very bits.
inline bool move_row(target, std::size_t source_channels, const row_move<float>& move,
                     const level_table& table) {
  if constexpr (target::set == isa::baseline || target::set == isa::sse4) {
    return false;
  } else {
    return table.computable && move_row_as(as_normalized{&table}, source_channels, move);
  }
}

/// `color::luma` of int32 lanes.
template <class Vector>
HWY_INLINE Vector luma_of(Vector red, Vector green, Vector blue) {
  const hn::DFromV<Vector> lanes;
  return hn::ShiftRight<16>(red * hn::Set(lanes, luma_weights[0]) +
                            green * hn::Set(lanes, luma_weights[1]) +
                            blue * hn::Set(lanes, luma_weights[2]) + hn::Set(lanes, 1 << 15));
}

/// Converts a row of 3 or 4 channels to grey. False, with nothing done, as for `move_row`.
inline bool luma_row(target, std::size_t source_channels, const row_move<std::uint8_t>& move) {
  const hn::ScalableTag<std::int32_t> words;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  const std::size_t lanes = hn::Lanes(words);
  if (target::set == isa::baseline || move.count < lanes) return false;
  for (std::size_t done = 0; done < move.count; done += lanes) {
    const std::size_t x = std::min(done, move.count - lanes);  // The last vector overlaps.
    hn::Vec<decltype(bytes)> first;
    hn::Vec<decltype(bytes)> second;
    hn::Vec<decltype(bytes)> third;
    if (source_channels == 3) {
      hn::LoadInterleaved3(bytes, move.in + 3 * x, first, second, third);
    } else {
      hn::Vec<decltype(bytes)> alpha;
      hn::LoadInterleaved4(bytes, move.in + 4 * x, first, second, third, alpha);
    }
    const auto luma =
        luma_of(hn::PromoteTo(words, move.blue_first ? third : first), hn::PromoteTo(words, second),
                hn::PromoteTo(words, move.blue_first ? first : third));
    hn::StoreU(hn::DemoteTo(bytes, luma), bytes, move.out + x);
  }
  return true;
}
