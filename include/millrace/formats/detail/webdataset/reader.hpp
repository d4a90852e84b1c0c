// WebDataset: tars in which the members with one key are a sample.
#ifndef MILLRACE_FORMATS_DETAIL_WEBDATASET_READER_HPP
#define MILLRACE_FORMATS_DETAIL_WEBDATASET_READER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/formats/detail/foreign_file.hpp"
#include "millrace/formats/detail/gzip/unpack.hpp"
#include "millrace/formats/detail/scan_index.hpp"
#include "millrace/formats/detail/webdataset/scan.hpp"
#include "millrace/record/detail/column_names.hpp"
#include "millrace/record/detail/mill/record.hpp"

namespace millrace::inline v1::detail::webdataset {

/// A shard. It has no fields until `share_fields`.
template <class... OnUse>
class reader final : public foreign_file {
 public:
  explicit reader(input_file& input)
      : foreign_file{input},
        index_{index_once(input, cache_key{"webdataset-index", 3},
                          [&] { return indexer{input.scan()}.run(); })},
        samples_{index_.array<sample>(samples_part)},
        members_{index_.array<member>(members_part)},
        keys_{characters_of(index_.array<std::byte>(keys_part))},
        extents_{index_.array<std::size_t>(extents_part)},
        max_unpacked_bytes_{input.options().max_unpacked_bytes} {
    const auto columns = index_.array<column>(columns_part);
    expect_of_index(!samples_.empty() && columns.size() == column_names().size() &&
                    std::ranges::all_of(columns, &column::is_sound));
  }

  /// Gives each shard every field that any has: "image", "label", "name", then the rest by name.
  static void share_fields(std::span<const std::shared_ptr<reader>> shards) {
    std::map<std::string_view, column> all;
    std::size_t samples = 0;
    for (const auto& shard : shards) {
      samples += shard->count();
      const column* type = shard->index_.template array<column>(columns_part).data();
      for (const std::string_view name : shard->column_names()) {
        if (const auto [known, is_new] = all.emplace(name, *type); !is_new)
          known->second.merge(*type);
        check_field_count(all.size(), shard->name(), 0, name);
        ++type;
      }
    }
    schema shared{.classes = class_names_of(shards)};
    if (const auto label = all.find("label");
        label != all.end() && label->second.kind == field_kind::integer) {
      for (const auto& shard : shards) shard->check_labels(shared.classes);
    }
    for (const char* name : {"image", "label"}) {
      if (const auto first = all.extract(name)) {
        shared.fields.push_back(first.mapped().as_field(name, samples));
      }
    }
    shared.fields.push_back(field::text("name"));
    std::vector<std::string> images;
    for (const auto& [name, type] : all) {
      shared.fields.push_back(type.as_field(std::string{name}, samples));
      if (type.kind == field_kind::image) images.emplace_back(name);
    }
    if (const auto mask = find_mask_name(images)) shared.metadata[mask_field_key] = images[*mask];
    for (const auto& shard : shards) shard->adopt(shared);
  }

 private:
  [[nodiscard]] std::size_t count() const noexcept { return samples_.size() - 1; }

  [[nodiscard]] std::vector<std::string_view> names_in(part which) const {
    auto names = split_at(characters_of(index_.template array<std::byte>(which)), '\0');
    names.pop_back();  // Each name ends with a zero byte.
    return names;
  }

  [[nodiscard]] std::vector<std::string_view> column_names() const { return names_in(names_part); }

  static std::vector<std::string> class_names_of(std::span<const std::shared_ptr<reader>> shards) {
    std::set<std::string_view> all;
    for (const auto& shard : shards) {
      for (const std::string_view name : shard->names_in(classes_part)) all.insert(name);
    }
    return {all.begin(), all.end()};
  }

  [[nodiscard]] std::string_view key_of(std::size_t index) const {
    const std::size_t key = samples_[index].key;
    expect_of_index(key <= keys_.size() && !members_of(index).empty());
    return keys_.substr(key, samples_[index + 1].key - key);
  }

  /// In a dataset with labels, each sample needs one, and all are numbers or all are names.
  void check_labels(const std::vector<std::string>& classes) const {
    const bool named = !classes.empty();
    const std::vector<std::string_view> names = column_names();
    const auto label =
        static_cast<std::size_t>(std::find(names.begin(), names.end(), "label") - names.begin());
    if (!named && label < names.size() &&
        index_.template array<column>(columns_part)[label].members == count())
      return;
    for (std::size_t index = 0; index < count(); ++index) {
      const std::string_view key = key_of(index);
      const std::span<const member> members = members_of(index);
      const auto found = std::find_if(members.begin(), members.end(),
                                      [&](const member& each) { return each.column == label; });
      if (found == members.end()) {
        fail_at(errc::corrupt, name(), members.front().offset, "the sample ", key,
                " has no label, as others do; add ", key, ".cls, or remove the sample");
      }
      if (named && found->is_class_name == 0) {
        fail_at(errc::corrupt, name(), found->offset, key,
                ".cls holds a number, and others hold names such as ", classes.front(),
                "; make them all one or the other");
      }
    }
  }

