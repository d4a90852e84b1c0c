// Importers of the ONNX operators that slide a window: Conv, MaxPool and AveragePool.
#ifndef MILLRACE_NET_DETAIL_ONNX_WINDOWS_HPP
#define MILLRACE_NET_DETAIL_ONNX_WINDOWS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "millrace/net/detail/onnx/node_reader.hpp"

namespace millrace::inline v1::detail::onnx {

/// The attributes that they share. A 1-D window is a 2-D one of one row.
struct window_attributes {
  explicit window_attributes(node_reader& node, std::size_t axes_of_weights = 0) {
    const auto sizes = node.integers("kernel_shape");
    const auto strides = node.integers("strides");
    const auto dilations = node.integers("dilations");
    const auto pads = node.integers("pads");
    axes = std::max(
        {sizes.size(), strides.size(), dilations.size(), pads.size() / 2, axes_of_weights});
    rule = read_rule(node);
    if (axes > 2) {
      node.refuse("a ", axes, "-D window");
      return;
    }
    const auto at = [&](const std::vector<std::int64_t>& list, std::size_t per_axis,
                        std::size_t index) {
      if (list.size() != per_axis * axes)
        fail(errc::corrupt, node.label(), ": its attributes differ in length");
      return static_cast<std::size_t>(list[index]);
    };
    const auto step = [&](const std::vector<std::int64_t>& list) {
      return list.empty() ? window_step{1}
                          : window_step{axes == 1 ? 1 : at(list, 1, 0), at(list, 1, axes - 1)};
    };
    has_size = !sizes.empty();
    size = step(sizes);
    stride = step(strides);
    dilation = step(dilations);
    if (pads.empty()) return;
    const std::size_t first = at(pads, 2, 0);
    padding = axes == 1 ? window_padding{0, first, 0, at(pads, 2, 1)}
                        : window_padding{first, at(pads, 2, 1), at(pads, 2, 2), at(pads, 2, 3)};
  }

  std::size_t axes = 0;
  bool has_size = false;
  window_step size = 1;
  window_step stride = 1;
  window_step dilation = 1;
  window_padding padding = 0;
  auto_padding rule = auto_padding::none;

 private:
  static auto_padding read_rule(node_reader& node) {
    const auto* found = node.attribute("auto_pad", node_reader::text_type);
    const std::string_view rule = found != nullptr ? found->text : "NOTSET";
    if (rule == "SAME_UPPER") return auto_padding::same_upper;
    if (rule == "SAME_LOWER") return auto_padding::same_lower;
    if (rule != "NOTSET" && rule != "VALID") node.refuse("attribute auto_pad=", rule);
    return auto_padding::none;
  }
};

inline value_id import_conv(node_reader& node) {
  std::vector inputs{node.input(0), node.constant_input(1, "weights")};
  if (node.has_input(2)) inputs.push_back(node.constant_input(2, "a bias"));
  const constant* weights = node.literal(inputs[1]);
  const bool has_window = weights != nullptr && weights->shape.size() > 2;
  const window_attributes window{node, has_window ? weights->shape.size() - 2 : 0};
  if (has_window && window.has_size && window.axes <= 2 &&
      (window.size.x != weights->shape.back() ||
       (window.axes == 2 && window.size.y != weights->shape[2]))) {
    fail(errc::corrupt, node.label(), ": kernel_shape differs from the weights' ",
         shape_text(weights->shape));
  }
  const auto groups = static_cast<std::size_t>(node.integer("group", 1));
  return node.emit(
      op::convolution{{window.stride, window.padding, window.dilation, groups}, window.rule},
      inputs);
}

inline value_id import_pool(node_reader& node, bool average) {
  const window_attributes window{node};
  if (!window.has_size && window.axes <= 2)
    fail(errc::corrupt, node.label(), " has no kernel_shape");
  const bool round_up = node.integer("ceil_mode", 0) != 0 && window.rule == auto_padding::none;
  const bool count_padding = average && node.integer("count_include_pad", 0) != 0;
  if (!average) node.integer("storage_order", 0);  // Only for the indices, which are refused.
  const pool_options options{window.size,     window.stride, window.padding,
                             window.dilation, round_up,      count_padding};
  return node.emit(op::pool{average, options, window.rule, window.axes}, {node.input(0)});
}

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_WINDOWS_HPP
