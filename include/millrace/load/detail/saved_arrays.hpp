// The files of a `batch_saver`, which grow along their first axis.
#ifndef MILLRACE_LOAD_DETAIL_SAVED_ARRAYS_HPP
#define MILLRACE_LOAD_DETAIL_SAVED_ARRAYS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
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
#include "millrace/record/detail/numpy_type.hpp"
#include "millrace/record/output_guard.hpp"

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
    add_rasters(more, count);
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
    for (saved_raster& each : rasters_) each.file.publish();
    rasters_.clear();
  }

 private:
  /// As in `file_names`.
  enum part : std::uint8_t {
    images,
    indices,
    masks,
    boxes,
    points,
    sizes,
    box_masks,
    box_keypoints
  };

  struct saved_raster {
    saved_raster(const std::filesystem::path& path, std::vector<std::size_t> shape,
                 const view_format& of_all)
        : file{path, numpy_code(of_all.element), std::move(shape)}, format{of_all} {}

    growing_npy file;
    view_format format;
  };

  /// `format` with the size that a padded batch came to.
  static view_format format_of(view_format format, const view_contents& view) {
    if (view.images != nullptr) format.size = view.samples.front().size;
    return format;
  }

  void add_image(const view_contents& view, std::size_t sample, bool starts_row) {
    const auto [image, mask, size] = view.samples[sample];
    const std::size_t values = size.area() * view_.channels;
    write(images, image, values * view_.value_bytes(), rows_of(view, values, starts_row));
    write(masks, mask, size.area(), rows_of(view, size.area(), starts_row));
    write(sizes, view.sizes + 2 * sample, 2, 1);
    if (view.shapes.empty()) return;
    const annotations& objects = view.shapes[sample];
    write(box_keypoints, objects.box_keypoints.data(), objects.box_keypoints.size(),
          objects.boxes.size());
    std::vector<std::uint8_t> pixels;
    for (const instance_mask& each : objects.box_masks) {
      pixels.resize(size.area());
      draw_mask(each, pixels.data(), size);
      write(box_masks, pixels.data(), pixels.size(), view.images == nullptr ? pixels.size() : 1);
    }
  }

  /// Each goes to raster.NAME.npy, which has the axes of images.npy.
  void add_rasters(batch_storage& more, std::size_t count) {
    const std::vector<raster_field>& fields = more.format->rasters.further;
    for (std::size_t at = 0; at < fields.size(); ++at) {
      if (at == rasters_.size())
        start_raster(*more.format, at, more.rasters.front().contents(at, more.size));
      saved_raster& saved = rasters_[at];
      for (std::size_t image = 0; image < count * more.views.size(); ++image) {
        const std::size_t number = image % more.views.size();
        const view_contents view = more.rasters[number].contents(at, more.size);
        if (format_of(more.format->raster_shapes[number][at], view) != saved.format)
          fail(errc::mismatch, "the raster \"", fields[at].role.field,
               "\" can be saved only at one size, or ragged");
        const sample_contents& one = view.samples[image / more.views.size()];
        const std::size_t values = one.size.area() * view.channels;
        saved.file.append(one.image, values * size_of(view.element),
                          rows_of(view, values, number == 0));
      }
    }
  }

  void start_raster(const batch_format& format, std::size_t at, const view_contents& first) {
    std::string name = format.rasters.further[at].role.field;
    std::replace(name.begin(), name.end(), '/', '_');
    const std::filesystem::path path = folder_ / ("raster." + name + ".npy");
    output_guard{path}.check_all(format.data.inputs());
    rasters_.emplace_back(
        path, pixel_shape(format, {first.image_shape.begin() + 1, first.image_shape.end()}),
        format_of(format.raster_shapes.front()[at], first));
  }

  /// How many rows of its file one image of `values` adds.
  static std::size_t rows_of(const view_contents& view, std::size_t values, bool starts_row) {
    if (view.images == nullptr) return values;  // Ragged, and so flat.
    return starts_row ? 1 : 0;
  }

  /// The shape of a row in a file of images that each have `shape`.
  [[nodiscard]] std::vector<std::size_t> pixel_shape(const batch_format& format,
                                                     std::vector<std::size_t> shape) const {
    if (format.rules.collate == collation::ragged) return {};
    if (options_.view_axis || format.views.size() > 1)
      shape.insert(shape.begin(), format.views.size());
    return shape;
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
      if (which == images || which == masks) shape = pixel_shape(format, std::move(shape));
      if (which == box_masks && format.rules.collate == collation::ragged) shape.clear();
      files_[which].emplace(folder_ / batch_saver::file_names[which], type, std::move(shape));
    };
    if (format.image_field) {
      start(images, numpy_code(view_.element),
            {first.image_shape.begin() + 1, first.image_shape.end()});
    }
    if (format.targets.mask) {
      start(masks, numpy_code<std::int32_t>(), {view_.size.height, view_.size.width});
    }
    if (format.targets.boxes) start(boxes, numpy_code<float>(), {6});
    if (format.targets.box_masks) {
      start(box_masks, numpy_code<std::uint8_t>(), {view_.size.height, view_.size.width});
    }
    if (format.targets.box_keypoints)
      start(box_keypoints, numpy_code<float>(), {format.targets.joints, 3});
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
  std::deque<saved_raster> rasters_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_SAVED_ARRAYS_HPP
