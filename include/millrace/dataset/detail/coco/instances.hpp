// Checks an annotation's segmentation, and pairs left and right keypoints by their names.
#ifndef MILLRACE_DATASET_DETAIL_COCO_INSTANCES_HPP
#define MILLRACE_DATASET_DETAIL_COCO_INSTANCES_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/dataset/detail/coco/tables.hpp"
#include "millrace/dataset/detail/instance_metadata.hpp"
#include "millrace/dataset/image_list.hpp"
#include "millrace/image/detail/targets/coco_masks.hpp"

namespace millrace::inline v1::detail::coco {

/// Throws the cause if `raw` is malformed. An absent one gives no polygons.
inline segmentation checked_segmentation(raw_segmentation raw) {
  if (!raw.is_run_lengths) {
    std::erase_if(raw.polygons, [](const std::vector<double>& polygon) { return polygon.empty(); });
    check_polygons(raw.polygons);
    return std::move(raw.polygons);
  }
  const auto whole = [](double number) {
    if (!(number >= 0 && number <= UINT32_MAX && number == std::floor(number))) {
      fail(errc::corrupt, "run lengths hold ", number, ", which is no count of pixels");
    }
    return static_cast<std::uint32_t>(number);
  };
  if (raw.size.size() != 2) fail(errc::corrupt, "run lengths need a size of height and width");
  run_lengths runs =
      parse_run_lengths(raw.compressed_counts, {whole(raw.size[1]), whole(raw.size[0])});
  for (const double count : raw.counts) runs.counts.push_back(whole(count));
  check_run_lengths(runs);
  return runs;
}

/// `name`, which is in lower case, with "left" and "right", or the words "l" and "r", exchanged.
inline std::string mirrored_name(std::string_view name) {
  const auto is_letter = [&](std::size_t at) {
    return at < name.size() && name[at] >= 'a' && name[at] <= 'z';
  };
  std::string mirrored;
  for (std::size_t at = 0; at < name.size();) {
    const bool is_word = !is_letter(at - 1) && !is_letter(at + 1);
    if (name.substr(at).starts_with("left")) {
      mirrored += "right";
      at += 4;
    } else if (name.substr(at).starts_with("right")) {
      mirrored += "left";
      at += 5;
    } else {
      const char letter = name[at++];
      mirrored += is_word && letter == 'l' ? 'r' : is_word && letter == 'r' ? 'l' : letter;
    }
  }
  return mirrored;
}

/// Nothing unless some names have a side, and each of those has its partner.
inline std::optional<joint_pairs> pairs_by_name(std::vector<std::string> names) {
  for (std::string& name : names) name = ascii_lower_case(name);
  std::vector<std::size_t> partners;
  for (const std::string& name : names) {
    const std::string mirrored = mirrored_name(name);
    const auto found = std::find(names.begin(), names.end(), mirrored) - names.begin();
    partners.push_back(mirrored == name ? partners.size() : static_cast<std::size_t>(found));
  }
  std::optional<joint_pairs> pairs = pairs_of_partners(partners);
  if (pairs && pairs->empty()) pairs.reset();
  return pairs;
}

}  // namespace millrace::inline v1::detail::coco

#endif  // MILLRACE_DATASET_DETAIL_COCO_INSTANCES_HPP
