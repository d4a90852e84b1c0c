// Grouping a tar's members into samples, and telling from each member's name what it holds.
#ifndef MILLRACE_FORMATS_DETAIL_WEBDATASET_SCAN_HPP
#define MILLRACE_FORMATS_DETAIL_WEBDATASET_SCAN_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/npy_file.hpp"
#include "millrace/formats/detail/numpy_type.hpp"
#include "millrace/formats/detail/scan_index.hpp"
#include "millrace/formats/detail/webdataset/column.hpp"
#include "millrace/formats/detail/webdataset/tar.hpp"

namespace millrace::inline v1::detail::webdataset {

struct sample {
  std::uint64_t first_member;
  std::uint64_t key;  ///< Where its key starts among the keys.
};

struct member {
  std::uint64_t offset;
  std::uint64_t size;
  /// An integer's value. For an array, where its extents start, followed by its header's size.
  std::int64_t number;
  std::uint32_t column;
  std::uint32_t gzipped;
};

/// The arrays of a shard's index. `samples` has one more at its end, to close the last.
enum part : std::size_t {
  samples_part,
  members_part,
  keys_part,
  extents_part,
  columns_part,
  names_part
};

/// Splits "a.b/c.seg.PNG" into "a.b/c" and "seg.png". Nothing for a member of no sample.
inline std::optional<std::pair<std::string_view, std::string>> split_name(std::string_view name) {
  const std::string_view top = name.substr(0, name.find('/'));
  if (top.size() >= 4 && top.starts_with("__") && top.ends_with("__")) return std::nullopt;
  const std::size_t base = name.rfind('/') + 1;
  const std::size_t dot = name.find('.', base);
  if (dot == std::string_view::npos || dot == base) return std::nullopt;
  std::string suffix{name.substr(dot + 1)};
  for (char& letter : suffix) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return std::pair{name.substr(0, dot), std::move(suffix)};
}

template <class... OnUse>
class indexer {
 public:
  explicit indexer(scanner& archive) : archive_{&archive} {}

  scan_index run() {
    tar::reader files{*archive_};
    while (const std::optional<tar::member> file = files.next()) {
      auto name = split_name(file->name);
      if (!name) continue;
      if (name->first != key_) close_sample();
      key_ = name->first;
      add(*file, std::move(name->second));
    }
    close_sample();
    samples_.push_back({members_.size(), keys_.size()});
    return scan_index::of(samples_, members_, keys_, extents_, columns_, names_);
  }

 private:
  struct pending {
    member stored;
    column type;
  };

  void add(const tar::member& file, std::string suffix) {
    const bool gzipped = suffix.ends_with(".gz");
    if (gzipped) suffix.resize(suffix.size() - 3);
    pending added{{file.offset, file.size, 0, 0, gzipped ? 1U : 0U}, {.kind = kind_for(suffix)}};
    const bool needs_contents =
        added.type.kind == field_kind::integer || added.type.kind == field_kind::array;
    if (needs_contents && (gzipped || !parse(added))) {
      if (suffix == "cls" && !gzipped) {
        archive_->corrupt(file.offset, file.name, " should hold a class number");
      }
      added.type = {};
    }
    if (!pending_.emplace(std::move(suffix), added).second) {
      archive_->corrupt(file.offset, file.name, " is in its sample twice");
    }
    check_field_count(pending_.size(), archive_->name(), file.offset);
  }

  bool parse(pending& added) {
    if (added.type.kind == field_kind::array) return parse_array(added);
    if (added.stored.size > 64) return false;
    const auto number = parse_number<std::int64_t>(
        without_outer_space(archive_->text(added.stored.offset, added.stored.size, "a number")));
    added.stored.number = number.value_or(0);
    return number.has_value();
  }

  bool parse_array(pending& added) {
    npy_header header;
    std::size_t count = 0;
    if (!attempt([&] {
          header = read_npy_header(archive_->source(), added.stored.offset);
          count = element_count(header.shape, "an array");
        })) {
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

  void close_sample() {
    if (pending_.empty()) return;
    samples_.push_back({members_.size(), keys_.size()});
    keys_ += key_;
    const auto picture =
        std::find_if(image_suffixes.begin(), image_suffixes.end(),
                     [&](std::string_view suffix) { return pending_.contains(suffix); });
    for (auto& [suffix, each] : pending_) {
      const bool is_picture = picture != image_suffixes.end() && suffix == *picture;
      each.stored.column = column_for(is_picture ? "image" : field_name_for(suffix), each);
      members_.push_back(each.stored);
    }
    pending_.clear();
  }

  std::uint32_t column_for(const std::string& name, const pending& each) {
    const auto [found, is_new] =
        numbers_.try_emplace(name, static_cast<std::uint32_t>(columns_.size()));
    if (is_new) {
      check_field_count(numbers_.size(), archive_->name(), each.stored.offset);
      columns_.push_back(each.type);
      names_.append(name).push_back('\0');
    } else {
      columns_[found->second].merge(each.type);
    }
    return found->second;
  }

  scanner* archive_;
  std::string key_;
  std::map<std::string, pending, std::less<>> pending_;  // The open sample's, by suffix.
  std::map<std::string, std::uint32_t> numbers_;         // Of the columns, by field name.
  std::vector<sample> samples_;
  std::vector<member> members_;
  std::string keys_;
  std::vector<std::size_t> extents_;
  std::vector<column> columns_;
  std::string names_;
};

}  // namespace millrace::inline v1::detail::webdataset

#endif  // MILLRACE_FORMATS_DETAIL_WEBDATASET_SCAN_HPP
