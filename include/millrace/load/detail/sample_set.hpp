// Maps samples to records. A file from `augment` has several records (copies) for each sample.
#ifndef MILLRACE_LOAD_DETAIL_SAMPLE_SET_HPP
#define MILLRACE_LOAD_DETAIL_SAMPLE_SET_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/dataset/detail/augmented_names.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1::detail {

/// Empty if there is no such key.
inline std::string_view metadata_text(const schema& described, std::string_view key) {
  const auto found = described.metadata.find(key);
  return found == described.metadata.end() ? std::string_view{} : found->second;
}

/// 0 unless `key` holds a number.
inline std::size_t metadata_number(const schema& described, std::string_view key) {
  return parse_number<std::size_t>(metadata_text(described, key)).value_or(0);
}

/// Runs `action`, and prefixes the record's name to any error.
template <class Action>
void naming_record(const any_source& data, std::size_t record, const Action& action) {
  try {
    action();
  } catch (const error& failure) {
    fail(failure.code(), data.record_name(record), ": ", failure.what());
  }
}

/// An augmented file holds copy 0 of every sample, then copy 1, and so on, so that an epoch reads
/// one contiguous range. Any other source has one copy.
class sample_set {
 public:
  explicit sample_set(const any_source& records)
      : data_{records},
        geometry_field_{data_.schema().find(augmented::geometry_field)},
        size_{data_.size()} {
    if (!geometry_field_) return;
    copies_ = metadata_number(data_.schema(), augmented::copies);
    size_ = metadata_number(data_.schema(), augmented::samples);
    if (copies_ == 0 || checked_product({size_, copies_}, "the dataset") != data_.size()) {
      fail(errc::mismatch, "the dataset is part of an augmented file, or several of them, and ",
           "such a file loads only whole and alone; select or join samples before augmenting");
    }
  }

  [[nodiscard]] const any_source& data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t copies() const noexcept { return copies_; }

  /// The image field called `name`. With no name: the augmented field, or else the default image.
  [[nodiscard]] std::optional<std::size_t> image_field(std::string_view name) const {
    if (name.empty() && geometry_field_)
      name = metadata_text(data_.schema(), augmented::image_field);
    return choose_image(data_.schema(), name);
  }

  /// The field that holds the geometry of `image`, if `image` is the augmented field.
  [[nodiscard]] std::optional<std::size_t> geometry_field(std::optional<std::size_t> image) const {
    return image == image_field({}) ? geometry_field_ : std::nullopt;
  }

  /// Whether `image` is the augmented field, and `augment` decoded its source to `channels`.
  [[nodiscard]] bool was_augmented(std::optional<std::size_t> image, std::size_t channels) const {
    return geometry_field(image) &&
           metadata_number(data_.schema(), augmented::channels) == channels;
  }

  /// The targets of `image`. In an augmented file, only the targets that `augment` transformed.
  [[nodiscard]] target_fields targets_of(std::optional<std::size_t> image) const {
    target_fields found = target_fields::of(data_.schema(), image);
    if (!geometry_field_) return found;
    const std::string_view moved = metadata_text(data_.schema(), augmented::targets);
    if (moved.empty() || !geometry_field(image)) return {};
    if (moved != augmented::with_mask) found.mask.reset();
    return found;
  }

  [[nodiscard]] std::size_t record_of(std::size_t sample, std::uint64_t epoch) const noexcept {
    return copies_ == 1 ? sample : epoch % copies_ * size_ + sample;
  }

 private:
  any_source data_;
  std::optional<std::size_t> geometry_field_;
  std::size_t size_;
  std::size_t copies_ = 1;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_SAMPLE_SET_HPP
