// The definitions behind image.hpp, but for its decoders.
#ifndef MILLRACE_IMAGE_IMAGE_IPP
#define MILLRACE_IMAGE_IMAGE_IPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/formats/png_writer.hpp"
#include "millrace/image/detail/renderer.hpp"
#include "millrace/image/image_file.hpp"
#include "millrace/image/resize.hpp"

namespace millrace::inline v1 {

namespace detail {

MILLRACE_INLINE image read_image_file(const std::filesystem::path& path,
                                      const decode_options& options, decoder_ref codec) {
  const std::vector<std::byte> bytes = read_file(path);
  try {
    return decode_image(bytes, options, codec);
  } catch (const error& cause) {
    fail(cause.code(), "cannot decode ", path.native(), ": ", cause.what());
  }
}

}  // namespace detail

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

MILLRACE_INLINE void canvas::use_seek_index(std::span<const std::byte> index) noexcept {
  if (renderer_) renderer_->use_seek_index(index);
}

MILLRACE_INLINE void canvas::crop(const rectangle& block) {
  if (block.size().empty() || !block.inside(size())) {
    detail::fail(errc::invalid_argument, "cannot crop ", block, " from an image of ", size());
  }
  detail::reframe(geometry_, static_cast<double>(block.left), static_cast<double>(block.top),
                  block.size());
  plan_.x.crop(block.left, block.width);
  plan_.y.crop(block.top, block.height);
}

MILLRACE_INLINE void canvas::pad(const margins& added, color fill) {
  if (added == margins{}) return;
  detail::check_side(std::max({added.left, added.top, added.right, added.bottom}));
  if (plan_.pads() && fill != plan_.fill) settle();
  detail::reframe(
      geometry_, -static_cast<double>(added.left), -static_cast<double>(added.top),
      {plan_.x.size() + added.left + added.right, plan_.y.size() + added.top + added.bottom});
  plan_.x.before += added.left;
  plan_.x.after += added.right;
  plan_.y.before += added.top;
  plan_.y.after += added.bottom;
  plan_.fill = fill;
}

MILLRACE_INLINE void canvas::resize(image_size to, filter kind) {
  check_open();
  if (to.empty()) detail::fail(errc::invalid_argument, "cannot resize an image to ", to);
  detail::check_side(std::max(to.width, to.height));
  if (to == size()) return;
  // The smooth filters are symmetric, so a flip can wait. `nearest` breaks ties to one side.
  if (plan_.resizes() || plan_.pads() || (kind == filter::nearest && plan_.flips())) settle();
  plan_.x.resize(to.width);
  plan_.y.resize(to.height);
  plan_.kind = kind;
  geometry_.output = to;
}

MILLRACE_INLINE void canvas::set_channels(std::size_t count) {
  detail::check_channels(count);
  if (count == channels()) return;
  if (count == 3 || plan_.resizes()) settle();
  plan_.options.channels = count;
}

MILLRACE_INLINE mutable_image_view canvas::pixels() {
  check_open();
  if (!renderer_->has_settled(plan_)) settle();
  return renderer_->settled();
}

MILLRACE_INLINE image canvas::to_image() {
  check_open();
  image result;
  renderer_->render(plan_, result);
  return result;
}

MILLRACE_INLINE void canvas::write(std::uint8_t* out, layout order) {
  check_open();
  renderer_->render(plan_, {out, nullptr, size(), channels(), order});
}

MILLRACE_INLINE void canvas::write(float* out, layout order, const detail::level_table& table) {
  check_open();
  renderer_->render(plan_, {out, &table, size(), channels(), order});
}

MILLRACE_INLINE void canvas::verify() {
  if (renderer_) renderer_->verify();
}

MILLRACE_INLINE void canvas::start(image_size extent, const decode_options& options) {
  detail::check_channels(options.channels);
  detail::check_pixels(extent, options.max_pixels);
  if (!renderer_) renderer_ = std::make_unique<detail::renderer>();
  plan_.options = options;
  plan_.restart(extent);
  geometry_ = {.source = extent,
               .output = extent,
               .width = static_cast<double>(extent.width),
               .height = static_cast<double>(extent.height)};
}

MILLRACE_INLINE void canvas::check_open() const {
  if (!renderer_) detail::fail(errc::invalid_argument, "the canvas is not open");
}

MILLRACE_INLINE void canvas::settle() {
  check_open();
  renderer_->settle(plan_);
  plan_.restart(size());
}

MILLRACE_INLINE std::string resize::describe() const {
  constexpr std::array names{"exact", "shorter side", "longer side", "crop to fit", "pad to fit"};
  const bool may_pad = fit_ == fit::pad || (fit_ == fit::crop && !options_.enlarge);
  return detail::concat("resize(", names[static_cast<std::size_t>(fit_)], " ", size_, ", ",
                        to_string(options_.filter), options_.enlarge ? "" : ", never enlarging",
                        may_pad ? ", fill " + detail::color_text(options_.fill) : "", ")");
}

MILLRACE_INLINE image_size resize::scaled(image_size from) const {
  image_size to = size_;
  if (fit_ != fit::exact) {
    const std::size_t across = detail::checked_product({size_.width, from.height}, "the resize");
    const std::size_t down = detail::checked_product({size_.height, from.width}, "the resize");
    const bool covers = fit_ == fit::shorter_side || fit_ == fit::crop;
    if ((across >= down) == covers) {
      to.height = std::max<std::size_t>(across / from.width, 1);
    } else {
      to.width = std::max<std::size_t>(down / from.height, 1);
    }
  }
  if (options_.enlarge) return to;
  return {std::min(to.width, from.width), std::min(to.height, from.height)};
}

MILLRACE_INLINE void write_png(const std::filesystem::path& path, const image_view& pixels) {
  canvas picture;
  picture.open(pixels, pixels.channels() == 1 ? 1 : 3);
  detail::write_file(path, detail::png::encoder::encode(picture.pixels()));
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_IMAGE_IPP
