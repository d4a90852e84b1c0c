// The sections of a .mill file that hold its schema: fields, classes and metadata.
#ifndef MILLRACE_RECORD_DETAIL_MILL_SCHEMA_HPP
#define MILLRACE_RECORD_DETAIL_MILL_SCHEMA_HPP

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail::mill {

inline void put(std::string& section, std::uint64_t number) {
  section.append(reinterpret_cast<const char*>(&number), sizeof number);
}

inline void put(std::string& section, std::string_view text) {
  put(section, text.size());
  section += text;
}

inline std::string encode_fields(const schema& described) {
  std::string section;
  put(section, described.fields.size());
  for (const field& each : described.fields) {
    put(section, each.name);
    put(section, static_cast<std::uint64_t>(each.kind));
    if (each.kind != field_kind::array) continue;
    put(section, static_cast<std::uint64_t>(each.element));
    put(section, each.shape.size());
    for (const std::size_t extent : each.shape) put(section, extent);
  }
  return section;
}

inline std::string encode_classes(const schema& described) {
  std::string section;
  put(section, described.classes.size());
  for (const std::string& name : described.classes) put(section, name);
  return section;
}

inline std::string encode_metadata(const schema& described) {
  std::string section;
  put(section, described.metadata.size());
  for (const auto& [key, value] : described.metadata) {
    put(section, key);
    put(section, value);
  }
  return section;
}

/// Refuses a schema that a reader with this limit would.
inline void check_schema_size(const schema& described, std::size_t max_schema_bytes) {
  const auto check = [&](const char* part, const std::string& section) {
    if (section.size() <= max_schema_bytes) return;
    fail(errc::limit_exceeded, "the ", part, " take ", section.size(), " bytes, over the limit of ",
         max_schema_bytes, " (`max_schema_bytes`)");
  };
  check("fields", encode_fields(described));
  check("class names", encode_classes(described));
  check("metadata", encode_metadata(described));
}

/// Takes numbers and strings from the front of a section. Nothing is sized by a count that it
/// returns, so a false count runs into the section's end before it can take much memory.
class section_parser {
 public:
  /// `name` is like "the fields section of train.mill".
  section_parser(std::span<const std::byte> bytes, std::string name)
      : rest_{bytes}, name_{std::move(name)} {}

  std::uint64_t number() { return load_unaligned<std::uint64_t>(take(8)); }

  std::string text() {
    const std::uint64_t length = number();
    return {reinterpret_cast<const char*>(take(length)), length};
  }

  /// An enumerator from 1 to `last`. A higher one is of a later release.
  template <class Enum>
  Enum code(Enum last, std::string_view what) {
    const std::uint64_t found = number();
    if (found == 0 || found > static_cast<std::uint64_t>(last)) {
      fail(errc::unsupported, name_, " has ", what, " ", found,
           ", which this release does not know; upgrade Millrace");
    }
    return static_cast<Enum>(found);
  }

  void finish() const {
    if (!rest_.empty()) refuse("bytes follow its last item");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail(errc::corrupt, name_, " is damaged: ", cause);
  }

 private:
  const std::byte* take(std::uint64_t length) {
    if (length > rest_.size()) refuse("it ends inside an item");
    return std::exchange(rest_, rest_.subspan(length)).data();
  }

  std::span<const std::byte> rest_;
  std::string name_;
};

[[gnu::cold]] inline void decode_fields(section_parser section, schema& described) {
  for (std::uint64_t left = section.number(); left > 0; --left) {
    field& each = described.fields.emplace_back();
    each.name = section.text();
    each.kind = section.code(field_kind::image, "field kind");
    if (each.kind != field_kind::array) continue;
    each.element = section.code(element_type::boolean, "element type");
    for (std::uint64_t axes = section.number(); axes > 0; --axes) {
      each.shape.push_back(section.number());
    }
  }
  section.finish();
  if (const std::string flaw = flaw_in(described.fields); !flaw.empty()) section.refuse(flaw);
}

[[gnu::cold]] inline void decode_classes(section_parser section, schema& described) {
  for (std::uint64_t left = section.number(); left > 0; --left) {
    described.classes.push_back(section.text());
  }
  section.finish();
}

[[gnu::cold]] inline void decode_metadata(section_parser section, schema& described) {
  for (std::uint64_t left = section.number(); left > 0; --left) {
    std::string key = section.text();
    if (!described.metadata.empty() && key <= described.metadata.rbegin()->first) {
      section.refuse("its keys are out of order");
    }
    described.metadata.emplace(std::move(key), section.text());
  }
  section.finish();
}

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_SCHEMA_HPP
