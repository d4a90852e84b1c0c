// The policies of a function that decodes a whole dataset.
#ifndef MILLRACE_DATASET_DETAIL_DECODING_POLICIES_HPP
#define MILLRACE_DATASET_DETAIL_DECODING_POLICIES_HPP

#include "millrace/core/policy.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/image/builtin_decoder.hpp"
#include "millrace/image/stb_encoder.hpp"

namespace millrace::inline v1::detail {

/// A Decoder, an Encoder and an Executor, picked from those given in any order.
template <class... Policies>
struct decoding_policies {
  using decoder_type = first_policy<is_decoder, builtin_decoder, Policies...>;
  using encoder_type = first_policy<is_encoder, stb_encoder, Policies...>;
  using executor_type = first_policy<is_executor, thread_pool, Policies...>;
  static_assert(
      policies_fit<Policies...>::template among<decoder_type, encoder_type, executor_type>,
      "millrace::prepare, augment and export_dataset: after the options and any cache "
      "come at most one decoder, one encoder and one executor");

  explicit decoding_policies(const Policies&... policies)
      : codec{policy_among<decoder_type>(policies...)},
        compressor{policy_among<encoder_type>(policies...)},
        threads{policy_among<executor_type>(policies...)} {}

  decoder_type codec;
  encoder_type compressor;
  executor_type threads;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_DECODING_POLICIES_HPP