  void adopt(const schema& shared) {
    describe(shared, count());
    for (const std::string_view name : names_in(classes_part)) {
      labels_.push_back(std::lower_bound(shared.classes.begin(), shared.classes.end(), name) -
                        shared.classes.begin());
    }
    name_position_ = shared.index_of("name");
    for (const std::string_view name : column_names()) positions_.push_back(shared.index_of(name));
    for (const field& each : shared.fields) absent_.push_back(absent_value(each));
  }

  static field_value absent_value(const field& each) {
    switch (each.kind) {
      case field_kind::integer: return -1;
      case field_kind::text: return "";
      case field_kind::image: return stored_image{};
      case field_kind::array:
        if (each.shape.empty()) return {};
        return field_value::array(each.element, std::vector<std::size_t>(each.shape.size()), {});
      default: return {};
    }
  }

  /// Empty only if the index is damaged.
  [[nodiscard]] std::span<const member> members_of(std::size_t index) const noexcept {
    const std::size_t first = samples_[index].first_member;
    const std::size_t length = samples_[index + 1].first_member - first;
    if (!lies_within(first, length, members_.size())) return {};
    return members_.subspan(first, length);
  }

  byte_range range_of(std::size_t index, read_buffer& /*unused*/) const override {
    if (members_of(index).empty()) return {};
    const auto [first, last] = std::ranges::minmax(members_of(index), {}, &member::offset);
    return {first.offset, last.offset + last.size - first.offset};
  }

  void read(std::size_t index, std::span<field_value> values, read_buffer& buffer) const override {
    std::copy(absent_.begin(), absent_.end(), values.begin());
    values[name_position_] = key_of(index);
    for (const member& each : members_of(index)) {
      expect_of_index(each.column < positions_.size());
      const std::size_t position = positions_[each.column];
      values[position] = value_of(each, fields()[position], buffer);
    }
    for (std::size_t position = 0; position < values.size(); ++position) {
      if (fields()[position].kind != field_kind::array) continue;
      expect_of_index(mill::misfit(fields()[position], values[position]).empty());
    }
  }

  field_value value_of(const member& each, const field& type, read_buffer& buffer) const {
    if (type.kind == field_kind::integer) {
      if (each.is_class_name == 0) return each.number;
      expect_of_index(static_cast<std::size_t>(each.number) < labels_.size());
      return labels_[static_cast<std::size_t>(each.number)];
    }
    std::span<const std::byte> contents = bytes({each.offset, each.size}, buffer);
    if (each.gzipped != 0) contents = unpack({contents, name(), each.offset}, buffer);
    if (type.kind == field_kind::image) return stored_image{contents};
    if (type.kind == field_kind::text) return characters_of(contents);
    if (type.kind == field_kind::bytes) return contents;
    const auto first = static_cast<std::size_t>(each.number);
    const std::size_t rank = type.shape.size();
    expect_of_index(lies_within(first, rank + 1, extents_.size()) &&
                    extents_[first + rank] <= contents.size());
    return aligned_array(type.element, extents_.subspan(first, rank),
                         contents.subspan(extents_[first + rank]), buffer);
  }

  std::span<const std::byte> unpack(const gzip::stream& packed, read_buffer& buffer) const {
    thread_local std::vector<std::byte> gathered;
    gathered.clear();
    gzip::unpack(packed, max_unpacked_bytes_, [](std::span<const std::byte> piece, std::size_t) {
      gathered.insert(gathered.end(), piece.begin(), piece.end());
    });
    const std::span<std::byte> contents = buffer.allocate(gathered.size());
    std::copy(gathered.begin(), gathered.end(), contents.begin());
    return contents;
  }

  scan_index index_;
  std::span<const sample> samples_;
  std::span<const member> members_;
  std::string_view keys_;
  std::span<const std::size_t> extents_;
  std::optional<std::uint64_t> max_unpacked_bytes_;
  std::vector<std::size_t> positions_;  // Of each of this shard's columns, among the fields.
  std::vector<std::int64_t> labels_;    // Of each of this shard's class names.
  std::size_t name_position_ = 0;
  std::vector<field_value> absent_;  // For a sample that lacks the field.
};

}  // namespace millrace::inline v1::detail::webdataset

#endif  // MILLRACE_FORMATS_DETAIL_WEBDATASET_READER_HPP
