// The adjustments of colour jitter, with one pixel in each int32 lane.

using level_lanes = hn::ScalableTag<std::int32_t>;
using levels = hn::Vec<level_lanes>;

HWY_INLINE levels all_levels(int value) { return hn::Set(level_lanes{}, value); }

/// Calls `change(red, green, blue)` on vectors of pixels, and stores them clamped. The last vector
/// is padded with zeros.
template <class Change>
void change_pixels(std::span<std::uint8_t> values, const Change& change) {
  const level_lanes lanes;
  const hn::Rebind<std::uint8_t, level_lanes> bytes;
  const auto change_vector = [&](std::uint8_t * pixels) __attribute__((always_inline)) {
    hn::Vec<decltype(bytes)> red_bytes;
    hn::Vec<decltype(bytes)> green_bytes;
    hn::Vec<decltype(bytes)> blue_bytes;
    hn::LoadInterleaved3(bytes, pixels, red_bytes, green_bytes, blue_bytes);
    levels red = hn::PromoteTo(lanes, red_bytes);
    levels green = hn::PromoteTo(lanes, green_bytes);
    levels blue = hn::PromoteTo(lanes, blue_bytes);
    change(red, green, blue);
    hn::StoreInterleaved3(hn::DemoteTo(bytes, red), hn::DemoteTo(bytes, green),
                          hn::DemoteTo(bytes, blue), bytes, pixels);
  };
  std::array<std::uint8_t, 3 * hn::MaxLanes(level_lanes{})> last{};
  for (; values.size() >= last.size(); values = values.subspan(last.size())) {
    change_vector(values.data());
  }
  std::copy(values.begin(), values.end(), last.begin());
  change_vector(last.data());
  std::copy_n(last.begin(), values.size(), values.begin());
}

HWY_INLINE levels stretched(levels level, levels base, int factor) {
  return base + hn::ShiftRight<stretch_bits>((level - base) * all_levels(factor));
}

/// Moves every value away from `base`. It treats the channels alike, so it also serves for grey.
inline void stretch_levels(target, std::span<std::uint8_t> values, int base, int factor) {
  change_pixels(values, [=](levels& red, levels& green, levels& blue) {
    red = stretched(red, all_levels(base), factor);
    green = stretched(green, all_levels(base), factor);
    blue = stretched(blue, all_levels(base), factor);
  });
}

/// Moves each pixel away from its own grey.
inline void stretch_chroma(target, std::span<std::uint8_t> values, int factor) {
  change_pixels(values, [=](levels& red, levels& green, levels& blue) {
    const levels luma =
        hn::ShiftRight<16>(red * all_levels(luma_weights[0]) + green * all_levels(luma_weights[1]) +
                           blue * all_levels(luma_weights[2]) + all_levels(1 << 15));
    red = stretched(red, luma, factor);
    green = stretched(green, luma, factor);
    blue = stretched(blue, luma, factor);
  });
}

/// A turn of the hue keeps a pixel's highest and lowest level, and moves it along a hexagon whose
/// sides are their difference long, so it takes no division. `sides` has 16 bits after the point.
inline void turn_hue(target, std::span<std::uint8_t> values, int sides) {
  change_pixels(values, [=](levels& red, levels& green, levels& blue) {
    const levels high = hn::Max(hn::Max(red, green), blue);
    const levels side = high - hn::Min(hn::Min(red, green), blue);
    const levels two_sides = side + side;
    const levels four_sides = two_sides + two_sides;
    const levels around = four_sides + two_sides;
    const auto wrap = [&](levels place) {
      return place - hn::IfThenZeroElse(place < around, around);
    };
    const auto level_at = [&](levels place) {
      const levels wrapped = wrap(place);
      return high - hn::Clamp(hn::Min(wrapped, four_sides - wrapped), all_levels(0), side);
    };
    const levels from_red = hn::IfThenElse(
        high == red, wrap(around + green - blue),
        hn::IfThenElse(high == green, two_sides + blue - red, four_sides + red - green));
    const levels turned =
        wrap(from_red + hn::ShiftRight<16>(side * all_levels(sides) + all_levels(1 << 15)));
    red = level_at(turned + four_sides + side);
    green = level_at(turned + two_sides + side);
    blue = level_at(turned + side);
  });
}
