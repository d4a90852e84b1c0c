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

#include "millrace/dataset/detail/prepare/mask_padding.hpp"
#include "millrace/dataset/detail/prepare/placed_mask.hpp"
#include "millrace/dataset/detail/prepare/target_alignment.hpp"
#include "millrace/image/detail/formats/png_mask.hpp"

namespace millrace::inline v1::detail {

/// One mask after the recipe: a head, then what is stored, unless that is the original.
struct mask_result {
  enum class form : std::uint8_t { original, raw, png };
  struct head {
    image_size drawn;  ///< Empty if the mask has an orientation of its own, and so tells nothing.
    form stored_as;
    mask_values values;  ///< Of the original.
    bool is_padded;
    std::array<std::uint8_t, 5>
        unused{};  ///< In place of padding, since the cache stores these bytes.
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

/// Its errors give the cause, and the caller names the sample. Safe from many threads.
template <class... OnUse>
class target_carrier {
 public:
  /// `fill` is the index with which the source's masks are padded, if it records one.
  target_carrier(const prepare_options& options, const recipe& steps, drawn_on assumed,
                 std::optional<std::uint16_t> fill = {})
      : alignment{options, assumed},
        padding{options.mask_fill ? options.mask_fill : fill},
        max_pixels_{options.decoding.max_pixels},
        keeps_originals_{steps.keeps_originals()} {}

  void carry(const stored_image& original, const image_result& picture, mask_result& result) {
    const image_frame frame = frame_of(picture);
    index_mask mask;
    millrace::decode_mask(original, mask, {.max_pixels = max_pixels_});
    const bool is_raw = original.encoding == image_encoding::raw;
    const bool is_tagged = !is_raw && png::read_orientation(original.bytes) != 1;
    mask_result::head head{is_tagged ? image_size{} : mask.size, mask_result::form::original,
                           mask_values{mask}, false};
    const drawn_on basis = is_tagged ? drawn_on::upright : alignment.judge(frame, mask.size);
    const turn way = alignment.turn_from(basis, frame);
    check_size("it is ", mask.size, way, frame);

    std::vector<std::byte> contents;
    if (!keeps_originals_ || is_tagged || way.any()) {
      turn_mask(mask, way);
      head.is_padded = place_mask(mask, picture, padding.fill_for(head.values));
      head.stored_as = mask.bits == 16 ? mask_result::form::png : mask_result::form::raw;
      contents = mask.bits == 16 ? encode_mask(mask) : low_bytes(mask.values);
    }
    padding.note(head.values, head.is_padded);
    result.bytes.resize(sizeof head + contents.size());
    store_unaligned(result.bytes.data(), head);
    std::copy(contents.begin(), contents.end(), result.bytes.data() + sizeof head);
  }

