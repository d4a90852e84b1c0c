// From the suffixes of WebDataset's members, which samples may choose freely, to one list of
// fields.
#ifndef MILLRACE_FORMATS_DETAIL_WEBDATASET_COLUMN_HPP
#define MILLRACE_FORMATS_DETAIL_WEBDATASET_COLUMN_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/formats/detail/file_names.hpp"
#include "millrace/formats/detail/scanner.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail::webdataset {

inline field_kind kind_for(std::string_view suffix) {
  const std::string_view last = suffix.substr(suffix.rfind('.') + 1);
  const auto among = [last](std::initializer_list<std::string_view> names) {
    return std::count(names.begin(), names.end(), last) != 0;
  };
  if (std::count(image_suffixes.begin(), image_suffixes.end(), last) != 0) return field_kind::image;
  if (among({"cls", "cls2", "index", "inx", "id"})) return field_kind::integer;
  if (among({"txt", "text", "transcript", "json", "jsn"})) return field_kind::text;
  return last == "npy" ? field_kind::array : field_kind::bytes;
}

/// The suffix itself, with a dot in front where that would be taken or empty.
inline std::string field_name_for(const std::string& suffix) {
  if (suffix == "cls") return "label";
  const bool taken = suffix == "image" || suffix == "label" || suffix == "name";
  return taken || suffix.empty() || suffix.front() == '.' ? "." + suffix : suffix;
}

inline void check_field_count(std::size_t count, std::string_view shard, std::uint64_t offset,
                              std::string_view latest) {
  constexpr std::size_t most = 1024;
  if (count <= most) return;
  fail_at(errc::limit_exceeded, shard, offset, "the members have over ", most,
          " different suffixes, such as that of ", latest,
          "; a suffix starts at the first dot of a file's name, so rename any that have more");
}

/// The narrowest type that holds some members, and how many they are.
struct column {
  field_kind kind = field_kind::bytes;
  element_type element = element_type::uint8;
  std::uint16_t rank = 0;
  std::uint32_t unused = 0;  ///< In place of padding, since the index stores these bytes.
  std::uint64_t members = 1;
  std::array<std::size_t, max_array_rank> shape{};

  /// Whether a scan could have made it.
  [[nodiscard]] bool is_sound() const noexcept {
    return kind >= field_kind::integer && kind <= field_kind::image && kind != field_kind::real &&
           size_of(element) != 0 && rank <= max_array_rank;
  }

  void merge(const column& other) {
    members += other.members;
    if (kind != other.kind || element != other.element || rank != other.rank) {
      *this = {.members = members};
    }
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (shape[axis] != other.shape[axis]) shape[axis] = varying;
    }
  }

  /// A sample that lacks an array gets an empty one, which a rank of 0 cannot be.
  [[nodiscard]] field as_field(std::string name, std::size_t samples) const {
    if (kind != field_kind::array) return {std::move(name), kind};
    if (members == samples) {
      return field::array(std::move(name), element, {shape.begin(), shape.begin() + rank});
    }
    if (rank == 0) return field::bytes(std::move(name));
    return field::array(std::move(name), element, std::vector<std::size_t>(rank, varying));
  }
};

}  // namespace millrace::inline v1::detail::webdataset

#endif  // MILLRACE_FORMATS_DETAIL_WEBDATASET_COLUMN_HPP
