// Grouping a tar's members into samples, and telling from each member's name what it holds.
#ifndef MILLRACE_FORMATS_DETAIL_WEBDATASET_SCAN_HPP
#define MILLRACE_FORMATS_DETAIL_WEBDATASET_SCAN_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/npy_file.hpp"
#include "millrace/formats/detail/scan_index.hpp"
#include "millrace/formats/detail/webdataset/column.hpp"
#include "millrace/formats/detail/webdataset/groups.hpp"
#include "millrace/formats/detail/webdataset/tar.hpp"
#include "millrace/record/detail/numpy_type.hpp"

namespace millrace::inline v1::detail::webdataset {

struct sample {
  std::uint64_t first_member;
  std::uint64_t key;  ///< Where its key starts among the keys.
};

/// The arrays of a shard's index. `samples` has one more at its end, to close the last.
enum part : std::size_t {
  samples_part,
  members_part,
  keys_part,
  extents_part,
  columns_part,
  names_part,
  classes_part
};

/// Splits "a.b/c.seg.PNG" into "a.b/c" and "seg.png". Nothing for a member of no sample.
inline std::optional<std::pair<std::string_view, std::string>> split_name(std::string_view name) {
  const std::string_view top = name.substr(0, name.find('/'));
  if (top.size() >= 4 && top.starts_with("__") && top.ends_with("__")) return std::nullopt;
  const std::size_t base = name.rfind('/') + 1;
  const std::size_t dot = name.find('.', base);
  if (dot == std::string_view::npos || dot == base) return std::nullopt;
  return std::pair{name.substr(0, dot), ascii_lower_case(name.substr(dot + 1))};
}

class indexer {
 public:
  explicit indexer(scanner& archive) : archive_{&archive} {}

  scan_index run() {
    tar::reader files{*archive_};
    std::string first_name;
    while (const std::optional<tar::member> file = files.next()) {
      refuse_cifar(*archive_, *file);
      if (auto name = split_name(file->name)) {
        add(*file, name->first, std::move(name->second));
      } else if (first_name.empty() && !file->name.starts_with("__")) {
        first_name = file->name;
      }
    }
    if (groups_.empty() && !first_name.empty()) {
      archive_->unsupported(0, "no member is named like KEY.SUFFIX, and ", first_name,
                            " is the first; it is no WebDataset, so unpack it");
    }
    check_dots(*archive_, groups_);
    check_folders(*archive_, groups_);
    for (sample_group& group : groups_) store(group);
    samples_.push_back({members_.size(), keys_.size()});
    return scan_index::of(samples_, members_, keys_, extents_, columns_, names_, class_names_);
  }

 private:
  void add(const tar::member& file, std::string_view key, std::string suffix) {
    const bool gzipped = suffix.ends_with(".gz");
    if (gzipped) suffix.resize(suffix.size() - 3);
    typed_member added{{file.offset, file.size, 0, 0, gzipped, false}, {.kind = kind_for(suffix)}};
    const bool needs_contents =
        added.type.kind == field_kind::integer || added.type.kind == field_kind::array;
    if (needs_contents && (gzipped || !parse(added))) {
      if (suffix == "cls" && !gzipped) {
        read_class_name(file, added.stored);
      } else {
        added.type = {};
      }
    }
    sample_group& group = group_for(key, suffix);
    if (!group.members.emplace(std::move(suffix), added).second) {
      archive_->corrupt(file.offset, file.name, " is in its sample twice");
    }
    check_field_count(group.members.size(), archive_->name(), file.offset, file.name);
  }

  // A key that comes back, after others, with a suffix that it already has starts another sample.
  sample_group& group_for(std::string_view key, const std::string& suffix) {
    const auto [found, is_new] = group_of_key_.try_emplace(std::string{key}, groups_.size());
    if (!is_new && found->second != latest_ && groups_[found->second].members.contains(suffix))
      found->second = groups_.size();
    latest_ = found->second;
    if (latest_ == groups_.size()) groups_.push_back({found->first});
    return groups_[latest_];
  }

