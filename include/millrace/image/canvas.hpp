// An image in the making, whose crops, resize and flips are carried out together and last.
#ifndef MILLRACE_IMAGE_CANVAS_HPP
#define MILLRACE_IMAGE_CANVAS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "millrace/core/error.hpp"
#include "millrace/image/axis_plan.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/encoded_image.hpp"
#include "millrace/image/image.hpp"
#include "millrace/image/limits.hpp"
#include "millrace/image/resample.hpp"
#include "millrace/image/sink.hpp"

namespace millrace::inline v1 {
namespace detail {

/// Goes into cache keys. Raise it with any change to the pixels that the same input gives.
inline constexpr int pixel_algorithm_version = 1;

}  // namespace detail

/// Each operation means what it would if done at once, but is only noted. When pixels are asked
/// for, just the part that they depend on is decoded and resized, in one pass.
///
/// A canvas keeps its working memory from one image to the next: use one for each thread. What it
/// is opened on must outlive the work on it, and is never changed.
class canvas {
 public:
  /// Starts on a frame in memory, converted to 1 or 3 `channels`.
  void open(const image_view& frame, std::size_t channels = 3) {
    if (frame.data() == nullptr || frame.size().empty()) {
      detail::fail(errc::invalid_argument, "the image has no pixels: it is ", frame.size(),
                   frame.data() == nullptr ? ", at a null pointer" : "");
    }
    start(frame.size(), {.channels = channels, .max_pixels = frame.size().area()});
    frame_ = frame;
  }

  /// Starts on the bytes of an image file, of which only the header is read now.
  template <decoder Decoder>
  void open(std::span<const std::byte> bytes, const Decoder& codec,
            const decode_options& options = {}) {
    const detail::encoded_image file{bytes, codec, options.apply_orientation};
    start(file.size(), options);
    file_ = file;
  }

  /// The decoder is used later, so it cannot be a temporary.
  template <decoder Decoder>
  void open(std::span<const std::byte>, const Decoder&&, const decode_options& = {}) = delete;

  [[nodiscard]] image_size size() const noexcept { return {x_.size(), y_.size()}; }
  [[nodiscard]] std::size_t channels() const noexcept { return options_.channels; }
  /// How the image as it is now lies in the one that was opened.
  [[nodiscard]] const crop_geometry& geometry() const noexcept { return geometry_; }

  void crop(const rectangle& block) {
    if (block.size().empty() || !block.inside(size())) {
      detail::fail(errc::invalid_argument, "cannot crop ", block, " from an image of ", size());
    }
    detail::reframe(geometry_, static_cast<double>(block.left), static_cast<double>(block.top),
                    block.size());
    x_.crop(block.left, block.width);
    y_.crop(block.top, block.height);
  }

  void pad(const margins& added, color fill = {}) {
    if (added == margins{}) return;
    detail::check_side(std::max({added.left, added.top, added.right, added.bottom}));
    if (pads() && fill != fill_) settle();
    detail::reframe(geometry_, -static_cast<double>(added.left), -static_cast<double>(added.top),
                    {x_.size() + added.left + added.right, y_.size() + added.top + added.bottom});
    x_.before += added.left;
    x_.after += added.right;
    y_.before += added.top;
    y_.after += added.bottom;
    fill_ = fill;
  }

  void resize(image_size to, filter kind = filter::bilinear) {
    check_open();
    if (to.empty()) detail::fail(errc::invalid_argument, "cannot resize an image to ", to);
    detail::check_side(std::max(to.width, to.height));
    if (to == size()) return;
    // The smooth filters are symmetric, so a flip can wait. `nearest` breaks ties to one side.
    if (resizes() || pads() || (kind == filter::nearest && flips())) settle();
    x_.resize(to.width);
    y_.resize(to.height);
    filter_ = kind;
    geometry_.output = to;
  }

  void flip_horizontally() noexcept {
    x_.flip();
    geometry_.flipped_horizontally = !geometry_.flipped_horizontally;
  }

  void flip_vertically() noexcept {
    y_.flip();
    geometry_.flipped_vertically = !geometry_.flipped_vertically;
  }

  /// Converts to grey (1) or to RGB (3).
  void set_channels(std::size_t count) {
    detail::check_channels(count);
    if (count == channels()) return;
    if (count == 3 || resizes()) settle();
    options_.channels = count;
  }

  /// The grey or RGB pixels as they are now, to read or to change. They are the canvas's own, have
  /// no gaps between rows, and are valid until its next operation.
  mutable_image_view pixels() {
    if (times_settled_ == 0 || !frame_is_current()) settle();
    return settled_[times_settled_ % 2].view();
  }

  /// A copy of the image as it is now.
  [[nodiscard]] image to_image() {
    image result;
    render_into(result);
    return result;
  }

  /// Writes the `size().area() * channels()` values of the image as it is now.
  void write(std::uint8_t* out, layout order) { write(out, nullptr, order); }

