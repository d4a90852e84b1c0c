// GridSample, with a point in each lane.

/// The weight of Keys' cubic filter, with PyTorch's coefficient, at a `distance` of up to 2.
HWY_INLINE float_vector cubic_weight(float_vector distance) {
  constexpr float a = -0.75F;
  return hn::IfThenElse(hn::Le(distance, all(1)), polynomial(distance, a + 2, -(a + 3), 0.0F, 1.0F),
                        polynomial(distance, a, -5 * a, 8 * a, -4 * a));
}

/// The offsets and weights of the pixels that a vector of points blends.
template <class... OnUse>
class grid_taps {
 public:
  explicit grid_taps(const sampled_images& images) : images_{images} {
    hn::Store(hn::Zero(ints), ints, offsets_.data());
    hn::Store(all(1), floats, weights_.data());
  }

  /// Extends the taps by one more axis. `grid` runs from -1 to 1 over the image.
  void add_axis(const sampled_images::axis& axis, float_vector grid) {
    const auto extent = static_cast<float>(axis.extent);
    const auto shifted = hn::Add(grid, all(1));
    const auto unclamped = images_.aligns_corners
                               ? hn::Mul(shifted, all((extent - 1) / 2))
                               : hn::MulAdd(shifted, all(extent / 2), all(-0.5F));
    const auto source = clamped(floats, unclamped, -0x1p23F, 0x1p23F);
    const auto first = images_.taps == 1
                           ? hn::Round(source)
                           : hn::Sub(hn::Floor(source), all(images_.taps == 4 ? 1 : 0));
    // Tap 0 goes last, since it overwrites the entries that the other taps are built from.
    for (std::size_t tap = images_.taps; tap-- > 0;) {
      const auto unpadded = hn::Add(first, all(static_cast<float>(tap)));
      const auto pixel = padded_pixel(unpadded, extent);
      const auto is_inside = hn::And(hn::Ge(pixel, all(0)), hn::Lt(pixel, all(extent)));
      const auto weight = hn::Mul(weight_at(hn::Abs(hn::Sub(source, unpadded))),
                                  hn::IfThenElseZero(is_inside, all(1)));
      const auto offset = hn::Mul(hn::ConvertTo(ints, hn::IfThenElseZero(is_inside, pixel)),
                                  hn::Set(ints, static_cast<std::int32_t>(axis.stride)));
      for (std::size_t at = 0; at < used_; at += float_lanes) {
        hn::Store(hn::Add(hn::Load(ints, &offsets_[at]), offset), ints,
                  &offsets_[tap * used_ + at]);
        hn::Store(hn::Mul(hn::Load(floats, &weights_[at]), weight), floats,
                  &weights_[tap * used_ + at]);
      }
    }
    used_ *= images_.taps;
  }

  /// A tap outside the image reads an arbitrary pixel with weight 0. A NaN there must be ignored.
  [[nodiscard]] HWY_INLINE float_vector blend(const float* plane) const {
    float_vector sum = hn::Zero(floats);
    for (std::size_t at = 0; at < used_; at += float_lanes) {
      const float_vector weight = hn::Load(floats, &weights_[at]);
      const float_vector value = hn::GatherIndex(floats, plane, hn::Load(ints, &offsets_[at]));
      sum = hn::MulAdd(hn::IfThenZeroElse(hn::Eq(weight, all(0)), value), weight, sum);
    }
    return sum;
  }

 private:
  static constexpr std::size_t max_taps = std::size_t{1} << (2 * sampled_images::max_axes);

  [[nodiscard]] HWY_INLINE float_vector weight_at(float_vector distance) const {
    if (images_.taps == 1) return all(1);
    return images_.taps == 2 ? hn::Sub(all(1), distance) : cubic_weight(distance);
  }

  [[nodiscard]] HWY_INLINE float_vector padded_pixel(float_vector pixel, float extent) const {
    if (images_.outside == sampled_images::padding::zeros) return pixel;
    if (images_.outside == sampled_images::padding::reflection && extent > 1) {
      const float period = images_.aligns_corners ? 2 * extent - 2 : 2 * extent;
      const auto phase = hn::NegMulAdd(hn::Floor(hn::Div(pixel, all(period))), all(period), pixel);
      pixel = hn::IfThenElse(hn::Lt(phase, all(extent)), phase,
                             hn::Sub(all(images_.aligns_corners ? period : period - 1), phase));
    }
    return clamped(floats, pixel, 0, extent - 1);
  }

  alignas(cache_line) std::array<std::int32_t, max_taps * float_lanes> offsets_;
  alignas(cache_line) std::array<float, max_taps * float_lanes> weights_;
  const sampled_images& images_;
  std::size_t used_ = float_lanes;
};

/// Samples one image at `points`. `grid` has a row per coordinate, and `out` a row per channel.
template <class... OnUse>
void sample_grid(target, const sampled_images& images, const float* image, const float* grid,
                 index_range points, float* out) {
  for (std::size_t first = points.first; first < points.end(); first += float_lanes) {
    const std::size_t count = std::min(float_lanes, points.end() - first);
    grid_taps<OnUse...> taps{images};
    for (std::size_t axis = 0; axis < images.axes.size(); ++axis) {
      const float* const from = grid + axis * images.points + first;
      taps.add_axis(images.axes[axis],
                    count == float_lanes ? hn::LoadU(floats, from) : load_first(from, count));
    }
    for (std::size_t channel = 0; channel < images.channels.extent; ++channel) {
      const float_vector value =
          taps.blend(image + static_cast<std::ptrdiff_t>(channel) * images.channels.stride);
      float* const to = out + channel * images.points + first;
      count == float_lanes ? hn::StoreU(value, floats, to) : store_first(value, to, count);
    }
  }
}
