// Rotation, shear, translation and scaling, with torchvision's meaning.
#ifndef MILLRACE_LOAD_TRANSFORMS_AFFINE_HPP
#define MILLRACE_LOAD_TRANSFORMS_AFFINE_HPP

#include <optional>
#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

struct affine_options {
  double degrees = 0;    ///< Clockwise, as in torchvision's `affine`.
  point translate = {};  ///< In pixels.
  double scale = 1;
  point shear = {};                                     ///< In degrees, along each axis.
  std::optional<point> center = {};                     ///< By default the middle of the image.
  millrace::filter filter = millrace::filter::nearest;  ///< Or `bilinear`.
  color fill{};
};

/// torchvision's `affine`: shears, rotates and scales about the centre, then translates. The output
/// has the input's size.
class affine {
 public:
  explicit affine(const affine_options& options);

  void operator()(canvas& picture) const;

  [[nodiscard]] std::string describe() const;

 private:
  affine_options options_;
};

struct random_affine_options {
  interval degrees = {};
  point translate = {};  ///< The most either way, as a fraction of the width and of the height.
  interval scale = {1, 1};
  interval shear_x = {};
  interval shear_y = {};
  std::optional<point> center = {};
  millrace::filter filter = millrace::filter::nearest;
  color fill{};
};

/// torchvision's RandomAffine: an `affine` by random amounts, which translates by whole pixels.
class random_affine {
 public:
  explicit random_affine(const random_affine_options& options);

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  random_affine_options options_;
};

struct rotation_options {
  bool expand = false;  ///< The output grows to hold all of the image. Not with `center`.
  std::optional<point> center = {};
  millrace::filter filter = millrace::filter::nearest;
  color fill{};
};

/// torchvision's RandomRotation: counter-clockwise, by an angle in degrees.
class random_rotation {
 public:
  explicit random_rotation(interval degrees, const rotation_options& options = {});
  /// Up to `degrees` either way.
  explicit random_rotation(double degrees, const rotation_options& options = {})
      : random_rotation(interval::around(degrees), options) {}

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  interval degrees_;
  rotation_options options_;
};

struct scale_jitter_options {
  interval scale = {0.1, 2};
  millrace::filter filter = millrace::filter::bilinear;
};

/// torchvision's ScaleJitter: resizes to fit inside `target` times a random scale, and keeps the
/// aspect ratio. Follow it with a `random_crop` that has `pad_if_needed`.
class scale_jitter {
 public:
  explicit scale_jitter(image_size target, const scale_jitter_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  image_size target_;
  scale_jitter_options options_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_AFFINE_HPP
