// Opens a record's image on a canvas, and attaches its mask, boxes, points and rasters.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_OPENER_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_OPENER_HPP

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/dataset/detail/mask_probe.hpp"
#include "millrace/dataset/detail/open_stored.hpp"
#include "millrace/dataset/detail/stored_raster.hpp"
#include "millrace/dataset/detail/unassigned_images.hpp"
#include "millrace/dataset/detail/value_range_check.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/load/detail/batch/seek_memory.hpp"
#include "millrace/load/detail/sample_set.hpp"
#include "millrace/load/detail/stored_geometry.hpp"
#include "millrace/load/options.hpp"

namespace millrace::inline v1::detail {

/// Takes a memory mapping's page faults now, so that a slow disk is counted as reading, not
/// decoding.
inline void touch_pages(std::span<const std::byte> bytes) noexcept {
  for (std::size_t at = 0; at < bytes.size(); at += 4096) {
    [[maybe_unused]] const std::byte touched = *static_cast<const volatile std::byte*>(&bytes[at]);
  }
}

/// The scratch memory for decoding and transforming one record.
struct open_sample {
  read_buffer record;
  canvas picture;
  annotations targets;
  raster image_planes;  ///< If the image is a raster.
  std::vector<raster> raster_memory;
  std::vector<raster_view> rasters;
};

/// `samples` and `options` must outlive it. Safe from many threads.
class sample_opener {
 public:
  sample_opener(const sample_set& samples, decoder_ref codec, const loader_options& options)
      : samples_{samples},
        options_{options},
        codec_{codec},
        image_field_{samples.image_field(options.image_field)},
        geometry_field_{samples.geometry_field(image_field_)},
        keeps_channels_{samples.was_augmented(image_field_, options.decoding.channels)},
        targets_{samples.targets_of(image_field_)},
        rasters_{raster_fields::of(samples.data().schema(), image_field_)},
        seek_indexes_{codec.is_builtin() && options.epochs != 1 ? options.max_seek_index_bytes
                                                                : 0} {
    if (options.targets.follow) {
      unassigned_ = {samples.data().schema(), image_field_};
    } else {
      targets_ = {.placed = targets_.placed};
      rasters_.further.clear();
    }
  }

  [[nodiscard]] std::optional<std::size_t> image_field() const noexcept { return image_field_; }
  [[nodiscard]] const target_fields& targets() const noexcept { return targets_; }
  [[nodiscard]] const raster_fields& rasters() const noexcept { return rasters_; }

  /// `targets()` with the masks' fill. Finding the fill may read some masks.
  [[nodiscard]] target_fields targets_with_fill() const {
    target_fields found = targets_;
    if (!found.mask || found.mask_fill || options_.targets.mask_fill) return found;
    found.mask_fill = probed_.emplace(mask_probe{samples_.data(), *found.mask}.values()).fill();
    return found;
  }

  /// Throws if a step moved the pixels, and `record` has a second, same-size image with no role.
  void check_alignment(const record_view& record, const crop_geometry& opened,
                       const canvas& picture) const {
    if (unassigned_.empty() || picture.geometry() == opened) return;
    unassigned_.check(record.values(), opened.output, codec_);
  }

  /// Opens record `number`, which must have been read into the buffer `into.record`.
  void open(const record_view& record, std::size_t number, const target_fields& fields,
            open_sample& into) const {
    if (const std::optional<raster_field>& planar = rasters_.image) {
      into.picture.open(
          planar->read(record[planar->position], into.image_planes, options_.decoding),
          planar->role.options);
    } else {
      open_pixels(record[*image_field_].image(), number, into);
    }
    const record_targets found = fields.read(record);
    if (geometry_field_) {
      into.picture.continue_from(geometry_from(record[*geometry_field_]));
    } else if (found.placed) {
      into.picture.continue_from(geometry_from(*found.placed, into.picture.size()));
    }
    take_targets(found, into);
    if (found.mask && probed_) check_fill_suits(into.targets.mask, *probed_);
    if (fields.any()) into.picture.follow(into.targets, options_for(fields));
    read_rasters(record, into);
    follow_rasters(into, into.picture);
  }

  /// Starts `view` on the whole of an open sample, which all its views then share.
  void open_view(open_sample& whole, const target_fields& fields, canvas& view) const {
    if (rasters_.image) {
      view.open(whole.picture.planes(), rasters_.image->role.options);
    } else {
      view.open(whole.picture.pixels(), whole.picture.channels());
    }
    view.continue_from(whole.picture.geometry());
    view.follow(whole.targets, options_for(fields));
    follow_rasters(whole, view);
  }

