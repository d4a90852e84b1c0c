// The work on a graph that does not depend on the size of its input.
#ifndef MILLRACE_NET_DETAIL_COMPILE_HPP
#define MILLRACE_NET_DETAIL_COMPILE_HPP

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "millrace/net/detail/call.hpp"
#include "millrace/net/detail/evaluate.hpp"
#include "millrace/net/detail/layer_weights.hpp"
#include "millrace/net/detail/operations.hpp"
#include "millrace/net/detail/uses.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
dataflow without_unused_nodes(dataflow flow) {
  std::vector<bool> needed(flow.constants.size());
  for (const value_id output : flow.outputs) needed[output] = true;
  for (std::size_t index = flow.nodes.size(); index-- > 0;) {
    if (!needed[flow.nodes[index].output]) continue;
    for (const value_id input : flow.nodes[index].inputs) needed[input] = true;
  }
  std::erase_if(flow.nodes, [&](const node& each) { return !needed[each.output]; });
  for (value_id value = 0; value < needed.size(); ++value) {
    if (!needed[value]) flow.constants[value].reset();
  }
  return flow;
}

/// Folds constants and batch norms, and packs layers. Each weight tensor is let go after its last
/// use, so that the peak is little more than one copy of the model.
template <class... OnUse>
class compiler {
 public:
  compiler(dataflow flow, const compile_settings& settings)
      : flow_{without_unused_nodes(std::move(flow))},
        uses_{flow_},
        settings_{settings},
        gone_(flow_.nodes.size()) {}

  dataflow compile() && {
    if (flow_.outputs.empty()) fail(errc::invalid_argument, "the graph has no output");
    // Other constants have taken their memory already, but an empty one can claim any extents.
    for (const shared_constant& value : flow_.constants) {
      if (value && element_count(value->shape) == 0)
        require_size_within(value->shape, settings_.max_tensor_bytes);
    }
    for_each_node([&](std::size_t index) { fold_if_constant(index); });
    for_each_node([&](std::size_t index) { lower(flow_.nodes[index]); });
    flow_.nodes = std::move(lowered_);
    return std::move(flow_);
  }

 private:
  template <class Work>
  void for_each_node(const Work& work) {
    for (std::size_t index = 0; index < flow_.nodes.size(); ++index) {
      if (!gone_[index]) on_behalf_of(flow_.nodes[index], [&] { work(index); });
    }
  }

  void release(std::span<const value_id> values) {
    for (const value_id value : values) {
      if (uses_.release(value)) flow_.constants[value].reset();
    }
  }

  void fold_if_constant(std::size_t index) {
    const node& each = flow_.nodes[index];
    std::vector<operand> in;
    for (const value_id input : each.inputs) {
      if (!flow_.constants[input]) return;
      in.push_back({flow_.constants[input]->shape, flow_.constants[input]});
    }
    if (!can_bind(each.action)) return;
    const binding bound = bind_operation(each.action, in);
    require_size_within(bound.shape, settings_.max_tensor_bytes);
    flow_.constants[each.output] = evaluate(bound, in);
    release(each.inputs);
    gone_[index] = true;
  }

  [[nodiscard]] const constant& floats_at(const node& reader, std::size_t input,
                                          std::string_view what) const {
    const shared_constant& value = flow_.constants[reader.inputs[input]];
    if (!value || value->integer) fail(errc::unsupported, what, " must be a float32 constant");
    return *value;
  }

  [[nodiscard]] float limit_at(const node& reader, std::size_t input) const {
    const std::vector<float>& values = floats_at(reader, input, "each limit").floats;
    if (values.size() != 1) fail(errc::corrupt, "a limit must be one number, not ", values.size());
    return values[0];
  }

  [[nodiscard]] channel_affine affine_of(const node& norm) const {
    const auto at = [&](std::size_t input) {
      return std::span{floats_at(norm, input, "each statistic").floats};
    };
    return {at(1), at(2), at(3), at(4), std::get<op::batch_norm>(norm.action).epsilon};
  }

  void lower(const node& each) {
    node made{each.name, each.kind, each.action, {each.inputs[0]}, each.output};
    if (const auto* conv = std::get_if<op::convolution>(&each.action)) {
      const constant* bias = each.inputs.size() > 2 ? &floats_at(each, 2, "the bias") : nullptr;
      pack({*conv, floats_at(each, 1, "the weight tensor"), bias}, made);
    } else if (const auto* linear = std::get_if<op::linear>(&each.action)) {
      pack({*linear, floats_at(each, 1, "the weight matrix")}, made);
    } else if (std::holds_alternative<op::clip>(each.action)) {
      made.action =
          op::pointwise{op::pointwise::function::clamp, limit_at(each, 1), limit_at(each, 2)};
    } else if (std::holds_alternative<op::batch_norm>(each.action)) {
      split_batch_norm(affine_of(each), made);
    } else {
      return lowered_.push_back(each);
    }
    release(std::span{each.inputs}.subspan(1));
    lowered_.push_back(std::move(made));
  }

  // One that follows no layer is a product and then a sum; `made` becomes the sum.
  void split_batch_norm(const channel_affine& norm, node& made) {
    std::vector<float> factors(norm.size(), 1.0F);
    std::vector<float> shifts(norm.size(), 0.0F);
    norm.apply(factors, shifts);
    const auto list = [&](std::vector<float>& values) {
      return flow_.add(constant{{norm.size()}, std::move(values)});
    };
    node product = made;
    product.action = op::binary{op::binary::function::multiply, true};
    product.inputs.push_back(list(factors));
    product.output = flow_.add_computed();
    made.action = op::binary{op::binary::function::add, true};
    made.inputs = {product.output, list(shifts)};
    lowered_.push_back(std::move(product));
  }

  void pack(layer_weights<> weights, node& made) {
    while (const auto index = uses_.only_reader(made.output)) {
      const node& reader = flow_.nodes[*index];
      if (!on_behalf_of(reader, [&] { return fold_into(weights, reader, made.output); })) break;
      release(reader.inputs);
      made.output = reader.output;
      gone_[*index] = true;
    }
    made.action = weights.pack(settings_.forced, settings_.threads);
  }

  bool fold_into(layer_weights<>& weights, const node& reader, value_id result) const {
    if (std::holds_alternative<op::batch_norm>(reader.action))
      return weights.fold(affine_of(reader));
    if (!is_addition(reader)) return false;
    const shared_constant& addend = flow_.constants[other_input(reader, result)];
    return addend && weights.fold(*addend);
  }

  dataflow flow_;
  value_uses uses_;
  compile_settings settings_;
  std::vector<bool> gone_;  // Nodes that were folded away.
  std::vector<node> lowered_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_COMPILE_HPP
