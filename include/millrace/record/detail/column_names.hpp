// The names of columns, keys and fields that suggest a role, each list in order of preference.
#ifndef MILLRACE_RECORD_DETAIL_COLUMN_NAMES_HPP
#define MILLRACE_RECORD_DETAIL_COLUMN_NAMES_HPP

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/text.hpp"

namespace millrace::inline v1::detail {

/// In the metadata: the name of the field that is the mask, if that is not "mask".
inline constexpr const char* mask_field_key = "millrace.mask_field";
/// In the metadata, before the name of a field that does not move with the image.
inline constexpr const char* still_key_prefix = "millrace.still.";
/// In the metadata, before the name of a field that is a raster. The value is its options.
inline constexpr const char* raster_key_prefix = "millrace.raster.";

// Among a record's fields and a sample's keys, spelt exactly so. A PNG may be the mask.
inline constexpr std::string_view image_keys[] = {"image", "img", "pixel_values", "jpg", "jpeg",
                                                  "webp",  "tif", "tiff",         "png"};
inline constexpr std::string_view label_keys[] = {"label", "labels", "target",
                                                  "class", "cls",    "fine_label"};

// These are matched by `column_key`. The headers are a manifest's.
inline constexpr std::string_view path_headers[] = {
    "path", "imagepath", "imgpath", "filepath", "filename", "imagefile", "file",    "image",
    "img",  "imagename", "fname",   "photo",    "picture",  "name",      "imageid", "id"};
inline constexpr std::string_view label_headers[] = {
    "label",    "labels",       "class",  "classname", "labelname", "classlabel",
    "category", "categoryname", "target", "classid",   "labelid",   "categoryid"};
inline constexpr std::string_view mask_names[] = {
    "mask",         "maskpath",     "maskfile",         "maskfilename",     "maskname",
    "masks",        "segmentation", "segmentationpath", "segmentationmask", "segmentationmap",
    "semanticmask", "seg",          "segmask",          "segmap",           "labelmask",
    "labelmap",     "gtmask",       "annotation"};

/// What two spellings of one name share: "# Image Path" gives "imagepath".
inline std::string column_key(std::string_view name) {
  std::string key = ascii_lower_case(name.substr(name.starts_with('#') ? 1 : 0));
  std::erase_if(key, [](unsigned char sign) { return sign == '_' || sign == '-' || sign <= ' '; });
  return key;
}

/// The position in `columns` of the earliest of `names` that is there, in any spelling.
inline std::optional<std::size_t> find_column(std::span<const std::string> columns,
                                              std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    const std::string key = column_key(name);
    const auto found = std::find_if(columns.begin(), columns.end(), [&](const std::string& column) {
      return column_key(column) == key;
    });
    if (found != columns.end()) return found - columns.begin();
  }
  return std::nullopt;
}

/// The position of the likeliest name of a mask, such as "segmentation_mask" or "mask.png".
inline std::optional<std::size_t> find_mask_name(std::vector<std::string> names) {
  for (std::string& name : names) name = name.substr(0, name.rfind('.'));
  return find_column(names, mask_names);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_COLUMN_NAMES_HPP