  /// The same, with each level of each channel replaced by its entry in `table`.
  void write(float* out, layout order, const detail::level_table& table) {
    write(out, &table, order);
  }

  /// Throws if any part of the opened file cannot be decoded. Call it before asking for pixels.
  void verify() {
    if (file_) file_->verify(decoded_);
  }

 private:
  [[nodiscard]] bool resizes() const noexcept { return x_.resizes() || y_.resizes(); }
  [[nodiscard]] bool pads() const noexcept { return x_.pads() || y_.pads(); }
  [[nodiscard]] bool flips() const noexcept { return x_.flipped || y_.flipped; }
  [[nodiscard]] bool frame_is_current() const noexcept {
    return !resizes() && !pads() && !flips() && size() == frame_.size() &&
           channels() == frame_.channels();
  }

  void check_open() const {
    if (geometry_.source.empty()) detail::fail(errc::invalid_argument, "the canvas is not open");
  }

  void start(image_size extent, const decode_options& options) {
    detail::check_channels(options.channels);
    detail::check_pixels(extent, options.max_pixels);
    options_ = options;
    geometry_ = {.source = extent,
                 .output = extent,
                 .width = static_cast<double>(extent.width),
                 .height = static_cast<double>(extent.height)};
    rebase(extent);
    times_settled_ = 0;
  }

  void rebase(image_size extent) noexcept {
    x_ = detail::axis_plan::whole(extent.width);
    y_ = detail::axis_plan::whole(extent.height);
    file_.reset();
  }

  /// Carries out what is noted, and goes on from the result.
  void settle() {
    image& next = settled_[(times_settled_ + 1) % 2];
    render_into(next);
    rebase(next.size());
    frame_ = next;
    ++times_settled_;
  }

  void render_into(image& result) {
    detail::check_pixels(size(), std::max(options_.max_pixels, decode_options{}.max_pixels));
    write(result.reset(size(), detail::plain_order(channels())).data(), layout::hwc);
  }

  void write(void* out, const detail::level_table* table, layout order) {
    render(fetch(), {out, table, size(), channels(), order});
  }

  [[nodiscard]] image_size source_size() const noexcept {
    return file_ ? file_->size() : frame_.size();
  }

  /// How far the decoder may shrink. Below twice the target, its aliasing would begin to show.
  [[nodiscard]] std::size_t max_shrink() const noexcept {
    if (!options_.scaled_decoding || filter_ == filter::nearest) return 1;
    return std::max<std::size_t>(std::min(x_.length / x_.resized, y_.length / y_.resized) / 2, 1);
  }

  /// The part of the source that the output is made of, in grey if the output is.
  detail::placed_pixels fetch() {
    check_open();
    if (x_.count == 0 || y_.count == 0) return {};
    const auto [left, width] = x_.needed(filter_);
    const auto [top, height] = y_.needed(filter_);
    const rectangle region{left, top, width, height};
    detail::placed_pixels source =
        file_ ? file_->decode(region, max_shrink(), decoded_, turned_)
              : detail::placed_pixels{frame_.part(region),
                                      {static_cast<double>(left), static_cast<double>(top)}};
    if (channels() == 1 && source.pixels.channels() != 1) {
      grey_.reset(source_size(), channel_order::gray);  // Room for any other crop.
      detail::convert_to_grey(source.pixels,
                              grey_.reset(source.pixels.size(), channel_order::gray));
      source.pixels = grey_;
    }
    return source;
  }

  void render(const detail::placed_pixels& source, const detail::pixel_sink& out) {
    if (source.pixels.data() == nullptr) return out.fill(size(), fill_);
    if (pads()) {
      out.fill({x_.size(), y_.before}, fill_);
      out.at(0, y_.before).fill({x_.before, y_.count}, fill_);
      out.at(x_.before + x_.count, y_.before).fill({x_.after, y_.count}, fill_);
      out.at(0, y_.before + y_.count).fill({x_.size(), y_.after}, fill_);
    }
    const detail::pixel_sink inside = out.at(x_.before, y_.before);
    if (!resizes()) return inside.write(source.pixels, x_.flipped, y_.flipped);
    resampler_.run(source.pixels, source_size(), filter_,
                   x_.seen_from(source.origin.x, source.shrink),
                   y_.seen_from(source.origin.y, source.shrink), inside);
  }

  // The source is `file_` if there is one, otherwise `frame_`.
  std::optional<detail::encoded_image> file_;
  image_view frame_;
  std::size_t times_settled_ = 0;
  decode_options options_;

  detail::axis_plan x_;
  detail::axis_plan y_;
  filter filter_ = filter::bilinear;
  color fill_;
  crop_geometry geometry_;

  image decoded_;
  image turned_;
  image grey_;
  std::array<image, 2> settled_;  ///< They take turns, so that one can be made from the other.
  detail::resampler resampler_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_CANVAS_HPP
