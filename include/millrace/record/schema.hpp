// What every record of a dataset holds: named, typed fields. Also class names and metadata.
#ifndef MILLRACE_RECORD_SCHEMA_HPP
#define MILLRACE_RECORD_SCHEMA_HPP

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/core/shape.hpp"
#include "millrace/record/element_type.hpp"

namespace millrace::inline v1 {

/// The numbers are those of the file format.
enum class field_kind : std::uint8_t { integer = 1, real, bytes, text, array, image };

constexpr std::string_view to_string(field_kind kind) noexcept {
  switch (kind) {
    case field_kind::integer: return "integer";
    case field_kind::real: return "real";
    case field_kind::bytes: return "bytes";
    case field_kind::text: return "text";
    case field_kind::array: return "array";
    case field_kind::image: return "image";
  }
  return "unknown";
}

/// The most dimensions that an array may have.
inline constexpr std::size_t max_array_rank = 8;

/// One named part of every record.
struct field {
  std::string name = {};
  field_kind kind = field_kind::bytes;
  element_type element = element_type::uint8;  ///< For arrays only.
  std::vector<std::size_t> shape = {};         ///< For arrays only. Extents may be `varying`.

  /// A signed 64-bit integer.
  static field integer(std::string name) { return {std::move(name), field_kind::integer}; }
  /// A 64-bit float.
  static field real(std::string name) { return {std::move(name), field_kind::real}; }
  static field bytes(std::string name) { return {std::move(name), field_kind::bytes}; }
  /// UTF-8 by convention, and stored as given, since file names need not be.
  static field text(std::string name) { return {std::move(name), field_kind::text}; }
  /// Raw pixels or an encoded file, of any size, as each record chooses.
  static field image(std::string name) { return {std::move(name), field_kind::image}; }

  static field array(std::string name, element_type element, std::vector<std::size_t> shape) {
    return {std::move(name), field_kind::array, element, std::move(shape)};
  }
  template <array_element T>
  static field array(std::string name, std::vector<std::size_t> shape) {
    return array(std::move(name), element_type_of<T>, std::move(shape));
  }

  /// "integer", "image" and so on; for an array, like "float32[?, 4]".
  [[nodiscard]] std::string type_name() const;

  friend bool operator==(const field&, const field&) = default;
};

/// Describes a dataset. By convention the picture is the field "image", its class is the integer
/// "label", which indexes `classes`, and the file that it came from is the text "name".
struct schema {
  std::vector<field> fields = {};
  std::vector<std::string> classes = {};
  /// Any bytes under any keys. Keys that start with "millrace." are the library's.
  std::map<std::string, std::string, std::less<>> metadata = {};

  /// The position of the field called `name`, if there is one.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const noexcept {
    return find_if([&](const field& each) { return each.name == name; });
  }

  /// The position of the first field of `kind`, if there is one.
  [[nodiscard]] std::optional<std::size_t> find(field_kind kind) const noexcept {
    return find_if([&](const field& each) { return each.kind == kind; });
  }

  /// The position of the field called `name`; `errc::not_found` if there is none.
  [[nodiscard]] std::size_t index_of(std::string_view name) const;

  /// The fields, like "(image: image, label: integer)".
  [[nodiscard]] std::string summary() const;

  friend bool operator==(const schema&, const schema&) = default;

 private:
  template <std::predicate<const field&> Test>
  [[nodiscard]] std::optional<std::size_t> find_if(const Test& test) const noexcept {
    const auto found = std::find_if(fields.begin(), fields.end(), test);
    if (found == fields.end()) return std::nullopt;
    return static_cast<std::size_t>(found - fields.begin());
  }
};

namespace detail {

/// Why no dataset can have these fields; empty if one can.
std::string flaw_in(const std::vector<field>& fields);

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_SCHEMA_HPP
