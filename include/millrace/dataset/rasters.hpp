// The fields of a record that are rasters.
#ifndef MILLRACE_DATASET_RASTERS_HPP
#define MILLRACE_DATASET_RASTERS_HPP

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/raster.hpp"
#include "millrace/record/field_value.hpp"

namespace millrace::inline v1 {

/// Makes a field a raster: the image itself, or a further one that follows the image's geometry.
struct raster_role {
  std::string field = {};
  raster_options options = {};
  std::optional<millrace::layout> layout = {};  ///< As in `raster_decoding`.
  /// For a list of images: the folder that has each image's raster, paired as masks are. Without
  /// it, `field` is "image" or a column of paths.
  std::filesystem::path folder = {};

  /// From "FIELD[:OPTION...][=FOLDER]". An option is a filter, a layout or "at-image-size".
  static raster_role parse(std::string_view text);

  /// Takes options in that form, separated by colons.
  void set_options(std::string_view text);
  [[nodiscard]] std::string options_text() const;
};

/// A field that is a raster.
struct raster_field {
  std::size_t position = 0;
  raster_role role = {};

  /// `image` is the size of its record's image, if that is known. The result lies in `value` or in
  /// `scratch`.
  [[nodiscard]] raster_view read(const field_value& value, raster& scratch,
                                 const decode_options& decoding = {}, image_size image = {}) const;
};

struct raster_fields {
  std::optional<raster_field> image = {};
  std::vector<raster_field> further = {};  ///< Those that follow the image, and are not still.

  /// As `assign_roles` said. `image` is the position of the image, if there is one.
  static raster_fields of(const schema& described, std::optional<std::size_t> image);

  /// Null unless the field at `position` is one of them.
  [[nodiscard]] const raster_field* find(std::size_t position) const noexcept;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_RASTERS_HPP
