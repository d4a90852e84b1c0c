// The operations that a canvas has noted and not yet carried out.
#ifndef MILLRACE_IMAGE_DETAIL_RENDER_PLAN_HPP
#define MILLRACE_IMAGE_DETAIL_RENDER_PLAN_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/axis_plan.hpp"
#include "millrace/image/filter.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

/// Goes into cache keys. Raise it with any change to the pixels that the same input gives.
inline constexpr int pixel_algorithm_version = 3;

struct render_plan {
  [[nodiscard]] image_size size() const noexcept { return {x.size(), y.size()}; }
  [[nodiscard]] bool resizes() const noexcept { return x.resizes() || y.resizes(); }
  [[nodiscard]] bool pads() const noexcept { return x.pads() || y.pads(); }
  [[nodiscard]] bool flips() const noexcept { return x.flipped || y.flipped; }

  /// Forgets the operations, and starts from an image of `extent`.
  void restart(image_size extent) noexcept {
    x = axis_plan::whole(extent.width);
    y = axis_plan::whole(extent.height);
  }

  /// How far the decoder may shrink. Below twice the target, its aliasing would begin to show.
  [[nodiscard]] std::size_t max_shrink() const noexcept {
    if (!options.scaled_decoding || kind == filter::nearest) return 1;
    return std::max<std::size_t>(std::min(x.length / x.resized, y.length / y.resized) / 2, 1);
  }

  axis_plan x;
  axis_plan y;
  filter kind = filter::bilinear;
  color fill;
  decode_options options;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RENDER_PLAN_HPP
