// The definitions behind rasters.hpp.
#ifndef MILLRACE_DATASET_RASTERS_IPP
#define MILLRACE_DATASET_RASTERS_IPP

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/dataset/rasters.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/image/detail/formats/npy.hpp"
#include "millrace/record/detail/column_names.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE raster_role raster_role::parse(std::string_view text) {
  raster_role made;
  if (const std::size_t sign = text.find('='); sign != std::string_view::npos) {
    made.folder = text.substr(sign + 1);
    text = text.substr(0, sign);
  }
  made.field = text.substr(0, text.find(':'));
  if (made.field.empty()) detail::fail(errc::invalid_argument, "a raster needs a field's name");
  made.set_options(text.substr(made.field.size()));
  return made;
}

MILLRACE_INLINE void raster_role::set_options(std::string_view text) {
  static constexpr filter filters[] = {filter::bilinear, filter::bicubic, filter::nearest};
  for (const std::string_view word : detail::split_at(text, ':')) {
    const auto* const named = std::find_if(std::begin(filters), std::end(filters),
                                           [&](filter kind) { return to_string(kind) == word; });
    if (named != std::end(filters)) {
      options.filter = *named;
    } else if (word == "chw" || word == "hwc") {
      layout = word == "chw" ? millrace::layout::chw : millrace::layout::hwc;
    } else if (word == "at-image-size") {
      options.at_image_size = true;
    } else if (!word.empty()) {
      detail::fail(errc::invalid_argument, "a raster has no option \"", word,
                   "\", only nearest, bilinear, bicubic, chw, hwc and at-image-size");
    }
  }
}

MILLRACE_INLINE std::string raster_role::options_text() const {
  std::string text;
  if (options.filter) text += detail::concat(':', to_string(*options.filter));
  if (layout) text += *layout == millrace::layout::chw ? ":chw" : ":hwc";
  if (options.at_image_size) text += ":at-image-size";
  return text;
}

MILLRACE_INLINE raster_view raster_field::read(const field_value& value, raster& scratch,
                                               const decode_options& decoding,
                                               image_size image) const {
  raster_decoding how{decoding, role.layout, image};
  if (value.kind() == field_kind::array)
    return detail::raster_of_array(value.bytes(), value.element(), value.shape(), scratch, how);
  if (value.kind() == field_kind::image && value.image().encoding == image_encoding::raw) {
    how.layout = layout::hwc;
    return detail::raster_of_array(value.bytes(), element_type::uint8, value.shape(), scratch, how);
  }
  // A .npy whose size the record gives is from `encode_raster`, whatever its source's layout was.
  if (value.kind() == field_kind::image && value.image().width != 0 &&
      detail::is_npy(value.bytes()))
    how.layout = layout::chw;
  return decode_raster(value.bytes(), scratch, how);
}

MILLRACE_INLINE raster_fields raster_fields::of(const schema& described,
                                                std::optional<std::size_t> image) {
  raster_fields found;
  for (std::size_t at = 0; image && at < described.fields.size(); ++at) {
    const std::string& name = described.fields[at].name;
    const auto marked = described.metadata.find(detail::raster_key_prefix + name);
    if (marked == described.metadata.end() || (at != image && detail::is_still(described, name)))
      continue;
    raster_field& added =
        at == image ? found.image.emplace(raster_field{}) : found.further.emplace_back();
    added = {at, {name}};
    added.role.set_options(marked->second);
  }
  return found;
}

MILLRACE_INLINE const raster_field* raster_fields::find(std::size_t position) const noexcept {
  if (image && image->position == position) return &*image;
  const auto found = std::find_if(further.begin(), further.end(), [&](const raster_field& each) {
    return each.position == position;
  });
  return found == further.end() ? nullptr : &*found;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_RASTERS_IPP
