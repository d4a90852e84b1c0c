// One row of an affine warp, over pixels of 32 bits: a mask's index, a raster's float, or red,
// green, blue and a 1.

using warp_reals = hn::ScalableTag<float>;
using warp_words = hn::RebindToSigned<warp_reals>;

HWY_INLINE hn::Vec<warp_reals> all_reals(float value) { return hn::Set(warp_reals{}, value); }

/// Where the pixels from `x` on lie along one axis of the source, from -1 to its extent. Each
/// operation rounds as in torchvision, so ties between two pixels fall the same way.
HWY_INLINE hn::Vec<warp_reals> source_places(const warp_axis& axis, std::size_t x) {
  const auto centred = hn::Add(hn::LoadU(warp_reals{}, axis.by_column + x), all_reals(axis.by_row));
  const auto halves = hn::Add(hn::Add(centred, all_reals(axis.offset)), all_reals(1));
  // The clamp also keeps the product from fusing with the difference.
  return hn::Sub(hn::Min(hn::Max(hn::Mul(halves, all_reals(axis.extent / 2)), all_reals(-0.5F)),
                         all_reals(axis.extent + 0.5F)),
                 all_reals(0.5F));
}

/// The kernels fill `out` up to whole vectors.
inline void warp_nearest(target, const warp_row& row, std::int32_t* HWY_RESTRICT out) {
  const warp_words words;
  const auto pitch = hn::Set(words, row.pitch);
  for (std::size_t x = 0; x < row.count; x += hn::Lanes(words)) {
    const auto across = hn::NearestInt(source_places(row.x, x));
    const auto down = hn::NearestInt(source_places(row.y, x));
    const auto index = hn::Add(hn::Mul(down, pitch), across);
    hn::StoreU(hn::GatherIndex(words, row.origin, index), words, out + x);
  }
}

/// The four pixels around each place, and how far it is between them.
template <class Words>
struct four_pixels {
  static constexpr int bits = 11;

  /// The byte at `Shift`, interpolated, with twice `bits` after the point.
  template <int Shift>
  [[nodiscard]] HWY_INLINE Words channel() const {
    return between(between(byte<Shift>(upper_left), byte<Shift>(upper_right), across),
                   between(byte<Shift>(lower_left), byte<Shift>(lower_right), across), down);
  }

  /// The same as a level in its place, faded to `fill` as `inside`, of 14 bits, falls.
  template <int Shift>
  [[nodiscard]] HWY_INLINE Words level(Words inside, int fill) const {
    const auto from_fill = hn::Sub(hn::ShiftRight<14>(channel<Shift>()), all(fill << 8));
    const auto faded = hn::Add(hn::Mul(from_fill, inside), all((fill << 22) + (1 << 21)));
    return hn::ShiftLeft<Shift>(hn::ShiftRight<22>(faded));
  }

  HWY_INLINE static Words all(int value) { return hn::Set(warp_words{}, value); }

  template <int Shift>
  HWY_INLINE static Words byte(Words pixels) {
    return hn::And(hn::ShiftRight<Shift>(pixels), all(0xFF));
  }

  HWY_INLINE static Words between(Words from, Words to, Words share) {
    return hn::Add(hn::ShiftLeft<bits>(from), hn::Mul(hn::Sub(to, from), share));
  }

  Words upper_left;
  Words upper_right;
  Words lower_left;
  Words lower_right;
  Words across;
  Words down;
};

/// The source's border is all zeros.
inline void warp_bilinear(target, const warp_row& row, color fill, std::int32_t* HWY_RESTRICT out) {
  const warp_words words;
  const auto pitch = hn::Set(words, row.pitch);
  const auto unit = hn::Set(warp_reals{}, 1 << 11);
  for (std::size_t x = 0; x < row.count; x += hn::Lanes(words)) {
    const auto across = source_places(row.x, x);
    const auto down = source_places(row.y, x);
    const auto left = hn::Floor(across);
    const auto top = hn::Floor(down);
    const auto index =
        hn::Add(hn::Mul(hn::ConvertTo(words, top), pitch), hn::ConvertTo(words, left));
    const four_pixels<std::remove_const_t<decltype(index)>> around{
        hn::GatherIndex(words, row.origin, index),
        hn::GatherIndex(words, row.origin + 1, index),
        hn::GatherIndex(words, row.origin + row.pitch, index),
        hn::GatherIndex(words, row.origin + row.pitch + 1, index),
        hn::NearestInt(hn::Mul(hn::Sub(across, left), unit)),
        hn::NearestInt(hn::Mul(hn::Sub(down, top), unit))};
    const auto inside = hn::ShiftRight<8>(around.template channel<24>());
    hn::StoreU(hn::Or(hn::Or(around.template level<0>(inside, fill.red),
                             around.template level<8>(inside, fill.green)),
                      around.template level<16>(inside, fill.blue)),
               words, out + x);
  }
}

