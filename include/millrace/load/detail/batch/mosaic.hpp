// Lays out the four images of a mosaic.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_MOSAIC_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_MOSAIC_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "millrace/core/random.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/framing.hpp"
#include "millrace/load/mosaic.hpp"

namespace millrace::inline v1::detail {

/// Crops `picture` to the part that shows in `quadrant` (0 to 3, in reading order) of a mosaic of
/// `size` whose quadrants meet at `center`. Returns the crop's rectangle in the mosaic.
inline rectangle crop_to_quadrant(canvas& picture, std::size_t quadrant, image_size center,
                                  image_size size) {
  const bool right = quadrant % 2 == 1;
  const bool below = quadrant / 2 == 1;
  const image_size whole = picture.size();
  const std::size_t width = std::min(whole.width, right ? size.width - center.width : center.width);
  const std::size_t height =
      std::min(whole.height, below ? size.height - center.height : center.height);
  picture.crop({right ? 0 : whole.width - width, below ? 0 : whole.height - height, width, height});
  return {right ? center.width : center.width - width,
          below ? center.height : center.height - height, width, height};
}

/// Turns `picture` into the mosaic. Each `next_sample()` gives one more sample's canvas.
template <class NextSample>
void lay_out_mosaic(const mosaic& step, canvas& picture, random_stream& random,
                    const NextSample& next_sample) {
  const mosaic_options& options = step.options();
  const image_size size = step.size().empty() ? picture.size() : step.size();
  if (!random.chance(options.probability) || size.width < 2 || size.height < 2) {
    return crop_center(picture, size, options.fill);
  }
  const auto split = [&](std::size_t extent) {
    const double share = random.uniform(options.center.low, options.center.high);
    const auto place = static_cast<std::size_t>(std::rint(share * static_cast<double>(extent)));
    return std::clamp<std::size_t>(place, 1, extent - 1);
  };
  const image_size center{split(size.width), split(size.height)};
  const std::size_t own = random.below(4);
  const rectangle place = crop_to_quadrant(picture, own, center, size);
  picture.pad({place.left, place.top, size.width - place.right(), size.height - place.bottom()},
              options.fill);
  for (std::size_t quadrant = 0; quadrant < 4; ++quadrant) {
    if (quadrant == own) continue;
    canvas& other = next_sample();
    const rectangle placed = crop_to_quadrant(other, quadrant, center, size);
    picture.paste(other, placed.left, placed.top);
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_MOSAIC_HPP
