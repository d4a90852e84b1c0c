// Finds the image or the label among fields that may have other names.
#ifndef MILLRACE_DATASET_USUAL_FIELD_HPP
#define MILLRACE_DATASET_USUAL_FIELD_HPP

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/core/error.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail {

/// The field called `usual`, if it is of `kind`. If none has that name, the first image, or an
/// integer with a name that labels go by: any other could as well be a width or an id.
inline std::optional<std::size_t> usual_field(const schema& described, std::string_view usual,
                                              field_kind kind) {
  std::optional<std::size_t> named = described.find(usual);
  if (!named && kind == field_kind::image) return described.find(kind);
  for (const std::string_view name : {"labels", "target", "class", "cls", "y"}) {
    if (!named) named = described.find(name);
  }
  return named && described.fields[*named].kind == kind ? named : std::nullopt;
}

/// The field that `name` asks for, which must be of `kind`; with no name, the usual one.
inline std::optional<std::size_t> choose_field(const schema& described, const std::string& name,
                                               std::string_view usual, field_kind kind) {
  if (name.empty()) return usual_field(described, usual, kind);
  const std::size_t position = described.index_of(name);
  const field& found = described.fields[position];
  if (found.kind == kind) return position;
  fail(errc::mismatch, "field \"", name, "\" is ", found.type_name(), ", not ", to_string(kind));
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_USUAL_FIELD_HPP
