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

/// Cuts `picture` to what shows in `quarter` (0 to 3, in reading order) of an image of `size` whose
/// quarters meet at `meeting`, and returns its place there.
inline rectangle fit_to_quarter(canvas& picture, std::size_t quarter, image_size meeting,
                                image_size size) {
  const bool right = quarter % 2 == 1;
  const bool below = quarter / 2 == 1;
  const image_size whole = picture.size();
  const std::size_t width =
      std::min(whole.width, right ? size.width - meeting.width : meeting.width);
  const std::size_t height =
      std::min(whole.height, below ? size.height - meeting.height : meeting.height);
  picture.crop({right ? 0 : whole.width - width, below ? 0 : whole.height - height, width, height});
  return {right ? meeting.width : meeting.width - width,
          below ? meeting.height : meeting.height - height, width, height};
}

/// Makes `picture` the mosaic. Each call of `another()` gives the canvas of a further sample.
template <class Another>
void lay_out_mosaic(const mosaic& step, canvas& picture, random_stream& random,
                    const Another& another) {
  const mosaic_options& options = step.options();
  const image_size size = step.size().empty() ? picture.size() : step.size();
  if (!random.chance(options.probability) || size.width < 2 || size.height < 2) {
    pad_to(picture, size, options.fill);
    return crop_center(picture, size);
  }
  const auto split = [&](std::size_t extent) {
    const double share = random.uniform(options.center.low, options.center.high);
    const auto place = static_cast<std::size_t>(std::rint(share * static_cast<double>(extent)));
    return std::clamp<std::size_t>(place, 1, extent - 1);
  };
  const image_size meeting{split(size.width), split(size.height)};
  const std::size_t own = random.below(4);
  const rectangle place = fit_to_quarter(picture, own, meeting, size);
  picture.pad({place.left, place.top, size.width - place.right(), size.height - place.bottom()},
              options.fill);
  for (std::size_t quarter = 0; quarter < 4; ++quarter) {
    if (quarter == own) continue;
    canvas& other = another();
    const rectangle its = fit_to_quarter(other, quarter, meeting, size);
    picture.paste(other, its.left, its.top);
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_MOSAIC_HPP
