// Checks a sample's mask, boxes and points, and moves them as the recipe moved its image.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_TARGET_CARRIER_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_TARGET_CARRIER_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/dataset/detail/packed_mask.hpp"
#include "millrace/dataset/detail/prepare/instance_carrier.hpp"
#include "millrace/dataset/detail/prepare/mask_padding.hpp"
#include "millrace/dataset/detail/prepare/placed_mask.hpp"
#include "millrace/dataset/detail/prepare/target_alignment.hpp"
#include "millrace/image/detail/formats/png_mask.hpp"

namespace millrace::inline v1::detail {

/// A prepared mask as the cache holds it: a `head`, then its bytes unless the original is kept.
struct mask_result {
  enum class form : std::uint8_t { original, raw, png };
  struct head {
    image_size drawn;  ///< The mask's size. Empty if the mask has its own EXIF orientation.
    form stored_as;
    mask_values values;  ///< Those of the mask before any resizing.
    bool is_padded;
    std::array<std::uint8_t, 5> unused{};  ///< So that no stored byte is uninitialised.
  };

  std::vector<std::byte> bytes;

  [[nodiscard]] head facts() const { return load_unaligned<head>(bytes.data()); }

  [[nodiscard]] stored_image stored(const stored_image& original, image_size size) const {
    const auto rest = std::span{bytes}.subspan(sizeof(head));
    switch (facts().stored_as) {
      case form::raw: return {rest, image_encoding::raw, size.width, size.height, 1};
      case form::png: return {rest, image_encoding::encoded, size.width, size.height};
      case form::original: break;
    }
    return {original.bytes, original.encoding, size.width, size.height, original.channels};
  }
};

/// A sample's objects as its record holds them.
struct carried_objects : annotation {
  std::vector<std::byte> box_masks;
};

/// Errors give only the cause: the caller adds the sample's name. Safe from many threads.
class target_carrier {
 public:
  /// `fill` is the index with which the source's masks are padded, if it records one.
  target_carrier(const prepare_options& options, const recipe& steps, drawn_on assumed,
                 std::optional<std::uint16_t> fill = {})
      : alignment{options, assumed},
        padding{options.mask_fill ? options.mask_fill : fill},
        max_pixels_{options.decoding.max_pixels},
        keeps_originals_{steps.keeps_originals()},
        stores_jpeg_{steps.stores_jpeg()} {}

  void carry(const stored_image& original, const image_result& picture, mask_result& result) {
    const image_frame frame = frame_of(picture);
    index_mask mask;
    millrace::decode_mask(original, mask, {.max_pixels = max_pixels_});
    const bool is_raw = original.encoding == image_encoding::raw;
    const bool has_own_orientation = !is_raw && orientation_of_mask(original.bytes) != 1;
    mask_result::head head{has_own_orientation ? image_size{} : mask.size,
                           mask_result::form::original, mask_values{mask}, false};
    const drawn_on basis =
        has_own_orientation ? drawn_on::upright : alignment.judge(frame, mask.size);
    const turn reorient = alignment.turn_from(basis, frame);
    check_size("it is ", mask.size, reorient, frame);

    packed_mask packed;
    const bool may_keep = keeps_originals_ || (stores_jpeg_ && !is_raw && frame.is_unmoved() &&
                                               picture.shown().empty());
    if (!may_keep || has_own_orientation || reorient.any()) {
      turn_mask(mask, reorient);
      head.is_padded = place_mask(mask, picture, padding.fill_for(head.values));
      packed = pack_mask(mask, stores_jpeg_);
      const bool is_png = packed.encoding == image_encoding::encoded;
      head.stored_as = is_png ? mask_result::form::png : mask_result::form::raw;
    }
    padding.note(head.values, head.is_padded);
    result.bytes.resize(sizeof head + packed.bytes.size());
    store_unaligned(result.bytes.data(), head);
    std::copy(packed.bytes.begin(), packed.bytes.end(), result.bytes.data() + sizeof head);
  }

