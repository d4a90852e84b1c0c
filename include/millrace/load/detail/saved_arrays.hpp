// The files of a `batch_saver`, which grow along their first axis.
#ifndef MILLRACE_LOAD_DETAIL_SAVED_ARRAYS_HPP
#define MILLRACE_LOAD_DETAIL_SAVED_ARRAYS_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "millrace/core/detail/npy_file.hpp"
#include "millrace/core/detail/numpy_code.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/load/detail/batch/storage.hpp"
#include "millrace/load/saver.hpp"

namespace millrace::inline v1::detail {

/// A .npy file that is written row by row, and gets its final shape when it is published.
class growing_npy {
 public:
  /// `shape` is that of one row.
  growing_npy(const std::filesystem::path& path, std::string type, std::vector<std::size_t> shape)
      : file_{path}, type_{std::move(type)}, shape_{std::move(shape)} {
    shape_.insert(shape_.begin(), 0);
    file_.append(std::array<std::byte, preamble_bytes>{});
  }

  template <class Value>
  void append(const Value* values, std::size_t count, std::size_t rows) {
    file_.append(std::as_bytes(std::span{values, count}));
    shape_.front() += rows;
  }

  void publish() {
    std::string preamble = npy_preamble(type_, shape_);
    preamble.insert(preamble.size() - 1, preamble_bytes - preamble.size(), ' ');
    store_unaligned(&preamble[npy_magic.size()],
                    static_cast<std::uint16_t>(preamble_bytes - npy_text_offset));
    file_.contents().write(0, bytes_of_text(preamble));
    file_.publish();
  }

  /// Whether `path` is a file of this class. NumPy pads a preamble far less.
  static bool wrote(const std::filesystem::path& path) {
    std::error_code missing;
    if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path, missing))) {
      return false;
    }
    std::string start(preamble_bytes, '\0');
    std::ignore = file{path}.read_up_to(0, std::as_writable_bytes(std::span{start}));
    return start.starts_with(npy_magic) &&
           start.ends_with(std::string(preamble_bytes / 2, ' ') + '\n');
  }

 private:
  static constexpr std::size_t preamble_bytes = 256;  // Room for five extents of any size.

  atomic_file file_;
  std::string type_;
  std::vector<std::size_t> shape_;
};

class saved_arrays {
 public:
  saved_arrays(std::filesystem::path folder, const saver_options& options)
      : folder_{std::move(folder)}, options_{options} {}

  void add(batch_storage& more) {
    const std::vector<view_contents> views = more.all_views();
    if (!files_[indices]) create(*more.format, views.front());
    for (std::size_t view = 0; view < views.size(); ++view) {
      const view_format found = format_of(more.views[view].format(), views[view]);
      if (found == view_) continue;
      fail(errc::mismatch, "images of ", found.size, " cannot be saved with those of ", view_.size,
           ": all need one type and number of channels, and one size unless they are ragged");
    }
    const std::size_t count = more.size - more.padding;
    write(indices, more.indices.data(), count, count);
    for (std::size_t sample = 0; sample < count && files_[images]; ++sample) {
      for (const view_contents& view : views) add_image(view, sample, &view == &views.front());
    }
    add_boxes_and_points(views, count);
  }

  void finish() {
    if (!files_[indices]) {
      fail(errc::invalid_argument, "there is no batch to save in ", folder_.native());
    }
    for (std::size_t which = 0; which < files_.size(); ++which) {
      if (!files_[which]) remove_stale(folder_ / batch_saver::file_names[which]);
    }
    for (std::optional<growing_npy>& each : files_) {
      if (each) each->publish();
      each.reset();
    }
  }

 private:
  enum part : std::uint8_t { images, indices, masks, boxes, points, sizes };  // As in `file_names`.

  /// `format` with the size that a padded batch came to.
  static view_format format_of(view_format format, const view_contents& view) {
    if (view.images != nullptr) format.size = view.samples.front().size;
    return format;
  }

