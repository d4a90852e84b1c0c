// Reads YOLO's label files into the annotations of an image list.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_BOX_READER_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_BOX_READER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/overlapped.hpp"
#include "millrace/dataset/detail/instance_metadata.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/detail/yolo/description.hpp"
#include "millrace/dataset/detail/yolo/label_files.hpp"
#include "millrace/dataset/detail/yolo/rows.hpp"

namespace millrace::inline v1::detail::yolo {

/// What the disk has of one image's boxes.
struct found_labels {
  std::filesystem::path path = {};  ///< Of its label file, if it has one.
  std::string text = {};
  std::optional<std::string> fault = {};

  static found_labels in(std::filesystem::path label_file) {
    found_labels found{std::move(label_file)};
    found.fault =
        failure_of([&] { found.text = read_text_file(found.path, {}, "save it as UTF-8"); });
    return found;
  }

  /// For an image that has no label file. It is a bad image if `xml` holds its boxes.
  static found_labels none(const std::filesystem::path& xml) {
    if (!has_boxes(xml)) return {};
    return {.fault =
                concat("its boxes are in ", xml.native(), ", in Pascal VOC's XML, ",
                       "while other images have YOLO's label files; convert them to one format")};
  }
};

/// A file with rows of more than five numbers is read twice, since the format of such rows is
/// known only when all have been seen.
class box_reader {
 public:
  explicit box_reader(image_list& images) : images_{&images} {}

  /// Takes the labels of image `index`. `dataset` must last until `finish`.
  void add(std::size_t index, const found_labels& found, const description& dataset) {
    if (!found.path.empty()) images_->add_input(found.path);
    label_file file{index, found.path, &dataset};
    note_class_ids(dataset);
    bool has_long_rows = false;
    const auto causes = for_each_row(found, [&](const std::vector<double>& numbers) {
      if (numbers.size() <= 5) return add_box(file, numbers, {});
      has_long_rows = true;
      census_.add(row_numbers{numbers}.subspan(1), dataset.pose);
    });
    if (!has_long_rows) return note_faults(index, causes);
    images_->annotations[index] = {.normalized = true};
    postponed_.push_back(std::move(file));
  }

  /// Reads the long rows, and rejects the images that have faults.
  template <class Options>
  void finish(const Options& options) {
    if (!postponed_.empty()) {
      const std::optional<row_format> format = census_.settle(options.yolo_rows);
      if (!format) {
        fail(errc::invalid_argument, "the rows of ", postponed_.front().path.native(),
             " read in two ways, since a polygon's points look like keypoints, or like a ",
             "confidence and a track id; give `yolo_rows=boxes` or `yolo_rows=polygons`, or a ",
             "YAML with kpt_shape as `yolo_yaml`");
      }
      prepare_for(*format);
      progress_meter reading{"reading labels", postponed_.size(), options};
      const auto read = [&](std::size_t at) { return found_labels::in(postponed_[at].path); };
      overlapped<found_labels> again{postponed_.size(), read};
      for (const label_file& file : postponed_) {
        const auto add = [&](const std::vector<double>& numbers) {
          add_box(file, numbers, *format);
          add_instance(images_->annotations[file.image], row_numbers{numbers}.subspan(1), *format);
        };
        note_faults(file.image, for_each_row(again.next(), add));
        reading.advance();
      }
    }
    reject(*images_, faults);
  }

  std::multimap<std::size_t, std::string> faults;  ///< By image.

 private:
  struct label_file {
    std::size_t image;
    std::filesystem::path path;
    const description* dataset;
  };

  /// Calls `visit` with each row's numbers. Returns the errors, each with its file and line.
  template <class Visit>
  static std::vector<std::string> for_each_row(const found_labels& file, const Visit& visit) {
    if (file.fault) return {*file.fault};
    std::vector<std::string> causes;
    std::size_t line = 0;
    for (const std::string_view whole : split_at(file.text, '\n')) {
      ++line;
      const std::string row{without_padding(whole.substr(0, whole.find('#')))};
      if (row.empty()) continue;
      if (const auto cause = failure_of([&] { visit(numbers_in(row)); })) {
        causes.push_back(concat(file.path.native(), ", line ", line, ": ", *cause));
      }
    }
    return causes;
  }

  void add_box(const label_file& file, const std::vector<double>& numbers, row_format format) {
    const box_edges edges =
        format.box_of(row_numbers{numbers}.subspan(1), file.dataset->pose.numbers());
    annotation& objects = images_->annotations[file.image];
    objects.labels.push_back(file.dataset->label_of(numbers.front()));
    for (const double edge : edges) objects.boxes.push_back(static_cast<float>(edge));
  }

  /// The first folder to name a class gives its id.
  void note_class_ids(const description& dataset) {
    if (std::exchange(last_dataset_, &dataset) == &dataset) return;
    images_->class_ids.resize(images_->classes.size(), -1);
    for (const auto& [id, label] : dataset.labels) {
      if (!label) continue;
      std::int64_t& known = images_->class_ids[static_cast<std::size_t>(*label)];
      if (known == -1) known = static_cast<std::int64_t>(id);
    }
  }

  /// Declares the masks or keypoints of `format`. The boxes read so far get unlabelled keypoints.
  void prepare_for(const row_format& format) {
    images_->has_box_masks = format.is_polygon;
    images_->joints = format.joints;
    for (annotation& objects : images_->annotations) {
      objects.keypoints.resize(objects.labels.size() * format.joints);
    }
    const std::vector<std::size_t>& partners = postponed_.front().dataset->pose.partners;
    const auto agrees = [&](const label_file& file) {
      return file.dataset->pose.partners == partners;
    };
    if (format.joints != 0 && partners.size() == format.joints &&
        std::ranges::all_of(postponed_, agrees)) {
      images_->flip_pairs = pairs_of_partners(partners);
    }
  }

  static void add_instance(annotation& objects, row_numbers row, const row_format& format) {
    if (!format.is_polygon) return format.add_keypoints(row, objects.keypoints);
    polygon_list polygons;
    if (row.size() > 4) {
      const row_numbers points = row.first(row.size() - format.tail_size);
      polygons.emplace_back(points.begin(), points.end());
    }
    objects.segmentations.emplace_back(std::move(polygons));
  }

  void note_faults(std::size_t index, const std::vector<std::string>& causes) {
    for (const std::string& cause : causes) faults.emplace(index, cause);
  }

  image_list* images_;
  const description* last_dataset_ = nullptr;
  row_census census_;
  std::vector<label_file> postponed_;
};

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_BOX_READER_HPP
