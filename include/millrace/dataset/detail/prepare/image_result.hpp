// One image after the recipe, as the cache keeps it.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_IMAGE_RESULT_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_IMAGE_RESULT_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/dataset/targets.hpp"

namespace millrace::inline v1::detail {

/// The part of a row of the result that shows the image, and not padding.
struct shown_span {
  std::uint32_t begin;
  std::uint32_t end;
};

/// What the recipe did to an image's geometry: enough to carry its targets without decoding it.
struct image_frame {
  image_placement placed;         ///< Of the image as it was opened.
  image_size size;                ///< Of the result.
  std::uint32_t channels = 0;     ///< Likewise.
  std::int32_t orientation = 1;   ///< The file's, whether or not it was applied.
  std::uint32_t spans = 0;        ///< One for each row if steps padded it, or else none.
  std::uint16_t is_replaced = 0;  ///< A step opened another image, so `placed` means nothing.
  std::uint16_t peak = 0;         ///< The original's `decoded_region::peak`.

  /// Whether each pixel lies where it did in the image as it was opened.
  [[nodiscard]] bool is_unmoved() const {
    return placed.numbers() == image_placement::whole(size).numbers();
  }

  [[nodiscard]] std::array<double, 8> stored_placement(const image_placement& before) const {
    if (is_replaced != 0) return {};
    return image_placement{before.original, placed.map(before.top_left),
                           placed.map(before.top_right), placed.map(before.bottom_left)}
        .numbers();
  }
};

/// Its frame, its spans, and then its contents, which the `recipe` lays out.
struct image_result {
  std::vector<std::byte> bytes;

  /// Writes all that comes before the `contents`, and makes room for `count` bytes of those.
  std::span<std::byte> start(image_frame facts, std::span<const shown_span> rows,
                             std::size_t count) {
    facts.spans = static_cast<std::uint32_t>(rows.size());
    bytes.resize(sizeof facts + rows.size_bytes() + count);
    store_unaligned(bytes.data(), facts);
    std::copy_n(std::as_bytes(rows).begin(), rows.size_bytes(), bytes.data() + sizeof facts);
    return std::span{bytes}.last(count);
  }

  [[nodiscard]] image_frame frame() const { return load_unaligned<image_frame>(bytes.data()); }

  /// The peak is known only once the contents have been decoded.
  void set_peak(std::uint16_t peak) {
    store_unaligned(bytes.data() + offsetof(image_frame, peak), peak);
  }

  /// For a file that stands for pixels which were handed over upright.
  void forget_orientation() {
    store_unaligned(bytes.data() + offsetof(image_frame, orientation), std::int32_t{1});
  }

  /// The placement alone would bring back what a step cropped away and another padded over.
  [[nodiscard]] std::span<const shown_span> shown() const {
    return {reinterpret_cast<const shown_span*>(bytes.data() + sizeof(image_frame)), frame().spans};
  }

  /// The frame and the spans.
  [[nodiscard]] std::span<const std::byte> geometry() const {
    return std::span{bytes}.first(sizeof(image_frame) + shown().size_bytes());
  }
  [[nodiscard]] std::span<const std::byte> contents() const {
    return std::span{bytes}.subspan(geometry().size());
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_IMAGE_RESULT_HPP
