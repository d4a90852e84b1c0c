// An image in the making, whose crops, resize and flips are carried out together and last.
#ifndef MILLRACE_IMAGE_CANVAS_HPP
#define MILLRACE_IMAGE_CANVAS_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/annotations.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/image/detail/render_plan.hpp"
#include "millrace/image/image.hpp"
#include "millrace/image/raster.hpp"

namespace millrace::inline v1 {
namespace detail {

class follower;
class raster_plan;
class raster_plans;
class renderer;
struct level_table;

}  // namespace detail

/// What padding shows, by torchvision's names. Two pixels before a row `a b c` are:
enum class padding_mode {
  constant,   ///< The fill.
  edge,       ///< `a a`
  reflect,    ///< `c b`
  symmetric,  ///< `b a`
};

constexpr const char* to_string(padding_mode mode) noexcept {
  constexpr const char* names[] = {"constant", "edge", "reflect", "symmetric"};
  return names[static_cast<std::size_t>(mode)];
}

/// Each operation means what it would if done at once, but is only noted. When pixels are asked
/// for, just the part that they depend on is decoded and resized, in one pass.
///
/// A canvas keeps its working memory from one image to the next: use one for each thread. What it
/// is opened on must outlive the work on it, and is never changed.
class canvas {
 public:
  canvas() noexcept;
  canvas(canvas&&) noexcept;
  canvas& operator=(canvas&&) noexcept;
  ~canvas();

  /// Starts on a frame in memory, converted to 1 or 3 `channels`.
  void open(const image_view& frame, std::size_t channels = 3);

  /// Starts on the bytes of an image file, of which only the header is read now.
  template <decoder Decoder>
  void open(std::span<const std::byte> bytes, const Decoder& codec,
            const decode_options& options = {}) {
    open_file(bytes, codec, options);
  }

  /// The decoder is used later, so it cannot be a temporary.
  template <decoder Decoder>
  void open(std::span<const std::byte>, const Decoder&&, const decode_options& = {}) = delete;

  /// Starts on a raster. It takes the geometric operations, and has `planes()` but no `pixels()`.
  void open(const raster_view& values, const raster_options& options = {});

  /// Gives the decoder what `make_seek_index` made of the opened file. It too must outlive the
  /// work.
  void use_seek_index(std::span<const std::byte> index) noexcept;

  /// From now until the next opening, every operation moves these too. The mask must outlive the
  /// work.
  void follow(const annotations& targets, const target_options& options = {});
  void follow(const annotations&&, const target_options& = {}) = delete;

  /// The same for one more raster. `errc::mismatch` unless it has the image's proportions.
  void follow_raster(const raster_view& values, const raster_options& options = {});

  /// Says that the image is what `so_far` made of another, from which `geometry()` then starts.
  void continue_from(const crop_geometry& so_far);

  [[nodiscard]] image_size size() const noexcept { return plan_.size(); }
  [[nodiscard]] std::size_t channels() const noexcept { return plan_.options.channels; }
  [[nodiscard]] bool is_raster() const noexcept { return is_raster_; }
  /// How the image as it is now lies in the one that was opened.
  [[nodiscard]] const crop_geometry& geometry() const noexcept { return geometry_; }

  /// `errc::limit_exceeded` if the image as it is now has too many pixels to be written.
  void check_size() const;

  void crop(const rectangle& block);

  /// Padding that is not constant is done at once. The mask is padded in the same way, while boxes,
  /// their masks and points are not repeated.
  void pad(const margins& added, color fill = {}, padding_mode mode = padding_mode::constant);

  void resize(image_size to, filter kind = filter::bilinear);

  void flip_horizontally() noexcept;

  void flip_vertically() noexcept;

  /// Moves each point to where `way` takes it in an image of `to`, with `fill` wherever nothing
  /// lands. The filter is `nearest` or `bilinear`, with no antialiasing. This is done at once.
  void warp(const affine_map& way, image_size to, filter kind = filter::nearest, color fill = {});

  /// Puts another canvas's image over part of this one, and adds its targets. It must fit.
  void paste(canvas& other, std::size_t left, std::size_t top);

  /// Converts to grey (1) or to RGB (3).
  void set_channels(std::size_t count);

  /// The grey or RGB pixels as they are now, to read or to change. They are the canvas's own, have
  /// no gaps between rows, and are valid until its next operation.
  mutable_image_view pixels();

  /// The values of an image that is a raster, as they are now. Valid until the next operation.
  [[nodiscard]] const raster_view& planes();

  /// The same for a raster that is followed. They count from 0.
  [[nodiscard]] const raster_view& followed_raster(std::size_t number);

  /// A copy of the image as it is now.
  [[nodiscard]] image to_image();

  /// Writes the `size().area() * channels()` values of the image as it is now.
  void write(std::uint8_t* out, layout order);

  /// The same, with each level of each channel replaced by its entry in `table`.
  void write(float* out, layout order, const detail::level_table& table);

  /// What is followed, as it is now, less the boxes of which too little is left. `into` keeps its
  /// memory, and may be what was given to `follow`.
  void read_targets(annotations& into);

  /// The same for all but the mask.
  void read_shapes(annotations& into) const;

  /// The followed boxes as they are now. Setting a box's `visible` to 0 drops it.
  [[nodiscard]] std::span<object_box> boxes() noexcept;

  /// Whether a mask, a box, a point or a raster is followed.
  [[nodiscard]] bool has_targets() const noexcept;

  /// Writes the `size().area()` indices of the mask as it is now.
  void write_mask(std::int32_t* out) const;

  /// Throws if any part of the opened file cannot be decoded. Call it before asking for pixels.
  void verify();

 private:
  void open_file(std::span<const std::byte> bytes, detail::decoder_ref codec,
                 const decode_options& options);
  void start(image_size extent, const decode_options& options);
  void check_open() const;
  void check_has_pixels() const;
  [[nodiscard]] std::span<detail::raster_plan> rasters() const noexcept;
  /// Carries out what is noted, and goes on from the result.
  void settle();

  detail::render_plan plan_;
  crop_geometry geometry_;
  std::unique_ptr<detail::renderer> renderer_;     // Made at the first opening.
  std::unique_ptr<detail::follower> follower_;     // Likewise.
  std::unique_ptr<detail::raster_plans> rasters_;  // Likewise.
  bool is_raster_ = false;  // If so, `plan_` only keeps the size, and the renderer is idle.
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_CANVAS_HPP