  /// The options for targets, with one fill for all masks, whether of 8 bits or 16.
  [[nodiscard]] target_options options_for(const target_fields& fields) const noexcept {
    target_options chosen = options_.targets;
    if (!chosen.mask_fill) chosen.mask_fill = fields.mask_fill;
    chosen.points_are_indices |= fields.points_are_indices;
    if (!chosen.flip_pairs) chosen.flip_pairs = fields.flip_pairs;
    return chosen;
  }

 private:
  void open_pixels(const stored_image& stored, std::size_t number, open_sample& into) const {
    decode_options decoding = options_.decoding;
    if (keeps_channels_) decoding.channels = stored.channels;
    open_stored(into.picture, stored, into.record, codec_, decoding);
    if (stored.encoding == image_encoding::encoded) check_range_once(stored.bytes);
    if (stored.encoding == image_encoding::encoded && stored.seek_index.empty()) {
      into.picture.use_seek_index(seek_indexes_.index_of(number, stored.bytes));
    }
  }

  void read_rasters(const record_view& record, open_sample& into) const {
    into.raster_memory.resize(rasters_.further.size());
    into.rasters.clear();
    for (const raster_field& each : rasters_.further) {
      raster& memory = into.raster_memory[into.rasters.size()];
      into.rasters.push_back(naming_raster(each, [&] {
        return each.read(record[each.position], memory, options_.decoding, into.picture.size());
      }));
    }
  }

  void follow_rasters(const open_sample& from, canvas& picture) const {
    for (std::size_t at = 0; at < from.rasters.size(); ++at) {
      const raster_field& each = rasters_.further[at];
      naming_raster(each, [&] { picture.follow_raster(from.rasters[at], each.role.options); });
    }
  }

  /// The first 16-bit image that is met has the dataset judged, so other data cost no further read.
  void check_range_once(std::span<const std::byte> file) const {
    if (is_jpeg(file) || range_is_checked_ || !codec_.probe(file).is_16_bit) return;
    check_dataset_range(samples_.data(), *image_field_, codec_, options_.decoding);
    range_is_checked_ = true;
  }

  /// Throws if `mask` gives a meaning to the fill that was inferred from the `first` masks.
  static void check_fill_suits(const index_mask& mask, mask_values first) {
    const std::uint16_t fill = first.fill();
    if (fill != 0 && mask.bits != 16) return;
    first.add(mask_values{mask});
    if (first.fill() == fill) return;
    // Among class indices, 0 is a class even where this mask lacks it.
    if (fill != 0 && std::find(mask.values.begin(), mask.values.end(), fill) == mask.values.end())
      return;
    fail(errc::mismatch, "its mask is of another kind than the first masks, which made the index ",
         fill, " the padding; give one index for all as `mask_fill`");
  }

  void take_targets(const record_targets& found, open_sample& into) const {
    auto& [mask, boxes, points, box_masks, box_keypoints] = into.targets;
    if (found.mask) {
      take_mask(*found.mask, into);
    } else {
      mask.values.clear();
    }
    boxes.clear();
    for (std::size_t at = 0; at < found.boxes.size() / 4; ++at) {
      const float* const corners = &found.boxes[4 * at];
      boxes.push_back({corners[0], corners[1], corners[2], corners[3],
                       found.box_labels.empty() ? 0 : found.box_labels[at],
                       !found.box_crowd.empty() && found.box_crowd[at] != 0});
    }
    points.clear();
    for (std::size_t at = 0; at < found.points.size(); at += 2) {
      points.push_back({found.points[at], found.points[at + 1]});
    }
    box_keypoints.assign(found.box_keypoints.begin(), found.box_keypoints.end());
    const image_size size = found.decode_box_masks(box_masks);
    if (box_masks.empty() || size == into.picture.size()) return;
    fail(errc::corrupt, "its instance masks are ", size, ", but the image is ",
         into.picture.size());
  }

  void take_mask(const stored_image& stored, open_sample& into) const {
    try {
      decode_mask(stored, into.targets.mask, options_.decoding);
      if (into.targets.mask.size == into.picture.size()) return;
      fail(errc::corrupt, "it is ", into.targets.mask.size, ", but the image is ",
           into.picture.size());
    } catch (const error& failure) {
      refuse_mask(failure.code(), std::string{mask_field_name(samples_.data().schema())},
                  failure.what());
    }
  }

  const sample_set& samples_;
  const loader_options& options_;
  decoder_ref codec_;
  std::optional<std::size_t> image_field_;
  std::optional<std::size_t> geometry_field_;  // Set for images that `augment` made.
  // Set for augmented images, whose steps may have changed the number of channels.
  bool keeps_channels_;
  target_fields targets_;
  raster_fields rasters_;
  unassigned_images unassigned_;
  mutable std::optional<mask_values> probed_;  // Set before any sample is opened.
  seek_memory seek_indexes_;
  mutable std::atomic<bool> range_is_checked_ = false;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_OPENER_HPP
