// Finds the image or the label among fields that may have other names.
#ifndef MILLRACE_DATASET_DETAIL_FIELD_CHOICE_HPP
#define MILLRACE_DATASET_DETAIL_FIELD_CHOICE_HPP

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/core/error.hpp"
#include "millrace/record/detail/column_names.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail {

[[noreturn]] inline void refuse_field(const field& found, std::string_view wanted) {
  fail(errc::mismatch, "field \"", found.name, "\" is ", found.type_name(), ", not ", wanted);
}

/// The name of the field that is the mask, if there is such a field.
inline std::string_view mask_field_name(const schema& described) {
  const auto assigned = described.metadata.find(mask_field_key);
  return assigned == described.metadata.end() ? std::string_view{"mask"} : assigned->second;
}

inline bool may_hold_image(const field& described) noexcept {
  return described.kind == field_kind::image || described.kind == field_kind::bytes ||
         described.shape.size() == 2 || described.shape.size() == 3;
}

/// Whether `assign_roles` marked the field as a raster.
inline bool is_raster(const schema& described, const std::string& name) {
  return described.metadata.contains(raster_key_prefix + name);
}

/// The image that `name` asks for. With no name, "image", or else the first that is neither the
/// mask nor a raster, or else the first raster, or else a lone "mask".
inline std::optional<std::size_t> choose_image(const schema& described, std::string_view name) {
  auto at = name.empty() ? described.find("image") : described.index_of(name);
  for (const bool takes_raster : {false, true}) {
    for (std::size_t other = 0; !at && other < described.fields.size(); ++other) {
      const field& each = described.fields[other];
      const bool is_picture =
          each.kind == field_kind::image && each.name != mask_field_name(described);
      if (is_raster(described, each.name) ? takes_raster : is_picture) at = other;
    }
  }
  if (!at) at = described.find("mask");
  if (!at) return std::nullopt;
  const field& found = described.fields[*at];
  if (found.kind == field_kind::image || is_raster(described, found.name)) return at;
  if (name.empty()) return std::nullopt;
  refuse_field(found, "image");
}

/// The first field with a name that labels go by: any other could as well be a width or an id.
inline std::optional<std::size_t> named_like_a_label(const schema& described) {
  for (const std::string_view name : label_keys) {
    if (const auto at = described.find(name)) return at;
  }
  return described.find("y");
}

/// The field that `name` asks for, or with no name the one named like a label, of whatever kind.
inline std::optional<std::size_t> find_label(const schema& described, std::string_view name) {
  return name.empty() ? named_like_a_label(described) : described.index_of(name);
}

enum class label_kinds { integer, integer_or_real };

/// The label that `name` asks for. With no name, the field named like one, if its kind will do.
inline std::optional<std::size_t> choose_label(const schema& described, std::string_view name,
                                               label_kinds allowed = label_kinds::integer) {
  const auto at = find_label(described, name);
  if (!at) return std::nullopt;
  const field& found = described.fields[*at];
  const bool reals_do = allowed == label_kinds::integer_or_real;
  if (found.kind == field_kind::integer || (reals_do && found.kind == field_kind::real)) return at;
  if (name.empty()) return std::nullopt;
  refuse_field(found, reals_do ? "integer or real" : "integer");
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_FIELD_CHOICE_HPP
