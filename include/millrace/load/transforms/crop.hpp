// Crops and padding, with torchvision's meaning.
#ifndef MILLRACE_LOAD_TRANSFORMS_CROP_HPP
#define MILLRACE_LOAD_TRANSFORMS_CROP_HPP

#include <cstddef>
#include <string>

#include "millrace/core/random.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/framing.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {
namespace detail {

/// A rectangle of `size` at a uniformly random position inside `outer`.
inline rectangle place_at_random(image_size size, image_size outer, random_stream& random) {
  const std::size_t top = random.below(outer.height - size.height + 1);
  const std::size_t left = random.below(outer.width - size.width + 1);
  return {left, top, size.width, size.height};
}

}  // namespace detail

/// Keeps the middle. An image that is too small is first padded with black, as in torchvision.
class center_crop {
 public:
  explicit center_crop(image_size size) : size_{detail::checked_output_size(size, "center_crop")} {}
  center_crop(std::size_t width, std::size_t height) : center_crop(image_size{width, height}) {}

  void operator()(canvas& picture) const { detail::crop_center(picture, size_, {}); }

  [[nodiscard]] std::string describe() const { return detail::concat("center_crop(", size_, ")"); }

 private:
  image_size size_;
};

/// torchvision's Pad.
class pad {
 public:
  explicit pad(const margins& padding, color fill = {}, padding_mode mode = padding_mode::constant);
  pad(const margins& padding, padding_mode mode) : pad(padding, {}, mode) {}

  void operator()(canvas& picture) const { picture.pad(padding_, fill_, mode_); }

  [[nodiscard]] std::string describe() const;

 private:
  margins padding_;
  color fill_;
  padding_mode mode_;
};

struct random_crop_options {
  margins padding{};
  color fill{};
  /// Pads both sides of an axis by any shortfall. Without this, a shortfall is an error.
  bool pad_if_needed = false;
  millrace::padding_mode padding_mode = millrace::padding_mode::constant;
};

/// torchvision's RandomCrop: pads the image, then crops at a uniformly random place.
class random_crop {
 public:
  explicit random_crop(image_size size, const random_crop_options& options = {})
      : size_{detail::checked_output_size(size, "random_crop")}, options_{options} {}
  random_crop(std::size_t width, std::size_t height, const random_crop_options& options = {})
      : random_crop(image_size{width, height}, options) {}

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  image_size size_;
  random_crop_options options_;
};

struct random_resized_crop_options {
  double min_scale = 0.08;  ///< The crop's fraction of the image's area, drawn uniformly.
  double max_scale = 1;
  double min_ratio = 3.0 / 4;  ///< The crop's width over its height, drawn log-uniformly.
  double max_ratio = 4.0 / 3;
  millrace::filter filter = millrace::filter::bilinear;
};

/// torchvision's RandomResizedCrop. After ten draws that do not fit, it takes the largest central
/// crop of an allowed aspect ratio.
class random_resized_crop {
 public:
  explicit random_resized_crop(image_size size, const random_resized_crop_options& options = {});
  random_resized_crop(std::size_t width, std::size_t height,
                      const random_resized_crop_options& options = {})
      : random_resized_crop(image_size{width, height}, options) {}

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  static void check_range(const char* name, double low, double high);

  [[nodiscard]] rectangle draw(image_size outer, random_stream& random) const;

  image_size size_;
  random_resized_crop_options options_;
  double log_min_ratio_ = 0;
  double log_max_ratio_ = 0;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_CROP_HPP
