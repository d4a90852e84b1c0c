// The mapping from an original file to its stored image, as `augment` or `prepare` recorded it.
#ifndef MILLRACE_LOAD_DETAIL_STORED_GEOMETRY_HPP
#define MILLRACE_LOAD_DETAIL_STORED_GEOMETRY_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>

#include "millrace/core/error.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/image/geometry.hpp"
#include "millrace/record/field_value.hpp"

namespace millrace::inline v1::detail {

/// A `crop_geometry` as the elements of `augmented::geometry_field`. A .mill file in which no image
/// was warped stores only the first `unwarped_numbers`.
using stored_geometry = std::array<double, 16>;
inline constexpr std::size_t unwarped_numbers = 10;

inline stored_geometry to_stored(const crop_geometry& where) noexcept {
  const auto real = [](auto number) { return static_cast<double>(number); };
  const affine_map& warp = where.warp;
  return {real(where.source.width),
          real(where.source.height),
          real(where.output.width),
          real(where.output.height),
          where.left,
          where.top,
          where.width,
          where.height,
          real(where.flipped_horizontally),
          real(where.flipped_vertically),
          warp.xx,
          warp.xy,
          warp.x0,
          warp.yx,
          warp.yy,
          warp.y0};
}

inline crop_geometry geometry_from(const field_value& value) {
  const std::size_t bytes = value.bytes().size();
  if (bytes != sizeof(stored_geometry) && bytes != unwarped_numbers * sizeof(double)) {
    fail(errc::corrupt, "its geometry is ", value.type_name(), ", not float64[10] or float64[16]");
  }
  stored_geometry numbers = to_stored({});
  std::memcpy(numbers.data(), value.bytes().data(), bytes);
  const auto side = [&](std::size_t at) {
    return numbers[at] >= 0 && numbers[at] < 0x1p32 ? static_cast<std::size_t>(numbers[at]) : 0;
  };
  return {{side(0), side(1)},
          {side(2), side(3)},
          numbers[4],
          numbers[5],
          numbers[6],
          numbers[7],
          numbers[8] != 0,
          numbers[9] != 0,
          {numbers[10], numbers[11], numbers[12], numbers[13], numbers[14], numbers[15]}};
}

/// The geometry of an image of `size` that `prepare` stored: a crop and flips, or else a warp.
inline crop_geometry geometry_from(const image_placement& placed, image_size size) noexcept {
  const auto width = static_cast<double>(placed.original.width);
  const auto height = static_cast<double>(placed.original.height);
  const auto [x, y] = placed.top_left;
  const point across{placed.top_right.x - x, placed.top_right.y - y};
  const point down{placed.bottom_left.x - x, placed.bottom_left.y - y};
  if (across.y != 0 || down.x != 0) {
    return whole_geometry(
        placed.original, size,
        {across.x / width, down.x / height, x, across.y / width, down.y / height, y});
  }
  const double shown_width = static_cast<double>(size.width) * width / std::abs(across.x);
  const double shown_height = static_cast<double>(size.height) * height / std::abs(down.y);
  return {.source = placed.original,
          .output = size,
          .left = (0 - x) * width / across.x - (across.x < 0 ? shown_width : 0),
          .top = (0 - y) * height / down.y - (down.y < 0 ? shown_height : 0),
          .width = shown_width,
          .height = shown_height,
          .flipped_horizontally = across.x < 0,
          .flipped_vertically = down.y < 0};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_STORED_GEOMETRY_HPP
