// The definitions behind detection.hpp.
#ifndef MILLRACE_LOAD_TRANSFORMS_DETECTION_IPP
#define MILLRACE_LOAD_TRANSFORMS_DETECTION_IPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/detail/framing.hpp"
#include "millrace/load/detail/transforms/adjust.hpp"
#include "millrace/load/detail/transforms/draws.hpp"
#include "millrace/load/transforms/detection.hpp"

namespace millrace::inline v1 {

namespace detail {

/// `factor` times `extent`, rounded down as by Python's `int`.
inline std::size_t truncated_product(std::size_t extent, double factor) noexcept {
  return static_cast<std::size_t>(std::min(static_cast<double>(extent) * factor, 0x1p40));
}

inline double ratio_of(std::size_t dividend, std::size_t divisor) noexcept {
  return static_cast<double>(dividend) / static_cast<double>(divisor);
}

inline object_box box_of(const rectangle& block) noexcept {
  return {static_cast<double>(block.left), static_cast<double>(block.top),
          static_cast<double>(block.right()), static_cast<double>(block.bottom())};
}

inline double area_of(const object_box& box) noexcept {
  return unfused((box.right - box.left) * (box.bottom - box.top));
}

inline bool is_centered_in(const object_box& box, const object_box& outer) noexcept {
  const point center{(box.left + box.right) / 2, (box.top + box.bottom) / 2};
  return outer.left < center.x && center.x < outer.right && outer.top < center.y &&
         center.y < outer.bottom;
}

/// Of two boxes that overlap.
inline double intersection_over_union(const object_box& one, const object_box& other) noexcept {
  const double shared =
      area_of({std::max(one.left, other.left), std::max(one.top, other.top),
               std::min(one.right, other.right), std::min(one.bottom, other.bottom)});
  return shared / (area_of(one) + area_of(other) - shared);
}

}  // namespace detail

MILLRACE_INLINE letterbox::letterbox(image_size size, const letterbox_options& options)
    : size_{detail::checked_output_size(size, "letterbox")}, options_{options} {}

MILLRACE_INLINE void letterbox::operator()(canvas& picture) const {
  const auto [width, height] = picture.size();
  double factor =
      std::min(detail::ratio_of(size_.width, width), detail::ratio_of(size_.height, height));
  if (!options_.enlarge) factor = std::min(factor, 1.0);
  const auto side = [&](std::size_t extent) {
    return static_cast<std::size_t>(std::max(std::rint(static_cast<double>(extent) * factor), 1.0));
  };
  picture.resize({side(width), side(height)}, options_.filter);
  image_size spare = detail::shortfall(picture.size(), size_);
  if (options_.stride != 0) spare = {spare.width % options_.stride, spare.height % options_.stride};
  const std::size_t left = options_.center ? spare.width / 2 : 0;
  const std::size_t top = options_.center ? spare.height / 2 : 0;
  picture.pad({left, top, spare.width - left, spare.height - top}, options_.fill);
}

MILLRACE_INLINE std::string letterbox::describe() const {
  return detail::concat(
      "letterbox(", size_, ", ", to_string(options_.filter), ", fill ",
      detail::color_text(options_.fill), options_.enlarge ? "" : ", never enlarging",
      options_.center ? "" : ", at the top left", ", stride ", options_.stride, ")");
}

MILLRACE_INLINE random_shortest_size::random_shortest_size(
    std::vector<std::size_t> sides, const random_shortest_size_options& options)
    : sides_{std::move(sides)}, options_{options} {
  if (sides_.empty()) detail::fail(errc::invalid_argument, "random_shortest_size needs a size");
  for (const std::size_t side : sides_) detail::checked_output_size(side, "random_shortest_size");
}

MILLRACE_INLINE void random_shortest_size::operator()(canvas& picture,
                                                      random_stream& random) const {
  const auto [width, height] = picture.size();
  double factor = detail::ratio_of(sides_[random.below(sides_.size())], std::min(width, height));
  if (options_.max_size != 0) {
    factor = std::min(factor, detail::ratio_of(options_.max_size, std::max(width, height)));
  }
  const auto side = [&](std::size_t extent) {
    return std::max<std::size_t>(detail::truncated_product(extent, factor), 1);
  };
  picture.resize({side(width), side(height)}, options_.filter);
}

MILLRACE_INLINE std::string random_shortest_size::describe() const {
  std::string text = "random_shortest_size(";
  for (const std::size_t side : sides_) text += detail::concat(side, ", ");
  return detail::concat(text, "max_size ", options_.max_size, ", ", to_string(options_.filter),
                        ")");
}

MILLRACE_INLINE random_iou_crop::random_iou_crop(random_iou_crop_options options)
    : options_{std::move(options)} {
  constexpr const char* name = "random_iou_crop";
  detail::check_interval(options_.scale, 0, 1, name, "scale");
  detail::check_interval(options_.ratio, 0, 1e6, name, "aspect ratio");
  detail::checked(static_cast<double>(options_.trials), 1, 10000, name, "trials");
  if (options_.min_ious.empty()) detail::fail(errc::invalid_argument, name, " needs a threshold");
  for (const double iou : options_.min_ious) detail::checked(iou, 0, 1e6, name, "thresholds");
}

MILLRACE_INLINE rectangle random_iou_crop::draw(canvas& picture, double min_iou,
                                                random_stream& random) const {
  const auto side = [&](std::size_t extent) {
    return detail::truncated_product(extent,
                                     random.uniform(options_.scale.low, options_.scale.high));
  };
  const image_size outer = picture.size();
  const image_size size{side(outer.width), side(outer.height)};
  if (size.empty()) return {};
  const double ratio = detail::ratio_of(size.width, size.height);
  if (ratio < options_.ratio.low || ratio > options_.ratio.high) return {};
  const rectangle block{random.below(outer.width - size.width),
                        random.below(outer.height - size.height), size.width, size.height};
  const object_box crop = detail::box_of(block);
  for (const object_box& box : picture.boxes()) {
    if (box.visible > 0 && detail::is_centered_in(box, crop) &&
        detail::intersection_over_union(box, crop) >= min_iou) {
      return block;
    }
  }
  return {};
}

MILLRACE_INLINE void random_iou_crop::operator()(canvas& picture, random_stream& random) const {
  if (picture.boxes().empty()) return;
  for (int round = 0; round < 100; ++round) {
    const double min_iou = options_.min_ious[random.below(options_.min_ious.size())];
    if (min_iou >= 1) return;
    for (std::size_t trial = 0; trial < options_.trials; ++trial) {
      const rectangle block = draw(picture, min_iou, random);
      if (block.size().empty()) continue;
      for (object_box& box : picture.boxes()) {
        if (!detail::is_centered_in(box, detail::box_of(block))) box.visible = 0;
      }
      return picture.crop(block);
    }
  }
}

MILLRACE_INLINE std::string random_iou_crop::describe() const {
  std::string text = "random_iou_crop(scale " + detail::interval_text(options_.scale) + ", ratio " +
                     detail::interval_text(options_.ratio) + ", thresholds";
  for (const double iou : options_.min_ious) text += " " + detail::exact_text(iou);
  return detail::concat(text, ", ", options_.trials, " trials)");
}

MILLRACE_INLINE random_zoom_out::random_zoom_out(const random_zoom_out_options& options)
    : options_{options} {
  detail::check_interval(options.side_range, 1, 1e4, "random_zoom_out", "side_range");
  detail::checked_probability(options.probability, "random_zoom_out");
}

MILLRACE_INLINE void random_zoom_out::operator()(canvas& picture, random_stream& random) const {
  if (!random.chance(options_.probability)) return;
  const double factor = random.uniform(options_.side_range.low, options_.side_range.high);
  const auto [width, height] = picture.size();
  const std::size_t across = detail::truncated_product(width, factor) - width;
  const std::size_t down = detail::truncated_product(height, factor) - height;
  const std::size_t left = random.below(across);
  const std::size_t top = random.below(down);
  picture.pad({left, top, across - left, down - top}, options_.fill);
}

MILLRACE_INLINE std::string random_zoom_out::describe() const {
  return detail::concat("random_zoom_out(fill ", detail::color_text(options_.fill), ", sides ",
                        detail::interval_text(options_.side_range), ", probability ",
                        detail::exact_text(options_.probability), ")");
}

MILLRACE_INLINE random_photometric_distort::random_photometric_distort(
    const photometric_distort_options& options)
    : options_{options} {
  constexpr const char* name = "random_photometric_distort";
  detail::check_interval(options.brightness, 0, 1e9, name, "brightness");
  detail::check_interval(options.contrast, 0, 1e9, name, "contrast");
  detail::check_interval(options.saturation, 0, 1e9, name, "saturation");
  detail::check_interval(options.hue, -0.5, 0.5, name, "hue");
  detail::checked_probability(options.probability, name);
}

MILLRACE_INLINE void random_photometric_distort::operator()(canvas& picture,
                                                            random_stream& random) const {
  const auto maybe = [&](auto adjust, interval range) {
    if (!random.chance(options_.probability)) return;
    adjust(picture.pixels(), random.uniform(range.low, range.high));
  };
  const bool is_contrast_early = random.chance(0.5);
  maybe(detail::adjust_brightness, options_.brightness);
  if (is_contrast_early) maybe(detail::adjust_contrast, options_.contrast);
  maybe(detail::adjust_saturation, options_.saturation);
  maybe(detail::adjust_hue, options_.hue);
  if (!is_contrast_early) maybe(detail::adjust_contrast, options_.contrast);
  if (!random.chance(options_.probability)) return;
  std::array<std::size_t, 3> order{0, 1, 2};
  detail::shuffle_array(order, random);
  detail::permute_channels(picture.pixels(), order);
}

MILLRACE_INLINE std::string random_photometric_distort::describe() const {
  using detail::interval_text;
  return detail::concat("random_photometric_distort(brightness ",
                        interval_text(options_.brightness), ", contrast ",
                        interval_text(options_.contrast), ", saturation ",
                        interval_text(options_.saturation), ", hue ", interval_text(options_.hue),
                        ", probability ", detail::exact_text(options_.probability), ")");
}

MILLRACE_INLINE sanitize_bounding_boxes::sanitize_bounding_boxes(double min_size, double min_area)
    : min_size_{detail::checked(min_size, 1, 1e18, "sanitize_bounding_boxes", "min_size")},
      min_area_{detail::checked(min_area, 1, 1e18, "sanitize_bounding_boxes", "min_area")} {}

MILLRACE_INLINE void sanitize_bounding_boxes::operator()(canvas& picture) const {
  for (object_box& box : picture.boxes()) {
    const double side = std::min(box.right - box.left, box.bottom - box.top);
    if (side < min_size_ || detail::area_of(box) < min_area_) box.visible = 0;
  }
}

MILLRACE_INLINE std::string sanitize_bounding_boxes::describe() const {
  return detail::concat("sanitize_bounding_boxes(min_size ", detail::exact_text(min_size_),
                        ", min_area ", detail::exact_text(min_area_), ")");
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_DETECTION_IPP
