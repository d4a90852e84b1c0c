// Collates the fields of a batch's records other than images: labels, tokens, boxes, captions.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_FIELDS_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_FIELDS_HPP

#include <algorithm>
#include <cstddef>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/copy/copy.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/error.hpp"
#include "millrace/dataset/rasters.hpp"
#include "millrace/load/detail/batch/memory.hpp"
#include "millrace/record/record_view.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail {

/// The element type of a field that has one shape in all records, and so stacks into a tensor.
inline std::optional<element_type> stacked_element(const field& described) {
  if (described.kind == field_kind::integer) return element_type::int64;
  if (described.kind == field_kind::real) return element_type::float64;
  if (described.kind != field_kind::array ||
      std::count(described.shape.begin(), described.shape.end(), varying) != 0) {
    return std::nullopt;
  }
  return described.element;
}

/// The bytes of one value of a field that stacks, and otherwise 0.
inline std::size_t stacked_bytes(const field& described) {
  const std::optional<element_type> element = stacked_element(described);
  std::size_t bytes = element ? size_of(*element) : 0;
  for (const std::size_t extent : described.shape)
    bytes = checked_product({bytes, extent}, described.name);
  return bytes;
}

inline field_value copy_of(const field_value& given, std::byte* destination) {
  copier{{}, automatic{}, serial{}}.copy(destination, given.bytes().data(), given.bytes().size());
  return given.over({destination, given.bytes().size()});
}

/// Copies a value of a field that stacks into `row`, which has its `stacked_bytes`.
inline void store_stacked(const field& described, const field_value& given,
                          std::span<std::byte> row) {
  if (described.kind == field_kind::integer) return store_unaligned(row.data(), given.integer());
  if (described.kind == field_kind::real) return store_unaligned(row.data(), given.real());
  if (given.bytes().size() != row.size()) {
    fail(errc::mismatch, "field \"", described.name, "\" holds ", given.type_name(),
         ", but the schema says ", described.type_name());
  }
  copy_of(given, row.data());
}

/// Copies the values, since a record's view ends when the next record is read. A fixed-size field
/// is stacked in one buffer; the rest go to an arena. Threads may store different samples at once.
class batch_fields {
 public:
  batch_fields(const schema& described, std::optional<std::size_t> image,
               const raster_fields& rasters, std::size_t capacity,
               std::pmr::memory_resource* memory)
      : schema_{&described} {
    for (const field& each : described.fields) {
      const std::size_t position = columns_.size();
      column& added = columns_.emplace_back();
      added.is_transformed = position == image || rasters.find(position) != nullptr;
      if (added.is_transformed) continue;
      added.stride = stacked_bytes(each);
      added.rows =
          allocate_batch_buffer(checked_product({added.stride, capacity}, each.name), memory);
      const bool is_number = each.kind == field_kind::integer || each.kind == field_kind::real;
      if (!is_number) added.values.resize(capacity);
    }
  }

  void clear() { arena_.clear(); }

  void store(std::size_t sample, const record_view& record) {
    for (std::size_t position = 0; position < columns_.size(); ++position) {
      column& into = columns_[position];
      if (into.is_transformed) continue;
      const field_value& given = record[position];
      if (into.rows) {
        const std::span row{into.rows.get() + sample * into.stride, into.stride};
        store_stacked(schema_->fields[position], given, row);
        if (!into.values.empty()) into.values[sample] = given.over(row);
      } else {
        into.values[sample] = copy_of(given, arena_.allocate(given.bytes().size()));
      }
    }
  }

  [[nodiscard]] std::byte* rows(std::size_t position) const noexcept {
    return columns_[position].rows.get();
  }

  void check_is_kept(std::size_t position) const {
    if (!columns_[position].is_transformed) return;
    fail(errc::invalid_argument, "field \"", schema_->fields[position].name,
         "\" is the batch's images, or a raster of theirs");
  }

  [[nodiscard]] field_value value(std::size_t position, std::size_t sample) const {
    const field& described = schema_->fields[position];
    check_is_kept(position);
    const std::byte* const row = rows(position) + sample * columns_[position].stride;
    if (described.kind == field_kind::integer) return load_unaligned<std::int64_t>(row);
    if (described.kind == field_kind::real) return load_unaligned<double>(row);
    return columns_[position].values[sample];
  }

 private:
  struct column {
    bool is_transformed = false;  // The image, or a raster that follows it.
    std::size_t stride = 0;
    batch_buffer rows;
    std::vector<field_value> values;
  };

  const schema* schema_;
  std::vector<column> columns_;
  value_arena arena_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_FIELDS_HPP
