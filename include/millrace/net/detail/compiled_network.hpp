// A compiled graph, with a cache of plans for the most recent input shapes.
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

#include "millrace/core/detail/model_scratch.hpp"
#include "millrace/core/detail/per_process.hpp"
#include "millrace/net/detail/passes/find_activations.hpp"
#include "millrace/net/detail/passes/find_tables.hpp"
#include "millrace/net/detail/passes/fold_constants.hpp"
#include "millrace/net/detail/passes/pack_layers.hpp"
#include "millrace/net/detail/passes/simplify_qdq.hpp"
#include "millrace/net/detail/plan/planner.hpp"
#include "millrace/net/graph.hpp"
#include "millrace/net/network_input.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class compiled_network {
 public:
  compiled_network(graph description, const compile_settings& settings)
      : flow_{dataflow_of(std::move(description))},
        limits_{settings.limits},
        threads_{settings.threads} {
    if (flow_.outputs.empty()) fail(errc::invalid_argument, "the graph has no output");
    fold_constants(flow_, limits_);
    simplify_qdq(flow_);
    table_finder<>::run(flow_, limits_);
    activation_finder<>::run(flow_);
    layer_packer<>::run(flow_, settings);

    // Planning detects shape errors, so plan at load time if only the batch size is dynamic.
    std::vector<port> usual = flow_.inputs;
    for (port& input : usual) {
      if (!input.shape.empty() && input.shape[0] == varying) input.shape[0] = 1;
      if (std::count(input.shape.begin(), input.shape.end(), varying) != 0) return;
    }
    cache_.get().plans.push_back(std::make_shared<const call_plan>(plan(usual, false)));
  }

  [[nodiscard]] call_plan plan(std::vector<port> inputs, bool for_profile) const {
    return planner<>{flow_, limits_, threads_}.plan(std::move(inputs), for_profile);
  }

  [[nodiscard]] const dataflow& flow() const noexcept { return flow_; }

  /// Allocates only when the shapes miss the plan cache.
  [[nodiscard]] std::shared_ptr<const call_plan> plan_for(std::span<const network_input> inputs,
                                                          bool for_profile) const {
    const auto is_same = [](const port& planned, const network_input& given) {
      return planned.kind == given.kind() && std::ranges::equal(planned.shape, given.shape());
    };
    auto& [mutex, plans, scratch] = cache_.get();
    const std::scoped_lock lock{mutex};
    auto found = std::find_if(plans.begin(), plans.end(), [&](const auto& kept) {
      return kept->for_profile == for_profile && std::ranges::equal(kept->inputs, inputs, is_same);
    });
    if (found == plans.end()) {
      auto made = std::make_shared<const call_plan>(plan(checked(inputs), for_profile));
      if (plans.size() == plans_kept) plans.pop_back();
      found = plans.insert(plans.end(), std::move(made));
    }
    std::rotate(plans.begin(), found, found + 1);
    scratch.expect(plans.front()->workspace_bytes);
    return plans.front();
  }

 private:
  static constexpr std::size_t plans_kept = 32;

  struct plan_cache {
    std::mutex mutex;
    std::vector<std::shared_ptr<const call_plan>> plans;  ///< The most recently used first.
    scratch_user scratch;
  };

  [[nodiscard]] std::vector<port> checked(std::span<const network_input> inputs) const {
    if (inputs.size() != flow_.inputs.size()) {
      std::string names;
      for (const port& each : flow_.inputs) names += concat(names.empty() ? "" : ", ", each.name);
      fail(errc::mismatch, "the network has ", flow_.inputs.size(), " inputs (", names, "), not ",
           inputs.size());
    }
    std::vector<port> given;
    for (const network_input& input : inputs) {
      require_declared(flow_.inputs[given.size()], input.shape());
      require_convertible(flow_.inputs[given.size()], input.kind());
      given.push_back({{}, input.kind(), {input.shape().begin(), input.shape().end()}});
    }
    return given;
  }

  /// 8-bit inputs are never converted implicitly: their scale and zero point are unknown.
  static void require_convertible(const port& declared, element_kind given) {
    if (given == declared.kind || !(is_byte(given) || is_byte(declared.kind))) return;
    if (!is_byte(declared.kind)) {
      fail(errc::mismatch, "the input \"", declared.name,
           "\" is given bytes; normalise them, or call take_pixels on the graph");
    }
    fail(errc::mismatch, "the input \"", declared.name, "\" takes a tensor of ",
         declared.kind == element_kind::uint8 ? "uint8" : "int8");
  }

  static void require_declared(const port& declared, std::span<const std::size_t> shape) {
    const auto fits = [](std::size_t wanted, std::size_t given) {
      return wanted == varying || wanted == given;
    };
    if (std::ranges::equal(declared.shape, shape, fits)) return;
    std::string text;
    for (const std::size_t extent : declared.shape) {
      text += (text.empty() ? "" : ", ") + (extent == varying ? "any" : std::to_string(extent));
    }
    const bool only_batch =
        !shape.empty() && !declared.shape.empty() &&
        std::ranges::equal(std::span{declared.shape}.subspan(1), shape.subspan(1), fits);
    fail(errc::mismatch, "the input \"", declared.name, "\" has shape ", shape_text(shape),
         ", but the network takes (", text, ")",
         only_batch ? "; export it with a dynamic batch" : "");
  }

  dataflow flow_;
  network_options limits_;
  std::size_t threads_;
  mutable per_process<plan_cache> cache_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_COMPILED_NETWORK_HPP
