// The definitions behind canvas.hpp.
#ifndef MILLRACE_IMAGE_CANVAS_IPP
#define MILLRACE_IMAGE_CANVAS_IPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/padding.hpp"
#include "millrace/image/detail/raster/plan.hpp"
#include "millrace/image/detail/renderer.hpp"
#include "millrace/image/detail/targets/follower.hpp"
#include "millrace/image/detail/warp/warper.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE canvas::canvas() noexcept = default;
MILLRACE_INLINE canvas::canvas(canvas&&) noexcept = default;
MILLRACE_INLINE canvas& canvas::operator=(canvas&&) noexcept = default;
MILLRACE_INLINE canvas::~canvas() = default;

MILLRACE_INLINE void canvas::open(const image_view& frame, std::size_t channels) {
  if (frame.data() == nullptr || frame.size().empty()) {
    detail::fail(errc::invalid_argument, "the image has no pixels: it is ", frame.size(),
                 frame.data() == nullptr ? ", at a null pointer" : "");
  }
  start(frame.size(), {.channels = channels, .max_pixels = frame.size().area()});
  renderer_->open(frame);
}

MILLRACE_INLINE void canvas::open_file(std::span<const std::byte> bytes, detail::decoder_ref codec,
                                       const decode_options& options) {
  const detail::encoded_image file{bytes, codec, options.apply_orientation};
  start(file.size(), options);
  renderer_->open(file);
}

MILLRACE_INLINE void canvas::open(const raster_view& values, const raster_options& options) {
  start(values.size, {.max_pixels = values.size.area()});
  renderer_->open(image_view{});
  plan_.options.channels = values.channels;
  is_raster_ = true;
  rasters_->add(values, values.size, options, true);
}

MILLRACE_INLINE void canvas::follow_raster(const raster_view& values,
                                           const raster_options& options) {
  check_open();
  rasters_->add(values, size(), options, false);
}

MILLRACE_INLINE void canvas::use_seek_index(std::span<const std::byte> index) noexcept {
  if (renderer_) renderer_->use_seek_index(index);
}

MILLRACE_INLINE void canvas::follow(const annotations& targets, const target_options& options) {
  check_open();
  follower_->open(targets, size(), options);
}

MILLRACE_INLINE void canvas::continue_from(const crop_geometry& so_far) {
  if (so_far.output != size()) {
    detail::fail(errc::mismatch, "the geometry ends at ", so_far.output, ", but the image is ",
                 size());
  }
  geometry_ = so_far;
}

MILLRACE_INLINE void canvas::check_size() const {
  detail::check_pixels(size(), std::max(plan_.options.max_pixels, decode_options{}.max_pixels));
}

MILLRACE_INLINE void canvas::crop(const rectangle& block) {
  if (block.size().empty() || !block.inside(size())) {
    detail::fail(errc::invalid_argument, "cannot crop ", block, " from an image of ", size());
  }
  detail::reframe(geometry_, static_cast<double>(block.left), static_cast<double>(block.top),
                  block.size());
  plan_.x.crop(block.left, block.width);
  plan_.y.crop(block.top, block.height);
  follower_->crop(block);
  for (detail::raster_plan& each : rasters()) each.crop(block);
}

MILLRACE_INLINE void canvas::pad(const margins& added, color fill, padding_mode mode) {
  if (added == margins{}) return;
  check_open();
  detail::check_margins(added);
  const image_size padded = detail::padded_size(size(), added);
  if (mode == padding_mode::constant) {
    if (plan_.pads() && fill != plan_.fill) settle();
    plan_.x.before += added.left;
    plan_.x.after += added.right;
    plan_.y.before += added.top;
    plan_.y.after += added.bottom;
    plan_.fill = fill;
  } else if (is_raster_) {
    plan_.restart(padded);
  } else {
    detail::check_pixels(padded, std::max(plan_.options.max_pixels, decode_options{}.max_pixels));
    renderer_->replace([&](image& next) {
      std::uint8_t* const out = next.reset(padded, detail::plain_order(channels())).data();
      const detail::pixel_sink whole{out, nullptr, padded, channels(), layout::hwc};
      renderer_->render(plan_, whole.at(added.left, added.top));
      detail::fill_margins(out, size(), channels(), added, mode);
    });
    plan_.restart(padded);
  }
  detail::reframe(geometry_, -static_cast<double>(added.left), -static_cast<double>(added.top),
                  padded);
  follower_->pad(added, padded, mode);
  for (detail::raster_plan& each : rasters()) each.pad(added, fill, mode);
}

