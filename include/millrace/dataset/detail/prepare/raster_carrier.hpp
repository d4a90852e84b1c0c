// Checks a sample's rasters, and moves them as the recipe moved its image.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_RASTER_CARRIER_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_RASTER_CARRIER_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "millrace/dataset/detail/prepare/image_result.hpp"
#include "millrace/dataset/detail/stored_raster.hpp"
#include "millrace/dataset/options.hpp"
#include "millrace/image/detail/formats/npy.hpp"
#include "millrace/image/detail/raster/plan.hpp"

namespace millrace::inline v1::detail {

/// Whether a record keeps the file of a raster that has not moved, and not its planes, which load
/// with no decoding. By default a file is worth its decoding if it saves half of the bytes.
inline bool keeps_raster_file(const field_value& given, const raster_view& decoded,
                              store_as store) {
  const bool is_file =
      given.kind() == field_kind::bytes ||
      (given.kind() == field_kind::image && given.image().encoding == image_encoding::encoded);
  if (!is_file || is_npy(given.bytes()) || store == store_as::raw) return false;
  return store == store_as::original || 2 * given.bytes().size() <= decoded.bytes();
}

/// Repeats on `plan` the resize, and then the crop or the padding, that made `frame`.
inline void place_raster(raster_plan& plan, const image_frame& frame, filter kind) {
  const image_placement& placed = frame.placed;
  const auto whole = [](double pixels) {
    return static_cast<std::size_t>(std::max(std::lround(pixels), 0L));
  };
  const auto [left, top] = placed.top_left;
  const double right = placed.top_right.x;
  const double bottom = placed.bottom_left.y;
  const image_size resized{whole(right - left), whole(bottom - top)};
  if (resized != placed.original) plan.resize(resized, kind);
  const margins added{whole(left), whole(top), whole(static_cast<double>(frame.size.width) - right),
                      whole(static_cast<double>(frame.size.height) - bottom)};
  if (added != margins{}) plan.pad(added, {}, padding_mode::constant);
  plan.crop({whole(-left), whole(-top), frame.size.width, frame.size.height});
}

/// The record's value for a further raster. It points into `given`, or into `memory`.
inline stored_image carry_raster(const raster_field& field, const field_value& given,
                                 const image_frame& frame, const prepare_options& options,
                                 std::vector<std::byte>& memory) {
  return naming_raster(field, [&] {
    raster scratch;
    const raster_view opened = field.read(given, scratch, options.decoding, frame.placed.original);
    raster_plan plan;
    plan.open(opened, frame.placed.original, {field.role.options.filter}, false);
    if (!frame.is_unmoved()) {
      place_raster(plan, frame, options.resize.value().options().filter);
    } else if (keeps_raster_file(given, opened, options.store)) {
      return stored_raster(given.bytes(), opened.size);
    }
    const raster_view& moved = frame.is_unmoved() ? opened : plan.settle();
    memory = encode_raster(moved);
    return stored_raster(memory, moved.size);
  });
}

/// Refuses the options that these rasters cannot follow.
inline void check_rasters_suit(const raster_fields& rasters, const prepare_options& options) {
  if (!options.steps.empty() && (rasters.image || !rasters.further.empty()))
    fail(errc::invalid_argument, "rasters follow a resize, but no preprocessing steps");
  if (rasters.image && (options.store == store_as::jpeg || options.decoding.channels != 3 ||
                        options.decoding.max_value)) {
    fail(errc::invalid_argument, "an image that is a raster keeps its own values, so it takes ",
         "neither `store=jpeg`, `channels` nor `max_value`");
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_RASTER_CARRIER_HPP
