// The names of columns, keys and fields that suggest a role, each list in order of preference.
#ifndef MILLRACE_RECORD_DETAIL_COLUMN_NAMES_HPP
#define MILLRACE_RECORD_DETAIL_COLUMN_NAMES_HPP

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "millrace/core/detail/text.hpp"

namespace millrace::inline v1::detail {

/// In the metadata: the name of the field that is the mask, if that is not "mask".
inline constexpr const char* mask_field_key = "millrace.mask_field";

/// Written without the separators that `find_mask_name` drops.
inline constexpr std::string_view mask_names[] = {
    "mask",         "maskpath",     "maskfile",         "maskfilename",     "maskname",
    "masks",        "segmentation", "segmentationpath", "segmentationmask", "segmentationmap",
    "semanticmask", "seg",          "segmask",          "segmap",           "labelmask",
    "labelmap",     "gtmask",       "annotation"};

/// The position of the likeliest name of a mask, such as "segmentation_mask" or "mask.png".
inline std::optional<std::size_t> find_mask_name(std::span<const std::string> names) {
  for (const std::string_view wanted : mask_names) {
    for (std::size_t at = 0; at < names.size(); ++at) {
      std::string key = ascii_lower_case(names[at].substr(0, names[at].rfind('.')));
      std::erase_if(key, [](unsigned char sign) {
        return sign == '_' || sign == '-' || sign == '#' || sign <= ' ';
      });
      if (key == wanted) return at;
    }
  }
  return std::nullopt;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_COLUMN_NAMES_HPP
