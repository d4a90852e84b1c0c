// The files in which an export keeps masks, boxes and points.
#ifndef MILLRACE_DATASET_DETAIL_EXPORTED_TARGETS_HPP
#define MILLRACE_DATASET_DETAIL_EXPORTED_TARGETS_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/npy_file.hpp"
#include "millrace/core/detail/numpy_code.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/core/os/draft_folder.hpp"
#include "millrace/dataset/targets.hpp"

namespace millrace::inline v1::detail {

template <class T>
void write_array(const draft_folder& draft, const std::string& name, std::span<const T> values,
                 std::span<const std::size_t> shape) {
  draft.write(name, {bytes_of_text(npy_preamble(numpy_code<T>(), shape)), std::as_bytes(values)});
}

/// Calls about different samples are safe from different threads.
template <class... OnUse>
class exported_targets {
 public:
  exported_targets(const target_fields& fields, std::size_t samples)
      : fields_{fields}, rows_(fields.boxes || fields.points ? samples : 0) {}

  /// What the index has after its usual columns.
  [[nodiscard]] std::string header() const {
    return concat(fields_.mask ? ",mask" : "", fields_.boxes ? ",boxes" : "",
                  fields_.points ? ",points" : "");
  }

  /// Notes a sample's boxes and points, and returns its cells of the index.
  std::string add(std::size_t index, const record_targets& found) {
    std::string cells = fields_.mask ? ',' + mask_name(index) : "";
    const auto sample = static_cast<float>(index);
    if (fields_.boxes) {
      for (std::size_t i = 0; i < found.boxes.size() / 4; ++i) {
        const float* box = &found.boxes[4 * i];
        const float label = fields_.box_labels ? static_cast<float>(found.box_labels[i]) : -1;
        std::vector<float>& all = rows_[index].boxes;
        all.insert(all.end(), {sample, box[0], box[1], box[2], box[3], label});
      }
      rows_[index].crowd.assign(found.box_crowd.begin(), found.box_crowd.end());
      cells += concat(',', found.boxes.size() / 4);
    }
    for (std::size_t at = 0; at < found.points.size(); at += 2) {
      std::vector<float>& all = rows_[index].points;
      all.insert(all.end(), {sample, found.points[at], found.points[at + 1]});
    }
    return fields_.points ? concat(cells, ',', found.points.size() / 2) : cells;
  }

  static std::string mask_name(std::size_t index) { return concat(index, ".mask.npy"); }

  static void write_mask(const draft_folder& draft, std::size_t index, const index_mask& mask) {
    const std::array shape{mask.size.height, mask.size.width};
    if (mask.bits == 16)
      return write_array<std::uint16_t>(draft, mask_name(index), mask.values, shape);
    const std::vector<std::uint8_t> narrow(mask.values.begin(), mask.values.end());
    write_array<std::uint8_t>(draft, mask_name(index), narrow, shape);
  }

  void write_tables(const draft_folder& draft) const {
    if (fields_.boxes) write_table(draft, "boxes.npy", &sample_rows::boxes, 6);
    if (fields_.box_crowd) write_table(draft, "box_crowd.npy", &sample_rows::crowd, 1);
    if (fields_.points) write_table(draft, "points.npy", &sample_rows::points, 3);
  }

 private:
  struct sample_rows {
    std::vector<float> boxes;
    std::vector<std::uint8_t> crowd;
    std::vector<float> points;
  };

  template <class T>
  void write_table(const draft_folder& draft, const std::string& name,
                   std::vector<T> sample_rows::*part, std::size_t columns) const {
    std::vector<T> all;
    for (const sample_rows& rows : rows_)
      all.insert(all.end(), (rows.*part).begin(), (rows.*part).end());
    const std::array shape{all.size() / columns, columns};
    write_array<T>(draft, name, all, std::span{shape}.first(columns == 1 ? 1 : 2));
  }

  target_fields fields_;
  std::vector<sample_rows> rows_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_EXPORTED_TARGETS_HPP
