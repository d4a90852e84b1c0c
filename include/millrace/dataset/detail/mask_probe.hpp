// Infers a dataset's mask fill from its first masks, where all of them cannot be seen in time.
#ifndef MILLRACE_DATASET_DETAIL_MASK_PROBE_HPP
#define MILLRACE_DATASET_DETAIL_MASK_PROBE_HPP

#include <cstddef>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/error.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/image/detail/targets/mask_fill.hpp"
#include "millrace/record/any_source.hpp"
#include "millrace/record/detail/announce.hpp"

namespace millrace::inline v1::detail {

class mask_probe {
 public:
  mask_probe() = default;

  /// Probes the masks in the field at position `mask`.
  mask_probe(const any_source& data, std::size_t mask) {
    read_buffer buffer;
    for (std::size_t index = 0; index < data.size() && wants_more(); ++index) {
      announce_in_order(data, index);
      add([&] { return data.read(index, buffer)[mask].image(); });
    }
  }

  /// Blank masks at the start do not count, since masks of either kind may be blank.
  [[nodiscard]] bool wants_more() const noexcept { return counted_ < 32; }

  /// Errors are ignored: a bad mask is reported when its sample is used.
  void add(function_ref<stored_image()> read) {
    try {
      index_mask mask;
      decode_mask(read(), mask);
      values_.add(mask_values{mask});
      if (!values_.is_blank()) ++counted_;
    } catch (const error&) {
      ++counted_;
    }
  }

  [[nodiscard]] const mask_values& values() const noexcept { return values_; }

 private:
  mask_values values_;
  std::size_t counted_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MASK_PROBE_HPP
