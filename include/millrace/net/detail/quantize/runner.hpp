// Runs variants of a graph on calibration samples, with progress and cancellation.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_RUNNER_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_RUNNER_HPP

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string_view>
#include <utility>

#include "millrace/core/progress.hpp"
#include "millrace/net/detail/call.hpp"
#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/quantize/samples.hpp"

namespace millrace::inline v1::detail {

struct sample_runner {
  executor_ref threads;
  network_options limits = {};
  progress_callback progress = {};
  std::stop_token stop = {};

  void check_stop() const { throw_if_stopped(stop, "calibration"); }

  /// Calls `work(i)` for each `i` below `count`. A `stage` with no name is not reported.
  void for_each(std::string_view stage, std::size_t count,
                function_ref<void(std::size_t)> work) const {
    for (std::size_t done = 0; done <= count; ++done) {
      if (progress && !stage.empty()) progress({stage, done, count});
      check_stop();
      if (done < count) work(done);
    }
  }

  [[nodiscard]] auto compile(dataflow flow) const {
    return compile_network(graph{std::move(flow)}, {{}, threads.concurrency(), limits});
  }

  /// Gives `use` each sample's index and its finished call.
  void run(
      std::string_view stage, dataflow flow, sample_span samples,
      function_ref<void(std::size_t, const network_call&)> use = [](std::size_t,
                                                                    const network_call&) {}) const {
    const auto network = compile(std::move(flow));
    for_each(stage, samples.size(), [&](std::size_t index) {
      const network_call call{*network, samples[index].inputs, threads};
      call.run();
      use(index, call);
    });
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_RUNNER_HPP
