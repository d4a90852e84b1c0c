// How a record holds a raster that `prepare` or `augment` has written.
#ifndef MILLRACE_DATASET_DETAIL_STORED_RASTER_HPP
#define MILLRACE_DATASET_DETAIL_STORED_RASTER_HPP

#include <cstddef>
#include <span>

#include "millrace/core/error.hpp"
#include "millrace/dataset/rasters.hpp"

namespace millrace::inline v1::detail {

/// Gives each raster's field the kind that holds a file and its size.
inline void store_as_files(schema& described, const raster_fields& rasters) {
  for (std::size_t at = 0; at < described.fields.size(); ++at) {
    if (rasters.find(at) != nullptr) described.fields[at] = field::image(described.fields[at].name);
  }
}

inline stored_image stored_raster(std::span<const std::byte> file, image_size size) noexcept {
  return {file, image_encoding::encoded, size.width, size.height};
}

/// Runs `action`, and prefixes the raster's name to any error.
template <class Action>
auto naming_raster(const raster_field& raster, const Action& action) {
  try {
    return action();
  } catch (const error& failure) {
    fail(failure.code(), "its raster \"", raster.role.field, "\": ", failure.what());
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_STORED_RASTER_HPP
