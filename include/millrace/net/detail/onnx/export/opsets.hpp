// Rewrites a node of any opset, or of our own making, as standard nodes of the file's opset.
#ifndef MILLRACE_NET_DETAIL_ONNX_EXPORT_OPSETS_HPP
#define MILLRACE_NET_DETAIL_ONNX_EXPORT_OPSETS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/onnx/export/rewriter.hpp"

namespace millrace::inline v1::detail::onnx {

inline bool has_dilations(const node& given) {
  const integer_list dilations = given.integers("dilations");
  return std::any_of(dilations.begin(), dilations.end(), [](auto step) { return step != 1; });
}

/// The opset of the file that the graph came from, within a range that runtimes know well.
inline std::int64_t opset_for(const dataflow& flow) {
  const bool dilates_average = std::any_of(
      flow.nodes.begin(), flow.nodes.end(),
      [](const node& each) { return each.kind == "AveragePool" && has_dilations(each); });
  return std::clamp<std::int64_t>(flow.origin.opset, dilates_average ? 19 : 17, 28);
}

inline std::optional<attribute> take_attribute(node& given, std::string_view name) {
  const attribute* found = given.find(name);
  if (found == nullptr) return std::nullopt;
  attribute taken = *found;
  std::erase_if(given.attributes, [&](const attribute& each) { return each.name == name; });
  return taken;
}

/// Turns attributes into the constant inputs that have replaced them.
inline void move_attributes_to_inputs(rewriter& out, node& given) {
  struct moved {
    std::string_view kind;  // A prefix.
    std::string_view name;
    std::size_t input;
    bool is_scalar = false;
    std::int64_t since = 13;
  };
  // clang-format off
  static constexpr auto rows = std::to_array<moved>({
      {"Clip", "min", 1, true}, {"Clip", "max", 2, true}, {"Pad", "pads", 1},
      {"Pad", "value", 2, true}, {"Reduce", "axes", 1, false, 18}, {"Slice", "starts", 1},
      {"Slice", "ends", 2}, {"Slice", "axes", 3}, {"Split", "split", 1}, {"Squeeze", "axes", 1},
      {"TopK", "k", 1}, {"Unsqueeze", "axes", 1}, {"Upsample", "scales", 1}});
  // clang-format on
  for (const moved& row : rows) {
    if (!given.kind.starts_with(row.kind) || (out.opset < row.since && given.kind != "ReduceSum"))
      continue;
    const std::optional<attribute> taken = take_attribute(given, row.name);
    if (!taken || given.input(row.input) != no_value) continue;
    const std::size_t count = taken->numbers.size() + taken->integers.size();
    if (count == 0) continue;
    const dims shape = row.is_scalar && count == 1 ? dims{} : dims{count};
    given.inputs.resize(std::max(given.inputs.size(), row.input + 1), no_value);
    given.inputs[row.input] = out.add(taken->numbers.empty() ? constant{shape, taken->integers}
                                                             : constant{shape, taken->numbers});
  }
}

/// Each rule changes `given`, and may emit nodes before it.
namespace rewrite {

inline void become(node& given, const char* kind, std::vector<value_id> inputs) {
  given = {given.name, kind, std::move(inputs), given.outputs};
}

inline void average_pool(rewriter& /*out*/, node& given) {
  if (!has_dilations(given)) take_attribute(given, "dilations");
}

inline void batch_normalization(rewriter& /*out*/, node& given) {
  take_attribute(given, "spatial");
}

/// Tensors are float32 and int64 throughout, so a cast to a narrower type only rounds.
inline void cast(rewriter& out, node& given) {
  const std::int64_t asked = given.integer("to", 0);
  const element_code type = element_code_of(asked);
  const value_id x = type.is_narrow() ? out.cast(given.inputs[0], asked) : given.inputs[0];
  become(given, "Cast", {x});
  given.attributes = {{"to", {type_of(type.kind)}}};
}

inline void dequantize_linear(rewriter& out, node& given) {
  take_attribute(given, "output_dtype");
  given.inputs = {out.as_int32(given.inputs[0]), given.inputs[1], out.as_int32(given.input(2))};
}

inline void dropout(rewriter& /*out*/, node& given) {
  if (given.outputs.size() == 1) return become(given, "Identity", {given.inputs[0]});
  take_attribute(given, "ratio");
}

inline void gelu(rewriter& out, node& given) {
  if (out.opset >= 20) return;
  const value_id x = given.inputs[0];
  const value_id erf =
      out.emit("Erf", {out.emit("Div", {x, out.scalar(std::numbers::sqrt2_v<float>)})});
  const value_id doubled = out.emit("Mul", {x, out.emit("Add", {erf, out.scalar(1)})});
  become(given, "Mul", {doubled, out.scalar(0.5F)});
}

/// A Gemm whose first input need not be a matrix becomes a MatMul.
inline void gemm(rewriter& out, node& given) {
  if (!given.flag("any_rank")) return;
  const auto scaled = [&](value_id x, std::string_view name) {
    const float factor = given.number(name, 1);
    return factor == 1 ? x : out.emit("Mul", {x, out.scalar(factor)});
  };
  value_id a = given.inputs[0];
  value_id b = given.inputs[1];
  if (given.flag("transA"))
    a = out.emit("Einsum", {a}, {{.name = "equation", .text = "...ij->...ji"}});
  if (given.flag("transB")) b = out.emit("Transpose", {b}, {{"perm", {1, 0}}});
  if (given.input(2) == no_value && given.number("alpha", 1) == 1)
    return become(given, "MatMul", {a, b});
  const value_id product = scaled(out.emit("MatMul", {a, b}), "alpha");
  if (given.input(2) == no_value) return become(given, "Identity", {product});
  become(given, "Add", {product, scaled(given.inputs[2], "beta")});
}

/// The checker rejects opset 18's form, whose scale and bias are per group.
inline void group_normalization(rewriter& out, node& given) {
  if (given.opset >= 21) return;
  const value_id x = given.inputs[0];
  const value_id groups =
      out.emit("Reshape", {x, out.list({0, given.integer("num_groups", 0), -1})});
  const value_id normalized =
      out.emit("InstanceNormalization", {groups, given.inputs[1], given.inputs[2]},
               {{"epsilon", {}, {given.number("epsilon", 1e-5F)}}});
  become(given, "Reshape", {normalized, out.emit("Shape", {x})});
}

/// The lookup table of `graph::take_pixels`, as the arithmetic that filled it.
inline void normalize(rewriter& out, node& given) {
  const auto per_channel = [&](std::string_view name) {
    const std::vector<float>& values = given.find(name)->numbers;
    dims shape(
        values.size() > 1 ? std::max<std::size_t>(out.flow.inputs[0].shape.size(), 2) - 1 : 0, 1);
    if (!shape.empty()) shape[0] = values.size();
    return out.add({shape, values});
  };
  const value_id reals = out.cast(given.inputs[0], float32_type);
  const value_id unit = out.emit("Div", {reals, out.scalar(255)});
  const value_id centered = out.emit("Sub", {unit, per_channel("mean")});
  become(given, "Div", {centered, per_channel("deviation")});
}

inline void quantize_linear(rewriter& out, node& given) {
  take_attribute(given, "precision");
  if (out.types.of(given.inputs[0]) != float32_type)
    given.inputs[0] = out.cast(given.inputs[0], float32_type);
}

inline void recurrent(rewriter& out, node& given) {
  if (given.input(4) != no_value) given.inputs[4] = out.as_int32(given.inputs[4]);
}

/// Before opset 11, "nearest" rounds down along axes that grow, and up along those that shrink.
inline void old_resize(rewriter& out, node& given) {
  const auto attributes = [mode = given.choice("mode", {"nearest", "linear"})](const char* round) {
    return std::vector<attribute>{{.name = "coordinate_transformation_mode", .text = "asymmetric"},
                                  {.name = "mode", .text = std::string{mode}},
                                  {.name = "nearest_mode", .text = round}};
  };
  value_id x = given.inputs[0];
  value_id scales = given.input(1);
  const constant* known = out.flow.reals(scales);
  const bool may_shrink =
      given.kind == "Resize" &&
      (known == nullptr || std::any_of(known->floats.begin(), known->floats.end(),
                                       [](float scale) { return scale < 1; }));
  if (may_shrink && given.choice("mode", {"nearest", "linear"}) == "nearest") {
    const value_id one = out.scalar(1);
    x = out.emit("Resize", {x, no_value, out.emit("Min", {scales, one})}, attributes("ceil"));
    scales = out.emit("Max", {scales, one});
  }
  become(given, "Resize", {x, no_value, scales});
  given.attributes = attributes("floor");
}

/// Opset 11 has an empty tensor where later ones leave an input out.
inline void resize(rewriter& out, node& given) {
  if (given.kind == "Upsample" || given.opset < 11) return old_resize(out, given);
  for (value_id& input : std::span{given.inputs}.subspan(1)) {
    if (const constant* known = out.flow.reals(input); known != nullptr && known->floats.empty())
      input = no_value;
  }
}

inline void scatter(rewriter& /*out*/, node& given) { given.kind = "ScatterElements"; }

/// Before opset 13, a softmax runs over all axes from `axis` on.
inline void softmax(rewriter& out, node& given) {
  if (given.opset >= 13 || given.integer("axis", 1) == -1) return;
  const value_id x = given.inputs[0];
  const value_id rows = out.emit("Flatten", {x}, {{"axis", {given.integer("axis", 1)}}});
  become(given, "Reshape", {out.emit(given.kind, {rows}), out.emit("Shape", {x})});
}

inline void split(rewriter& out, node& given) {
  if (out.opset >= 18 && given.input(1) == no_value && given.find("num_outputs") == nullptr)
    given.attributes.push_back({"num_outputs", {static_cast<std::int64_t>(given.outputs.size())}});
}

/// Always decomposed, since few runtimes have Swish and all fuse this form.
inline void swish(rewriter& out, node& given) {
  const value_id x = given.inputs[0];
  const float alpha = given.number("alpha", 1);
  const value_id scaled = alpha == 1 ? x : out.emit("Mul", {x, out.scalar(alpha)});
  become(given, "Mul", {x, out.emit("Sigmoid", {scaled})});
}

inline void top_k(rewriter& /*out*/, node& given) { given.outputs.resize(2, no_value); }

}  // namespace rewrite

inline void emit_standard(rewriter& out, node given) {
  using row = std::pair<std::string_view, void (*)(rewriter&, node&)>;
  // clang-format off
  static constexpr auto rows = std::to_array<row>({
      {"AveragePool", rewrite::average_pool},
      {"BatchNormalization", rewrite::batch_normalization},
      {"Cast", rewrite::cast},
      {"CastLike", rewrite::cast},
      {"DequantizeLinear", rewrite::dequantize_linear},
      {"Dropout", rewrite::dropout},
      {"GRU", rewrite::recurrent},
      {"Gelu", rewrite::gelu},
      {"Gemm", rewrite::gemm},
      {"GroupNormalization", rewrite::group_normalization},
      {"LSTM", rewrite::recurrent},
      {"LogSoftmax", rewrite::softmax},
      {"Normalize", rewrite::normalize},
      {"QuantizeLinear", rewrite::quantize_linear},
      {"Resize", rewrite::resize},
      {"Scatter", rewrite::scatter},
      {"Softmax", rewrite::softmax},
      {"Split", rewrite::split},
      {"Swish", rewrite::swish},
      {"TopK", rewrite::top_k},
      {"Upsample", rewrite::resize},
  });
  // clang-format on
  move_attributes_to_inputs(out, given);
  for (const auto& [kind, rule] : rows) {
    if (kind != given.kind) continue;
    rule(out, given);
    break;
  }
  const operator_row* const standard = find_operator(given.kind);
  if (standard == nullptr) fail(errc::unsupported, "ONNX has no such operator");
  std::erase_if(given.attributes,
                [&](const attribute& each) { return !standard->accepts(each.name); });
  for (value_id& output : given.outputs) {
    if (output == no_value) output = out.flow.add(nullptr);
  }
  out.emit(std::move(given));
}

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_EXPORT_OPSETS_HPP
