// Post-training static quantisation: from a float32 graph and typical inputs to an int8 graph.
#ifndef MILLRACE_NET_QUANTIZE_HPP
#define MILLRACE_NET_QUANTIZE_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <utility>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/net/graph.hpp"
#include "millrace/net/network_input.hpp"
#include "millrace/net/options.hpp"

namespace millrace::inline v1 {

namespace detail {

struct calibration_data;

}  // namespace detail

/// The right answers for a batch of a classifier's inputs.
struct class_labels {
  std::span<const std::int64_t> indices = {};  ///< Among the model's outputs, one for each sample.
  /// The data's number of classes, if known. Labels are ignored if the model has another number.
  std::size_t classes = 0;
};

/// A graph, and a uniform draw from the typical inputs that it is given: at most 4,096 samples, and
/// past the first 64 at most 256 MiB.
class calibrator {
 public:
  MILLRACE_ON_USE
  explicit calibrator(graph model, const network_options& options = {},
                      const thread_pool& threads = thread_pool{});

  // No copies, which would share their samples.
  calibrator(const calibrator&) = delete;
  calibrator& operator=(const calibrator&) = delete;
  ~calibrator() = default;

  /// Takes inputs as a call does, as in `add({images})`, but with any number of samples.
  MILLRACE_ON_USE
  void add(network_inputs batch, const std::stop_token& stop = {});

  /// The same with labels, on which a classifier's accuracy is then checked too.
  MILLRACE_ON_USE
  void add_labelled(network_inputs batch, const class_labels& labels,
                    const std::stop_token& stop = {});

  /// `batches` is a range of tensors, or a loader's epoch with any labels that it has.
  template <class Batches>
  void add_all(Batches&& batches) {
    for (const auto& batch : batches) {
      if constexpr (requires { batch.images, batch.labels; }) {
        add_labelled({batch.images}, {{batch.labels.data(), batch.labels.size()}});
      } else {
        add({batch});
      }
    }
  }

  /// The graph in int8, but for the layers that would move its answers too far. Inputs and outputs
  /// keep their types, and zero weights stay zero. Throws if no data has been added.
  MILLRACE_ON_USE
  [[nodiscard]] graph quantized(const progress_callback& progress = {},
                                const std::stop_token& stop = {}) const;

  /// For the library's own use.
  friend const detail::calibration_data& data_of(const calibrator& seen) noexcept {
    return *seen.data_;
  }

 private:
  std::shared_ptr<detail::calibration_data> data_;
};

/// `batches` is a range of tensors, or a loader's epoch.
template <class Batches>
graph quantize(graph model, Batches&& batches) {
  calibrator seen{std::move(model)};
  seen.add_all(batches);
  return seen.quantized();
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_QUANTIZE_HPP
