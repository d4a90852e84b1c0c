// Post-training static quantisation: from a float32 graph and typical inputs to an int8 graph.
#ifndef MILLRACE_NET_QUANTIZE_HPP
#define MILLRACE_NET_QUANTIZE_HPP

#include <memory>
#include <stop_token>
#include <utility>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/net/graph.hpp"
#include "millrace/net/network_input.hpp"
#include "millrace/net/options.hpp"

namespace millrace::inline v1 {

namespace detail {

template <class... OnUse>
class calibration;

}  // namespace detail

/// Runs a graph on batches, and collects histograms of its layers' inputs.
class calibrator {
 public:
  MILLRACE_ON_USE
  explicit calibrator(graph model, const network_options& options = {},
                      const thread_pool& threads = thread_pool{});

  // No copies, which would share their histograms.
  calibrator(const calibrator&) = delete;
  calibrator& operator=(const calibrator&) = delete;
  ~calibrator() = default;

  /// Takes inputs as a call does, as in `add({images})`, but with any number of samples.
  MILLRACE_ON_USE
  void add(network_inputs batch, const std::stop_token& stop = {});

  /// The graph with every layer in int8. Inputs and outputs keep their types, and zero weights stay
  /// zero. Throws if no data has been added.
  MILLRACE_ON_USE
  [[nodiscard]] graph quantized() const;

 private:
  thread_pool threads_;
  std::shared_ptr<detail::calibration<>> seen_;
};

/// `batches` is a range of tensors, or a loader's epoch.
template <class Batches>
graph quantize(graph model, Batches&& batches) {
  calibrator seen{std::move(model)};
  for (const auto& batch : batches) {
    if constexpr (requires { batch.images; }) {
      seen.add({batch.images});
    } else {
      seen.add({batch});
    }
  }
  return seen.quantized();
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_QUANTIZE_HPP
