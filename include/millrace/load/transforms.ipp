// The definitions behind transforms.hpp.
#ifndef MILLRACE_LOAD_TRANSFORMS_IPP
#define MILLRACE_LOAD_TRANSFORMS_IPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/detail/padding.hpp"
#include "millrace/image/detail/sink.hpp"
#include "millrace/load/detail/transforms/adjust.hpp"
#include "millrace/load/detail/transforms/draws.hpp"
#include "millrace/load/detail/transforms/portable_math.hpp"
#include "millrace/load/mixup.hpp"
#include "millrace/load/mosaic.hpp"
#include "millrace/load/pipeline.ipp"
#include "millrace/load/transforms/affine.ipp"
#include "millrace/load/transforms/auto_augment.ipp"
#include "millrace/load/transforms/choice.ipp"
#include "millrace/load/transforms/color.hpp"
#include "millrace/load/transforms/crop.hpp"
#include "millrace/load/transforms/detection.ipp"
#include "millrace/load/transforms/erase.ipp"
#include "millrace/load/transforms/normalize.hpp"
#include "millrace/load/transforms/pixels.ipp"

namespace millrace::inline v1 {

MILLRACE_INLINE std::string detail::interval_text(interval range) {
  return exact_text(range.low) + " to " + exact_text(range.high);
}

MILLRACE_INLINE std::string detail::step_text(const char* step, double value) {
  return concat(step, "(", exact_text(value), ")");
}

MILLRACE_INLINE double detail::checked(double value, double least, double most, const char* step,
                                       const char* parameter) {
  if (value >= least && value <= most) return value;
  fail(errc::invalid_argument, step, "'s ", parameter, " must be from ", least, " to ", most,
       ", not ", value);
}

MILLRACE_INLINE void detail::check_interval(interval range, double least, double most,
                                            const char* step, const char* parameter) {
  for (const double end : {range.low, range.high}) checked(end, least, most, step, parameter);
  if (range.low <= range.high) return;
  fail(errc::invalid_argument, step, "'s ", parameter, " must run from low to high, not from ",
       range.low, " to ", range.high);
}

MILLRACE_INLINE void color_jitter::operator()(canvas& picture, random_stream& random) const {
  struct adjustment {
    void (*apply)(const mutable_image_view&, double);
    double spread;
    double lowest;
    double highest;
  };
  const auto by_factor = [](auto apply, double spread) {
    return adjustment{apply, spread, std::max(0.0, 1 - spread), 1 + spread};
  };
  std::array adjustments{by_factor(detail::adjust_brightness, options_.brightness),
                         by_factor(detail::adjust_contrast, options_.contrast),
                         by_factor(detail::adjust_saturation, options_.saturation),
                         adjustment{detail::adjust_hue, options_.hue, -options_.hue, options_.hue}};
  detail::shuffle_array(adjustments, random);
  for (const adjustment& next : adjustments) {
    if (next.spread > 0) next.apply(picture.pixels(), random.uniform(next.lowest, next.highest));
  }
}

MILLRACE_INLINE void cutout::operator()(canvas& picture, random_stream& random) const {
  if (!random.chance(probability_)) return;
  const mutable_image_view pixels = picture.pixels();
  const auto draw = [&](std::size_t length, std::size_t extent) {
    const std::size_t middle = random.below(extent);
    const std::size_t before = std::min(middle, length / 2);
    return std::pair{middle - before, before + std::min(extent - middle, length - length / 2)};
  };
  const auto [top, height] = draw(size_.height, pixels.height());
  const auto [left, width] = draw(size_.width, pixels.width());
  const detail::pixel_sink whole{pixels.data(), nullptr, pixels.size(), pixels.channels(),
                                 layout::hwc};
  whole.at(left, top).fill({width, height}, fill_);
}

namespace detail {

inline std::string margins_text(const margins& each) {
  return concat(each.left, "/", each.top, "/", each.right, "/", each.bottom);
}

inline std::string padding_text(color fill, padding_mode mode) {
  return mode == padding_mode::constant ? "fill " + color_text(fill) : to_string(mode);
}

}  // namespace detail

MILLRACE_INLINE pad::pad(const margins& padding, color fill, padding_mode mode)
    : padding_{padding}, fill_{fill}, mode_{mode} {
  detail::check_margins(padding);
  detail::checked_output_size(detail::padded_size(1, padding), "pad");
}

MILLRACE_INLINE std::string pad::describe() const {
  return detail::concat("pad(", detail::margins_text(padding_), ", ",
                        detail::padding_text(fill_, mode_), ")");
}

MILLRACE_INLINE void random_crop::operator()(canvas& picture, random_stream& random) const {
  margins added = options_.padding;
  detail::check_margins(added);
  const image_size padded = detail::padded_size(picture.size(), added);
  if (const auto [across, down] = detail::shortfall(padded, size_); across + down != 0) {
    if (!options_.pad_if_needed) {
      detail::fail(errc::invalid_argument, "random_crop: the crop of ", size_,
                   " is larger than the image of ", padded, "; resize or pad the image first");
    }
    added = {added.left + across, added.top + down, added.right + across, added.bottom + down};
  }
  picture.pad(added, options_.fill, options_.padding_mode);
  picture.crop(detail::place_at_random(size_, picture.size(), random));
}

MILLRACE_INLINE std::string random_crop::describe() const {
  return detail::concat("random_crop(", size_, ", padding ", detail::margins_text(options_.padding),
                        options_.pad_if_needed ? " and as needed" : "", ", ",
                        detail::padding_text(options_.fill, options_.padding_mode), ")");
}

MILLRACE_INLINE std::string random_resized_crop::describe() const {
  return detail::concat("random_resized_crop(", size_, ", scale ",
                        detail::interval_text({options_.min_scale, options_.max_scale}), ", ratio ",
                        detail::interval_text({options_.min_ratio, options_.max_ratio}), ", ",
                        to_string(options_.filter), ")");
}

MILLRACE_INLINE random_resized_crop::random_resized_crop(image_size size,
                                                         const random_resized_crop_options& options)
    : size_{detail::checked_output_size(size, "random_resized_crop")}, options_{options} {
  check_range("scale", options.min_scale, options.max_scale);
  check_range("ratio", options.min_ratio, options.max_ratio);
  log_min_ratio_ = detail::portable_log(options.min_ratio);
  log_max_ratio_ = detail::portable_log(options.max_ratio);
}

MILLRACE_INLINE void random_resized_crop::check_range(const char* name, double low, double high) {
  if (low > 0 && low <= high && std::isfinite(high)) return;
  detail::fail(errc::invalid_argument, "random_resized_crop needs 0 < min_", name, " <= max_", name,
               ", not ", low, " and ", high);
}

MILLRACE_INLINE rectangle random_resized_crop::draw(image_size outer, random_stream& random) const {
  const auto outer_width = static_cast<double>(outer.width);
  const auto outer_height = static_cast<double>(outer.height);
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area =
        outer_width * outer_height * random.uniform(options_.min_scale, options_.max_scale);
    const double ratio = detail::portable_exp(random.uniform(log_min_ratio_, log_max_ratio_));
    const double width = std::rint(std::sqrt(area * ratio));
    const double height = std::rint(std::sqrt(area / ratio));
    if (width >= 1 && width <= outer_width && height >= 1 && height <= outer_height) {
      return detail::place_at_random(
          {static_cast<std::size_t>(width), static_cast<std::size_t>(height)}, outer, random);
    }
  }
  const auto side = [](double wanted, double most) {
    return static_cast<std::size_t>(std::clamp(std::rint(wanted), 1.0, most));
  };
  const std::size_t width = side(outer_height * options_.max_ratio, outer_width);
  const std::size_t height = side(outer_width / options_.min_ratio, outer_height);
  return {(outer.width - width) / 2, (outer.height - height) / 2, width, height};
}

