// A batch: tensors over buffers that the loader lends out and reuses.
#ifndef MILLRACE_LOAD_BATCH_HPP
#define MILLRACE_LOAD_BATCH_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "millrace/core/error.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/load/detail/batch/storage.hpp"

namespace millrace::inline v1 {

/// A move-only lease. Its buffers are the caller's, to read and to write, until it is destroyed or
/// assigned to, which may be on any thread and after the loader has gone. Its views last as long.
template <class T>
class batch {
  detail::batch_lease held_;  // First, since the views are made from it.

 public:
  using value_type = T;

  /// Made by the loader.
  explicit batch(detail::batch_lease filled)
      : held_{std::move(filled)},
        images{as_tensor(reinterpret_cast<T*>(held_->images.get()), held_->image_shape())},
        layout{held_->format->layout},
        labels{vector_of(held_->labels())},
        indices{vector_of(held_->indices.data())},
        mixed_labels{vector_of(held_->mixed ? held_->mixed_labels() : nullptr)},
        mix_weight{held_->mix_weight},
        padding{held_->padding},
        geometry{held_->geometry.data(), images.shape()[0]},
        substitutions{held_->substitutions},
        state{held_->state} {}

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
    const schema& described = held_->format->data.schema();
    const std::size_t position = described.index_of(name);
    const millrace::field& wanted = described.fields[position];
    const auto element = detail::stacked_element(wanted);
    if (element != element_type_of<Element> || wanted.shape.size() + 1 != Rank) {
      detail::fail(errc::mismatch, "field \"", name, "\" is ", wanted.type_name(),
                   ", which does not stack into a tensor of ", to_string(element_type_of<Element>),
                   " and rank ", Rank, element ? "" : "; read it with value(name, sample)");
    }
    std::array<std::size_t, Rank> shape{size()};
    std::copy_n(wanted.shape.begin(), Rank - 1, shape.begin() + 1);
    return as_tensor(reinterpret_cast<Element*>(held_->fields.rows(position)), shape);
  }

  /// One sample's value of any field but the one that became `images`.
  [[nodiscard]] field_value value(std::string_view name, std::size_t sample) const {
    detail::check_index(sample, size(), "the batch");
    return held_->fields.value(held_->format->data.schema().index_of(name), sample);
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
  tensor_view<std::int64_t, 1> vector_of(std::int64_t* values) const {
    return as_tensor(values, std::array{values != nullptr ? held_->size : 0});
  }
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_BATCH_HPP
