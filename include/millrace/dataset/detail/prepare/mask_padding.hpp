// The one index that pads all the masks of a dataset.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_MASK_PADDING_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_MASK_PADDING_HPP

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/image/mask.hpp"
#include "millrace/record/concatenated.hpp"
#include "millrace/record/writer.hpp"

namespace millrace::inline v1::detail {

/// Unless the index is chosen, it goes by the masks' bits, which are known only once all have been
/// seen. Safe from many threads.
class mask_padding {
 public:
  explicit mask_padding(std::optional<std::uint16_t> chosen) : chosen_{chosen} {}

  /// For a cache key.
  [[nodiscard]] std::int32_t setting() const noexcept { return chosen_ ? *chosen_ : -1; }

  [[nodiscard]] std::uint16_t fill_for(const index_mask& mask) const noexcept {
    return chosen_.value_or(mask.ignored());
  }

  void note(std::size_t bits, bool is_padded) noexcept {
    (bits == 16 ? has_wide_ : has_narrow_) = true;
    if (bits != 16 && is_padded) has_padded_narrow_ = true;
  }

  /// Tells loaders the index. Throws if the masks that were noted do not all have it.
  void record(record_writer& writer) const {
    if (!chosen_ && !has_wide_ && !has_narrow_) return;
    if (!chosen_ && has_wide_ && has_padded_narrow_) {
      fail(errc::mismatch, "some masks have 8 bits and would be padded with 255, and others have ",
           "16, where 255 may be a class; give one index for all as mask_fill (--mask-fill)");
    }
    writer.set_metadata(mask_fill_key, std::to_string(chosen_.value_or(has_wide_ ? 65535 : 255)));
  }

 private:
  std::optional<std::uint16_t> chosen_;
  std::atomic<bool> has_wide_{false};
  std::atomic<bool> has_narrow_{false};
  std::atomic<bool> has_padded_narrow_{false};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_MASK_PADDING_HPP