  /// Boxes are clipped, and one that a crop leaves nothing of goes with its label. Points all
  /// stay. `mask_size` is the `drawn` size of the sample's mask, if it has one.
  [[nodiscard]] annotation carry(const annotation& given, const image_result& picture,
                                 image_size mask_size) {
    check_counts(given);
    const image_size drawn = given.size.empty() && !given.normalized ? mask_size : given.size;
    // An image with no objects has nothing to misplace, and is no evidence.
    if (given.boxes.empty() && given.points.empty()) return {};
    const image_frame frame = frame_of(picture);
    const bool is_upright = given.normalized && drawn.empty() && !alignment.is_given();
    const turn way =
        is_upright ? turn{} : alignment.turn_from(alignment.judge(frame, drawn), frame);
    if (!drawn.empty()) check_size("its annotations are for an image of ", drawn, way, frame);

    const point opened = far_corner(frame.placed.original);
    const point extent = far_corner(way.upright(frame.placed.original));
    if (!given.normalized) check_are_pixels(given, extent);
    const point unit = given.normalized ? extent : point{1, 1};
    const auto in_pixels = [&](const float* xy) {
      return point{unfused(xy[0] * unit.x), unfused(xy[1] * unit.y)};
    };
    const auto moved = [&](point at) {
      if (way.transposed) std::swap(at.x, at.y);
      return frame.placed.map(
          {way.mirrored_x ? opened.x - at.x : at.x, way.mirrored_y ? opened.y - at.y : at.y});
    };

    annotation carried;
    std::string faults;
    for (std::size_t i = 0; i < given.boxes.size() / 4; ++i) {
      box kept{in_pixels(&given.boxes[4 * i]), in_pixels(&given.boxes[4 * i + 2])};
      if (const char* flaw = kept.clip_as_given(extent)) {
        faults += concat(faults.empty() ? "" : "; ", "its box ", i, " (", kept.low.x, ", ",
                         kept.low.y, ", ", kept.high.x, ", ", kept.high.y, ") ", flaw);
        continue;
      }
      kept = box::around({moved(kept.low), moved({kept.high.x, kept.low.y}), moved(kept.high),
                          moved({kept.low.x, kept.high.y})});
      if (!kept.clip(far_corner(frame.size)) || !kept.clip(picture.shown())) continue;
      append(carried.boxes, kept.low);
      append(carried.boxes, kept.high);
      if (!given.labels.empty()) carried.labels.push_back(given.labels[i]);
      carried.crowd.push_back(given.crowd.empty() ? 0 : given.crowd[i]);
    }
    if (!faults.empty()) fail(errc::corrupt, faults);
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

    /// False, and unchanged, if nothing of it is within `limit`.
    bool clip(point limit) {
      const auto overlaps = [](double start, double end, double most) {
        return start == end ? start >= 0 && end <= most : start < most && end > 0;
      };
      if (!overlaps(low.x, high.x, limit.x) || !overlaps(low.y, high.y, limit.y)) return false;
      low = {std::max(0.0, low.x), std::max(0.0, low.y)};
      high = {std::min(high.x, limit.x), std::min(high.y, limit.y)};
      return true;
    }

    /// The same for the pixels that `rows` show, of an image that it is within.
    bool clip(std::span<const shown_span> rows) {
      if (rows.empty()) return true;
      box reach{high, low};
      bool is_shown = false;
      const auto first = std::min(static_cast<std::size_t>(low.y), rows.size() - 1);
      for (std::size_t y = first; y == first || static_cast<double>(y) < high.y; ++y) {
        const auto [begin, end] = rows[y];
        if (begin == end || begin >= high.x || end <= low.x) continue;
        const auto top = static_cast<double>(y);
        reach.low = {std::min<double>(reach.low.x, begin), std::min(reach.low.y, top)};
        reach.high = {std::max<double>(reach.high.x, end), top + 1};
        is_shown = true;
      }
      low = {std::max(low.x, reach.low.x), std::max(low.y, reach.low.y)};
      high = {std::min(high.x, reach.high.x), std::min(high.y, reach.high.y)};
      return is_shown;
    }

    /// Clips it to the image that it was drawn on, or else says what is wrong with it.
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

  static std::vector<std::byte> low_bytes(const std::vector<std::uint16_t>& values) {
    std::vector<std::byte> bytes(values.size());
    std::transform(values.begin(), values.end(), bytes.begin(),
                   [](std::uint16_t value) { return static_cast<std::byte>(value); });
    return bytes;
  }

  static void check_counts(const annotation& given) {
    const std::size_t count = given.boxes.size() / 4;
    if (given.boxes.size() % 4 != 0 || given.points.size() % 2 != 0) {
      fail(errc::corrupt, "a box has four numbers and a point two, but it has ", given.boxes.size(),
           " and ", given.points.size());
    }
    if (!given.crowd.empty() && given.crowd.size() != count) {
      fail(errc::corrupt, "it has ", count, " boxes but ", given.crowd.size(), " crowd flags");
    }
  }

  /// Refuses boxes, or points, that all lie in the first pixels of a larger image. Those are shares
  /// of its size, which a loader would drop as too small. Whole numbers can be pixels, and so can a
  /// point at a pixel's centre.
  static void check_are_pixels(const annotation& given, point extent) {
    constexpr float most = 2;  // A share plus a share, as in COCO's left and width.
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
  }

  static void check_size(const char* lead, image_size drawn, turn way, const image_frame& frame) {
    const image_size wanted = way.upright(frame.placed.original);
    if (drawn != wanted) fail(errc::mismatch, lead, drawn, ", but the image is ", wanted);
  }

  std::size_t max_pixels_;
  bool keeps_originals_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_TARGET_CARRIER_HPP