  void add_image(const view_contents& view, std::size_t sample, bool starts_row) {
    const auto [image, mask, size] = view.samples[sample];
    const auto rows_of = [&](std::size_t values) -> std::size_t {
      if (view.images == nullptr) return values;  // Ragged, and so flat.
      return starts_row ? 1 : 0;
    };
    const std::size_t values = size.area() * view_.channels;
    write(images, image, values * view_.value_bytes, rows_of(values));
    write(masks, mask, size.area(), rows_of(size.area()));
    write(sizes, view.sizes + 2 * sample, 2, 1);
  }

  static void remove_stale(const std::filesystem::path& path) {
    std::error_code failure;
    if (growing_npy::wrote(path)) std::filesystem::remove(path, failure);
    if (failure) fail_on_file("remove", path, failure.value());
  }

  void create(const batch_format& format, const view_contents& first) {
    if (std::error_code failure;
        !std::filesystem::create_directories(folder_, failure) && failure) {
      fail_on_file("create", folder_, failure.value());
    }
    view_ = format_of(format.views.front(), first);
    images_saved_ = 0;
    const auto start = [&](part which, const std::string& type, std::vector<std::size_t> shape) {
      const bool has_pixels = which == images || which == masks;
      if (has_pixels && format.rules.collate == collation::ragged) {
        shape.clear();
      } else if (has_pixels && (options_.view_axis || format.views.size() > 1)) {
        shape.insert(shape.begin(), format.views.size());
      }
      files_[which].emplace(folder_ / batch_saver::file_names[which], type, std::move(shape));
    };
    if (format.image_field) {
      start(images, view_.value_bytes == 1 ? numpy_code<std::uint8_t>() : numpy_code<float>(),
            {first.image_shape.begin() + 1, first.image_shape.end()});
    }
    if (format.targets.mask) {
      start(masks, numpy_code<std::int32_t>(), {view_.size.height, view_.size.width});
    }
    if (format.targets.boxes) start(boxes, numpy_code<float>(), {6});
    if (format.targets.points) start(points, numpy_code<float>(), {4});
    if (format.image_field && format.rules.collate != collation::stacked) {
      start(sizes, numpy_code<std::int64_t>(), {2});
    }
    start(indices, numpy_code<std::int64_t>(), {});
  }

  template <class Value>
  void write(part which, const Value* values, std::size_t count, std::size_t rows) {
    if (std::optional<growing_npy>& file = files_[which]) file->append(values, count, rows);
  }

  /// Writes the rows of boxes and points by image number, so the views of a sample are interleaved.
  void add_boxes_and_points(const std::vector<view_contents>& views, std::size_t count) {
    std::vector<float> box_rows;
    std::vector<float> point_rows;
    std::vector<std::array<std::size_t, 2>> next(views.size());
    for (std::size_t image = 0; image < count * views.size(); ++image) {
      const view_contents& view = views[image % views.size()];
      auto& [box, point] = next[image % views.size()];
      const std::size_t sample = image / views.size();
      const auto position = static_cast<float>(images_saved_++);
      for (; box < view.box_count && view.boxes[5 * box] == static_cast<float>(sample); ++box) {
        const float* const row = view.boxes + 5 * box;
        const auto label =
            static_cast<float>(view.box_labels != nullptr ? view.box_labels[box] : 0);
        box_rows.insert(box_rows.end(), {position, row[1], row[2], row[3], row[4], label});
      }
      for (; point < view.point_count && view.points[4 * point] == static_cast<float>(sample);
           ++point) {
        const float* const row = view.points + 4 * point;
        point_rows.insert(point_rows.end(), {position, row[1], row[2], row[3]});
      }
    }
    if (images_saved_ > max_float_index && (files_[boxes] || files_[points])) {
      fail(errc::limit_exceeded, "a float32 cannot number more than ", max_float_index, " images");
    }
    write(boxes, box_rows.data(), box_rows.size(), box_rows.size() / 6);
    write(points, point_rows.data(), point_rows.size(), point_rows.size() / 4);
  }

  static constexpr std::size_t max_float_index = std::size_t{1} << 24U;

  std::filesystem::path folder_;
  saver_options options_;
  view_format view_;
  std::size_t images_saved_ = 0;
  std::array<std::optional<growing_npy>, batch_saver::file_names.size()> files_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_SAVED_ARRAYS_HPP
