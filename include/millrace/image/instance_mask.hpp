// The pixels of one object, as runs, and the forms in which COCO gives them.
#ifndef MILLRACE_IMAGE_INSTANCE_MASK_HPP
#define MILLRACE_IMAGE_INSTANCE_MASK_HPP

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "millrace/image/geometry.hpp"

namespace millrace::inline v1 {

/// A binary mask of fewer than 2^32 pixels.
struct instance_mask {
  image_size size = {};
  /// The start and the end of each run of the object's pixels, as `y * width + x`, ascending.
  std::vector<std::uint32_t> edges = {};

  friend bool operator==(const instance_mask&, const instance_mask&) = default;
};

/// The parts of one object, each as x, y, x, y and so on.
using polygon_list = std::vector<std::vector<double>>;

/// COCO's RLE: the lengths of runs down the columns, of background and of the object in turn.
struct run_lengths {
  image_size size = {};
  std::vector<std::uint32_t> counts = {};

  friend bool operator==(const run_lengths&, const run_lengths&) = default;
};

/// The mask of one object, in any form.
using segmentation = std::variant<polygon_list, run_lengths, instance_mask>;

// Each function throws `errc::corrupt` for malformed input, and `errc::mismatch` for a mask of
// another size than its image.

/// The object is every pixel that is not 0.
instance_mask mask_from_pixels(std::span<const std::uint8_t> pixels, image_size size);

/// The union of the polygons, with the very pixels that pycocotools gives.
instance_mask mask_from_polygons(const polygon_list& polygons, image_size size);

instance_mask mask_from_run_lengths(const run_lengths& runs);

/// The mask in an image of `size`. A size that `given` states is checked before anything is drawn.
instance_mask mask_from_segmentation(const segmentation& given, image_size size);

/// Reads the text to which COCO compresses the counts.
run_lengths parse_run_lengths(std::string_view text, image_size size);

/// Writes `padded.area()` zeros and ones, with the mask, which must fit, at the top left.
void draw_mask(const instance_mask& mask, std::uint8_t* out, image_size padded);

/// The value of a record's "box_masks". Each mask must have `size`.
std::vector<std::byte> encode_instance_masks(std::span<const instance_mask> masks, image_size size);

/// Decodes a record's "box_masks", and returns their size. `into` keeps its memory.
image_size decode_instance_masks(std::span<const std::byte> bytes,
                                 std::vector<instance_mask>& into);

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_INSTANCE_MASK_HPP
