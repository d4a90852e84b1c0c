// The definitions behind quantize.hpp.
#ifndef MILLRACE_NET_QUANTIZE_IPP
#define MILLRACE_NET_QUANTIZE_IPP

#include <memory>
#include <stop_token>
#include <utility>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/net/detail/passes/fold_constants.hpp"
#include "millrace/net/detail/quantize/calibration_data.hpp"
#include "millrace/net/detail/quantize/search.hpp"
#include "millrace/net/quantize.hpp"

namespace millrace::inline v1 {

MILLRACE_ON_USE
MILLRACE_INLINE calibrator::calibrator(graph model, const network_options& options,
                                       const thread_pool& threads)
    : data_{std::make_shared<detail::calibration_data>(
          detail::calibration_data{dataflow_of(std::move(model)), options, threads})} {
  detail::fold_constants(data_->model, options);
  data_->network = data_->runner().compile(data_->model);
}

MILLRACE_ON_USE
MILLRACE_INLINE void calibrator::add(network_inputs batch, const std::stop_token& stop) {
  add_labelled(batch, {}, stop);
}

MILLRACE_ON_USE
MILLRACE_INLINE void calibrator::add_labelled(network_inputs batch, const class_labels& labels,
                                              const std::stop_token& stop) {
  detail::throw_if_stopped(stop, "calibration");
  for (auto& sample : detail::sample_reservoir::split(batch.all, labels, data_->model.inputs)) {
    // Planning the call refuses inputs that do not fit.
    const detail::network_call call{*data_->network, sample.inputs, data_->threads};
    data_->samples.add(std::move(sample));
  }
}

MILLRACE_ON_USE
MILLRACE_INLINE graph calibrator::quantized(const progress_callback& progress,
                                            const std::stop_token& stop) const {
  const detail::sample_runner runner = data_->runner(progress, stop);
  detail::plan_search search{data_->model, data_->samples.all(), {}, runner};
  return graph{search.fastest_dense([](const auto& measure) { return measure(); }).flow};
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_QUANTIZE_IPP
