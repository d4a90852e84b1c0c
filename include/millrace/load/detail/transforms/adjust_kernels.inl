// The kernels of ColorJitter. Each int32 lane holds one channel of one pixel.

using pixel_lanes = hn::ScalableTag<std::int32_t>;
using pixel_vector = hn::Vec<pixel_lanes>;

HWY_INLINE pixel_vector pixel_constant(int value) { return hn::Set(pixel_lanes{}, value); }

inline std::uint64_t sum_of_levels(target, std::span<const std::uint8_t> values) {
  const hn::ScalableTag<std::uint8_t> bytes;
  const hn::Repartition<std::uint64_t, decltype(bytes)> sums;
  auto total = hn::Zero(sums);
  for (; values.size() >= hn::Lanes(bytes); values = values.subspan(hn::Lanes(bytes))) {
    total = hn::Add(total, hn::SumsOf8(hn::LoadU(bytes, values.data())));
  }
  return std::accumulate(values.begin(), values.end(), hn::GetLane(hn::SumOfLanes(sums, total)));
}

/// Calls `change(red, green, blue)` on each vector of pixels, and stores the results saturated to
/// uint8. The last vector is padded with zeros.
template <class Change>
void map_pixels(std::span<std::uint8_t> values, const Change& change) {
  const pixel_lanes lanes;
  const hn::Rebind<std::uint8_t, pixel_lanes> bytes;
  const auto change_vector = [&](std::uint8_t * pixels) __attribute__((always_inline)) {
    hn::Vec<decltype(bytes)> red_bytes;
    hn::Vec<decltype(bytes)> green_bytes;
    hn::Vec<decltype(bytes)> blue_bytes;
    hn::LoadInterleaved3(bytes, pixels, red_bytes, green_bytes, blue_bytes);
    pixel_vector red = hn::PromoteTo(lanes, red_bytes);
    pixel_vector green = hn::PromoteTo(lanes, green_bytes);
    pixel_vector blue = hn::PromoteTo(lanes, blue_bytes);
    change(red, green, blue);
    hn::StoreInterleaved3(hn::DemoteTo(bytes, red), hn::DemoteTo(bytes, green),
                          hn::DemoteTo(bytes, blue), bytes, pixels);
  };
  std::array<std::uint8_t, 3 * hn::MaxLanes(pixel_lanes{})> last{};
  for (; values.size() >= last.size(); values = values.subspan(last.size())) {
    change_vector(values.data());
  }
  std::copy(values.begin(), values.end(), last.begin());
  change_vector(last.data());
  std::copy_n(last.begin(), values.size(), values.begin());
}

/// torchvision's blend: `base + (value - base) * factor`. A factor above 1 extrapolates.
HWY_INLINE pixel_vector blended(pixel_vector value, pixel_vector base, int factor) {
  return base + hn::ShiftRight<blend_bits>((value - base) * pixel_constant(factor));
}

/// Brightness, with a `base` of 0, and contrast, with the mean grey. All channels are treated
/// alike, so the image may be grey.
inline void blend_with_constant(target, std::span<std::uint8_t> values, int base, int factor) {
  map_pixels(values, [=](pixel_vector& red, pixel_vector& green, pixel_vector& blue) {
    red = blended(red, pixel_constant(base), factor);
    green = blended(green, pixel_constant(base), factor);
    blue = blended(blue, pixel_constant(base), factor);
  });
}

/// Saturation: blends each pixel with its own luma.
inline void blend_with_grey(target, std::span<std::uint8_t> values, int factor) {
  map_pixels(values, [=](pixel_vector& red, pixel_vector& green, pixel_vector& blue) {
    const pixel_vector luma = luma_of(red, green, blue);
    red = blended(red, luma, factor);
    green = blended(green, luma, factor);
    blue = blended(blue, luma, factor);
  });
}

/// Adds `sectors` sixths of the colour wheel, with 16 fractional bits, to each pixel's HSV hue.
/// That keeps the pixel's largest channel and its chroma (largest less smallest). Measuring the hue
/// in units of the chroma, from 0 to 6 times it, avoids HSV's division.
inline void rotate_hue(target, std::span<std::uint8_t> values, int sectors) {
  map_pixels(values, [=](pixel_vector& red, pixel_vector& green, pixel_vector& blue) {
    const pixel_vector largest = hn::Max(hn::Max(red, green), blue);
    const pixel_vector chroma = largest - hn::Min(hn::Min(red, green), blue);
    const pixel_vector two_sectors = chroma + chroma;
    const pixel_vector four_sectors = two_sectors + two_sectors;
    const pixel_vector full_circle = four_sectors + two_sectors;
    const auto wrap = [&](pixel_vector angle) {
      return angle - hn::IfThenZeroElse(angle < full_circle, full_circle);
    };
    const auto value_at = [&](pixel_vector angle) {
      const pixel_vector wrapped = wrap(angle);
      return largest -
             hn::Clamp(hn::Min(wrapped, four_sectors - wrapped), pixel_constant(0), chroma);
    };
    const pixel_vector hue = hn::IfThenElse(
        largest == red, wrap(full_circle + green - blue),
        hn::IfThenElse(largest == green, two_sectors + blue - red, four_sectors + red - green));
    const pixel_vector new_hue =
        wrap(hue + hn::ShiftRight<16>(chroma * pixel_constant(sectors) + pixel_constant(1 << 15)));
    red = value_at(new_hue + four_sectors + chroma);
    green = value_at(new_hue + two_sectors + chroma);
    blue = value_at(new_hue + chroma);
  });
}

inline void reorder_channels(target, std::span<std::uint8_t> values,
                             std::array<std::size_t, 3> order) {
  map_pixels(values, [=](pixel_vector& red, pixel_vector& green, pixel_vector& blue) {
    const pixel_vector before[] = {red, green, blue};
    red = before[order[0]];
    green = before[order[1]];
    blue = before[order[2]];
  });
}
