// Turns images into a .mill file, once.
#ifndef MILLRACE_DATASET_PREPARE_HPP
#define MILLRACE_DATASET_PREPARE_HPP

#include "millrace/cache/content_cache.hpp"
#include "millrace/dataset/conversion.hpp"
#include "millrace/dataset/decoding_policies.hpp"
#include "millrace/dataset/list_build.hpp"
#include "millrace/dataset/options.hpp"

namespace millrace::inline v1 {

/// Makes a record of each image, with the fields "image", "label" (if there are labels), "name" and
/// the list's columns. Only images whose result `cache` lacks are decoded, and those are kept even
/// if the call fails or is stopped. Throws `bad_images`, after trying all, unless told to skip
/// them. `policies` are a Decoder and an Executor, each optional, in any order.
template <class... Policies>
prepared_dataset prepare(const image_list& images, const prepare_options& options = {},
                         const any_cache& cache = content_cache{}, const Policies&... policies) {
  const auto [codec, threads] = detail::decoding_policies<Policies...>{policies...};
  detail::check_preparable(images, options);
  detail::check_output(options.output);
  const detail::decoder_ref any_codec{codec};
  return detail::list_build{images, options, store_of(cache), any_codec, threads}.run();
}

/// Converts any source, such as a file of another format, keeping all its fields. The cache knows
/// the result as a whole, by the source's identity.
template <class... Policies>
prepared_dataset prepare(const any_source& data, const prepare_options& options = {},
                         const any_cache& cache = content_cache{}, const Policies&... policies) {
  const auto [codec, threads] = detail::decoding_policies<Policies...>{policies...};
  detail::check_output(options.output);
  const detail::decoder_ref any_codec{codec};
  return detail::conversion{data, options, store_of(cache), any_codec, threads}.run();
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_PREPARE_HPP
