// What can be learnt of every sample without decoding it, as for making an order.
#ifndef MILLRACE_LOAD_SURVEY_HPP
#define MILLRACE_LOAD_SURVEY_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stop_token>
#include <string>
#include <vector>

#include "millrace/core/policy.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/image/builtin_decoder.hpp"
#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/load/options.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1 {

struct survey_options {
  std::string field = {};  ///< By default the image, or the label, that a loader would take.
  /// With `substitute`, a bad record has the size 0x0, or a label of zeros.
  on_bad_record on_bad = on_bad_record::fail;
  progress_callback progress = {};
  std::stop_token stop = {};
};

/// The labels of a dataset, stacked: numbers, or arrays of one shape.
struct label_array {
  element_type element = element_type::int64;  ///< Of integer labels. Reals are float64.
  std::vector<std::size_t> shape = {};         ///< Samples first. Empty if there are no labels.
  std::vector<std::byte> bytes = {};

  /// `errc::mismatch` unless `T` is the type of the elements.
  template <array_element T = std::int64_t>
  [[nodiscard]] std::vector<T> values() const {
    if (element_type_of<T> != element) {
      detail::fail(errc::mismatch, "the labels are ", to_string(element), ", not ",
                   to_string(element_type_of<T>));
    }
    std::vector<T> all(bytes.size() / sizeof(T));
    if (!all.empty()) std::memcpy(all.data(), bytes.data(), bytes.size());
    return all;
  }
};

namespace detail {

std::vector<image_size> read_image_sizes(const any_source& data, const survey_options& options,
                                         const decoder_ref& codec, executor_ref threads);

label_array read_labels(const any_source& data, const survey_options& options,
                        executor_ref threads);

}  // namespace detail

/// The upright size of each record's image, from its header. It reads every record once.
/// `policies` are a Decoder and an Executor, each optional, in any order.
template <class... Policies>
std::vector<image_size> image_sizes_of(const any_source& data, const survey_options& options = {},
                                       const Policies&... policies) {
  using codec = detail::first_policy<detail::is_decoder, builtin_decoder, Policies...>;
  using threads = detail::first_policy<detail::is_executor, thread_pool, Policies...>;
  static_assert(
      detail::policies_fit<Policies...>::template among<codec, threads>,
      "millrace::image_sizes_of: after the options come at most one decoder and one executor");
  return detail::read_image_sizes(data, options, detail::policy_among<codec>(policies...),
                                  detail::policy_among<threads>(policies...));
}

/// Each record's label. It reads every record once.
template <executor Executor = thread_pool>
label_array labels_of(const any_source& data, const survey_options& options = {},
                      const Executor& threads = {}) {
  return detail::read_labels(data, options, threads);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_SURVEY_HPP
