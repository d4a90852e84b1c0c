// A picture of a batch, for seeing what the model sees.
#ifndef MILLRACE_LOAD_PREVIEW_HPP
#define MILLRACE_LOAD_PREVIEW_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/error.hpp"
#include "millrace/image/image.hpp"
#include "millrace/load/batch.hpp"
#include "millrace/load/transforms/normalize.hpp"

namespace millrace::inline v1 {
namespace detail {

/// Calls `visit(sample, x, y, channel, value)` for each value of a batch's images.
template <class T, class Visit>
void for_each_value(const batch<T>& shown, image_size size, std::size_t channels,
                    const Visit& visit) {
  const bool planar = shown.layout == layout::chw;
  const T* value = shown.images.data();
  for (std::size_t sample = 0; sample < shown.size(); ++sample) {
    for (std::size_t at = 0; at < size.area() * channels; ++at) {
      const std::size_t pixel = planar ? at % size.area() : at / channels;
      visit(sample, pixel % size.width, pixel / size.width,
            planar ? at / size.area() : at % channels, static_cast<float>(*value++));
    }
  }
}

}  // namespace detail

/// The images of a batch in a grid, in reading order, on white. A float batch is shown as the
/// levels from which `undone` makes its values.
template <class T>
[[nodiscard]] image preview(const batch<T>& shown,
                            const normalize& undone = normalize::imagenet()) {
  if (shown.images.size() == 0) {
    detail::fail(errc::invalid_argument, "there is nothing to preview: the records have no image");
  }
  constexpr std::size_t gap = 2;
  const image_size size = shown.geometry.front().output;
  const std::size_t channels = shown.images.size() / shown.size() / size.area();
  const auto columns = static_cast<std::size_t>(std::ceil(std::sqrt(shown.size())));
  const image_size cell{size.width + gap, size.height + gap};

  image sheet{
      {gap + columns * cell.width, gap + detail::ceil_div(shown.size(), columns) * cell.height},
      detail::plain_order(channels)};
  std::ranges::fill(sheet.values(), std::uint8_t{255});
  const auto paint = [&, view = sheet.view()](std::size_t sample, std::size_t x, std::size_t y,
                                              std::size_t channel, float value) {
    if constexpr (std::is_floating_point_v<T>) {
      value = 255 * (value * undone.stddev().values[channel] + undone.mean().values[channel]);
    }
    view.at(gap + sample % columns * cell.width + x,
            gap + sample / columns * cell.height + y)[channel] =
        static_cast<std::uint8_t>(std::lround(std::clamp(value, 0.0F, 255.0F)));
  };
  detail::for_each_value(shown, size, channels, paint);
  return sheet;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_PREVIEW_HPP
