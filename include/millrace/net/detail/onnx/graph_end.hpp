// Cuts a graph at named tensors, and suggests cuts that avoid unsupported nodes.
#ifndef MILLRACE_NET_DETAIL_ONNX_GRAPH_END_HPP
#define MILLRACE_NET_DETAIL_ONNX_GRAPH_END_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/net/detail/onnx/messages.hpp"

namespace millrace::inline v1::detail::onnx {

/// Makes `names` the outputs, and drops the nodes and inputs that they do not depend on.
inline void end_graph_at(graph_message& graph, const std::vector<std::string>& names) {
  std::map<std::string_view, const node_message*> producers;
  for (const port_message& input : graph.inputs) producers[input.name] = nullptr;
  for (const tensor_message& tensor : graph.initializers) producers[tensor.name] = nullptr;
  for (const node_message& each : graph.nodes) {
    for (const std::string_view output : each.outputs) producers[output] = &each;
  }
  producers.erase("");
  graph.outputs.clear();
  for (const std::string& name : names) {
    if (!producers.contains(name))
      fail(errc::invalid_argument, "it has no tensor \"", name,
           "\" to end at; name a node's output, not the node");
    graph.outputs.push_back({name, {}});
  }
  std::set<std::string_view> needed;
  for (std::vector<std::string_view> open(names.begin(), names.end()); !open.empty();) {
    const auto found = producers.find(open.back());
    open.pop_back();
    if (found == producers.end() || !needed.insert(found->first).second || found->second == nullptr)
      continue;
    open.insert(open.end(), found->second->inputs.begin(), found->second->inputs.end());
  }
  std::erase_if(graph.inputs,
                [&](const port_message& input) { return !needed.contains(input.name); });
  std::erase_if(graph.nodes, [&](const node_message& each) {
    return std::none_of(each.outputs.begin(), each.outputs.end(),
                        [&](std::string_view output) { return needed.contains(output); });
  });
}

/// The tensors that a node reads, also from inside the branches of an If or the body of a Loop.
inline std::vector<std::string_view> names_read_by(const node_message& outer) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> subgraphs;
  const auto add = [&](const node_message& each) {
    names.insert(names.end(), each.inputs.begin(), each.inputs.end());
    for (const attribute_message& given : each.attributes) {
      if (!given.subgraph.empty()) subgraphs.push_back(given.subgraph);
    }
  };
  for (add(outer); !subgraphs.empty();) {
    graph_message inner;
    fields{subgraphs.back()}.read_all(inner);
    subgraphs.pop_back();
    for (const node_message& each : inner.nodes) add(each);
  }
  return names;
}

/// Finds the last tensors that are downstream of a layer and upstream of every refused node.
/// Several tensors that all derive from one, such as each class's scores, are replaced by that one:
/// their dominator.
class end_finder {
 public:
  /// `known`: the outputs depend only on constants and shapes. `weighted`: the node is a layer.
  enum class role { known, weighted, refused, other };

  /// Nodes come in topological order.
  void add(const node_message& given, role kind) {
    const std::vector<std::string_view> inputs = names_read_by(given);
    if (kind == role::refused ||
        std::any_of(inputs.begin(), inputs.end(),
                    [&](std::string_view name) { return lost_.contains(name); })) {
      lost_.insert(given.outputs.begin(), given.outputs.end());
      lost_.erase("");
      for (const std::string_view input : inputs) require(input);
      return;
    }
    std::vector<std::size_t> sources;
    for (const std::string_view input : inputs) {
      if (const auto found = numbers_.find(input); found != numbers_.end())
        sources.push_back(found->second);
    }
    if (kind == role::known || (sources.empty() && kind != role::weighted)) return;
    std::size_t dominator = kind == role::weighted ? none : sources[0];
    for (const std::size_t source : sources) dominator = common_dominator(dominator, source);
    for (const std::string_view output : given.outputs) {
      if (!output.empty()) numbers_[output] = tensors_.size();
      tensors_.push_back(
          {output, dominator, dominator == none ? tensors_.size() : tensors_[dominator].root});
    }
  }

  /// Marks a tensor that the rest of the graph, or the caller, needs.
  void require(std::string_view name) {
    const auto found = numbers_.find(name);
    if (found == numbers_.end()) return;
    std::size_t& end = ends_.try_emplace(tensors_[found->second].root, found->second).first->second;
    end = common_dominator(end, found->second);
  }

  /// A line for the error message; empty if there is no useful cut.
  [[nodiscard]] std::string advice() const {
    constexpr std::size_t most = 32;  // More means that the refused nodes are not near the end.
    if (lost_.empty() || ends_.empty() || ends_.size() > most) return {};
    std::string list;
    for (const auto& [root, end] : ends_)
      list += concat(list.empty() ? "" : ", ", '"', tensors_[end].name, '"');
    return "To run the part before that, give `outputs` the tensors to end at: " + list;
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  struct tensor {
    std::string_view name;
    std::size_t dominator;
    std::size_t root;  ///< The topmost dominator: a layer's output, or where several meet.
  };

  [[nodiscard]] std::size_t common_dominator(std::size_t a, std::size_t b) const {
    if (a == none || tensors_[a].root != tensors_[b].root) return none;
    while (a != b) {
      if (a < b) std::swap(a, b);
      a = tensors_[a].dominator;
    }
    return a;
  }

  std::vector<tensor> tensors_;
  std::map<std::string_view, std::size_t> numbers_;
  std::set<std::string_view> lost_;          ///< Tensors that depend on a refused node.
  std::map<std::size_t, std::size_t> ends_;  ///< The cut for each root.
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_GRAPH_END_HPP
