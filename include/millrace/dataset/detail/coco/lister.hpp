// Joins a COCO file's tables into an image list, and rejects malformed rows.
#ifndef MILLRACE_DATASET_DETAIL_COCO_LISTER_HPP
#define MILLRACE_DATASET_DETAIL_COCO_LISTER_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <numbers>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/dataset/coco.hpp"
#include "millrace/dataset/detail/coco/instances.hpp"
#include "millrace/dataset/detail/coco/tables.hpp"
#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/moved_files.hpp"
#include "millrace/image/detail/targets/joints.hpp"
#include "millrace/image/detail/unfused.hpp"

namespace millrace::inline v1::detail::coco {

template <class... OnUse>
class lister {
 public:
  lister(tables rows, const std::filesystem::path& path, const coco_options& options)
      : rows_{std::move(rows)}, file_{path}, boxes_only_{options.boxes_only} {
    images_.root = options.root.empty() ? path.parent_path() : options.root;
    if (images_.root.empty()) images_.root = ".";
    images_.classes = options.classes;
    images_.add_input(path);
    images_.has_boxes = images_.has_crowd = true;
  }

  image_list list() && {
    if (rows_.images.empty()) {
      fail(errc::invalid_argument, file_, " lists no \"images\", as COCO's annotations do");
    }
    number_categories();
    add_images();
    find_moved(images_, is_from_elsewhere, faults_);
    check_root();
    std::size_t position = 0;
    survey_instances();
    for (annotation_row& row : rows_.annotations) add_annotation(row, position++);
    for (std::size_t index = 0; index < images_.masks.size(); ++index) {
      if (images_.masks[index].empty()) faults_.emplace(index, "it has no panoptic annotation");
    }
    reject(images_, faults_);
    return std::move(images_);
  }

 private:
  void number_categories() {
    const auto order = [](const category_row& row) {
      return std::pair{parse_number<std::int64_t>(row.id), std::string_view{row.id}};
    };
    std::stable_sort(rows_.categories.begin(), rows_.categories.end(),
                     [&](const auto& a, const auto& b) { return order(a) < order(b); });
    std::vector<std::string> names;
    names.reserve(rows_.categories.size());
    for (const category_row& row : rows_.categories) names.push_back(row.name);
    if (images_.classes.empty()) images_.classes = names;
    const auto labels = labels_among(names, images_.classes);
    for (const category_row& row : rows_.categories) {
      if (row.id.empty() || row.name.empty() || categories_.contains(row.id)) {
        fail(errc::corrupt, file_, ": the category \"", row.name, "\", with the id \"", row.id,
             "\", needs a name and an id of its own");
      }
      const std::optional<std::int64_t> label = labels[categories_.size()];
      categories_.emplace(row.id, category_row{row.id, row.name, label, row.keypoints});
    }
    images_.class_ids.assign(images_.classes.size(), -1);
    for (const category_row& row : rows_.categories) {
      const std::optional<std::int64_t> id = parse_number<std::int64_t>(row.id);
      if (!id) return images_.class_ids.clear();
      if (const auto label = categories_.at(row.id).label) {
        images_.class_ids[static_cast<std::size_t>(*label)] = *id;
      }
    }
  }

  /// Finds out whether boxes have masks, and how many keypoints. A category that does not name its
  /// keypoints has as many as its first annotation.
  void survey_instances() {
    std::map<std::string_view, std::optional<joint_pairs>> pairs;  // By category.
    for (const annotation_row& row : rows_.annotations) {
      const auto is_given = [](const std::vector<double>& polygon) { return !polygon.empty(); };
      images_.has_box_masks |=
          row.outline.is_run_lengths || std::ranges::any_of(row.outline.polygons, is_given);
      images_.masks_are_panoptic |= row.is_panoptic && !boxes_only_;
      const auto category = categories_.find(row.category_id);
      if (row.keypoints.empty() || category == categories_.end() || pairs.contains(row.category_id))
        continue;
      std::vector<std::string>& names = category->second.keypoints;
      if (names.empty()) names.resize(row.keypoints.size() / 3);
      images_.joints = std::max(images_.joints, names.size());
      pairs.emplace(row.category_id, pairs_by_name(names));
    }
    const auto agrees = [&](const auto& each) { return each.second == pairs.begin()->second; };
    if (!pairs.empty() && std::ranges::all_of(pairs, agrees))
      images_.flip_pairs = pairs.begin()->second;
    if (images_.masks_are_panoptic) images_.masks.resize(images_.size());
  }

  void add_images() {
    std::vector<std::string> ids;
    std::vector<std::int64_t> numbers;
    const auto side = [](double given) {
      return given >= 1 && given <= INT32_MAX ? static_cast<std::size_t>(given) : 0;
    };
    for (const image_row& row : rows_.images) {
      const std::size_t index = images_.size();
      std::string name = row.file_name;
      if (name.find('\\') != std::string::npos && !stamp_of(images_.root / name)) {
        std::replace(name.begin(), name.end(), '\\', '/');
      }
      if (name.empty()) faults_.emplace(index, "it has no file_name");
      images_.names.push_back(name.empty() ? concat("images[", index, "]") : name);
      images_.annotations.push_back({.size = {side(row.width), side(row.height)}});
      if (row.id.empty()) {
        faults_.emplace(index, "it has no id");
      } else if (const auto [first, is_new] = image_of_id_.emplace(row.id, index); !is_new) {
        const auto shared = [&](std::size_t other) {
          return concat("its id ", row.id, " is also that of ", images_.names[other]);
        };
        faults_.emplace(index, shared(first->second));
        if (!faults_.contains(first->second)) faults_.emplace(first->second, shared(index));
      }
      ids.push_back(row.id);
      const auto number = parse_number<std::int64_t>(row.id);
      if (number && exact_text(*number) == row.id) numbers.push_back(*number);
    }
    images_.columns.push_back({"image_id", numbers});
    if (numbers.size() != ids.size()) images_.columns.back().values = std::move(ids);
  }

