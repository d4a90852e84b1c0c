// Mosaic (Bochkovskiy and others, 2020): the step of a pipeline that makes one image of four.
#ifndef MILLRACE_LOAD_MOSAIC_HPP
#define MILLRACE_LOAD_MOSAIC_HPP

#include <string>

#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

struct mosaic_options {
  double probability = 1;  ///< Otherwise the image is alone, cropped or padded about its middle.
  interval center = {0.25, 0.75};  ///< Where the four meet, as a fraction of each side.
  color fill = 114;
};

/// The sample and three others, drawn from the epoch's order, each go through the steps before this
/// one. They are laid with a corner at a random point of an image of `size`, and cut off at its
/// edges. Their masks, boxes and points come along; the label and other fields are the sample's.
class mosaic {
 public:
  /// With no size, that of the sample's own image.
  explicit mosaic(image_size size = {}, const mosaic_options& options = {});

  [[nodiscard]] image_size size() const noexcept { return size_; }
  [[nodiscard]] const mosaic_options& options() const noexcept { return options_; }

  [[nodiscard]] std::string describe() const;

 private:
  image_size size_;
  mosaic_options options_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_MOSAIC_HPP
