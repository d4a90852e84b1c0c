// Applies a canvas's geometric operations to a raster, at the raster's own scale.
#ifndef MILLRACE_IMAGE_DETAIL_RASTER_PLAN_HPP
#define MILLRACE_IMAGE_DETAIL_RASTER_PLAN_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "millrace/image/detail/padding.hpp"
#include "millrace/image/detail/raster/resampler.hpp"
#include "millrace/image/detail/raster/scale.hpp"
#include "millrace/image/detail/warp/warper.hpp"

namespace millrace::inline v1::detail {

/// The part of one axis of a raster that lies under the image. At another scale than the image's,
/// its ends may fall inside pixels.
struct raster_window {
  double begin = 0;
  double end = 0;

  /// Where a position in an image of `extent` is. Rounding error never moves it off a pixel's edge.
  [[nodiscard]] double place_of(double position, std::size_t extent) const noexcept {
    const double place = begin + position * (end - begin) / static_cast<double>(extent);
    return std::abs(place - std::round(place)) < 1e-6 ? std::round(place) : place;
  }

  /// Becomes the window of `count` of the image's pixels from `first`, which may lie outside it.
  /// Returns the first of the raster's pixels that it touches, from which it then counts.
  std::ptrdiff_t reframe(double first, std::size_t count, std::size_t extent) noexcept {
    *this = {place_of(first, extent), place_of(first + static_cast<double>(count), extent)};
    const double origin = std::floor(begin);
    *this = {begin - origin, end - origin};
    return static_cast<std::ptrdiff_t>(origin);
  }

  /// How many of the raster's pixels it touches.
  [[nodiscard]] std::size_t pixels() const noexcept {
    return static_cast<std::size_t>(std::ceil(end));
  }
  [[nodiscard]] bool is_whole() const noexcept { return begin == 0 && end == std::ceil(end); }

  void flip() noexcept { *this = {std::ceil(end) - end, std::ceil(end) - begin}; }

  [[nodiscard]] resample_axis resized_to(std::size_t count) const noexcept {
    return {begin, end - begin, count, 0, count};
  }
};

/// Arguments are in the image's pixels. Crops and flips only change a view, and the other
/// operations are done at once, into buffers that are kept for later rasters.
class raster_plan {
 public:
  /// A raster that is itself the image takes the steps' fill. Any other is padded with 0.
  void open(const raster_view& source, image_size image, const raster_options& options,
            bool is_image) {
    if (source.data == nullptr || source.bytes() == 0 ||
        source.element != raster_element(source.element))
      fail(errc::invalid_argument, "a raster has at least one value, of uint8, uint16 or float32");
    if (!are_proportional(source.size, image)) {
      fail(errc::mismatch, "it is ", source.size, ", which has not the proportions of its image, ",
           image);
    }
    check_side(std::max(source.size.width, source.size.height));
    image_ = image;
    scale_ = options.at_image_size ? 1 : raster_scale(source.size, image);
    original_size_ = options.at_image_size ? std::nullopt : std::optional{source.size};
    filter_ = options.filter;
    is_image_ = is_image;
    restart(source);
  }

  void crop(const rectangle& block) noexcept {
    const auto left =
        static_cast<std::size_t>(x_.reframe(real(block.left), block.width, image_.width));
    const auto top =
        static_cast<std::size_t>(y_.reframe(real(block.top), block.height, image_.height));
    const std::size_t skipped = view_.mirrored ? view_.size.width - left - x_.pixels() : left;
    view_.data = view_.row(0, top) + skipped * size_of(view_.element);
    view_.size = {x_.pixels(), y_.pixels()};
    set_image_size(block.size());
  }

  void pad(const margins& added, color fill, padding_mode mode) {
    const image_size padded = padded_size(image_, added);
    const auto left =
        static_cast<std::size_t>(-x_.reframe(-real(added.left), padded.width, image_.width));
    const auto top =
        static_cast<std::size_t>(-y_.reframe(-real(added.top), padded.height, image_.height));
    const image_size inner = view_.size;
    const image_size outer{x_.pixels(), y_.pixels()};
    const margins around{left, top, outer.width - inner.width - left,
                         outer.height - inner.height - top};
    raster& next = spare();
    next.reset(view_.element, outer, view_.channels);
    with_raster_type(view_.element, [&]<class T>(T /*type*/) {
      for (std::size_t channel = 0; channel < view_.channels; ++channel) {
        auto* const plane = reinterpret_cast<T*>(next.row(channel, 0));
        if (mode == padding_mode::constant)
          std::fill_n(plane, outer.area(), static_cast<T>(fill_of(fill, channel)));
        copy_into(next, channel, left, top);
        if (mode != padding_mode::constant) fill_margins(plane, inner, 1, around, mode);
      }
    });
    view_ = next.view();
    set_image_size(padded);
  }

  void resize(image_size to, filter kind) {
    if (to != image_) resample(scaled_size(to, scale_), kind);
    set_image_size(to);
  }

  void flip_horizontally() noexcept {
    view_.mirrored = !view_.mirrored;
    x_.flip();
  }

  void flip_vertically() noexcept {
    view_.data = view_.row(0, view_.size.height - 1);
    view_.row_step = -view_.row_step;
    y_.flip();
  }

