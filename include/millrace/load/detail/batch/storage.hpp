// The buffers that a `batch` views, for pixels of any type.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_STORAGE_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_STORAGE_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/load/detail/batch/fields.hpp"
#include "millrace/load/detail/batch/loaded.hpp"
#include "millrace/load/detail/batch/memory.hpp"
#include "millrace/load/detail/batch/raster_storage.hpp"
#include "millrace/load/detail/batch/recycler.hpp"
#include "millrace/load/detail/batch/view_storage.hpp"
#include "millrace/load/options.hpp"
#include "millrace/load/state.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1::detail {

/// The fields, shapes and allocator that all batches of a loader share.
struct batch_format {
  any_source data;  // Keeps the schema alive.
  std::optional<std::size_t> image_field = {};
  std::optional<std::size_t> label_field = {};
  std::size_t capacity = 0;
  std::pmr::memory_resource* memory = nullptr;
  collation_rules rules = {};
  target_fields targets = {};           // The fields that are transformed with the image.
  std::vector<view_format> views = {};  // Image shapes, probed from `first_record`.
  std::size_t first_record = 0;
  raster_fields rasters = {};
  std::vector<std::vector<view_format>> raster_shapes =
      {};  // For each view, of each further raster.
};

struct batch_storage {
  explicit batch_storage(const std::shared_ptr<const batch_format>& shared)
      : format{shared},
        mixed_label_buffer{allocate_batch_buffer(
            shared->label_field ? shared->capacity * sizeof(std::int64_t) : 0, shared->memory)},
        fields{shared->data.schema(), shared->image_field, shared->rasters, shared->capacity,
               shared->memory},
        indices(shared->capacity),
        records(shared->capacity) {
    views.reserve(shared->views.size());
    for (const view_format& each : shared->views) {
      views.emplace_back(each, shared->rules, shared->targets, shared->capacity, shared->memory);
    }
    for (const std::vector<view_format>& each : shared->raster_shapes) {
      rasters.emplace_back(each, shared->rules, shared->capacity, shared->memory);
    }
  }

  [[nodiscard]] std::vector<view_contents> all_views() {
    std::vector<view_contents> all;
    all.reserve(views.size());
    for (view_storage& view : views) all.push_back(view.contents(size));
    return all;
  }

  [[nodiscard]] std::int64_t* labels() const noexcept {
    if (!format->label_field) return nullptr;
    return reinterpret_cast<std::int64_t*>(fields.rows(*format->label_field));
  }

  [[nodiscard]] std::int64_t* mixed_labels() const noexcept {
    return reinterpret_cast<std::int64_t*>(mixed_label_buffer.get());
  }

  std::shared_ptr<const batch_format> format;
  std::vector<view_storage> views;
  std::vector<raster_storage> rasters;  // One for each view.
  batch_buffer mixed_label_buffer;
  batch_fields fields;
  std::vector<std::int64_t> indices;
  std::vector<std::size_t> records;  // The numbers of the records read, in any order.
  std::mutex instances_mutex;
  std::mutex substitutions_mutex;
  std::vector<substitution> substitutions;
  std::size_t size = 0;
  std::size_t padding = 0;
  bool mixed = false;
  float mix_weight = 1;
  loader_state state;
};

/// Reusable batches of one format. Copies of a pool share its batches.
struct batch_pool {
  std::shared_ptr<const batch_format> format = {};
  recycler<batch_storage> batches = {};

  [[nodiscard]] lease<batch_storage> borrow() const { return batches.borrow(format); }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_STORAGE_HPP
