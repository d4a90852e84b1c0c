// A compiled graph, with the plans for the shapes of input that it has lately seen.
#ifndef MILLRACE_NET_DETAIL_COMPILED_NETWORK_HPP
#define MILLRACE_NET_DETAIL_COMPILED_NETWORK_HPP

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/net/detail/compile.hpp"
#include "millrace/net/detail/planner.hpp"
#include "millrace/net/graph.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class compiled_network {
 public:
  compiled_network(graph description, const compile_settings& settings)
      : flow_{compiler<>{dataflow_of(std::move(description)), settings}.compile()},
        max_tensor_bytes_{settings.max_tensor_bytes} {
    // Planning finds any shapes that do not fit, so it is done now if only the batch is open.
    dims shape = flow_.input_shape;
    if (!shape.empty() && shape[0] == varying) shape[0] = 1;
    if (std::count(shape.begin(), shape.end(), varying) == 0) static_cast<void>(plan_for(shape));
  }

  [[nodiscard]] const dataflow& flow() const noexcept { return flow_; }

  /// Allocates only for a shape that is not among the latest few.
  [[nodiscard]] std::shared_ptr<const call_plan> plan_for(
      std::span<const std::size_t> shape) const {
    const std::scoped_lock lock{mutex_};
    auto found = std::find_if(plans_.begin(), plans_.end(), [&](const auto& plan) {
      return std::ranges::equal(plan->input_shape, shape);
    });
    if (found == plans_.end()) {
      require_declared(shape);
      auto made = std::make_shared<const call_plan>(
          planner<>{flow_, {shape.begin(), shape.end()}, max_tensor_bytes_}.plan());
      if (plans_.size() == plans_kept) plans_.pop_back();
      found = plans_.insert(plans_.end(), std::move(made));
    }
    std::rotate(plans_.begin(), found, found + 1);
    return plans_.front();
  }

 private:
  static constexpr std::size_t plans_kept = 32;

  void require_declared(std::span<const std::size_t> shape) const {
    const dims& declared = flow_.input_shape;
    const auto fits = [](std::size_t wanted, std::size_t given) {
      return wanted == varying || wanted == given;
    };
    if (std::ranges::equal(declared, shape, fits)) return;
    std::string text;
    for (const std::size_t extent : declared) {
      text += (text.empty() ? "" : ", ") + (extent == varying ? "any" : std::to_string(extent));
    }
    const bool only_batch =
        !shape.empty() && !declared.empty() &&
        std::ranges::equal(std::span{declared}.subspan(1), shape.subspan(1), fits);
    fail(errc::mismatch, "the input has shape ", shape_text(shape), ", but the network takes (",
         text, ")", only_batch ? "; export it with a dynamic batch" : "");
  }

  dataflow flow_;
  std::size_t max_tensor_bytes_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<const call_plan>> plans_;  // The latest first.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_COMPILED_NETWORK_HPP
