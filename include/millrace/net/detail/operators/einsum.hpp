// Einsum, as matrix products of one pair of inputs at a time, from the left.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_EINSUM_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_EINSUM_HPP

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/net/detail/operators/product.hpp"

namespace millrace::inline v1::detail {

/// An equation with a label for every axis. Ellipsis axes get the characters before 'A', counted
/// from the last axis so that they broadcast.
struct einsum_equation {
  einsum_equation(std::string text, const std::vector<operand>& tensors) {
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    std::size_t ellipsis_axes = 0;
    const std::vector<std::string_view> terms =
        split_at(std::string_view{text}.substr(0, arrow), ',');
    if (terms.size() != tensors.size())
      refuse(text, "has ", terms.size(), " terms for ", tensors.size(), " inputs");
    for (const std::string_view term : terms) {
      const std::size_t rank = tensors[inputs.size()].rank();
      const std::size_t unnamed = rank - std::min(rank, labels_of(text, term, 0).size());
      if (inputs.emplace_back(labels_of(text, term, unnamed)).size() != rank)
        refuse(text, "does not fit an input of ", rank, " dimensions");
      ellipsis_axes = std::max(ellipsis_axes, unnamed);
      labels += inputs.back();
    }
    std::sort(labels.begin(), labels.end());
    output =
        labels_of(text, arrow == std::string::npos ? "..." : text.substr(arrow + 2), ellipsis_axes);
    for (const char label : labels) {
      if (arrow == std::string::npos && label >= 'A' && labels.find(label) == labels.rfind(label))
        output += label;
    }
    labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
    for (const char label : output) {
      const std::size_t found = labels.find(label);
      if (found == std::string::npos)
        refuse(text, "has an output label twice, or one that no input has");
      labels.erase(found, 1);
    }
    labels.insert(0, output);
  }

  /// A view of input `index` with an axis for each of `labels`, of size 1 for labels that it lacks.
  [[nodiscard]] operand aligned(const operand& x, std::size_t index) const {
    operand result = x;
    result.shape.assign(labels.size(), 1);
    result.strides.assign(labels.size(), 0);
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
      const char label = inputs[index][axis];
      if (x.shape[inputs[index].find(label)] != x.shape[axis])
        fail(errc::mismatch, "shape ", shape_text(x.shape), " has no diagonal for the label ",
             label);
      result.shape[labels.find(label)] = x.shape[axis];
      result.strides[labels.find(label)] += x.strides[axis];  // A repeated label is a diagonal.
    }
    return result;
  }

  std::vector<std::string> inputs;
  std::string output;
  std::string labels;  ///< The output's labels, then the contracted ones.

 private:
  template <class... Parts>
  [[noreturn]] static void refuse(std::string_view text, const Parts&... parts) {
    fail(errc::mismatch, "the equation \"", text, "\" ", parts...);
  }

  static std::string labels_of(std::string_view text, std::string_view term, std::size_t unnamed) {
    std::string found;
    for (bool had_ellipsis = false; !term.empty(); term.remove_prefix(1)) {
      if (term.starts_with("...") && !std::exchange(had_ellipsis, true)) {
        for (; unnamed > 0; --unnamed) found += static_cast<char>('A' - unnamed);
        term.remove_prefix(2);
      } else if ((term[0] >= 'a' && term[0] <= 'z') || (term[0] >= 'A' && term[0] <= 'Z')) {
        found += term[0];
      } else {
        refuse(text, "has a label that is no letter");
      }
    }
    return found;
  }
};

/// The product of two aligned tensors, summed over the axes `summed`, which keep a size of 1.
template <class... OnUse>
operand contracted(builder& plan, operand a, operand b, const dims& summed) {
  dims shape = broadcast_shape(a.shape, b.shape);
  dims batch;
  dims rows;
  dims columns;
  dims depth;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_summed = std::find(summed.begin(), summed.end(), axis) != summed.end();
    if (is_summed) shape[axis] = 1;
    if (a.shape[axis] == b.shape[axis]) {
      (is_summed ? depth : batch).push_back(axis);
    } else if (is_summed) {
      operand& owner = a.shape[axis] == 1 ? b : a;
      owner = reduced(plan, line_work::sum, owner, {axis});
      depth.push_back(axis);
    } else {
      (a.shape[axis] == 1 ? columns : rows).push_back(axis);
    }
  }
  const auto size_of = [](const operand& x, const dims& axes) {
    std::size_t size = 1;
    for (const std::size_t axis : axes) size *= x.shape[axis];
    return size;
  };
  if (!a.is_float() || !b.is_float() || size_of(a, depth) <= 1)
    return reduced(plan, line_work::sum, eltwise(plan, formula::multiply, {a, b}), depth);

  const auto order_of = [&](const dims& down, const dims& across, const dims& unused) {
    dims order = batch;
    for (const dims* axes : {&down, &across, &unused})
      order.insert(order.end(), axes->begin(), axes->end());
    return order;
  };
  const auto matrices = [&](const operand& x, const dims& down, const dims& across,
                            const dims& unused) {
    const operand ordered = x.transposed(order_of(down, across, unused));
    dims sizes(ordered.shape.data(), ordered.shape.data() + batch.size());
    sizes.insert(sizes.end(), {size_of(x, down), size_of(x, across)});
    return reshaped(plan, ordered, sizes);
  };
  const operand left = matrices(a, rows, depth, columns);
  const operand product = matrix_product_of(plan, left, matrices(b, depth, columns, rows));
  dims sizes;
  dims inverse(shape.size());
  for (const std::size_t axis : order_of(rows, columns, depth)) {
    inverse[axis] = sizes.size();
    sizes.push_back(shape[axis]);
  }
  return reshaped(plan, product, sizes).transposed(inverse);
}

namespace op {

template <class... OnUse>
operand einsum(node_call& call) {
  const attribute* const text = call.subject.find("equation");
  if (text == nullptr) fail(errc::corrupt, "it has no equation");
  std::vector<operand> tensors = call.all_inputs();
  for (const operand& each : tensors) call.plan.require_size(each.shape, each.kind);
  const einsum_equation equation{text->text, tensors};
  dims last_use(equation.labels.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    tensors[i] = equation.aligned(tensors[i], i);
    for (const char label : equation.inputs[i]) last_use[equation.labels.find(label)] = i;
  }
  const dims summed = axes_from(equation.output.size(), equation.labels.size());
  operand result =
      tensors.size() == 1 ? reduced(call.plan, line_work::sum, tensors[0], summed) : tensors[0];
  for (std::size_t i = 1; i < tensors.size(); ++i) {
    dims finished = summed;
    std::erase_if(finished, [&](std::size_t axis) { return last_use[axis] > i; });
    result = contracted(call.plan, result, tensors[i], finished);
  }
  while (result.rank() > equation.output.size()) result = result.without_axis(result.rank() - 1);
  return result;
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_EINSUM_HPP
