// A tar's members by key, and the signs that the tar is not what it would be read as.
#ifndef MILLRACE_FORMATS_DETAIL_WEBDATASET_GROUPS_HPP
#define MILLRACE_FORMATS_DETAIL_WEBDATASET_GROUPS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "millrace/formats/detail/scanner.hpp"
#include "millrace/formats/detail/webdataset/column.hpp"
#include "millrace/formats/detail/webdataset/tar.hpp"

namespace millrace::inline v1::detail::webdataset {

struct member {
  std::uint64_t offset;
  std::uint64_t size;
  /// An integer's value. For an array, where its extents start, followed by its header's size.
  /// For a class name, its place among the shard's.
  std::int64_t number;
  std::uint32_t column;
  std::uint16_t gzipped;
  std::uint16_t is_class_name;
};

struct typed_member {
  member stored;
  column type;
};

/// The members of one sample, by suffix.
struct sample_group {
  std::string key;
  std::map<std::string, typed_member, std::less<>> members = {};
};

inline void refuse_cifar(const scanner& archive, const tar::member& file) {
  const std::string_view folder = std::string_view{file.name}.substr(0, file.name.rfind('/') + 1);
  for (const std::string_view known : {"cifar-10-batches-bin/", "cifar-100-binary/"}) {
    if (!folder.ends_with(known)) continue;
    archive.unsupported(
        file.offset, file.name,
        " is part of CIFAR, not of a WebDataset; unpack it, and open its .bin files");
  }
  for (const std::string_view known :
       {"cifar-10-batches-py/", "cifar-100-python/", "-mat/", "cifar-100-matlab/"}) {
    if (!folder.ends_with(known) || folder.find("cifar-10") == std::string_view::npos) continue;
    archive.unsupported(
        file.offset, file.name,
        " is part of CIFAR for Python or Matlab; get the binary version, and unpack it");
  }
}

/// A dot in a file's own name ends its key early, and the rest is then taken for a role, as is the
/// "left" of a.left.jpg. A true role has no label of its own. Among members that all have roles, it
/// is also a word that other samples share.
inline void check_dots(const scanner& archive, std::span<const sample_group> groups) {
  std::map<std::string_view, std::size_t> uses;
  const auto is_dotted = [](const auto& member) {
    return member.first.find('.') != std::string::npos;
  };
  for (const sample_group& group : groups) {
    for (const auto& each : group.members) {
      if (is_dotted(each)) ++uses[each.first];
    }
  }
  for (const sample_group& group : groups) {
    const bool all_dotted = std::all_of(group.members.begin(), group.members.end(), is_dotted);
    for (const auto& each : group.members) {
      const auto& [suffix, found] = each;
      if (!is_dotted(each) || found.type.kind != field_kind::image) continue;
      const std::string role = suffix.substr(0, suffix.rfind('.'));
      const bool is_word =
          role.find_first_of("0123456789") != 0 && role.find(' ') == std::string::npos;
      const bool is_shared = groups.size() == 1 || uses[suffix] > 1;
      if (group.members.contains(role + ".cls") || (all_dotted && !(is_word && is_shared))) {
        archive.unsupported(
            found.stored.offset, group.key, ".", suffix,
            " has a dot in its name, and a key ends at the first dot, ",
            "so its sample would be \"", group.key,
            "\"; rename the members without dots, or unpack it and pack the folder");
      }
    }
  }
}

/// Images, mostly alone, in several folders would lose the classes that the folders stand for.
inline void check_folders(const scanner& archive, std::span<const sample_group> groups) {
  const auto folder_of = [](const sample_group& group) {
    return std::string_view{group.key}.substr(0, group.key.rfind('/') + 1);
  };
  const sample_group* first = nullptr;
  const sample_group* other = nullptr;
  const auto is_image = [](const auto& member) {
    return member.second.type.kind == field_kind::image;
  };
  std::size_t alone = 0;
  std::size_t accompanied = 0;
  for (const sample_group& group : groups) {
    if (group.members.contains("cls")) return;
    if (std::none_of(group.members.begin(), group.members.end(), is_image)) continue;
    ++(std::all_of(group.members.begin(), group.members.end(), is_image) ? alone : accompanied);
    if (first == nullptr) first = &group;
    if (other == nullptr && folder_of(group) != folder_of(*first)) other = &group;
  }
  if (other == nullptr || alone < accompanied) return;
  const auto& [suffix, found] = *other->members.begin();
  archive.unsupported(found.stored.offset, other->key, ".", suffix, " and ", first->key, ".",
                      first->members.begin()->first,
                      " are in different folders and have no .cls, so this is a tar of class "
                      "folders; unpack it, and pack the folder");
}

}  // namespace millrace::inline v1::detail::webdataset

#endif  // MILLRACE_FORMATS_DETAIL_WEBDATASET_GROUPS_HPP
