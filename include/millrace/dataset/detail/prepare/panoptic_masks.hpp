// Takes the masks of boxes from one of COCO's panoptic PNGs.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_PANOPTIC_MASKS_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_PANOPTIC_MASKS_HPP

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "millrace/dataset/image_list.hpp"
#include "millrace/image/detail/targets/mask_runs.hpp"
#include "millrace/image/image_file.hpp"

namespace millrace::inline v1::detail {

/// The mask of each of `ids`. A pixel's id is red + 256 green + 65536 blue.
inline std::vector<segmentation> panoptic_masks(std::span<const std::byte> file,
                                                std::span<const std::uint32_t> ids,
                                                std::size_t max_pixels) {
  const image colours = decode_image(file, {.max_pixels = max_pixels});
  check_run_limit(colours.size());
  std::vector<std::uint32_t> pixels(colours.size().area());
  const std::uint8_t* rgb = colours.values().data();
  for (std::uint32_t& id : pixels) {
    id = rgb[0] + 256U * rgb[1] + 65536U * rgb[2];
    rgb += 3;
  }
  std::unordered_map<std::uint32_t, std::vector<std::uint32_t>> edges;
  for_each_change<std::uint32_t>(pixels,
                                 [&](std::size_t at, std::uint32_t before, std::uint32_t after) {
                                   for (const std::uint32_t id : {before, after}) {
                                     if (id != 0) toggle(edges[id], at);
                                   }
                                 });
  std::vector<segmentation> masks;
  masks.reserve(ids.size());
  for (const std::uint32_t id : ids) {
    if (!edges.contains(id)) fail(errc::corrupt, "no pixel has the segment id ", id);
    masks.emplace_back(instance_mask{colours.size(), edges[id]});
  }
  return masks;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_PANOPTIC_MASKS_HPP