MILLRACE_INLINE void canvas::resize(image_size to, filter kind) {
  check_open();
  if (to.empty()) detail::fail(errc::invalid_argument, "cannot resize an image to ", to);
  detail::check_side(std::max(to.width, to.height));
  for (detail::raster_plan& each : rasters()) each.resize(to, kind);
  if (to == size()) return;
  // The smooth filters are symmetric, so a flip can wait. `nearest` breaks ties to one side.
  if (plan_.resizes() || plan_.pads() || (kind == filter::nearest && plan_.flips())) settle();
  follower_->resize(size(), to);
  plan_.x.resize(to.width);
  plan_.y.resize(to.height);
  plan_.kind = kind;
  geometry_.output = to;
}

MILLRACE_INLINE void canvas::flip_horizontally() noexcept {
  plan_.x.flip();
  geometry_.flipped_horizontally = !geometry_.flipped_horizontally;
  if (follower_) follower_->flip_horizontally(size());
  for (detail::raster_plan& each : rasters()) each.flip_horizontally();
}

MILLRACE_INLINE void canvas::flip_vertically() noexcept {
  plan_.y.flip();
  geometry_.flipped_vertically = !geometry_.flipped_vertically;
  if (follower_) follower_->flip_vertically(size());
  for (detail::raster_plan& each : rasters()) each.flip_vertically();
}

MILLRACE_INLINE void canvas::warp(const affine_map& way, image_size to, filter kind, color fill) {
  check_open();
  if (to.empty()) detail::fail(errc::invalid_argument, "cannot warp an image to ", to);
  if (kind == filter::bicubic) {
    detail::fail(errc::invalid_argument, "a warp's filter is nearest or bilinear, not bicubic");
  }
  if (way == affine_map{} && to == size()) return;
  detail::check_pixels(to, std::max(plan_.options.max_pixels, decode_options{}.max_pixels));
  for (detail::raster_plan& each : rasters()) each.warp(way, to, kind, fill);
  detail::warper work{way, size(), to};
  if (!is_raster_) {
    const image_view before = pixels();
    renderer_->replace(
        [&](image& next) { work.run(before, kind, fill, next.reset(to, before.order())); });
  }
  plan_.restart(to);
  geometry_ = detail::whole_geometry(geometry_.source, to, geometry_.matrix().then(way));
  if (follower_->mask.is_open()) work.run(follower_->mask);
  follower_->instances.masks.move_pixels(to, [&](detail::mask_plan& planes) { work.run(planes); });
  follower_->move_shapes(way, to);
}

MILLRACE_INLINE void canvas::paste(canvas& other, std::size_t left, std::size_t top) {
  other.check_open();
  const rectangle place{left, top, other.size().width, other.size().height};
  if (&other == this || !place.inside(size())) {
    detail::fail(errc::invalid_argument, "cannot paste ", place, " into ",
                 &other == this ? "itself, " : "", "an image of ", size());
  }
  if (other.is_raster_ != is_raster_ || other.rasters().size() != rasters().size())
    detail::fail(errc::mismatch, "an image can take only one with the same rasters");
  if (!is_raster_) {
    other.set_channels(channels());
    const detail::pixel_sink whole{pixels().data(), nullptr, size(), channels(), layout::hwc};
    other.renderer_->render(other.plan_, whole.at(left, top));
  }
  for (std::size_t at = 0; at < rasters().size(); ++at)
    rasters()[at].paste(other.rasters()[at], place);
  follower_->paste(*other.follower_, place, size());
}

