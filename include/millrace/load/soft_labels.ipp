// The definitions behind soft_labels.hpp.
#ifndef MILLRACE_LOAD_SOFT_LABELS_IPP
#define MILLRACE_LOAD_SOFT_LABELS_IPP

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/image/detail/raster/elements.hpp"
#include "millrace/image/detail/unfused.hpp"
#include "millrace/load/detail/batch/storage.hpp"
#include "millrace/load/soft_labels.hpp"

namespace millrace::inline v1::detail {

MILLRACE_INLINE tensor<float, 2> soft_labels_of(batch_storage& storage, std::size_t classes) {
  const schema& described = storage.format->data.schema();
  const std::size_t count = storage.size;
  const auto mixed = [&](std::size_t width, const auto& value_of) {
    auto rows = tensor<float, 2>::from_shape({count, width});
    const float weight = storage.mix_weight;
    for (std::size_t sample = 0; sample < count; ++sample) {
      const std::size_t previous = (sample + count - 1) % count;
      for (std::size_t at = 0; at < width; ++at) {
        rows.data()[sample * width + at] =
            unfused(weight * value_of(sample, at)) + unfused((1 - weight) * value_of(previous, at));
      }
    }
    return rows;
  };
  if (const std::int64_t* const labels = storage.labels()) {
    const auto [low, high] = std::minmax_element(labels, labels + count);
    if (*low < 0 || static_cast<std::size_t>(*high) >= classes) {
      fail(errc::invalid_argument,
           "give MixUp or CutMix a num_classes that holds the labels, from ", *low, " to ", *high);
    }
    return mixed(classes, [&](std::size_t sample, std::size_t at) {
      return static_cast<std::size_t>(labels[sample]) == at ? 1.0F : 0.0F;
    });
  }
  const auto position = named_like_a_label(described);
  if (!position) fail(errc::not_found, "there is no label: the fields are ", described.summary());
  storage.fields.check_is_kept(*position);
  const field& label = described.fields[*position];
  const auto element = stacked_element(label);
  if (!element) refuse_field(label, "an integer or numbers of one shape, which alone can be mixed");
  const std::size_t width = stacked_bytes(label) / size_of(*element);
  const std::byte* const values = storage.fields.rows(*position);
  return mixed(width, [&](std::size_t sample, std::size_t at) {
    return real_at(values, *element, sample * width + at);
  });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_SOFT_LABELS_IPP
