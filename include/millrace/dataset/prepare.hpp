// Turns images into a .mill file, once.
#ifndef MILLRACE_DATASET_PREPARE_HPP
#define MILLRACE_DATASET_PREPARE_HPP

#include "millrace/cache/content_cache.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/dataset/conversion.hpp"
#include "millrace/dataset/list_build.hpp"
#include "millrace/dataset/options.hpp"
#include "millrace/image/stb_decoder.hpp"

namespace millrace::inline v1 {

/// Makes a record of each image, with the fields "image", "label" (if there are labels), "name" and
/// the list's columns. Only images whose result `cache` lacks are decoded, and those are kept even
/// if the call fails or is stopped. Throws `bad_images`, after trying all, unless told to skip
/// them.
template <decoder Decoder = stb_decoder, executor Executor = thread_pool>
prepared_dataset prepare(const image_list& images, const prepare_options& options = {},
                         const any_cache& cache = content_cache{}, const Decoder& codec = {},
                         const Executor& threads = {}) {
  detail::check_preparable(images);
  detail::check_output(options.output);
  const detail::decoder_ref any_codec{codec};
  return detail::list_build{images, options, store_of(cache), any_codec, threads}.run();
}

/// Converts any source, such as a file of another format, keeping all its fields. The cache knows
/// the result as a whole, by the source's identity.
template <decoder Decoder = stb_decoder, executor Executor = thread_pool>
prepared_dataset prepare(const any_source& data, const prepare_options& options = {},
                         const any_cache& cache = content_cache{}, const Decoder& codec = {},
                         const Executor& threads = {}) {
  detail::check_output(options.output);
  const detail::decoder_ref any_codec{codec};
  return detail::conversion{data, options, store_of(cache), any_codec, threads}.run();
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_PREPARE_HPP
