// The steps of detection recipes: YOLO's letterbox, and those of torchvision's references.
#ifndef MILLRACE_LOAD_TRANSFORMS_DETECTION_HPP
#define MILLRACE_LOAD_TRANSFORMS_DETECTION_HPP

#include <cstddef>
#include <string>
#include <vector>

#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

struct letterbox_options {
  millrace::filter filter = millrace::filter::bilinear;
  color fill = 114;
  bool enlarge = true;  ///< If false, a small image is only padded.
  bool center = true;   ///< If false, all padding is on the right and at the bottom.
  /// Unless 0, whole multiples of this are left out of the padding, so sizes vary with the image.
  std::size_t stride = 0;
};

/// YOLO's letterbox: resizes to fit inside `size`, with the free side rounded to nearest, and pads.
class letterbox {
 public:
  explicit letterbox(image_size size, const letterbox_options& options = {});

  void operator()(canvas& picture) const;

  [[nodiscard]] std::string describe() const;

 private:
  image_size size_;
  letterbox_options options_;
};

struct random_shortest_size_options {
  std::size_t max_size = 0;  ///< Unless 0, the longer side is at most this.
  millrace::filter filter = millrace::filter::bilinear;
};

/// torchvision's RandomShortestSize: resizes so that the shorter side is one of `sides`.
class random_shortest_size {
 public:
  explicit random_shortest_size(std::vector<std::size_t> sides,
                                const random_shortest_size_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  std::vector<std::size_t> sides_;
  random_shortest_size_options options_;
};

struct random_iou_crop_options {
  interval scale = {0.3, 1};  ///< Each side's fraction of the image's.
  interval ratio = {0.5, 2};  ///< The crop's width over its height.
  /// The thresholds, of which one is drawn. One of 1 or more leaves the image as it is.
  std::vector<double> min_ious = {0, 0.1, 0.3, 0.5, 0.7, 0.9, 1};
  std::size_t trials = 40;  ///< Crops to try before another threshold is drawn.
};

/// torchvision's RandomIoUCrop, from SSD (Liu and others, 2016): a crop that holds the centre of a
/// box, and overlaps that box by a threshold. Boxes whose centres are outside it are dropped. An
/// image stays as it is if it has no boxes, or if 100 thresholds in a row find no crop.
class random_iou_crop {
 public:
  explicit random_iou_crop(random_iou_crop_options options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  /// One trial. Empty if it fails.
  [[nodiscard]] rectangle draw(canvas& picture, double min_iou, random_stream& random) const;

  random_iou_crop_options options_;
};

struct random_zoom_out_options {
  color fill{};
  interval side_range = {1, 4};  ///< The factor by which both sides grow.
  double probability = 0.5;
};

/// torchvision's RandomZoomOut, from SSD: puts the image at a random place in a larger one.
class random_zoom_out {
 public:
  explicit random_zoom_out(const random_zoom_out_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  random_zoom_out_options options_;
};

struct photometric_distort_options {
  interval brightness = {0.875, 1.125};  ///< These three are factors.
  interval contrast = {0.5, 1.5};
  interval saturation = {0.5, 1.5};
  interval hue = {-0.05, 0.05};  ///< A fraction of the colour wheel.
  double probability = 0.5;      ///< Of each adjustment, and of shuffling the channels.
};

/// torchvision's RandomPhotometricDistort, from SSD. Contrast comes second or fourth.
class random_photometric_distort {
 public:
  explicit random_photometric_distort(const photometric_distort_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  photometric_distort_options options_;
};

/// torchvision's SanitizeBoundingBoxes: drops the boxes that are, at this step, narrower or lower
/// than `min_size` pixels or smaller than `min_area`, with their labels.
class sanitize_bounding_boxes {
 public:
  explicit sanitize_bounding_boxes(double min_size = 1, double min_area = 1);

  void operator()(canvas& picture) const;

  [[nodiscard]] std::string describe() const;

 private:
  double min_size_;
  double min_area_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_DETECTION_HPP
