// The ways to bring an image to a size.
#ifndef MILLRACE_IMAGE_RESIZE_HPP
#define MILLRACE_IMAGE_RESIZE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/filter.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1 {
namespace detail {

inline image_size checked_size(image_size size, const char* owner) {
  if (size.empty())
    fail(errc::invalid_argument, owner, " needs a size of at least 1x1, not ", size);
  return size;
}

inline std::string color_text(color paint) {
  return concat(int{paint.red}, "/", int{paint.green}, "/", int{paint.blue});
}

/// Crops as torchvision's `center_crop` does, whose halves round to even.
inline void crop_center(canvas& picture, image_size size) {
  const auto half = [](std::size_t spare) { return spare / 2 + (spare % 4 == 3 ? 1 : 0); };
  picture.crop({half(picture.size().width - size.width), half(picture.size().height - size.height),
                size.width, size.height});
}

/// How many pixels `size` lacks on each axis to hold `wanted`.
inline image_size shortfall(image_size size, image_size wanted) noexcept {
  return {wanted.width - std::min(wanted.width, size.width),
          wanted.height - std::min(wanted.height, size.height)};
}

/// Pads evenly on any axis that is short of `size`.
inline void pad_to(canvas& picture, image_size size, color fill) {
  const auto [across, down] = shortfall(picture.size(), size);
  picture.pad({across / 2, down / 2, across - across / 2, down - down / 2}, fill);
}

}  // namespace detail

struct resize_options {
  millrace::filter filter = millrace::filter::bilinear;
  /// If false, no side grows. `crop_to_fit` and `pad_to_fit` then pad up to their size.
  bool enlarge = true;
  color fill{};  ///< Of any padding.
};

/// A resize with Pillow's pixels. Call it on an image or a canvas, or put it in a pipeline.
class resize {
 public:
  /// As in torchvision, one number is the shorter side and two are the exact size.
  explicit resize(std::size_t side, const resize_options& options = {})
      : resize{fit::shorter_side, side, options} {}
  resize(std::size_t width, std::size_t height, const resize_options& options = {})
      : resize{fit::exact, {width, height}, options} {}

  /// Stretches to `size`. The others keep the proportions, and round the free side down.
  static resize exact(image_size size, const resize_options& options = {}) {
    return {fit::exact, size, options};
  }
  static resize shorter_side(std::size_t side, const resize_options& options = {}) {
    return {fit::shorter_side, side, options};
  }
  static resize longer_side(std::size_t side, const resize_options& options = {}) {
    return {fit::longer_side, side, options};
  }
  /// Fills `size`, and keeps the middle of what overflows.
  static resize crop_to_fit(image_size size, const resize_options& options = {}) {
    return {fit::crop, size, options};
  }
  /// Fits inside `size`, and pads the rest evenly.
  static resize pad_to_fit(image_size size, const resize_options& options = {}) {
    return {fit::pad, size, options};
  }

  void operator()(canvas& picture) const {
    picture.resize(scaled(picture.size()), options_.filter);
    if (fit_ != fit::crop && fit_ != fit::pad) return;
    detail::pad_to(picture, size_, options_.fill);
    detail::crop_center(picture, size_);
  }

  /// The result is grey if `from` is, otherwise RGB.
  [[nodiscard]] image operator()(const image_view& from) const {
    canvas picture;
    picture.open(from, from.channels() == 1 ? 1 : 3);
    (*this)(picture);
    return picture.to_image();
  }

  /// Text that is the same for the same settings, for cache keys.
  [[nodiscard]] std::string describe() const {
    constexpr std::array names{"exact", "shorter side", "longer side", "crop to fit", "pad to fit"};
    const bool may_pad = fit_ == fit::pad || (fit_ == fit::crop && !options_.enlarge);
    return detail::concat("resize(", names[static_cast<std::size_t>(fit_)], " ", size_, ", ",
                          to_string(options_.filter), options_.enlarge ? "" : ", never enlarging",
                          may_pad ? ", fill " + detail::color_text(options_.fill) : "", ")");
  }

 private:
  enum class fit { exact, shorter_side, longer_side, crop, pad };

  resize(fit kind, image_size size, const resize_options& options)
      : fit_{kind}, size_{detail::checked_size(size, "resize")}, options_{options} {}

  [[nodiscard]] image_size scaled(image_size from) const {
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

  fit fit_;
  image_size size_;
  resize_options options_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_RESIZE_HPP
