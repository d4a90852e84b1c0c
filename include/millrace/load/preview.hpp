// A picture of a batch, for seeing what the model sees.
#ifndef MILLRACE_LOAD_PREVIEW_HPP
#define MILLRACE_LOAD_PREVIEW_HPP

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/image.hpp"
#include "millrace/load/batch.hpp"
#include "millrace/load/transforms/normalize.hpp"

namespace millrace::inline v1 {

namespace detail {

image draw_preview(batch_storage& shown, const normalize& undone);

}  // namespace detail

/// The images of a batch in a grid, in reading order, on white; with several views, a row for each
/// sample. A float batch is shown as the levels from which `undone` makes its values.
///
/// Masks are tinted by index, but for 0, and hatched where they hold 255 or 65535. Boxes have their
/// label's colour, and are dashed around a crowd. Points are dots.
template <class T>
[[nodiscard]] image preview(const batch<T>& shown,
                            const normalize& undone = normalize::imagenet()) {
  return detail::draw_preview(shown.storage(), undone);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_PREVIEW_HPP
