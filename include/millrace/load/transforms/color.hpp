// ColorJitter, conversions to grey, and Cutout. None of them moves a pixel.
#ifndef MILLRACE_LOAD_TRANSFORMS_COLOR_HPP
#define MILLRACE_LOAD_TRANSFORMS_COLOR_HPP

#include <cstddef>
#include <string>

#include "millrace/core/random.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/framing.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

/// How far each adjustment may vary. 0 switches it off.
struct color_jitter_options {
  double brightness = 0;  ///< These three give a factor from `max(0, 1 - x)` to `1 + x`.
  double contrast = 0;
  double saturation = 0;
  double hue = 0;  ///< A fraction of the colour wheel, either way. At most 0.5.
};

/// torchvision's ColorJitter: the four adjustments by random amounts, in a random order.
class color_jitter {
 public:
  explicit color_jitter(const color_jitter_options& options) : options_{options} {
    for (const double amount : {options.brightness, options.contrast, options.saturation}) {
      detail::checked(amount, 0, 1e9, "color_jitter", "amounts");
    }
    detail::checked(options.hue, 0, 0.5, "color_jitter", "hue");
  }

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const {
    using detail::exact_text;
    return detail::concat("color_jitter(brightness ", exact_text(options_.brightness),
                          ", contrast ", exact_text(options_.contrast), ", saturation ",
                          exact_text(options_.saturation), ", hue ", exact_text(options_.hue), ")");
  }

 private:
  color_jitter_options options_;
};

/// Converts to grey, in one channel or in three equal ones.
class grayscale {
 public:
  explicit grayscale(std::size_t channels = 1) : channels_{channels} {
    if (channels == 1 || channels == 3) return;
    detail::fail(errc::invalid_argument, "grayscale gives 1 or 3 channels, not ", channels);
  }

  void operator()(canvas& picture) const {
    picture.set_channels(1);
    picture.set_channels(channels_);
  }

  [[nodiscard]] std::string describe() const {
    return detail::concat("grayscale(", channels_, ")");
  }

 private:
  std::size_t channels_;
};

/// Converts to grey with the given probability, and keeps the number of channels.
class random_grayscale {
 public:
  explicit random_grayscale(double probability = 0.1)
      : probability_{detail::checked_probability(probability, "random_grayscale")} {}

  void operator()(canvas& picture, random_stream& random) const {
    if (random.chance(probability_)) grayscale{picture.channels()}(picture);
  }

  [[nodiscard]] std::string describe() const {
    return detail::step_text("random_grayscale", probability_);
  }

 private:
  double probability_;
};

struct cutout_options {
  double probability = 1;
  color fill{};
};

/// Fills a rectangle that is centred on a random pixel, and clipped at the image's edges
/// (DeVries and Taylor, 2017).
class cutout {
 public:
  explicit cutout(image_size size, const cutout_options& options = {})
      : size_{detail::checked_size(size, "cutout")},
        probability_{detail::checked_probability(options.probability, "cutout")},
        fill_{options.fill} {}

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const {
    return detail::concat("cutout(", size_, ", probability ", detail::exact_text(probability_),
                          ", fill ", detail::color_text(fill_), ")");
  }

 private:
  image_size size_;
  double probability_;
  color fill_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_COLOR_HPP
