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

namespace millrace::inline v1 {

/// A move-only lease. Its buffers are the caller's, to read and to write, until it is destroyed or
/// assigned to, which may be on any thread and after the loader has gone. Its views last as long.
template <class T>
class batch {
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

  /// A field of fixed size, with samples along the first axis. Integers are `std::int64_t` and
  /// reals `double`. `errc::mismatch` for another type or rank, or if its size varies.
  template <array_element Element, std::size_t Rank = 1>
  [[nodiscard]] tensor_view<Element, Rank> field(std::string_view name) const {
    std::array<std::size_t, Rank> shape{};
    std::byte* const rows = detail::stacked_field(*held_, name, element_type_of<Element>, shape);
    return as_tensor(reinterpret_cast<Element*>(rows), shape);
  }

  /// One sample's value of any field but the one that became `images`.
  [[nodiscard]] field_value value(std::string_view name, std::size_t sample) const {
    return detail::field_of_sample(*held_, name, sample);
  }

  tensor_view<T, 4> images;                     ///< NCHW or NHWC. Empty if records have no image.
  millrace::layout layout;                      ///< Of `images`.
  tensor_view<std::int64_t, 1> labels;          ///< Empty if records have no label.
  tensor_view<std::int64_t, 1> indices;         ///< Each sample's number in the dataset.
  tensor_view<std::int64_t, 1> mixed_labels;    ///< Of the images that mixup blended in, or empty.
  float mix_weight;                             ///< That of `labels`; 1 without mixup.
  std::size_t padding;                          ///< Samples at the end that only even out ranks.
  std::span<const crop_geometry> geometry;      ///< Each image's crop and flips.
  std::span<const substitution> substitutions;  ///< In order of `sample`.
  loader_state state;                           ///< Where to resume once every rank has used it.

 private:
  batch(const detail::batch_contents& all, detail::lease<detail::batch_storage>&& filled)
      : images{as_tensor(reinterpret_cast<T*>(all.images), all.image_shape)},
        layout{all.layout},
        labels{vector_of(all.labels, all.size)},
        indices{vector_of(all.indices, all.size)},
        mixed_labels{vector_of(all.mixed_labels, all.size)},
        mix_weight{all.mix_weight},
        padding{all.padding},
        geometry{all.geometry},
        substitutions{all.substitutions},
        state{all.state},
        held_{std::move(filled)} {}

  static tensor_view<std::int64_t, 1> vector_of(std::int64_t* values, std::size_t count) {
    return as_tensor(values, std::array{values != nullptr ? count : 0});
  }

  detail::lease<detail::batch_storage> held_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_BATCH_HPP