  /// A warp has no bicubic filter, so a raster that asks for it gets the bilinear one.
  void warp(const affine_map& way, image_size to, filter kind, color fill) {
    settle();  // A warp does not antialias, so any change of scale comes first.
    const affine_map to_image = stretching(view_.size, image_);
    if (to != image_) set_image_size(to);
    const image_size size = output_size();
    warper work{to_image.then(way).then(stretching(to, size)), view_.size, size};
    raster& next = spare();
    next.reset(view_.element, size, view_.channels);
    for (std::size_t channel = 0; channel < view_.channels; ++channel)
      work.run(view_, channel, filter_.value_or(kind), fill_of(fill, channel), next);
    restart(next.view());
  }

  /// Puts `other`, whose image was pasted at `place`, over this raster.
  void paste(raster_plan& other, const rectangle& place) {
    if (other.view_.element != view_.element || other.view_.channels != view_.channels)
      fail(errc::mismatch, "rasters of different types or channels cannot be put together");
    raster& own = writable();
    const auto edge = [](const raster_window& window, std::size_t position, std::size_t extent) {
      return static_cast<std::size_t>(std::lround(window.place_of(real(position), extent)));
    };
    const std::size_t left = edge(x_, place.left, image_.width);
    const std::size_t top = edge(y_, place.top, image_.height);
    const image_size size{edge(x_, place.right(), image_.width) - left,
                          edge(y_, place.bottom(), image_.height) - top};
    if (size.empty()) return;
    other.resample(size, filter::bilinear);
    for (std::size_t channel = 0; channel < view_.channels; ++channel)
      other.copy_into(own, channel, left, top);
  }

  /// The raster as it is now, in whole pixels. It is valid until the next operation.
  const raster_view& settle() {
    resample(output_size(), filter::bilinear);
    return view_;
  }

 private:
  static double real(std::size_t count) noexcept { return static_cast<double>(count); }

  static affine_map stretching(image_size from, image_size to) noexcept {
    return {.xx = real(to.width) / real(from.width), .yy = real(to.height) / real(from.height)};
  }

  /// From here on the scale decides the raster's size, so that images of one size have rasters of
  /// one size.
  void set_image_size(image_size size) noexcept {
    image_ = size;
    original_size_.reset();
  }

  [[nodiscard]] image_size output_size() const noexcept {
    return original_size_.value_or(scaled_size(image_, scale_));
  }

  [[nodiscard]] float fill_of(color fill, std::size_t channel) const {
    if (!is_image_) return 0;
    const bool is_grey = fill.red == fill.green && fill.green == fill.blue;
    if (!is_grey && view_.channels != 3) {
      fail(errc::invalid_argument, "a fill of three values does not suit a raster of ",
           view_.channels, " channels; give the step one value");
    }
    const std::uint8_t value =
        view_.channels == 3 ? std::array{fill.red, fill.green, fill.blue}[channel] : fill.red;
    if (view_.element == element_type::float32 && value > 1) {
      fail(errc::invalid_argument, "a fill of ", +value,
           " is a grey level, which a raster of floats ",
           "does not have; give the step a fill of 0 or 1");
    }
    return value;
  }

  void restart(const raster_view& source) noexcept {
    view_ = source;
    x_ = {0, real(source.size.width)};
    y_ = {0, real(source.size.height)};
  }

  /// The buffer that the view is not in, which the caller must fill and make the view.
  raster& spare() noexcept { return buffers_[++swaps_ % 2]; }

  void resample(image_size to, filter kind) {
    if (to == view_.size && x_.is_whole() && y_.is_whole()) return;
    raster& next = spare();
    resampler_.run(view_, filter_.value_or(kind), x_.resized_to(to.width), y_.resized_to(to.height),
                   next);
    restart(next.view());
  }

  raster& writable() {
    settle();
    raster& next = spare();
    next.reset(view_.element, view_.size, view_.channels);
    for (std::size_t channel = 0; channel < view_.channels; ++channel)
      copy_into(next, channel, 0, 0);
    restart(next.view());
    return next;
  }

  void copy_into(raster& whole, std::size_t channel, std::size_t left, std::size_t top) const {
    for (std::size_t y = 0; y < view_.size.height; ++y)
      copy_raster_row(view_, channel, y,
                      whole.row(channel, top + y) + left * size_of(view_.element));
  }

  raster_view view_;  // Exactly the pixels that the windows touch.
  raster_window x_;
  raster_window y_;
  image_size image_;
  double scale_ = 1;
  // Set until a step sets the image's size. The scale may round a side the other way.
  std::optional<image_size> original_size_;
  std::optional<filter> filter_;
  bool is_image_ = false;
  std::array<raster, 2> buffers_;
  std::size_t swaps_ = 0;
  raster_resampler resampler_;
};

/// A canvas's rasters: its image, if that is one, and then those that follow.
class raster_plans {
 public:
  void clear() noexcept { count_ = 0; }

  void add(const raster_view& source, image_size image, const raster_options& options,
           bool is_image) {
    if (count_ == plans_.size()) plans_.emplace_back();
    plans_[count_].open(source, image, options, is_image);
    ++count_;
  }

  [[nodiscard]] std::span<raster_plan> all() noexcept { return {plans_.data(), count_}; }

 private:
  std::vector<raster_plan> plans_;  // Those past `count_` only keep their memory.
  std::size_t count_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RASTER_PLAN_HPP
