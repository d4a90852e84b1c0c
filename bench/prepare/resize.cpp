// Millrace's side of resize.py, which loads it as a shared library and times both sides alike.
#include <cstddef>
#include <cstdint>

#include "millrace/image/canvas.hpp"

namespace mr = millrace;

/// Resizes `box` (left, top, right, bottom) of an RGB image to a square of `side`.
extern "C" void crop_and_resize(const std::uint8_t* pixels, std::size_t width, std::size_t height,
                                const std::size_t* box, std::size_t side, bool bicubic,
                                std::uint8_t* out) {
  static mr::canvas picture;
  picture.open({pixels, {width, height}});
  picture.crop({box[0], box[1], box[2] - box[0], box[3] - box[1]});
  picture.resize(side, bicubic ? mr::filter::bicubic : mr::filter::bilinear);
  picture.write(out, mr::layout::hwc);
}