  /// Boxes are clipped, and a box that is cropped away is dropped with its label, mask and
  /// keypoints. All points are kept. `mask_size` is `head::drawn` of the sample's mask, or empty.
  [[nodiscard]] carried_objects carry(const annotation& given, const target_fields& fields,
                                      const image_result& picture, image_size mask_size) {
    check_counts(given, fields.joints);
    if (mask_size.empty() && !given.segmentations.empty())
      mask_size = size_of(given.segmentations[0]);
    carried_objects carried;
    if (fields.box_masks) carried.box_masks = encode_instance_masks({}, picture.frame().size);
    const image_size drawn = given.size.empty() && !given.normalized ? mask_size : given.size;
    // An image with no objects is no evidence for the dataset's orientation.
    if (given.boxes.empty() && given.points.empty()) return carried;
    const image_frame frame = frame_of(picture);
    const bool is_upright = given.normalized && drawn.empty() && !alignment.is_given();
    const turn reorient =
        is_upright ? turn{} : alignment.turn_from(alignment.judge(frame, drawn), frame);
    if (!drawn.empty()) check_size("its annotations are for an image of ", drawn, reorient, frame);

    const point opened = far_corner(frame.placed.original);
    const image_size canvas_size = reorient.upright(frame.placed.original);
    const point extent = far_corner(canvas_size);
    if (!given.normalized) check_are_pixels(given, extent);
    const point unit = given.normalized ? extent : point{1, 1};
    const auto in_pixels = [&](const float* xy) {
      return point{unfused(xy[0] * unit.x), unfused(xy[1] * unit.y)};
    };
    const auto moved = [&](point at) {
      if (reorient.transposed) std::swap(at.x, at.y);
      return frame.placed.map({reorient.mirrored_x ? opened.x - at.x : at.x,
                               reorient.mirrored_y ? opened.y - at.y : at.y});
    };

    std::vector<instance_mask> masks;
    std::string faults;
    const auto add_fault = [&](std::size_t i, const auto&... cause) {
      faults += concat(faults.empty() ? "" : "; ", "its box ", i, cause...);
    };
    for (std::size_t i = 0; i < given.boxes.size() / 4; ++i) {
      box kept{in_pixels(&given.boxes[4 * i]), in_pixels(&given.boxes[4 * i + 2])};
      if (const char* flaw = kept.clip_as_given(extent)) {
        add_fault(i, " (", kept.low.x, ", ", kept.low.y, ", ", kept.high.x, ", ", kept.high.y, ") ",
                  flaw);
        continue;
      }
      kept = box::around({moved(kept.low), moved({kept.high.x, kept.low.y}), moved(kept.high),
                          moved({kept.low.x, kept.high.y})});
      if (!kept.clip(far_corner(frame.size)) || !kept.clip(picture.shown())) continue;
      append(carried.boxes, kept.low);
      append(carried.boxes, kept.high);
      if (!given.labels.empty()) carried.labels.push_back(given.labels[i]);
      carried.crowd.push_back(given.crowd.empty() ? 0 : given.crowd[i]);
      const auto own = std::span{given.keypoints}.subspan(i * fields.joints, fields.joints);
      carried.keypoints.insert(carried.keypoints.end(), own.begin(), own.end());
      if (!fields.box_masks) continue;
      const auto cause = failure_of([&] {
        masks.push_back(given.segmentations.empty()
                            ? instance_mask{canvas_size}
                            : mask_of(given.segmentations[i], canvas_size, given.normalized));
      });
      if (cause) add_fault(i, ": ", *cause);
    }
    if (!faults.empty()) fail(errc::corrupt, faults);
    place_masks(masks, reorient, picture);
    if (!masks.empty()) carried.box_masks = encode_instance_masks(masks, frame.size);
    place_keypoints(carried.keypoints, fields.joints, fields.flip_pairs, picture, [&](point at) {
      return moved({unfused(at.x * unit.x), unfused(at.y * unit.y)});
    });
    for (std::size_t i = 0; i < given.points.size(); i += 2) {
      append(carried.points, moved(in_pixels(&given.points[i])));
    }
    return carried;
  }

  target_alignment alignment;
  mask_padding padding;

 private:
  struct box {
    point low;
    point high;

    static box around(const std::array<point, 4>& corners) {
      box all{corners[0], corners[0]};
      for (const point& corner : corners) {
        all.low = {std::min(all.low.x, corner.x), std::min(all.low.y, corner.y)};
        all.high = {std::max(all.high.x, corner.x), std::max(all.high.y, corner.y)};
      }
      return all;
    }

    /// Clips the box to an image that ends at `limit`. Returns false if the box is outside it.
    bool clip(point limit) {
      const auto overlaps = [](double start, double end, double most) {
        return start == end ? start >= 0 && end <= most : start < most && end > 0;
      };
      if (!overlaps(low.x, high.x, limit.x) || !overlaps(low.y, high.y, limit.y)) return false;
      low = {std::max(0.0, low.x), std::max(0.0, low.y)};
      high = {std::min(high.x, limit.x), std::min(high.y, limit.y)};
      return true;
    }