MILLRACE_INLINE void random_resized_crop::operator()(canvas& picture, random_stream& random) const {
  picture.crop(draw(picture.size(), random));
  picture.resize(size_, options_.filter);
}

MILLRACE_INLINE normalize::normalize(const per_channel& mean, const per_channel& stddev, bool scale)
    : scale_{scale} {
  set({mean.values.begin(), mean.values.end()}, {stddev.values.begin(), stddev.values.end()});
}

MILLRACE_INLINE normalize normalize::bands(const std::vector<float>& mean,
                                           const std::vector<float>& stddev, bool scale) {
  normalize made{0, 1, scale};
  made.set(mean, stddev);
  return made;
}

MILLRACE_INLINE void normalize::set(const std::vector<float>& mean,
                                    const std::vector<float>& stddev) {
  const auto [fewer, count] = std::minmax({mean.size(), stddev.size()});
  if (fewer != 1 && (fewer != count || count == 0)) {
    detail::fail(errc::invalid_argument, "normalize has ", mean.size(), " means but ",
                 stddev.size(), " stddevs");
  }
  statistics_.clear();
  bool are_alike = true;
  for (std::size_t channel = 0; channel < count; ++channel) {
    const float shift = mean[channel % mean.size()];
    const float spread = stddev[channel % stddev.size()];
    if (!std::isfinite(shift) || !std::isfinite(spread) || spread <= 0) {
      detail::fail(errc::invalid_argument, "normalize needs a finite mean and a stddev above 0, ",
                   "not ", shift, " and ", spread);
    }
    if (scale_ && (shift > 1 || spread > 10)) {
      detail::fail(errc::invalid_argument, "normalize works on values from 0 to 1, so a mean of ",
                   shift, " with a stddev of ", spread, " cannot be meant; divide both by 255, or ",
                   "give the step scale=false if they are in the image's own units");
    }
    statistics_.push_back({shift, spread});
    are_alike = are_alike && shift == mean.front() && spread == stddev.front();
  }
  if (are_alike) statistics_.resize(1);
  for (std::size_t channel = 0; channel < mean_.values.size(); ++channel) {
    const auto [shift, spread] = statistics_[channel % statistics_.size()];
    mean_.values[channel] = shift;
    stddev_.values[channel] = spread;
    table_.set(channel, shift, spread, scale_ ? detail::level_table::top_level : 1);
  }
}

