// How a convolution's window moves over an image.
#ifndef MILLRACE_CONV_OPTIONS_HPP
#define MILLRACE_CONV_OPTIONS_HPP

#include <cstddef>

namespace millrace::inline v1 {

/// A stride or a dilation. One number means both axes.
struct window_step {
  constexpr window_step(std::size_t both) noexcept : y{both}, x{both} {}
  constexpr window_step(std::size_t down, std::size_t across) noexcept : y{down}, x{across} {}

  std::size_t y;
  std::size_t x;
};

/// The border around an image: one number for every side, two for the axes, or four.
struct window_padding {
  constexpr window_padding(std::size_t all) noexcept : window_padding{all, all} {}
  constexpr window_padding(std::size_t y, std::size_t x) noexcept : window_padding{y, x, y, x} {}
  constexpr window_padding(std::size_t above, std::size_t before, std::size_t below,
                           std::size_t after) noexcept
      : top{above}, left{before}, bottom{below}, right{after} {}

  std::size_t top;
  std::size_t left;
  std::size_t bottom;
  std::size_t right;
};

/// As in PyTorch's `conv2d` and ONNX's `Conv`. The padding is zeros.
struct conv_options {
  window_step stride = 1;
  window_padding padding = 0;
  window_step dilation = 1;
  std::size_t groups = 1;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_OPTIONS_HPP
