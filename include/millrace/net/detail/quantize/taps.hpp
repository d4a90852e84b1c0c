// Forward hooks: functions that see, and may change, a graph's tensors while it runs.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_TAPS_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_TAPS_HPP

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/copy.hpp"

namespace millrace::inline v1::detail {

/// Puts each value's `added` nodes right after its producer, which keeps lifetimes short.
inline void insert_after_producers(dataflow& flow,
                                   const std::map<value_id, std::vector<node>>& added) {
  std::vector<node> nodes;
  const auto follow = [&](const std::vector<value_id>& values) {
    for (const value_id value : values) {
      if (const auto found = added.find(value); found != added.end())
        nodes.insert(nodes.end(), found->second.begin(), found->second.end());
    }
  };
  follow(flow.input_values);
  for (const node& each : flow.nodes) {
    nodes.push_back(each);
    follow(each.outputs);
  }
  flow.nodes = std::move(nodes);
}

/// Where a tensor's channels are: second in a convolution, and last in a linear layer.
enum class channel_axis { none, second, last };

/// Packed, with the channels innermost if the tap named their axis.
struct tapped_tensor {
  std::span<float> values;
  const dims& shape;
  std::size_t channels;
};

/// It must outlive the networks that are made from its graph.
class tap_set {
 public:
  using hook = std::function<void(const tapped_tensor&)>;

  /// `name` is for errors.
  void add(value_id value, channel_axis axis, const std::string& name, hook call) {
    taps_.push_back({{"Tap", apply}, value, axis, name, std::move(call)});
  }

  /// `flow` with each tap between its value and that value's consumers.
  [[nodiscard]] dataflow added_to(dataflow flow) const {
    std::map<value_id, std::vector<node>> added;
    for (const tap& each : taps_) {
      if (flow.constants[each.value]) continue;
      std::vector<node>& chain = added[each.value];
      const value_id input = chain.empty() ? each.value : chain.back().outputs[0];
      chain.push_back({.name = each.name,
                       .kind = "Tap",
                       .inputs = {input},
                       .outputs = {flow.add(nullptr)},
                       .op = &each});
    }
    const auto redirect = [&](std::vector<value_id>& values) {
      for (value_id& value : values) {
        if (const auto found = added.find(value); found != added.end())
          value = found->second.back().outputs[0];
      }
    };
    for (node& each : flow.nodes) redirect(each.inputs);
    redirect(flow.output_values);
    insert_after_producers(flow, added);
    return flow;
  }

 private:
  /// Each tap is an operator of its own, so that its node leads to its hook.
  struct tap : operator_row {
    value_id value;
    channel_axis axis;
    std::string name;
    hook call;
  };

  static operand apply(node_call& call) {
    const auto& own = static_cast<const tap&>(*call.subject.op);
    const operand& given = call.reals();
    const bool has_channels = own.axis != channel_axis::none;
    const std::size_t axis = own.axis == channel_axis::second ? 1 : given.rank() - 1;
    const axis_order order =
        has_channels ? with_innermost(row_major(given.rank()), axis) : given.order();
    const auto kernel = [&own, shape = given.shape,
                         channels =
                             has_channels ? given.shape[axis] : 1](const step_context& step) {
      const std::span values{step.output(), element_count(shape)};
      if (step.input() != values.data()) std::copy_n(step.input(), values.size(), values.data());
      own.call({values, shape, channels});
    };
    return call.plan.compute(operand::packed(element_kind::real, given.shape, order),
                             {laid_out(call.plan, given, order)}, kernel, {.may_overwrite = 0});
  }

  std::deque<tap> taps_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_TAPS_HPP