MILLRACE_INLINE std::string normalize::describe() const {
  const auto text = [&](float detail::band_statistics::*number) {
    std::string all;
    for (std::size_t at = 0; at < (statistics_.size() == 1 ? 3 : statistics_.size()); ++at)
      all +=
          (at == 0 ? "" : "/") + detail::exact_text(statistics_[at % statistics_.size()].*number);
    return all;
  };
  return "normalize(mean " + text(&detail::band_statistics::mean) + ", stddev " +
         text(&detail::band_statistics::stddev) + (scale_ ? ")" : ", unscaled)");
}

MILLRACE_INLINE void normalize::write(canvas& picture, float* out, layout order) const {
  if (const std::size_t count = statistics_.size(); count != 1 && count != picture.channels()) {
    detail::fail(errc::mismatch, describe(), " is for ", count, " channels, but the image has ",
                 picture.channels(), "; give it one mean and one stddev, or ",
                 count == 3 && !picture.is_raster() ? "load 3 channels" : "one for each channel");
  }
  if (!picture.is_raster()) return picture.write(out, order, table_);
  const raster_view& planes = picture.planes();
  const double top = planes.element == element_type::uint8 ? UINT8_MAX : UINT16_MAX;
  const bool divides = scale_ && planes.element != element_type::float32;
  detail::write_scaled(planes, statistics_, divides ? static_cast<float>(1 / top) : 1, out, order);
}

MILLRACE_INLINE mosaic::mosaic(image_size size, const mosaic_options& options)
    : size_{size == image_size{} ? size : detail::checked_output_size(size, "mosaic")},
      options_{options} {
  detail::checked_probability(options.probability, "mosaic");
  detail::check_interval(options.center, 0, 1, "mosaic", "center");
}

MILLRACE_INLINE std::string mosaic::describe() const {
  return detail::concat(
      "mosaic(", size_, ", probability ", detail::exact_text(options_.probability), ", center ",
      detail::interval_text(options_.center), ", fill ", detail::color_text(options_.fill), ")");
}

MILLRACE_INLINE std::string mixup_or_cutmix::describe() const {
  if (cutmix_probability_ == 0) return blend_.describe();
  if (cutmix_probability_ == 1) return cut_.describe();
  return detail::concat(blend_.describe(), " or with probability ", cutmix_probability_, " ",
                        cut_.describe());
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_IPP