/// `from` and `to` with the weights `1 - share` and `share`. A `share` of 0 hides a NaN in `to`.
HWY_INLINE hn::Vec<warp_reals> between_reals(hn::Vec<warp_reals> from, hn::Vec<warp_reals> to,
                                             hn::Vec<warp_reals> share) {
  const auto added = optimization_barrier(hn::Mul(to, share));
  return hn::Add(optimization_barrier(hn::Mul(from, hn::Sub(all_reals(1), share))),
                 hn::IfThenZeroElse(hn::Eq(share, all_reals(0)), added));
}

/// How much of the two pixels around a place lies in the source.
HWY_INLINE hn::Vec<warp_reals> share_inside(hn::Vec<warp_reals> place, const warp_axis& axis) {
  const auto to_border =
      hn::Min(hn::Add(place, all_reals(1)), hn::Sub(all_reals(axis.extent), place));
  return hn::Min(to_border, all_reals(1));
}

HWY_INLINE hn::Vec<warp_reals> reals_at(const std::int32_t* origin, hn::Vec<warp_words> index) {
  return hn::BitCast(warp_reals{}, hn::GatherIndex(warp_words{}, origin, index));
}

/// The same as `warp_bilinear` for words that hold floats.
inline void warp_bilinear_reals(target, const warp_row& row, float fill,
                                std::int32_t* HWY_RESTRICT out) {
  const warp_words words;
  const auto pitch = hn::Set(words, row.pitch);
  const std::int32_t* const below = row.origin + row.pitch;
  for (std::size_t x = 0; x < row.count; x += hn::Lanes(words)) {
    const auto across = source_places(row.x, x);
    const auto down = source_places(row.y, x);
    const auto left = hn::Floor(across);
    const auto top = hn::Floor(down);
    const auto index =
        hn::Add(hn::Mul(hn::ConvertTo(words, top), pitch), hn::ConvertTo(words, left));
    const auto share = hn::Sub(across, left);
    const auto value = between_reals(
        between_reals(reals_at(row.origin, index), reals_at(row.origin + 1, index), share),
        between_reals(reals_at(below, index), reals_at(below + 1, index), share),
        hn::Sub(down, top));
    const auto inside =
        optimization_barrier(hn::Mul(share_inside(across, row.x), share_inside(down, row.y)));
    hn::StoreU(hn::BitCast(words, between_reals(all_reals(fill), value, inside)), words, out + x);
  }
}

/// Widens as many grey or RGB pixels as fill whole vectors, and says how many that was.
inline std::size_t widen_pixels(target, const std::uint8_t* in, bool grey, std::size_t count,
                                std::int32_t* out) {
  const hn::CappedTag<std::uint8_t, 32> bytes;
  std::size_t x = 0;
  for (; x + hn::Lanes(bytes) <= count; x += hn::Lanes(bytes)) {
    auto red = hn::Zero(bytes);
    auto green = red;
    auto blue = red;
    if (grey) {
      red = hn::LoadU(bytes, in + x);
    } else {
      hn::LoadInterleaved3(bytes, in + 3 * x, red, green, blue);
    }
    hn::StoreInterleaved4(red, green, blue, hn::Set(bytes, 1), bytes,
                          reinterpret_cast<std::uint8_t*>(out + x));
  }
  return x;
}

/// The same for the way back, to grey levels or a mask's indices, which are the low bits.
template <class Value>
std::size_t narrow_pixels(target, const std::int32_t* in, std::size_t count, Value* out) {
  const warp_words words;
  const hn::Rebind<Value, warp_words> values;
  const auto low_bits = hn::Set(words, (1 << 8 * sizeof(Value)) - 1);
  std::size_t x = 0;
  for (; x + hn::Lanes(words) <= count; x += hn::Lanes(words)) {
    hn::StoreU(hn::DemoteTo(values, hn::And(hn::LoadU(words, in + x), low_bits)), values, out + x);
  }
  return x;
}
