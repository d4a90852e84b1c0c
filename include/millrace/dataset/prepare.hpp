// Turns images into a .mill file, once.
#ifndef MILLRACE_DATASET_PREPARE_HPP
#define MILLRACE_DATASET_PREPARE_HPP

#include "millrace/cache/content_cache.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/detail/decoding_policies.hpp"
#include "millrace/dataset/options.hpp"
#include "millrace/dataset/sample_stream.hpp"
#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/image/detail/encoder_ref.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1 {

namespace detail {

prepared_dataset prepare_list(const image_list& images, const prepare_options& options,
                              const any_cache& cache, decoder_ref codec, encoder_ref compressor,
                              executor_ref threads);
MILLRACE_ON_USE
prepared_dataset prepare_records(const any_source& data, const prepare_options& options,
                                 const any_cache& cache, decoder_ref codec, encoder_ref compressor,
                                 executor_ref threads);
MILLRACE_ON_USE
prepared_dataset prepare_stream(const sample_stream& samples, const prepare_options& options,
                                const any_cache& cache, decoder_ref codec, encoder_ref compressor,
                                executor_ref threads);

}  // namespace detail

/// Makes a record of each image, with the fields "image", "label" (if there are labels), "name",
/// the list's columns, and any mask, boxes and points, which follow the image. Only images whose
/// result `cache` lacks are decoded, and those are kept even if the call fails or is stopped.
/// Throws `bad_images`, after trying all, unless told to skip them.
/// `policies` are a Decoder, an Encoder and an Executor, each optional, in any order.
template <class... Policies>
prepared_dataset prepare(const image_list& images, const prepare_options& options = {},
                         const any_cache& cache = content_cache{}, const Policies&... policies) {
  const auto [codec, compressor, threads] = detail::decoding_policies<Policies...>{policies...};
  return detail::prepare_list(images, options, cache, codec, compressor, threads);
}

/// Converts any source, such as a file of another format, keeping all its fields. The cache knows
/// the result as a whole, by the source's identity.
template <class... Policies>
prepared_dataset prepare(const any_source& data, const prepare_options& options = {},
                         const any_cache& cache = content_cache{}, const Policies&... policies) {
  const auto [codec, compressor, threads] = detail::decoding_policies<Policies...>{policies...};
  return detail::prepare_records(data, options, cache, codec, compressor, threads);
}

/// Makes a record of each sample, in one pass. Encoded images and raw pixels are stored as they
/// are, unless the options change them.
template <class... Policies>
prepared_dataset prepare(const sample_stream& samples, const prepare_options& options = {},
                         const any_cache& cache = content_cache{}, const Policies&... policies) {
  const auto [codec, compressor, threads] = detail::decoding_policies<Policies...>{policies...};
  return detail::prepare_stream(samples, options, cache, codec, compressor, threads);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_PREPARE_HPP
