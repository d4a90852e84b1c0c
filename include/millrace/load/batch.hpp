// A batch: tensors over buffers that the loader lends out and reuses.
#ifndef MILLRACE_LOAD_BATCH_HPP
#define MILLRACE_LOAD_BATCH_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "millrace/core/tensor.hpp"
#include "millrace/load/detail/batch/loaded.hpp"
#include "millrace/record/source.hpp"

namespace millrace::inline v1 {

/// What moved with the images of a batch. A tensor is empty if the records lack its field.
/// Positions are in pixels of the images.
struct batch_targets {
  // Defined out of line, where they cost a user's file no time to compile.
  explicit batch_targets(const detail::view_contents& all);
  batch_targets(const batch_targets&);
  batch_targets& operator=(const batch_targets&) = delete;  // It would copy the elements.
  ~batch_targets();

  tensor_view<std::int32_t, 3> masks;       ///< Samples, height, width.
  tensor_view<float, 2> boxes;              ///< Rows of: sample, left, top, right, bottom.
  tensor_view<std::int64_t, 1> box_labels;  ///< One for each of those rows.
  tensor_view<std::uint8_t, 1> box_crowd;   ///< Likewise.
  tensor_view<float, 2> points;             ///< Rows of: sample, x, y, and 1 if still in view or 0.
  std::span<const crop_geometry> geometry;  ///< Each image's way from its original file.
};

/// What one pipeline made of a batch's samples. It lasts as long as the batch.
template <class T>
class batch_view : public batch_targets {
 public:
  explicit batch_view(const detail::view_contents& all)
      : batch_targets{all},
        images{as_tensor(reinterpret_cast<T*>(all.images),
                         detail::can_view_as(all.element, element_type_of<T>)
                             ? all.image_shape
                             : std::array<std::size_t, 4>{})},
        sizes{as_tensor(all.sizes, std::array{all.samples.size(), std::size_t{2}})},
        element{all.element},
        all_{all} {}

  /// One sample's image, CHW or HWC, with any padding. A ragged batch has its images only here.
  [[nodiscard]] tensor_view<T, 3> image(std::size_t sample) const {
    const detail::sample_contents& one = at(sample);
    detail::checked_element(all_, element_type_of<T>);
    return as_tensor(reinterpret_cast<T*>(one.image),
                     detail::shape_of_image(one.size, all_.channels, all_.layout));
  }

  /// The same as bytes, whatever the `element`.
  [[nodiscard]] std::span<const std::byte> image_bytes(std::size_t sample) const {
    return {at(sample).image, at(sample).size.area() * all_.channels * size_of(element)};
  }

  /// Likewise its mask. Empty if records have none.
  [[nodiscard]] tensor_view<std::int32_t, 2> mask(std::size_t sample) const {
    const detail::sample_contents& one = at(sample);
    const image_size size = one.mask != nullptr ? one.size : image_size{};
    return as_tensor(one.mask, std::array{size.height, size.width});
  }

  /// One sample's objects, as torchvision's detectors take them. Each tensor has a row for each
  /// box.
  struct sample_targets {
    tensor_view<float, 2> boxes;          ///< Left, top, right, bottom.
    tensor_view<std::int64_t, 1> labels;  ///< From `class_ids_of`. 1 if boxes have no labels.
    tensor_view<std::uint8_t, 1> crowd;
    tensor_view<float, 1> areas;         ///< Of the boxes.
    tensor_view<std::uint8_t, 3> masks;  ///< 0 or 1, as large as `image(sample)`, or else 0x0.
    tensor_view<float, 3> keypoints;     ///< For each of any keypoints: x, y and visibility.
    field_value image_id;  ///< The field of that name, or else the sample's number in the dataset.
  };

  /// `errc::mismatch` if records have no boxes.
  [[nodiscard]] sample_targets targets(std::size_t sample) const {
    const detail::instance_contents one = detail::instances_of(all_, sample);
    const std::array rows{one.count};
    return {as_tensor(one.boxes, std::array{one.count, std::size_t{4}}),
            as_tensor(one.labels, rows),
            as_tensor(one.crowd, rows),
            as_tensor(one.areas, rows),
            as_tensor(one.masks, std::array{one.count, one.mask_size.height, one.mask_size.width}),
            as_tensor(one.keypoints, std::array{one.count, one.joints, std::size_t{3}}),
            one.image_id};
  }

  /// NCHW or NHWC. Empty if the batch is ragged, or has no images, or has them in another type.
  tensor_view<T, 4> images;
  tensor_view<std::int64_t, 2> sizes;  ///< Each image's height and width, without padding.
  element_type element;  ///< Of the images: `T`, unless they are a raster or half floats.

