// Centred crops and padding, which resizes and transforms share.
#ifndef MILLRACE_IMAGE_DETAIL_FRAMING_HPP
#define MILLRACE_IMAGE_DETAIL_FRAMING_HPP

#include <algorithm>
#include <cstddef>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/image/canvas.hpp"

namespace millrace::inline v1::detail {

inline image_size checked_size(image_size size, const char* owner) {
  if (size.empty())
    fail(errc::invalid_argument, owner, " needs a size of at least 1x1, not ", size);
  return size;
}

/// The same for a step whose result is at least of `size`.
inline image_size checked_output_size(image_size size, const char* owner) {
  constexpr std::size_t most_pixels = std::size_t{1} << 28U;
  constexpr std::size_t longest_side = 65536;  // A resize holds every input row at the new width.
  if (std::max(size.width, size.height) > longest_side || size.area() > most_pixels) {
    fail(errc::limit_exceeded, owner, " would give at least ", size,
         ", which is over the limit of ", most_pixels, " pixels, or ", longest_side, " a side");
  }
  return checked_size(size, owner);
}

inline std::string color_text(color paint) {
  return concat(int{paint.red}, "/", int{paint.green}, "/", int{paint.blue});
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

/// Pads and crops as torchvision's `center_crop` does, whose halves round to even.
inline void crop_center(canvas& picture, image_size size, color fill) {
  pad_to(picture, size, fill);
  const auto half = [](std::size_t spare) { return spare / 2 + (spare % 4 == 3 ? 1 : 0); };
  picture.crop({half(picture.size().width - size.width), half(picture.size().height - size.height),
                size.width, size.height});
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_FRAMING_HPP