MILLRACE_INLINE void canvas::set_channels(std::size_t count) {
  if (is_raster_) check_has_pixels();
  detail::check_channels(count);
  if (count == channels()) return;
  if (count == 3 || plan_.resizes()) settle();
  plan_.options.channels = count;
}

MILLRACE_INLINE mutable_image_view canvas::pixels() {
  check_has_pixels();
  if (!renderer_->has_settled(plan_)) settle();
  return renderer_->settled();
}

MILLRACE_INLINE const raster_view& canvas::planes() {
  if (!is_raster_) detail::fail(errc::invalid_argument, "the image is no raster");
  return rasters().front().settle();
}

MILLRACE_INLINE const raster_view& canvas::followed_raster(std::size_t number) {
  const std::span followed = rasters().subspan(is_raster_ ? 1 : 0);
  if (number >= followed.size())
    detail::fail(errc::invalid_argument, "there is no raster ", number, " among the ",
                 followed.size(), " that follow the image");
  return followed[number].settle();
}

MILLRACE_INLINE image canvas::to_image() {
  check_has_pixels();
  image result;
  renderer_->render(plan_, result);
  return result;
}

MILLRACE_INLINE void canvas::write(std::uint8_t* out, layout order) {
  check_has_pixels();
  renderer_->render(plan_, {out, nullptr, size(), channels(), order});
}

MILLRACE_INLINE void canvas::write(float* out, layout order, const detail::level_table& table) {
  check_has_pixels();
  renderer_->render(plan_, {out, &table, size(), channels(), order});
}

MILLRACE_INLINE void canvas::read_targets(annotations& into) {
  read_shapes(into);
  follower_->read_mask(into.mask);
}

MILLRACE_INLINE void canvas::read_shapes(annotations& into) const {
  check_open();
  follower_->read_shapes(into);
}

MILLRACE_INLINE std::span<object_box> canvas::boxes() noexcept {
  return follower_ ? follower_->boxes() : std::span<object_box>{};
}

MILLRACE_INLINE bool canvas::has_targets() const noexcept {
  return follower_ && (!follower_->empty() || rasters().size() > (is_raster_ ? 1U : 0U));
}

MILLRACE_INLINE void canvas::write_mask(std::int32_t* out) const {
  check_open();
  if (!follower_->mask.is_open()) detail::fail(errc::invalid_argument, "the image has no mask");
  follower_->mask.write(out, size().width);
}

MILLRACE_INLINE void canvas::verify() {
  if (renderer_) renderer_->verify();
}

MILLRACE_INLINE void canvas::start(image_size extent, const decode_options& options) {
  detail::check_channels(options.channels);
  detail::check_pixels(extent, options.max_pixels);
  if (!follower_) follower_ = std::make_unique<detail::follower>();
  follower_->clear();
  if (!renderer_) renderer_ = std::make_unique<detail::renderer>();
  if (!rasters_) rasters_ = std::make_unique<detail::raster_plans>();
  rasters_->clear();
  is_raster_ = false;
  plan_.options = options;
  plan_.restart(extent);
  geometry_ = detail::whole_geometry(extent, extent);
}

MILLRACE_INLINE void canvas::check_open() const {
  if (!renderer_) detail::fail(errc::invalid_argument, "the canvas is not open");
}

MILLRACE_INLINE void canvas::check_has_pixels() const {
  check_open();
  if (!is_raster_) return;
  detail::fail(errc::invalid_argument,
               "the image is a raster, which takes the geometric steps and ",
               "normalize, but no step that works on uint8 colours");
}

MILLRACE_INLINE std::span<detail::raster_plan> canvas::rasters() const noexcept {
  return rasters_ ? rasters_->all() : std::span<detail::raster_plan>{};
}

MILLRACE_INLINE void canvas::settle() {
  check_open();
  if (!is_raster_) renderer_->settle(plan_);
  plan_.restart(size());
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_CANVAS_IPP