  // A wrong root gives one error, and not one for each image.
  void check_root() const {
    const auto exists = [&](const std::string& name) {
      return stamp_of(images_.root / name).has_value();
    };
    if (!faults_.empty() || std::any_of(images_.names.begin(), images_.names.end(), exists)) return;
    fail(errc::not_found, "no image of ", file_, ", such as ", images_.names.front(), ", is in ",
         images_.root.native(), "; give their folder as `root`");
  }

  void add_annotation(annotation_row& row, std::size_t position) {
    const auto name = [&] {
      return row.id.empty() ? concat("annotations[", position, "]") : "annotation " + row.id;
    };
    const auto image = image_of_id_.find(row.image_id);
    if (image == image_of_id_.end()) {
      images_.rejected.push_back(
          {name(), row.image_id.empty()
                       ? "it has no image_id"
                       : concat("its image_id ", row.image_id, " is that of no image")});
      return;
    }
    if (!row.is_panoptic) return add_object(row, image->second, name);
    if (images_.masks_are_panoptic) {
      images_.masks[image->second] =
          std::filesystem::absolute(file_).replace_extension() / row.file_name;
    }
    for (annotation_row& segment : row.segments) {
      add_object(segment, image->second, [&] { return "segment " + segment.id; });
    }
  }

  template <class Name>
  void add_object(annotation_row& row, std::size_t image, const Name& name) {
    if (const std::string flaw = flaw_of(row); !flaw.empty()) {
      faults_.emplace(image, concat(name(), " ", flaw));
      return;
    }
    annotation& objects = images_.annotations[image];
    if (const auto cause = failure_of([&] { add_instance(row, objects); })) {
      faults_.emplace(image, concat(name(), ": ", *cause, "; `boxes_only=true` reads only boxes"));
      return;
    }
    for (const double edge : edges_of(row)) objects.boxes.push_back(static_cast<float>(edge));
    objects.labels.push_back(categories_.at(row.category_id).label.value_or(0));
    objects.crowd.push_back(row.crowd);
  }

  /// Adds a box's mask and keypoints, or else throws the cause.
  void add_instance(annotation_row& row, annotation& objects) const {
    if (images_.masks_are_panoptic) {
      const auto id = parse_number<std::uint32_t>(row.id);
      if (!id) fail(errc::corrupt, "a panoptic segment needs a number as its id");
      objects.segment_ids.push_back(*id);
    } else if (images_.has_box_masks) {
      objects.segmentations.push_back(checked_segmentation(std::move(row.outline)));
    }
    const std::size_t joints = categories_.at(row.category_id).keypoints.size();
    if (!row.keypoints.empty() && row.keypoints.size() != 3 * joints) {
      fail(errc::corrupt, "its keypoints are ", row.keypoints.size(), " numbers, and not x, y and ",
           "visibility of each of its category's ", joints);
    }
    const std::size_t end = objects.keypoints.size() + images_.joints;
    const std::vector<double>& numbers = row.keypoints;
    for (std::size_t at = 0; at < numbers.size(); at += 3) {
      objects.keypoints.push_back(joint_of(numbers[at], numbers[at + 1], numbers[at + 2]));
    }
    objects.keypoints.resize(end);
  }

  /// Left, top, right and bottom of the upright box around the bbox, after any rotation.
  static std::array<double, 4> edges_of(const annotation_row& row) {
    const auto [left, top, width, height] = row.bbox;
    const double angle = row.rotation * std::numbers::pi / 180;
    const double cosine = std::abs(std::cos(angle));
    const double sine = std::abs(std::sin(angle));
    const double wider = (unfused(width * cosine) + unfused(height * sine) - width) / 2;
    const double taller = (unfused(width * sine) + unfused(height * cosine) - height) / 2;
    return {left - wider, top - taller, left + width + wider, top + height + taller};
  }

  [[nodiscard]] std::string flaw_of(const annotation_row& row) const {
    if (row.bbox_size == 0) return "has no bbox";
    if (row.bbox_size != 4 || !row.is_bbox_numeric) return "has a bbox that is not four numbers";
    const auto is_far = [](double number) { return number < INT32_MIN || number > INT32_MAX; };
    if (std::any_of(row.bbox.begin(), row.bbox.end(), is_far)) return "has a bbox beyond any image";
    if (row.bbox[2] < 0 || row.bbox[3] < 0) return "has a bbox of negative width or height";
    if (row.crowd > 1) return "has an iscrowd that is neither 0 nor 1";
    if (row.category_id.empty()) return "has no category_id";
    const auto found = categories_.find(row.category_id);
    if (found == categories_.end()) {
      return concat("has the category_id ", row.category_id, ", which is that of no category");
    }
    if (found->second.label) return {};
    return concat("is of \"", found->second.name, "\", which is not in the given class list");
  }

  tables rows_;
  std::string file_;
  bool boxes_only_;
  image_list images_;
  std::unordered_map<std::string, std::size_t> image_of_id_;
  std::unordered_map<std::string, category_row> categories_;  // By id.
  std::multimap<std::size_t, std::string> faults_;
};

}  // namespace millrace::inline v1::detail::coco

#endif  // MILLRACE_DATASET_DETAIL_COCO_LISTER_HPP