    /// Clips the box, which is inside the image, to the unpadded span of each row.
    bool clip(std::span<const shown_span> rows) {
      if (rows.empty()) return true;
      box visible{high, low};
      bool is_shown = false;
      const auto first = std::min(static_cast<std::size_t>(low.y), rows.size() - 1);
      for (std::size_t y = first; y == first || static_cast<double>(y) < high.y; ++y) {
        const auto [begin, end] = rows[y];
        if (begin == end || begin >= high.x || end <= low.x) continue;
        const auto top = static_cast<double>(y);
        visible.low = {std::min<double>(visible.low.x, begin), std::min(visible.low.y, top)};
        visible.high = {std::max<double>(visible.high.x, end), top + 1};
        is_shown = true;
      }
      low = {std::max(low.x, visible.low.x), std::max(low.y, visible.low.y)};
      high = {std::min(high.x, visible.high.x), std::min(high.y, visible.high.y)};
      return is_shown;
    }

    /// Clips the box to the original image. Returns what is wrong with the box, or null.
    const char* clip_as_given(point limit) {
      if (!std::isfinite(low.x + low.y + high.x + high.y)) return "is not finite";
      if (high.x < low.x || high.y < low.y) return "is not left, top, right and bottom";
      return clip(limit) ? nullptr : "lies outside the image";
    }
  };

  static image_frame frame_of(const image_result& picture) {
    if (picture.frame().is_replaced == 0) return picture.frame();
    fail(errc::invalid_argument, "a step opened another image on the canvas, which masks, boxes ",
         "and points cannot follow; change the canvas's own pixels instead");
  }

  static point far_corner(image_size size) noexcept {
    return {static_cast<double>(size.width), static_cast<double>(size.height)};
  }

  static void append(std::vector<float>& positions, point next) {
    positions.push_back(static_cast<float>(next.x));
    positions.push_back(static_cast<float>(next.y));
  }

  static void check_counts(const annotation& given, std::size_t joints) {
    const std::size_t count = given.boxes.size() / 4;
    if (given.boxes.size() % 4 != 0 || given.points.size() % 2 != 0) {
      fail(errc::corrupt, "a box has four numbers and a point two, but it has ", given.boxes.size(),
           " and ", given.points.size());
    }
    if (!given.crowd.empty() && given.crowd.size() != count) {
      fail(errc::corrupt, "it has ", count, " boxes but ", given.crowd.size(), " crowd flags");
    }
    if (!given.segmentations.empty() && given.segmentations.size() != count) {
      fail(errc::corrupt, "it has ", count, " boxes but ", given.segmentations.size(),
           " instance masks");
    }
    if (given.keypoints.size() != count * joints) {
      fail(errc::corrupt, "it has ", given.keypoints.size(), " keypoints, and not ", joints,
           " for each of ", count, " boxes");
    }
  }

  /// Refuses normalized boxes or points, which all seem to lie in the image's first two pixels.
  /// Integers are accepted as pixels, and so is a point at a pixel's centre.
  static void check_are_pixels(const annotation& given, point extent) {
    constexpr float most = 2;  // COCO's right edge is the sum of two normalized numbers.
    if (std::min(extent.x, extent.y) <= 4 * most) return;
    const auto check = [&](const std::vector<float>& numbers, float unit, const char* what) {
      const auto is_small = [](float number) { return std::abs(number) < most; };
      const auto is_fraction = [&](float number) { return std::fmod(number, unit) != 0; };
      if (!std::ranges::all_of(numbers, is_small) || std::ranges::none_of(numbers, is_fraction))
        return;
      fail(errc::corrupt, "its ", what, " are shares from 0 to 1, and must be in pixels; multiply ",
           "them by the image's width and height");
    };
    check(given.boxes, 1, "boxes");
    check(given.points, 0.5F, "points");
    std::vector<float> places;
    for (const joint& each : given.keypoints) {
      if (each.visibility > 0) places.insert(places.end(), {each.x, each.y});
    }
    check(places, 0.5F, "keypoints");
  }

  static void check_size(const char* lead, image_size drawn, turn reorient,
                         const image_frame& frame) {
    const image_size wanted = reorient.upright(frame.placed.original);
    if (drawn != wanted) fail(errc::mismatch, lead, drawn, ", but the image is ", wanted);
  }

  std::size_t max_pixels_;
  bool keeps_originals_;
  bool stores_jpeg_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_TARGET_CARRIER_HPP
