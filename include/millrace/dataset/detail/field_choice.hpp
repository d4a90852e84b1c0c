// Finds the image or the label among fields that may have other names.
#ifndef MILLRACE_DATASET_DETAIL_FIELD_CHOICE_HPP
#define MILLRACE_DATASET_DETAIL_FIELD_CHOICE_HPP

#include <cstddef>
#include <optional>
#include <string_view>

#include "millrace/core/error.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail {

[[noreturn]] inline void refuse_field(const field& found, std::string_view wanted) {
  fail(errc::mismatch, "field \"", found.name, "\" is ", found.type_name(), ", not ", wanted);
}

/// The image that `name` asks for. With no name "image", or if none is called so, the first.
inline std::optional<std::size_t> choose_image(const schema& described, std::string_view name) {
  const auto at = name.empty() ? described.find("image") : described.index_of(name);
  if (!at) return described.find(field_kind::image);
  if (described.fields[*at].kind == field_kind::image) return at;
  if (name.empty()) return std::nullopt;
  refuse_field(described.fields[*at], "image");
}

/// The first field with a name that labels go by: any other could as well be a width or an id.
inline std::optional<std::size_t> named_like_a_label(const schema& described) {
  for (const std::string_view name : {"label", "labels", "target", "class", "cls", "y"}) {
    if (const auto at = described.find(name)) return at;
  }
  return std::nullopt;
}

enum class label_kinds { integer, integer_or_real };

/// The label that `name` asks for. With no name, the field named like one, if its kind will do.
inline std::optional<std::size_t> choose_label(const schema& described, std::string_view name,
                                               label_kinds allowed = label_kinds::integer) {
  const auto at = name.empty() ? named_like_a_label(described) : described.index_of(name);
  if (!at) return std::nullopt;
  const field& found = described.fields[*at];
  const bool reals_do = allowed == label_kinds::integer_or_real;
  if (found.kind == field_kind::integer || (reals_do && found.kind == field_kind::real)) return at;
  if (name.empty()) return std::nullopt;
  refuse_field(found, reals_do ? "integer or real" : "integer");
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_FIELD_CHOICE_HPP
