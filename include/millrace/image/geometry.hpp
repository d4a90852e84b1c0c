// Sizes, rectangles, and the record of where an output's pixels came from.
#ifndef MILLRACE_IMAGE_GEOMETRY_HPP
#define MILLRACE_IMAGE_GEOMETRY_HPP

#include <cstddef>
#include <ostream>

#include "millrace/image/detail/unfused.hpp"

namespace millrace::inline v1 {

/// Width, then height, in pixels. One number means a square.
struct image_size {
  std::size_t width = 0;
  std::size_t height = 0;

  constexpr image_size() = default;
  constexpr image_size(std::size_t side) noexcept : width{side}, height{side} {}
  constexpr image_size(std::size_t across, std::size_t down) noexcept
      : width{across}, height{down} {}

  [[nodiscard]] constexpr std::size_t area() const noexcept { return width * height; }
  [[nodiscard]] constexpr bool empty() const noexcept { return width == 0 || height == 0; }

  friend bool operator==(const image_size&, const image_size&) = default;
  friend std::ostream& operator<<(std::ostream& text, const image_size& size) {
    return text << size.width << 'x' << size.height;
  }
};

/// A block of whole pixels.
struct rectangle {
  std::size_t left = 0;
  std::size_t top = 0;
  std::size_t width = 0;
  std::size_t height = 0;

  [[nodiscard]] constexpr image_size size() const noexcept { return {width, height}; }
  [[nodiscard]] constexpr std::size_t right() const noexcept { return left + width; }
  [[nodiscard]] constexpr std::size_t bottom() const noexcept { return top + height; }

  [[nodiscard]] constexpr bool inside(image_size outer) const noexcept {
    return width <= outer.width && left <= outer.width - width && height <= outer.height &&
           top <= outer.height - height;
  }

  friend bool operator==(const rectangle&, const rectangle&) = default;
  friend std::ostream& operator<<(std::ostream& text, const rectangle& block) {
    return text << block.size() << " at (" << block.left << ", " << block.top << ')';
  }
};

/// Pixels to add around an image. One number means every side.
struct margins {
  std::size_t left = 0;
  std::size_t top = 0;
  std::size_t right = 0;
  std::size_t bottom = 0;

  constexpr margins() = default;
  constexpr margins(std::size_t all) noexcept : left{all}, top{all}, right{all}, bottom{all} {}
  constexpr margins(std::size_t on_left, std::size_t on_top, std::size_t on_right,
                    std::size_t on_bottom) noexcept
      : left{on_left}, top{on_top}, right{on_right}, bottom{on_bottom} {}

  friend bool operator==(const margins&, const margins&) = default;
};

/// A position in an image. Pixel (0, 0) reaches from (0, 0) to (1, 1).
struct point {
  double x = 0;
  double y = 0;

  friend bool operator==(const point&, const point&) = default;
};

/// Takes (x, y) to (xx x + xy y + x0, yx x + yy y + y0). By default it moves nothing.
struct affine_map {
  double xx = 1;
  double xy = 0;
  double x0 = 0;
  double yx = 0;
  double yy = 1;
  double y0 = 0;

  [[nodiscard]] point map(point from) const noexcept {
    return {dot(xx, from.x, xy, from.y) + x0, dot(yx, from.x, yy, from.y) + y0};
  }

  /// This, and then `next`.
  [[nodiscard]] affine_map then(const affine_map& next) const noexcept {
    const point origin = next.map({x0, y0});
    return {dot(next.xx, xx, next.xy, yx), dot(next.xx, xy, next.xy, yy), origin.x,
            dot(next.yx, xx, next.yy, yx), dot(next.yx, xy, next.yy, yy), origin.y};
  }

  /// The way back. Its numbers are not finite if this flattens the plane.
  [[nodiscard]] affine_map inverse() const noexcept {
    const double area = dot(xx, yy, -xy, yx);
    return affine_map{.x0 = -x0, .y0 = -y0}.then(
        {yy / area, -xy / area, 0, -yx / area, xx / area, 0});
  }

  friend bool operator==(const affine_map&, const affine_map&) = default;

 private:
  static double dot(double a, double b, double c, double d) noexcept {
    return detail::unfused(a * b) + detail::unfused(c * d);
  }
};

/// All the crops, resizes, flips and warps of one image as a single mapping.
struct crop_geometry {
  image_size source;  ///< The upright image, as it was before `prepare` resized it.
  image_size output;
  /// The box of the source that the output shows. Padding makes it reach outside the source.
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
  bool flipped_horizontally = false;
  bool flipped_vertically = false;
  /// Everything up to the last rotation or other warp. If there was one, the box and the flips are
  /// those of its result, and not of the source.
  affine_map warp = {};

  /// Where a point of the source lands in the output.
  [[nodiscard]] point map(point from) const noexcept {
    from = warp.map(from);
    const double across = flipped_horizontally ? left + width - from.x : from.x - left;
    const double down = flipped_vertically ? top + height - from.y : from.y - top;
    return {across * static_cast<double>(output.width) / width,
            down * static_cast<double>(output.height) / height};
  }

  /// `map` as a matrix. Its `inverse()` takes a model's answers back to the source.
  [[nodiscard]] affine_map matrix() const noexcept {
    const double across = static_cast<double>(output.width) / width;
    const double down = static_cast<double>(output.height) / height;
    return warp
        .then({.x0 = flipped_horizontally ? -left - width : -left,
               .y0 = flipped_vertically ? -top - height : -top})
        .then({.xx = flipped_horizontally ? -across : across,
               .yy = flipped_vertically ? -down : down});
  }

  friend bool operator==(const crop_geometry&, const crop_geometry&) = default;
};

namespace detail {

/// The geometry of an `output` that is all of what `warp` made of `source`.
inline crop_geometry whole_geometry(image_size source, image_size output,
                                    const affine_map& warp = {}) noexcept {
  return {.source = source,
          .output = output,
          .width = static_cast<double>(output.width),
          .height = static_cast<double>(output.height),
          .warp = warp};
}

/// Notes that the output becomes a block of the present one, which may reach beyond it.
inline void reframe(crop_geometry& box, double left, double top, image_size size) noexcept {
  const auto move = [](double& start, double& length, bool flipped, double offset, std::size_t from,
                       std::size_t to) {
    const auto old_pixels = static_cast<double>(from);
    const auto new_pixels = static_cast<double>(to);
    start += (flipped ? old_pixels - offset - new_pixels : offset) * length / old_pixels;
    length = length * new_pixels / old_pixels;
  };
  move(box.left, box.width, box.flipped_horizontally, left, box.output.width, size.width);
  move(box.top, box.height, box.flipped_vertically, top, box.output.height, size.height);
  box.output = size;
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_GEOMETRY_HPP
