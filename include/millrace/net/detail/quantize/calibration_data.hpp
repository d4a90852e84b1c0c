// What a calibrator holds.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_CALIBRATION_DATA_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_CALIBRATION_DATA_HPP

#include <memory>
#include <stop_token>

#include "millrace/core/thread_pool.hpp"
#include "millrace/net/detail/quantize/runner.hpp"

namespace millrace::inline v1::detail {

struct calibration_data {
  dataflow model;  ///< With its constants folded.
  network_options limits;
  thread_pool threads;
  std::shared_ptr<const compiled_network<>> network = {};  ///< Of `model`, to check inputs with.
  sample_reservoir samples = {};

  [[nodiscard]] sample_runner runner(const progress_callback& progress = {},
                                     const std::stop_token& stop = {}) const {
    return {threads, limits, progress, stop};
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_CALIBRATION_DATA_HPP
