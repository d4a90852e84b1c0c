// The one index that pads all the masks of a dataset.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_MASK_PADDING_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_MASK_PADDING_HPP

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/image/detail/targets/mask_fill.hpp"
#include "millrace/record/concatenated.hpp"
#include "millrace/record/writer.hpp"

namespace millrace::inline v1::detail {

/// The default fill depends on all the masks. A first pass pads each mask by its own values, and a
/// second pass runs if any got the wrong fill. `fill_for` and `note` are safe from many threads.
class mask_padding {
 public:
  explicit mask_padding(std::optional<std::uint16_t> chosen) : chosen_{chosen}, settled_{chosen} {}

  /// For the cache key of the dataset.
  [[nodiscard]] std::string setting() const {
    return chosen_ ? std::to_string(*chosen_) : "by values";
  }

  /// For the cache key of one mask.
  [[nodiscard]] std::int32_t fill_of_pass() const noexcept { return settled_ ? *settled_ : -1; }

  [[nodiscard]] std::uint16_t fill_for(const mask_values& mask) const noexcept {
    return settled_.value_or(mask.fill());
  }

  /// Before the first pass: pads every mask as these masks ask.
  void assume(const mask_values& first) noexcept { settled_ = chosen_.value_or(first.fill()); }

  void note(const mask_values& mask, bool is_padded) {
    const std::scoped_lock lock{mutex_};
    all_.add(mask);
    has_masks_ = true;
    if (is_padded) used_.insert(fill_for(mask));
  }

  /// After a pass: returns true if the pass must be repeated, with the index that is now known.
  bool reconsider() {
    if (!is_padded_wrongly()) return false;
    settled_ = all_.fill();
    used_.clear();
    return true;
  }

  /// Tells loaders the index. Throws if any mask was padded with another.
  void record(record_writer& writer) const {
    if (is_padded_wrongly()) {
      fail(errc::mismatch, "the masks differ in their bits or values, and some were padded before ",
           "that was known; give one index for all, such as `mask_fill=", all_.fill(), "`");
    }
    if (chosen_ || has_masks_) writer.set_metadata(mask_fill_key, std::to_string(final_fill()));
  }

 private:
  [[nodiscard]] std::uint16_t final_fill() const noexcept { return chosen_.value_or(all_.fill()); }

  [[nodiscard]] bool is_padded_wrongly() const { return used_.size() > used_.count(final_fill()); }

  std::optional<std::uint16_t> chosen_;
  std::optional<std::uint16_t> settled_;
  std::mutex mutex_;
  mask_values all_;
  bool has_masks_ = false;
  std::set<std::uint16_t> used_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_MASK_PADDING_HPP