 private:
  [[nodiscard]] const detail::sample_contents& at(std::size_t sample) const {
    detail::check_index(sample, all_.samples.size(), "the batch's images");
    return all_.samples[sample];
  }

  detail::view_contents all_;
};

/// A move-only lease. Its buffers are the caller's, to read and to write, until it is destroyed or
/// assigned to, which may be on any thread and after the loader has gone. Its tensors last as long.
/// It is its own first view, which with a single pipeline is the only one.
template <class T>
class batch : public batch_view<T> {
 public:
  using value_type = T;

  /// Made by the loader.
  explicit batch(detail::lease<detail::batch_storage> filled)
      : batch{detail::contents_of(*filled), std::move(filled)} {}

  batch(batch&&) noexcept = default;
  // Assigning to a tensor view would copy elements, so the views are made anew.
  batch& operator=(batch&& other) noexcept {
    if (this != &other) {
      std::destroy_at(this);
      std::construct_at(this, std::move(other));
    }
    return *this;
  }
  ~batch() = default;

  /// The number of samples, padding included.
  [[nodiscard]] std::size_t size() const noexcept { return indices.size(); }

  /// The number of views: 1 unless the loader has a `multi_view`.
  [[nodiscard]] std::size_t views() const noexcept { return views_; }

  [[nodiscard]] batch_view<T> view(std::size_t number) const {
    return batch_view<T>{detail::contents_of(*held_, number)};
  }

  /// A view whose `element` is not `T`. `std::uint16_t` gives the bits of float16 and bfloat16.
  template <array_element Element>
  [[nodiscard]] batch_view<Element> images_as(std::size_t number = 0) const {
    return batch_view<Element>{
        detail::checked_element(detail::contents_of(*held_, number), element_type_of<Element>)};
  }

  /// A raster that followed view `number`, as that view's images. `Element` is the raster's type.
  template <array_element Element>
  [[nodiscard]] batch_view<Element> raster(std::string_view name, std::size_t number = 0) const {
    return batch_view<Element>{detail::checked_element(
        detail::raster_contents_of(*held_, name, number), element_type_of<Element>)};
  }

  /// For the library: all of it, with no type.
  [[nodiscard]] detail::batch_storage& storage() const noexcept { return *held_; }

  /// A field of fixed size, with samples along the first axis. Integers are `std::int64_t` and
  /// reals `double`. `errc::mismatch` for another type or rank, or if its size varies.
  template <array_element Element, std::size_t Rank = 1>
  [[nodiscard]] tensor_view<Element, Rank> field(std::string_view name) const {
    std::array<std::size_t, Rank> shape{};
    std::byte* const rows = detail::stacked_field(*held_, name, element_type_of<Element>, shape);
    return as_tensor(reinterpret_cast<Element*>(rows), shape);
  }

  /// One sample's value of any field but the image and its rasters, as it is stored.
  [[nodiscard]] field_value value(std::string_view name, std::size_t sample) const {
    return detail::field_of_sample(*held_, name, sample);
  }

  millrace::layout layout;                      ///< Of `images`.
  tensor_view<std::int64_t, 1> labels;          ///< Empty if records have no label.
  tensor_view<std::int64_t, 1> indices;         ///< Each sample's number in the dataset.
  tensor_view<std::int64_t, 1> mixed_labels;    ///< Of the images mixed in, or empty.
  float mix_weight;                             ///< That of `labels`; 1 without mixing.
  std::size_t padding;                          ///< Samples at the end that only even out ranks.
  std::span<const substitution> substitutions;  ///< In order of `sample`.
  loader_state state;                           ///< Where to resume once every rank has used it.

 private:
  batch(const detail::batch_contents& all, detail::lease<detail::batch_storage>&& filled)
      : batch_view<T>{detail::contents_of(*filled, 0)},
        layout{all.layout},
        labels{vector_of(all.labels, all.size)},
        indices{vector_of(all.indices, all.size)},
        mixed_labels{vector_of(all.mixed_labels, all.size)},
        mix_weight{all.mix_weight},
        padding{all.padding},
        substitutions{all.substitutions},
        state{all.state},
        views_{all.views},
        held_{std::move(filled)} {}

  static tensor_view<std::int64_t, 1> vector_of(std::int64_t* values, std::size_t count) {
    return as_tensor(values, std::array{values != nullptr ? count : 0});
  }

  std::size_t views_;
  detail::lease<detail::batch_storage> held_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_BATCH_HPP
