// Writes a dataset out as files that NumPy reads.
#ifndef MILLRACE_DATASET_EXPORT_HPP
#define MILLRACE_DATASET_EXPORT_HPP

#include <filesystem>
#include <stop_token>
#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/dataset/detail/decoding_policies.hpp"
#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1 {

struct export_options {
  decode_options decoding = {};  ///< For encoded images. Raw ones are written as they are.
  std::string image_field = {};  ///< By default "image", or the first image.
  std::string label_field = {};  ///< An integer or a real. By default "label", or such as "target".
  progress_callback progress = {};
  std::stop_token stop = {};
};

namespace detail {

MILLRACE_ON_USE
void export_records(const any_source& data, const std::filesystem::path& folder,
                    const export_options& options, decoder_ref codec, executor_ref threads);

}  // namespace detail

/// Writes `0.npy`, `1.npy` and so on (uint8, HWC), `labels.npy` (int64, or -1 for no label;
/// float64 if labels are reals), `index.csv`, and any masks (`0.mask.npy` and so on), `boxes.npy`
/// and `points.npy` into `folder`: a new or empty one, or an
/// earlier export, which is replaced whole. If a record fails, nothing changes.
/// `policies` are a Decoder and an Executor, each optional, in any order.
template <class... Policies>
void export_dataset(const any_source& data, const std::filesystem::path& folder,
                    const export_options& options = {}, const Policies&... policies) {
  static_assert(!(encoder<Policies> || ...), "millrace::export_dataset takes no encoder");
  const detail::decoding_policies<Policies...> chosen{policies...};
  detail::export_records(data, folder, options, chosen.codec, chosen.threads);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_EXPORT_HPP