  std::string short_text(const member& stored) {
    std::string text{archive_->text(stored.offset, stored.size, "a label")};
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    return std::string{without_outer_space(text)};
  }

  void read_class_name(const tar::member& file, member& stored) {
    constexpr std::size_t longest = 256;
    const std::string name{file.size > longest ? "" : short_text(stored)};
    const bool is_numbers = name.find_first_not_of("0123456789+-.,[] ") == std::string::npos;
    if (is_numbers || marks_missing_label(name) || printable(name) != name) {
      archive_->corrupt(file.offset, file.name,
                        " should hold one class, as a whole number or a name");
    }
    const auto [found, is_new] = class_numbers_.try_emplace(name, class_numbers_.size());
    if (is_new) class_names_.append(name).push_back('\0');
    stored.number = static_cast<std::int64_t>(found->second);
    stored.is_class_name = 1;
  }

  bool parse(typed_member& added) {
    if (added.type.kind == field_kind::array) return parse_array(added);
    if (added.stored.size > 64) return false;
    const auto number = parse_number<std::int64_t>(short_text(added.stored));
    added.stored.number = number.value_or(0);
    return number.has_value();
  }

  bool parse_array(typed_member& added) {
    npy_header header;
    std::size_t count = 0;
    try {
      header = read_npy_header(archive_->source(), added.stored.offset);
      count = element_count(header.shape, "an array");
    } catch (const error& failure) {
      if (failure.code() != errc::corrupt && failure.code() != errc::limit_exceeded) throw;
      return false;
    }
    const auto element = element_type_for(header.type);
    if (!element || header.column_major || header.shape.size() > max_array_rank) return false;
    const std::size_t header_size = header.data_offset - added.stored.offset;
    if (count > added.stored.size || header_size + count * size_of(*element) != added.stored.size) {
      archive_->corrupt(added.stored.offset, "a .npy member's shape does not fit its size");
    }
    added.type.element = *element;
    added.type.rank = static_cast<std::uint16_t>(header.shape.size());
    std::copy(header.shape.begin(), header.shape.end(), added.type.shape.begin());
    added.stored.number = static_cast<std::int64_t>(extents_.size());
    extents_.insert(extents_.end(), header.shape.begin(), header.shape.end());
    extents_.push_back(header_size);
    return true;
  }

  void store(sample_group& group) {
    samples_.push_back({members_.size(), keys_.size()});
    keys_ += group.key;
    const auto picture =
        std::find_if(image_suffixes.begin(), image_suffixes.end(),
                     [&](std::string_view suffix) { return group.members.contains(suffix); });
    for (auto& [suffix, each] : group.members) {
      const bool is_picture = picture != image_suffixes.end() && suffix == *picture;
      each.stored.column = column_for(is_picture ? "image" : field_name_for(suffix), each);
      members_.push_back(each.stored);
    }
  }

  std::uint32_t column_for(const std::string& name, const typed_member& each) {
    const auto [found, is_new] =
        numbers_.try_emplace(name, static_cast<std::uint32_t>(columns_.size()));
    if (is_new) {
      check_field_count(numbers_.size(), archive_->name(), each.stored.offset, name);
      columns_.push_back(each.type);
      names_.append(name).push_back('\0');
    } else {
      columns_[found->second].merge(each.type);
    }
    return found->second;
  }

  scanner* archive_;
  std::vector<sample_group> groups_;
  std::map<std::string, std::size_t> group_of_key_;
  std::size_t latest_ = 0;
  std::map<std::string, std::size_t> class_numbers_;
  std::string class_names_;
  std::map<std::string, std::uint32_t> numbers_;  // Of the columns, by field name.
  std::vector<sample> samples_;
  std::vector<member> members_;
  std::string keys_;
  std::vector<std::size_t> extents_;
  std::vector<column> columns_;
  std::string names_;
};

}  // namespace millrace::inline v1::detail::webdataset

#endif  // MILLRACE_FORMATS_DETAIL_WEBDATASET_SCAN_HPP
