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
  static layer_ending find(const layer& action, const layer_call<OnUse...>& call,
                           const dataflow& flow, planned_values<OnUse...>& values,
                           node_chain& chain) {
    layer_fusion finder{action, call, flow, values};
    if (!finder.is_int8_ || !finder.take_rounded_sum(chain)) finder.take_residual(chain);
    finder.ending_.then = chain.take_activation();
    if (finder.is_int8_) finder.take_output(chain);
    return finder.ending_;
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
    if (const coded* bytes = values_.bytes(other); bytes != nullptr && is_int8_) {
      ending_.residual = bytes->bytes;
      ending_.rounding.residual = bytes->coding;
    } else if (values_.plain(other).is_float()) {
      ending_.residual = values_.plain(other);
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
    ending_.post_bias = flow_.constants[other];
    ending_.rounding.post_bias = ending_.post_bias->floats.data();
    chain.take();
    return true;
  }

  /// Fuses Q, DQ, Add. The Q/DQ pair is kept: its saturation may stand for a removed activation.
  bool take_rounded_sum(node_chain& chain) {
    node_chain tried = chain;
    const auto first = tried.take_rounding();
    if (!first || tried.take_conversion(trait::dequantizes, kind_of(*first)) != first ||
        !(take_bias(tried) || take_residual(tried)))
      return false;
    ending_.rounding.intermediate = first;
    chain = tried;
    return true;
  }

  void take_output(node_chain& chain) {
    ending_.rounding.output = chain.take_rounding();
    if (!ending_.rounding.output) return;
    ending_.kind = kind_of(*ending_.rounding.output);
    if (const auto* values = chain.next() != nullptr ? table_in(*chain.next()) : nullptr) {
      node_chain tried = chain;
      tried.take();
      const auto coding = tried.take_rounding();
      if (!coding) return;
      ending_.rounding.table = table_of(values->data(), *coding);
      ending_.kind = kind_of(*coding);
      chain = tried;
    }
  }

  bool is_int8_;
  const layer_call<OnUse...>& call_;
  const dataflow& flow_;
  planned_values<OnUse...>& values_;
  layer_ending ending_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_LAYER_FUSION_HPP
