// Finds the nodes after a layer that can be fused into it as post-ops.
#ifndef MILLRACE_NET_DETAIL_PLAN_LAYER_FUSION_HPP
#define MILLRACE_NET_DETAIL_PLAN_LAYER_FUSION_HPP

#include "millrace/net/detail/operators/layer.hpp"
#include "millrace/net/detail/plan/chain.hpp"
#include "millrace/net/detail/plan/values.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class layer_fusion {
 public:
  /// Extends `chain` over the fused nodes.
  static layer_post_ops find(const layer& action, const layer_call<OnUse...>& call,
                             const dataflow& flow, planned_values<OnUse...>& values,
                             node_chain& chain) {
    layer_fusion finder{action, call, flow, values};
    if (!finder.is_int8_ || !finder.take_quantized_add(chain)) finder.take_residual(chain);
    finder.post_ops_.eltwise_op = chain.take_activation();
    if (finder.is_int8_) finder.take_output(chain);
    return finder.post_ops_;
  }

 private:
  layer_fusion(const layer& action, const layer_call<OnUse...>& call, const dataflow& flow,
               planned_values<OnUse...>& values)
      : is_int8_{action.is_int8()}, call_{call}, flow_{flow}, values_{values} {}

  /// The other addend must be planned already, so the later of two added layers fuses the Add.
  bool take_residual(node_chain& chain) {
    const node* sum = chain.next(trait::adds);
    const value_id other = sum != nullptr ? other_input(*sum, chain.value()) : no_value;
    if (other == no_value || !values_.has(other) || !call_.can_add(values_.as_stored(other)))
      return false;
    if (const quantized_operand* quantized = values_.quantized(other);
        quantized != nullptr && is_int8_) {
      post_ops_.residual = quantized->data;
      post_ops_.requant.residual = quantized->params;
    } else if (values_.plain(other).is_float()) {
      post_ops_.residual = values_.plain(other);
    } else {
      return false;
    }
    chain.take();
    return true;
  }

  bool take_bias(node_chain& chain) {
    const node* sum = chain.next(trait::adds);
    const value_id other = sum != nullptr ? other_input(*sum, chain.value()) : no_value;
    if (flow_.reals(other) == nullptr || !call_.is_bias(*flow_.reals(other))) return false;
    post_ops_.post_bias = flow_.constants[other];
    post_ops_.requant.post_bias = post_ops_.post_bias->floats.data();
    chain.take();
    return true;
  }

  /// Fuses Q, DQ, Add. The Q/DQ pair is still applied: quantisers fold a ReLU into Q's saturation.
  bool take_quantized_add(node_chain& chain) {
    node_chain tried = chain;
    const auto first = tried.take_quantize();
    if (!first || tried.take_qdq(trait::dequantizes, kind_of(*first)) != first ||
        !(take_bias(tried) || take_residual(tried)))
      return false;
    post_ops_.requant.intermediate = first;
    chain = tried;
    return true;
  }

  void take_output(node_chain& chain) {
    post_ops_.requant.output = chain.take_quantize();
    if (!post_ops_.requant.output) return;
    post_ops_.kind = kind_of(*post_ops_.requant.output);
    if (const auto* values = chain.next() != nullptr ? table_in(*chain.next()) : nullptr) {
      node_chain tried = chain;
      tried.take();
      const auto params = tried.take_quantize();
      if (!params) return;
      post_ops_.requant.table = quantized_table(values->data(), *params);
      post_ops_.kind = kind_of(*params);
      chain = tried;
    }
  }

  bool is_int8_;
  const layer_call<OnUse...>& call_;
  const dataflow& flow_;
  planned_values<OnUse...>& values_;
  layer_post_ops post_ops_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_LAYER_FUSION_HPP
