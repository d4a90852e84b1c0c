// Checks, picks and digests of the vectors in an image list.
#ifndef MILLRACE_DATASET_DETAIL_LISTS_HPP
#define MILLRACE_DATASET_DETAIL_LISTS_HPP

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1::detail {

inline void check_consistent(const image_list& images) {
  const auto check_count = [&](std::size_t count, std::string_view what) {
    if (count == images.size()) return;
    fail(errc::invalid_argument, "the list has ", images.size(), " images but ", count, " ", what);
  };
  if (!images.labels.empty()) check_count(images.labels.size(), "labels");
  if (!images.masks.empty()) check_count(images.masks.size(), "masks");
  if (!images.annotations.empty()) check_count(images.annotations.size(), "annotations");
  for (const list_column& column : images.columns) {
    check_count(std::visit([](const auto& values) { return values.size(); }, column.values),
                "values of " + column.name);
  }
}

/// The paths of each of a list's further rasters, in the order of its columns.
inline std::vector<const std::vector<std::string>*> raster_columns(const image_list& images) {
  std::vector<const std::vector<std::string>*> found;
  for (const raster_role& role : images.rasters) {
    const auto column = std::ranges::find(images.columns, role.field, &list_column::name);
    if (role.field == "image" || (column != images.columns.end() &&
                                  std::holds_alternative<std::vector<std::string>>(column->values)))
      continue;
    fail(errc::invalid_argument, "the raster \"", role.field,
         "\" is neither \"image\" nor a column of paths; give its folder");
  }
  for (const list_column& column : images.columns) {
    if (std::ranges::count(images.rasters, column.name, &raster_role::field) != 0)
      found.push_back(&std::get<std::vector<std::string>>(column.values));
  }
  return found;
}

/// Which fields a list's annotations become.
struct annotated_with {
  bool boxes;
  bool crowd;
  bool points;
  bool box_masks;

  explicit annotated_with(const image_list& images)
      : boxes{images.has_boxes},
        crowd{images.has_crowd},
        points{images.has_points},
        box_masks{images.has_box_masks || images.masks_are_panoptic} {
    for (const annotation& objects : images.annotations) {
      boxes = boxes || !objects.boxes.empty();
      crowd = crowd || !objects.crowd.empty();
      points = points || !objects.points.empty();
      box_masks = box_masks || !objects.segmentations.empty();
    }
    boxes = boxes || crowd || box_masks || images.joints != 0 ||
            (!points && !images.annotations.empty());
  }
};

template <class T>
std::vector<T> pick(const std::vector<T>& values, std::span<const std::size_t> indices) {
  std::vector<T> picked;
  if (values.empty()) return picked;
  picked.reserve(indices.size());
  for (const std::size_t index : indices) picked.push_back(values[index]);
  return picked;
}

/// The digest of a sequence of numbers or of texts.
template <class T>
digest digest_of_values(std::span<const T> values) {
  if constexpr (std::same_as<T, std::string>) {
    hasher sum;
    for (const std::string& text : values) {
      sum.update(bytes_of_value(text.size())).update(bytes_of_text(text));
    }
    return sum.result();
  } else {
    return hash(std::as_bytes(values));
  }
}

inline digest digest_of_annotations(const std::vector<annotation>& all) {
  hasher sum;
  const auto add = [&](const auto& values) {
    sum.update(bytes_of_value(values.size())).update(std::as_bytes(std::span{values}));
  };
  for (const annotation& objects : all) {
    add(objects.boxes);
    add(objects.labels);
    add(objects.crowd);
    add(objects.points);
    sum.update(bytes_of_value(objects.size)).update(bytes_of_value(objects.normalized));
    if (!objects.keypoints.empty()) add(objects.keypoints);
    if (!objects.segment_ids.empty()) add(objects.segment_ids);
    for (const segmentation& outline : objects.segmentations) {
      sum.update(bytes_of_value(outline.index()));
      if (const auto* const polygons = std::get_if<polygon_list>(&outline)) {
        for (const std::vector<double>& polygon : *polygons) add(polygon);
      } else if (const auto* const runs = std::get_if<run_lengths>(&outline)) {
        sum.update(bytes_of_value(runs->size));
        add(runs->counts);
      } else {
        sum.update(bytes_of_value(std::get<instance_mask>(outline).size));
        add(std::get<instance_mask>(outline).edges);
      }
    }
  }
  return sum.result();
}

/// Keeps an image of `from`, its mask and its rasters safe from outputs, although `images` leaves
/// them out.
inline void add_inputs(image_list& images, const image_list& from, std::size_t index) {
  images.add_input(from.root / from.names[index]);
  if (!from.masks.empty()) images.add_input(from.root / from.masks[index]);
  for (const auto* paths : raster_columns(from)) images.add_input(from.root / (*paths)[index]);
}

/// Takes the images that have `faults` out of the list, and rejects them with each of those.
inline void reject(image_list& images, const std::multimap<std::size_t, std::string>& faults) {
  if (faults.empty()) return;
  for (const auto& [index, reason] : faults)
    images.rejected.push_back({images.names[index], reason});
  std::vector<std::size_t> good;
  for (std::size_t index = 0; index < images.size(); ++index) {
    if (faults.contains(index)) {
      add_inputs(images, images, index);
    } else {
      good.push_back(index);
    }
  }
  images = select(images, good);
}

/// Each class's label, by name.
inline std::map<std::string_view, std::int64_t> labels_by_name(
    const std::vector<std::string>& classes) {
  std::map<std::string_view, std::int64_t> labels;
  for (const std::string& name : classes) {
    if (!labels.emplace(name, static_cast<std::int64_t>(labels.size())).second) {
      fail(errc::invalid_argument, "the class list has \"", name, "\" twice");
    }
  }
  return labels;
}

/// The label in `given` of each class of `own`, by name, or none if it is not there. A name may be
/// in `given` several times only if it is as often in `own`, and then they pair up in order.
inline std::vector<std::optional<std::int64_t>> labels_among(
    const std::vector<std::string>& own, const std::vector<std::string>& given) {
  std::map<std::string_view, std::vector<std::size_t>> own_places;
  for (std::size_t at = 0; at < own.size(); ++at) own_places[own[at]].push_back(at);
  std::map<std::string_view, std::vector<std::int64_t>> given_places;
  std::int64_t next = 0;
  for (const std::string& name : given) given_places[name].push_back(next++);

  std::vector<std::optional<std::int64_t>> labels(own.size());
  for (const auto& [name, found] : given_places) {
    const std::vector<std::size_t>& places = own_places[name];
    if (found.size() != 1 && found.size() != places.size()) {
      fail(errc::invalid_argument, "the class list has \"", name, "\" twice");
    }
    for (std::size_t i = 0; i < places.size(); ++i) labels[places[i]] = found[i % found.size()];
  }
  return labels;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_LISTS_HPP
