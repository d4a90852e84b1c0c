// The definitions behind quantize.hpp.
#ifndef MILLRACE_NET_QUANTIZE_IPP
#define MILLRACE_NET_QUANTIZE_IPP

#include <memory>
#include <stop_token>
#include <utility>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/net/detail/quantize/calibration.hpp"
#include "millrace/net/quantize.hpp"

namespace millrace::inline v1 {

MILLRACE_ON_USE
MILLRACE_INLINE calibrator::calibrator(graph model, const network_options& options,
                                       const thread_pool& threads)
    : threads_{threads},
      seen_{std::make_shared<detail::calibration<>>(
          std::move(model), detail::compile_settings{{}, threads.concurrency(), options})} {}

MILLRACE_ON_USE
MILLRACE_INLINE void calibrator::add(network_inputs batch, const std::stop_token& stop) {
  seen_->add(batch.all, threads_, stop);
}

MILLRACE_ON_USE
MILLRACE_INLINE graph calibrator::quantized() const { return seen_->quantized(); }

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_QUANTIZE_IPP
