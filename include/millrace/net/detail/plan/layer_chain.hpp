// Plans channels-last layers around a depthwise one as a single step, which runs them depth first.
#ifndef MILLRACE_NET_DETAIL_PLAN_LAYER_CHAIN_HPP
#define MILLRACE_NET_DETAIL_PLAN_LAYER_CHAIN_HPP

#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/nhwc/chain.hpp"
#include "millrace/net/detail/operators/layer.hpp"
#include "millrace/net/detail/operators/post_op.hpp"

namespace millrace::inline v1::detail {

/// A layer that has not been given a step yet, with the nodes that are fused into it.
template <class... OnUse>
struct pending_layer {
  const layer& action;
  layer_call<OnUse...> call;
  layer_post_ops post_ops;
};

/// Whether to append `next` to the depth-first chain `layers`, when it runs on `threads` threads.
template <class... OnUse>
bool should_chain(const std::vector<pending_layer<OnUse...>>& layers, const layer& next,
                  std::size_t threads) {
  const auto is_depthwise = [](const layer& each) { return each.traits().link->is_depthwise(); };
  const auto can_link = [&](const layer& each) {
    return each.traits().link != nullptr && each.spatial_axes == 2 && !each.transposed &&
           (is_depthwise(each) ||
            (each.geometry().y.is_pointwise() && each.geometry().x.is_pointwise()));
  };
  const auto& [last, call, post_ops] = layers.back();
  if (layers.size() == nhwc_chain::most_links || post_ops.residual || !can_link(last) ||
      !can_link(next) || (!is_depthwise(last) && !is_depthwise(next)))
    return false;
  const image_batch& between = call.sizes().out;
  std::size_t weights = next.geometry().weights();
  for (const auto& each : layers) weights += each.action.geometry().weights();
  // Every band of rows reads all the weights, and each thread recomputes its halo rows.
  const std::size_t l2_floats = machine_caches().l2 / sizeof(float);
  const std::size_t rows_each = between.images * between.height / threads;
  return between.size() >= l2_floats / 8 && weights <= l2_floats * 3 / 4 && rows_each > 0 &&
         (between.images >= threads || threads == 1 || rows_each >= 3 * next.geometry().y.reach());
}

template <class... OnUse>
operand run_chained(builder& plan, const std::vector<pending_layer<OnUse...>>& layers) {
  std::vector<nhwc_chain::link> links;
  std::vector<post_op<OnUse...>> activations;
  for (const auto& [action, call, post_ops] : layers) {
    links.push_back({action.traits().link, call.sizes()});
    activations.push_back({post_ops.eltwise_op});
  }
  const operand result = layers.back().call.output();
  std::vector inputs{layers.front().call.input()};
  if (const auto& residual = layers.back().post_ops.residual)
    inputs.push_back(laid_out(plan, *residual, result.order()));
  const auto run = [chain = nhwc_chain{std::move(links)}, activations,
                    input_pitch = layers.front().call.input_pitch()](const step_context& step) {
    std::array<activation, nhwc_chain::most_links> last_steps;
    for (std::size_t i = 0; i < activations.size(); ++i)
      last_steps[i] = activations[i].as_last_step();
    const float* const residual = step.inputs.size() > 1 ? step.input(1) : nullptr;
    chain.run({{step.input(), residual, step.output()}, input_pitch}, last_steps, step.threads);
  };
  return plan.compute(result, inputs, run);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_LAYER_CHAIN_HPP
