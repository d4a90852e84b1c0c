// More views of calibration images: random resized crops, flips and swaps of colours. The odder
// ones excite features that a few hundred photos leave idle, and that a refit would else drop.
#ifndef MILLRACE_COMPRESS_DETAIL_AUGMENT_HPP
#define MILLRACE_COMPRESS_DETAIL_AUGMENT_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "millrace/core/random.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/net/detail/quantize/samples.hpp"

namespace millrace::inline v1::detail {

/// Finds the axes of a batch of images in NCHW or NHWC, with 1, 3 or 4 channels.
struct image_axes {
  static std::optional<image_axes> of(const network_input& input) {
    const auto is_channels = [](std::size_t extent) { return extent <= 4 && extent != 2; };
    const std::span shape = input.shape();
    if (shape.size() != 4 || is_channels(shape[1]) == is_channels(shape[3])) return std::nullopt;
    if (is_channels(shape[1])) return {{shape[0], shape[1], shape[2], shape[3], 1}};
    return {{shape[0], 1, shape[1], shape[2], shape[3]}};
  }

  std::size_t images;
  std::size_t planes;  ///< Of each image.
  std::size_t height;
  std::size_t width;
  std::size_t interleaved;  ///< Values in each pixel of a plane.
};

/// Bilinear sampling along one axis, of a random window that covers half of it or more.
struct zoomed_axis {
  struct source {
    std::size_t before;
    std::size_t after;
    float weight;  ///< Of `after`.
  };

  zoomed_axis(std::size_t extent, double flip_chance, random_stream& random) {
    const double zoom = random.uniform(0.5, 1);
    const bool flips = random.chance(flip_chance);
    const auto last = static_cast<double>(extent - 1);
    const double start = random.uniform(0, (1 - zoom) * last);
    for (std::size_t i = 0; i < extent; ++i) {
      const double place = start + zoom * static_cast<double>(flips ? extent - 1 - i : i);
      const auto before = std::min(static_cast<std::size_t>(place), extent - 1);
      sources.push_back({before, std::min(before + 1, extent - 1),
                         static_cast<float>(place - static_cast<double>(before))});
    }
  }

  std::vector<source> sources;
};

template <class Pixel>
network_input random_view(const network_input& input, const image_axes& axes,
                          random_stream& random) {
  const zoomed_axis down{axes.height, 0.3, random};
  const zoomed_axis across{axes.width, 0.5, random};
  std::array<std::size_t, 4> channels{0, 1, 2, 3};  // The source of each.
  if (axes.planes * axes.interleaved >= 3 && random.chance(0.7)) {
    std::swap(channels[2], channels[random.below(3)]);
    std::swap(channels[1], channels[random.below(2)]);
  }
  auto view = dynamic_tensor<Pixel>::from_shape(input.shape());
  Pixel* to = view.data();
  const std::size_t pitch = axes.width * axes.interleaved;
  for (std::size_t n = 0; n < axes.images * axes.planes; ++n) {
    const std::size_t own = n % axes.planes;
    const Pixel* const plane =
        reinterpret_cast<const Pixel*>(input.bytes().data()) +
        (axes.planes > 1 ? n - own + channels[own] : n) * axes.height * pitch;
    for (const auto& y : down.sources) {
      for (const auto& x : across.sources) {
        for (std::size_t c = 0; c < axes.interleaved; ++c) {
          const auto in_row = [&](std::size_t row) {
            const Pixel* const values =
                plane + row * pitch + (axes.interleaved > 1 ? channels[c] : 0);
            const float left = values[x.before * axes.interleaved];
            return left + x.weight * (values[x.after * axes.interleaved] - left);
          };
          const float top = in_row(y.before);
          const float value = top + y.weight * (in_row(y.after) - top);
          *to++ = static_cast<Pixel>(std::is_integral_v<Pixel> ? value + 0.5F : value);
        }
      }
    }
  }
  return network_input{view}.copy();
}

/// Whether `sample` is images alone. Another input, such as a mask, would have to move with them.
inline bool can_augment(const calibration_sample& sample) {
  if (sample.inputs.size() != 1 || !image_axes::of(sample.inputs[0])) return false;
  return sample.inputs[0].kind() == element_kind::real ||
         sample.inputs[0].kind() == element_kind::uint8;
}

/// The samples themselves come first, and then random views of each in turn.
inline std::vector<network_input> view_of(sample_span samples, std::size_t number) {
  const calibration_sample& sample = samples[number % samples.size()];
  if (number < samples.size() || !can_augment(sample)) return sample.inputs;
  const network_input& input = sample.inputs[0];
  random_stream random{number};
  return {(input.kind() == element_kind::real
               ? random_view<float>
               : random_view<std::uint8_t>)(input, *image_axes::of(input), random)};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COMPRESS_DETAIL_AUGMENT_HPP
