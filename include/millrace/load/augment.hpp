// Augmenting once: a few transformed copies of each sample, stored, in place of decoding each
// epoch.
#ifndef MILLRACE_LOAD_AUGMENT_HPP
#define MILLRACE_LOAD_AUGMENT_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "millrace/cache/content_cache.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/dataset/detail/decoding_policies.hpp"
#include "millrace/dataset/options.hpp"
#include "millrace/image/detail/encoder_ref.hpp"
#include "millrace/load/detail/loader_core.hpp"
#include "millrace/record/reader.hpp"

namespace millrace::inline v1 {

struct augment_options {
  std::size_t copies = 1;
  std::uint64_t seed = 0;
  store_as store = store_as::raw;   ///< Or `jpeg`, with masks as PNG.
  std::optional<int> quality = {};  ///< For `store_as::jpeg`: from 1 to 100, and by default 90.
  decode_options decoding = {};
  std::string image_field = {};       ///< By default "image", or the first image.
  std::filesystem::path output = {};  ///< By default the file lies in the cache.
  progress_callback progress = {};
  std::stop_token stop = {};
  target_options targets = {};  ///< A mask, boxes and points are stored as the steps leave them.
};

/// What `augment` returns. As a Source it has every copy as a record; a loader sees through that.
class augmented_dataset : public record_reader<> {
 public:
  augmented_dataset(const record_reader<>& records, bool reused)
      : record_reader<>{records}, reused_{reused} {}

  /// Whether the cache already had the file, so that nothing was decoded.
  [[nodiscard]] bool reused() const noexcept { return reused_; }

 private:
  bool reused_;
};

namespace detail {

augmented_dataset augment_records(const any_source& data, const std::string& steps_text,
                                  loader_parts parts, encoder_ref compressor,
                                  const augment_options& options, const any_cache& cache);

}  // namespace detail

/// Stores `copies` results of `steps.uint8_part()` for each sample, unless `cache` has them.
/// Load them with `steps.finishing_part()`: epoch e then reads copy e mod `copies`, and with the
/// same seed the first `copies` epochs are those of a loader with all of `steps` on `data`,
/// but for what JPEG loses if they are stored as that.
/// `policies` are a Decoder, an Encoder and an Executor, each optional, in any order.
template <class Pipeline, class... Policies>
  requires requires(const Pipeline& steps) { steps.uint8_part(); }
augmented_dataset augment(const any_source& data, const Pipeline& steps,
                          const augment_options& options, const any_cache& cache = content_cache{},
                          const Policies&... policies) {
  const auto [codec, compressor, threads] = detail::decoding_policies<Policies...>{policies...};
  return detail::augment_records(
      data, steps.uint8_part().describe(),
      detail::owned_parts(steps.uint8_part(), sequential{}, codec, threads), compressor, options,
      cache);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_AUGMENT_HPP
