// Finds the image or the label among fields that may have other names.
#ifndef MILLRACE_DATASET_USUAL_FIELD_HPP
#define MILLRACE_DATASET_USUAL_FIELD_HPP

#include <cstddef>
#include <optional>
#include <string_view>

#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail {

/// The field called `usual`, if it is of `kind`. If none has that name, the first of that kind.
inline std::optional<std::size_t> usual_field(const schema& described, std::string_view usual,
                                              field_kind kind) {
  const std::optional<std::size_t> named = described.find(usual);
  if (!named) return described.find(kind);
  return described.fields[*named].kind == kind ? named : std::nullopt;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_USUAL_FIELD_HPP
