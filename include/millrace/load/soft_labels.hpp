// A batch's labels as a loss takes them after MixUp or CutMix.
#ifndef MILLRACE_LOAD_SOFT_LABELS_HPP
#define MILLRACE_LOAD_SOFT_LABELS_HPP

#include <cstddef>

#include "millrace/core/tensor.hpp"
#include "millrace/load/batch.hpp"

namespace millrace::inline v1 {

namespace detail {

tensor<float, 2> soft_labels_of(batch_storage& storage, std::size_t classes);

}  // namespace detail

/// A row for each sample: `mix_weight` of its own label, and the rest of the one before it. An
/// integer counts as a one-hot vector of `classes`. A real, or an array of fixed size, is
/// flattened.
template <class T>
[[nodiscard]] tensor<float, 2> soft_labels(const batch<T>& mixed, std::size_t classes = 0) {
  return detail::soft_labels_of(mixed.storage(), classes);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_SOFT_LABELS_HPP
