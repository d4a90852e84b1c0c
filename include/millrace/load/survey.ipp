// The definitions behind survey.hpp.
#ifndef MILLRACE_LOAD_SURVEY_IPP
#define MILLRACE_LOAD_SURVEY_IPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/parallel.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/detail/open_stored.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/load/detail/batch/fields.hpp"
#include "millrace/load/detail/batch/substitutes.hpp"
#include "millrace/load/detail/sample_set.hpp"
#include "millrace/load/survey.hpp"

namespace millrace::inline v1::detail {

struct survey_memory {
  read_buffer record;
  canvas picture;
  raster planes;
};

using record_visitor = function_ref<void(std::size_t, const record_view&, survey_memory&)>;

/// Calls `visit` for every record, from many threads.
inline void survey(const any_source& data, const survey_options& options, executor_ref threads,
                   record_visitor visit) {
  constexpr std::size_t run = 64;  // Enough for large reads, and few enough to share evenly.
  const std::size_t runs = ceil_div(data.size(), run);
  std::vector<survey_memory> memory(worker_count(threads, runs));
  progress_meter reading{"reading", data.size(), options};
  for_each_index(threads, runs, [&](std::size_t number, std::size_t worker) {
    std::array<std::size_t, run> all{};
    std::iota(all.begin(), all.end(), number * run);
    const auto indices = std::span{all}.first(std::min(run, data.size() - all.front()));
    data.check_unchanged(indices);
    data.prefetch(indices);
    for (const std::size_t index : indices) {
      try {
        const record_view record = data.read(index, memory[worker].record);
        naming_record(data, index, [&] { visit(index, record, memory[worker]); });
      } catch (const error& failure) {
        if (options.on_bad == on_bad_record::fail || !is_bad_record(failure.code())) throw;
      }
    }
    reading.advance(indices.size());
  });
}

MILLRACE_INLINE std::vector<image_size> read_image_sizes(const any_source& data,
                                                         const survey_options& options,
                                                         const decoder_ref& codec,
                                                         executor_ref threads) {
  const std::optional<std::size_t> field = sample_set{data}.image_field(options.field);
  if (!field) fail(errc::mismatch, "there is no image: the fields are ", data.schema().summary());
  const std::optional<raster_field> planar = raster_fields::of(data.schema(), field).image;
  std::vector<image_size> sizes(data.size());
  survey(data, options, threads,
         [&](std::size_t index, const record_view& record, survey_memory& own) {
           if (planar) {
             const field_value& value = record[*field];
             const bool is_known = value.kind() == field_kind::image && value.image().width != 0;
             sizes[index] = is_known ? image_size{value.image().width, value.image().height}
                                     : planar->read(value, own.planes).size;
             return;
           }
           open_stored(own.picture, record[*field].image(), own.record, codec,
                       {.max_pixels = SIZE_MAX});
           sizes[index] = own.picture.size();
         });
  return sizes;
}

MILLRACE_INLINE label_array read_labels(const any_source& data, const survey_options& options,
                                        executor_ref threads) {
  const std::optional<std::size_t> at = find_label(data.schema(), options.field);
  if (!at) return {};
  const field& label = data.schema().fields[*at];
  const std::optional<element_type> element = stacked_element(label);
  if (!element) refuse_field(label, "numbers of one shape");
  label_array all{*element, label.shape};
  all.shape.insert(all.shape.begin(), data.size());
  const std::size_t stride = stacked_bytes(label);
  all.bytes.resize(checked_product({data.size(), stride}, "the labels"));
  survey(data, options, threads,
         [&](std::size_t index, const record_view& record, survey_memory& /*own*/) {
           store_stacked(label, record[*at], {all.bytes.data() + index * stride, stride});
         });
  return all;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_SURVEY_IPP
