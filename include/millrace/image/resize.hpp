// The ways to bring an image to a size.
#ifndef MILLRACE_IMAGE_RESIZE_HPP
#define MILLRACE_IMAGE_RESIZE_HPP

#include <cstddef>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/framing.hpp"
#include "millrace/image/filter.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1 {

struct resize_options {
  millrace::filter filter = millrace::filter::bilinear;
  /// If false, no side grows. `crop_to_fit` and `pad_to_fit` then pad up to their size.
  bool enlarge = true;
  color fill{};  ///< Of any padding.
  /// For `shorter_side`, unless 0: the result shrinks until its longer side is no more than this.
  std::size_t max_size = 0;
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
    if (fit_ == fit::crop || fit_ == fit::pad) detail::crop_center(picture, size_, options_.fill);
  }

  /// The result is grey if `from` is, otherwise RGB.
  [[nodiscard]] image operator()(const image_view& from) const {
    canvas picture;
    picture.open(from, from.channels() == 1 ? 1 : 3);
    (*this)(picture);
    return picture.to_image();
  }

  [[nodiscard]] const resize_options& options() const noexcept { return options_; }

  /// Text that is the same for the same settings, for cache keys.
  [[nodiscard]] std::string describe() const;

 private:
  enum class fit { exact, shorter_side, longer_side, crop, pad };

  resize(fit kind, image_size size, const resize_options& options);

  [[nodiscard]] image_size scaled(image_size from) const;

  fit fit_;
  image_size size_;
  resize_options options_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_RESIZE_HPP
