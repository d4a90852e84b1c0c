// Replaces each elementwise subgraph of one quantised tensor, such as a SiLU or GELU decomposed
// into several Q/DQ steps, with a lookup table of 256 entries.
#ifndef MILLRACE_NET_DETAIL_PASSES_FIND_TABLES_HPP
#define MILLRACE_NET_DETAIL_PASSES_FIND_TABLES_HPP

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/elementwise.hpp"
#include "millrace/net/detail/passes/remove_unused.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class table_finder {
 public:
  static void run(dataflow& flow, const network_options& limits) {
    if (std::none_of(flow.nodes.begin(), flow.nodes.end(), is_dequantize)) return;
    table_finder finder{flow, limits};
    std::vector<node> nodes;
    for (node each : flow.nodes) {
      on_behalf_of(each, [&] { finder.follow(each); });
      const auto found =
          is_quantize(each) ? finder.tables_.find(each.inputs[0]) : finder.tables_.end();
      if (found != finder.tables_.end() && !found->second.is_plain &&
          found->second.values->kind == element_kind::real && quant_params_of(each, flow)) {
        each.inputs[0] = flow.add(nullptr);
        nodes.push_back(table_node<OnUse...>(each.name, "Lookup", found->second.source,
                                             each.inputs[0], found->second.values->floats));
      }
      nodes.push_back(std::move(each));
    }
    flow.nodes = std::move(nodes);
    remove_unused(flow);
  }

 private:
  /// A tensor's value for each of the 256 values of the quantised tensor `source`.
  struct table {
    value_id source;
    shared_constant values;
    bool is_plain;  ///< The function is just DequantizeLinear.
  };

  table_finder(const dataflow& flow, const network_options& limits)
      : flow_{flow}, uses_{flow}, plan_{limits} {}

  void follow(const node& given) {
    if (const auto params = dequantized_by(given, flow_, uses_);
        params && !tables_.contains(given.inputs[0])) {
      tables_[given.outputs[0]] = {
          given.inputs[0], std::make_shared<const constant>(dims{256}, dequantized_table(*params)),
          true};
      return;
    }
    const bool converts = quant_params_of(given, flow_, element_kind::uint8).has_value();
    if (!converts && !given.has(trait::elementwise)) return;
    std::optional<value_id> source;
    std::vector<std::optional<operand>> inputs;
    for (const value_id input : given.inputs) {
      if (const auto found = tables_.find(input); found != tables_.end()) {
        if (source && source != found->second.source) return;
        source = found->second.source;
        inputs.emplace_back(operand::of(found->second.values));
      } else if (input == no_value) {
        inputs.emplace_back();
      } else if (flow_.constants[input] && (converts || flow_.scalar(input))) {
        inputs.emplace_back(operand::of(flow_.constants[input]));
      } else {
        return;
      }
    }
    // A bare DQ-Q pair starts a new source, so that chains of requantisation need no table.
    if (!source || (is_quantize(given) && tables_.at(given.inputs[0]).is_plain)) return;
    tables_[given.outputs[0]] = {
        *source, constant_of(plan_, apply_operator(plan_, given, std::move(inputs))[0]), false};
  }

  const dataflow& flow_;
  value_uses uses_;
  builder plan_;
  std::map<value_id, table> tables_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_FIND_TABLES_HPP
