// Sizes, rectangles, and the record of where an output's pixels came from.
#ifndef MILLRACE_IMAGE_GEOMETRY_HPP
#define MILLRACE_IMAGE_GEOMETRY_HPP

#include <cstddef>
#include <ostream>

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
};

/// All the crops, resizes and flips of one image as a single mapping, for its masks and boxes.
struct crop_geometry {
  image_size source;  ///< The upright image.
  image_size output;
  /// The box of the source that the output shows. Padding makes it reach outside the source.
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
  bool flipped_horizontally = false;
  bool flipped_vertically = false;

  /// Where a point of the source lands in the output.
  [[nodiscard]] point map(point from) const noexcept {
    const double across = flipped_horizontally ? left + width - from.x : from.x - left;
    const double down = flipped_vertically ? top + height - from.y : from.y - top;
    return {across * static_cast<double>(output.width) / width,
            down * static_cast<double>(output.height) / height};
  }

  friend bool operator==(const crop_geometry&, const crop_geometry&) = default;
};

namespace detail {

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
