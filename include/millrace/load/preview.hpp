// A picture of a batch, for seeing what the model sees.
#ifndef MILLRACE_LOAD_PREVIEW_HPP
#define MILLRACE_LOAD_PREVIEW_HPP

#include <cstddef>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/image.hpp"
#include "millrace/load/batch.hpp"
#include "millrace/load/transforms/normalize.hpp"

namespace millrace::inline v1 {

namespace detail {

MILLRACE_ON_USE
image draw_preview(const std::vector<view_contents>& views, bool floats, layout order,
                   const normalize& undone);

}  // namespace detail

/// The images of a batch in a grid, in reading order, on white; with several views, a row for each
/// sample. A float batch is shown as the levels from which `undone` makes its values.
///
/// Masks are tinted by index, but for 0, and hatched where they hold 255 or 65535. Boxes have their
/// label's colour, and are dashed around a crowd. Points are dots.
template <class T>
[[nodiscard]] image preview(const batch<T>& shown,
                            const normalize& undone = normalize::imagenet()) {
  std::vector<detail::view_contents> views;
  views.reserve(shown.views());
  for (std::size_t view = 0; view < shown.views(); ++view) views.push_back(shown.contents(view));
  return detail::draw_preview(views, sizeof(T) != 1, shown.layout, undone);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_PREVIEW_HPP
