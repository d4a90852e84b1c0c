// The images and masks of one view of a batch: stacked, ragged or padded.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_IMAGE_STORAGE_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_IMAGE_STORAGE_HPP

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/error.hpp"
#include "millrace/load/detail/batch/loaded.hpp"
#include "millrace/load/detail/batch/memory.hpp"
#include "millrace/load/options.hpp"

namespace millrace::inline v1::detail {

/// The shape and element type of a view's images. No size or channels if the records have no image.
struct view_format {
  image_size size = {};  ///< Zeros too unless they are stacked.
  std::size_t channels = 0;
  element_type element = element_type::uint8;

  [[nodiscard]] std::size_t value_bytes() const noexcept { return size_of(element); }
  [[nodiscard]] std::size_t image_values() const noexcept { return size.area() * channels; }

  friend bool operator==(const view_format&, const view_format&) = default;
};

/// What the views of a loader's batches have in common.
struct collation_rules {
  collation collate = collation::stacked;
  std::size_t size_multiple = 1;
  std::size_t max_pixels = 0;  ///< Of a padded image.
  millrace::layout layout = millrace::layout::chw;
  std::optional<std::int32_t> mask_fill = {};  ///< Set if there are masks.
  /// Shared by a loader's batches: see `instance_storage`.
  std::shared_ptr<std::atomic<bool>> are_box_masks_wanted = std::make_shared<std::atomic<bool>>();
};

/// Copies `planes` planes of `from` values into the top left of planes of `to`, and fills the rest.
template <class T>
void copy_padded(const T* in, image_size from, T* out, image_size to, std::size_t planes, T fill) {
  for (std::size_t plane = 0; plane < planes; ++plane) {
    for (std::size_t y = 0; y < from.height; ++y, in += from.width) {
      out = std::fill_n(std::copy_n(in, from.width, out), to.width - from.width, fill);
    }
    out = std::fill_n(out, (to.height - from.height) * to.width, fill);
  }
}

/// Stacked images are written straight into the batch. Others each get a buffer that is kept from
/// batch to batch, and padding copies them from there. Threads may store different samples at once.
class image_storage {
 public:
  image_storage(const view_format& format, const collation_rules& rules, std::size_t capacity,
                std::pmr::memory_resource* memory)
      : format_{format}, rules_{rules}, samples_(capacity) {
    if (rules.collate != collation::stacked) {
      apart_.resize(capacity);
      return;
    }
    stacked_images_ = allocate_batch_buffer(image_bytes(capacity, format.size), memory);
    stacked_masks_ = allocate_batch_buffer(mask_bytes(capacity, format.size), memory);
    auto* const masks = reinterpret_cast<std::int32_t*>(stacked_masks_.get());
    for (std::size_t sample = 0; sample < capacity; ++sample) {
      samples_[sample] = slice(stacked_images_.get(), masks, format.size, sample);
    }
  }

  [[nodiscard]] const view_format& format() const noexcept { return format_; }

  /// With any padding, once `collate` has added it.
  [[nodiscard]] image_size size_of(std::size_t sample) const { return samples_[sample].size; }

  /// Where to write a sample of `size`.
  const sample_contents& room_for(std::size_t sample, image_size size) {
    if (!apart_.empty()) {
      buffers& own = apart_[sample];
      std::byte* const mask = own.masks.reserve(mask_bytes(1, size));
      samples_[sample] = {own.images.reserve(image_bytes(1, size)),
                          reinterpret_cast<std::int32_t*>(mask), size};
    }
    return samples_[sample];
  }

  /// Call once the first `count` samples are written. Any padding is to at least `least`.
  void collate(std::size_t count, image_size least = {}) {
    if (rules_.collate != collation::padded) return;
    const image_size to = padded_size(count, least);
    std::byte* const images = padded_.images.reserve(image_bytes(count, to));
    auto* const masks =
        reinterpret_cast<std::int32_t*>(padded_.masks.reserve(mask_bytes(count, to)));
    const std::size_t planes = rules_.layout == layout::chw ? format_.channels : 1;
    const auto in_bytes = [&](image_size size) {
      return image_size{size.width * (format_.channels / planes) * format_.value_bytes(),
                        size.height};
    };
    for (std::size_t sample = 0; sample < count; ++sample) {
      const sample_contents own = samples_[sample];
      const sample_contents padded = samples_[sample] = slice(images, masks, to, sample);
      copy_padded(own.image, in_bytes(own.size), padded.image, in_bytes(to), planes, std::byte{0});
      if (rules_.mask_fill) copy_padded(own.mask, own.size, padded.mask, to, 1, *rules_.mask_fill);
    }
  }

  /// Fills in the images and masks of the first `count` samples.
  void describe(std::size_t count, view_contents& view) const noexcept {
    view.samples = std::span{samples_}.first(count);
    view.channels = format_.channels;
    view.layout = rules_.layout;
    view.element = format_.element;
    if (count == 0 || rules_.collate == collation::ragged) return;
    const auto [images, masks, size] = samples_.front();
    const auto shape = shape_of_image(size, format_.channels, rules_.layout);
    view.images = images;
    view.image_shape = {count, shape[0], shape[1], shape[2]};
    view.masks = masks;
    if (masks != nullptr) view.mask_shape = {count, size.height, size.width};
  }

 private:
  struct buffers {
    scratch_buffer images;
    scratch_buffer masks;
  };

  [[nodiscard]] std::size_t image_bytes(std::size_t count, image_size size) const {
    return checked_product(
        {count, size.width, size.height, format_.channels, format_.value_bytes()}, "a batch");
  }

  [[nodiscard]] std::size_t mask_bytes(std::size_t count, image_size size) const {
    return checked_product({rules_.mask_fill ? count : 0, size.area(), sizeof(std::int32_t)},
                           "a batch");
  }

  /// One sample's part of tensors of images and masks of `size`.
  [[nodiscard]] sample_contents slice(std::byte* images, std::int32_t* masks, image_size size,
                                      std::size_t sample) const {
    return {images + image_bytes(sample, size),
            masks != nullptr ? masks + sample * size.area() : nullptr, size};
  }

  [[nodiscard]] image_size padded_size(std::size_t count, image_size largest) const {
    for (const sample_contents& each : std::span{samples_}.first(count)) {
      largest = {std::max(largest.width, round_up(each.size.width, rules_.size_multiple)),
                 std::max(largest.height, round_up(each.size.height, rules_.size_multiple))};
    }
    if (checked_product({largest.width, largest.height}, "a padded image") > rules_.max_pixels) {
      fail(errc::limit_exceeded, "a batch would be padded to ", largest, ", over the limit of ",
           rules_.max_pixels, " pixels; resize its images, or make it ragged");
    }
    return largest;
  }

  view_format format_;
  collation_rules rules_;
  std::vector<sample_contents> samples_;
  batch_buffer stacked_images_;
  batch_buffer stacked_masks_;
  std::vector<buffers> apart_;
  buffers padded_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_IMAGE_STORAGE_HPP
