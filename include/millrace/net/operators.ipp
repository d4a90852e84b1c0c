// The table of operators.
#ifndef MILLRACE_NET_OPERATORS_IPP
#define MILLRACE_NET_OPERATORS_IPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "millrace/net/detail/operators/einsum.hpp"
#include "millrace/net/detail/operators/grid_sample.hpp"
#include "millrace/net/detail/operators/pool.hpp"
#include "millrace/net/detail/operators/product.hpp"
#include "millrace/net/detail/operators/quantization.hpp"
#include "millrace/net/detail/operators/recurrent.hpp"
#include "millrace/net/detail/operators/resize.hpp"
#include "millrace/net/detail/operators/shapes.hpp"
#include "millrace/net/detail/operators/table.hpp"

namespace millrace::inline v1::detail {

MILLRACE_ON_USE
// NOLINTNEXTLINE(readability-function-size): it is a table.
MILLRACE_INLINE const operator_row* find_operator(std::string_view kind) {
  using enum formula;
  using enum trait;
  constexpr std::size_t any = SIZE_MAX;
  constexpr float infinity = activation::infinity;
  constexpr line_work sum = line_work::sum;
  constexpr auto unary = [](std::string_view name, pointwise function,
                            std::string_view attributes = {}, std::size_t inputs = 1) {
    return operator_row{name, op::unary<>, elementwise, {1, inputs}, attributes, 1, any, function};
  };
  constexpr auto reduction = [](std::string_view name, operand (*rule)(node_call&)) {
    return operator_row{name, rule, reduces, {1, 2}, "axes keepdims noop_with_empty_axes", 1, 1};
  };
  // Not a built-in array, on which g++ 16.2 crashes here.
  // clang-format off
  static constexpr auto rows = std::to_array<operator_row>({
      unary("Abs", {abs}),
      {"Add", op::combined<add>, elementwise | adds, {2, 2}},
      {"And", op::combined<multiply>, none, {2, 2}},
      {"ArgMax", op::index_of_extreme<line_work::maximum>, takes_bytes | gives_indices, {1, 1},
       "axis keepdims select_last_index"},
      {"ArgMin", op::index_of_extreme<line_work::minimum>, takes_bytes | gives_indices, {1, 1},
       "axis keepdims select_last_index"},
      unary("Atan", {atan}),
      {"Attention", op::attention<>, none, {3, 4},
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision"},
      {"AveragePool", op::pool<>, pools | averages, {1, 1},
       "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
      {"BatchNormalization", op::batch_normalization<>, normalizes_batch, {5, 5},
       "epsilon momentum spatial training_mode"},
      {"Cast", op::cast<>, takes_bytes | casts, {1, 1}, "round_mode saturate to"},
      {"CastLike", op::cast<>, takes_bytes | typed_by_last, {2, 2}, "round_mode saturate"},
      unary("Ceil", {ceil}),
      unary("Clip", {clamp, -infinity, infinity}, "min max", 3),
      {"Concat", op::concat, takes_bytes | concatenates, {1, any}, "axis"},
      {"Constant", op::literal, typed_by_value, {0, 0},
       "value value_float value_floats value_int value_ints"},
      {"ConstantOfShape", op::constant_of_shape, typed_by_value, {1, 1}, "value", 1, 0},
      {"Conv", nullptr, convolves, {2, 3},
       "auto_pad dilations group kernel_shape pads strides", 1, 1},
      {"ConvTranspose", nullptr, deconvolves, {2, 3},
       "auto_pad dilations group kernel_shape output_padding output_shape pads strides", 1, 1},
      unary("Cos", {cos}),
      {"CumSum", op::cumulative_sum<>, none, {2, 2}, "exclusive reverse", 1, 1},
      {"DepthToSpace", op::depth_to_space, moves_only, {1, 1}, "blocksize mode"},
      {"DequantizeLinear", op::dequantize_linear<>, takes_bytes | dequantizes, {2, 3},
       "axis block_size output_dtype"},
      {"Div", op::combined<divide>, elementwise | divides, {2, 2}},
      {"Dropout", op::dropout, gives_booleans, {1, 3}, "ratio seed", 2, 2},
      {"Einsum", op::einsum<>, none, {1, any}, "equation"},
      unary("Elu", {elu, 1, 1}, "alpha"),
      {"Equal", op::combined<equal>, gives_booleans, {2, 2}},
      unary("Erf", {erf}),
      unary("Exp", {exp}),
      {"Expand", op::expand, moves_only, {2, 2}, "", 1, 1},
      {"Flatten", op::flatten, moves_only, {1, 1}, "axis"},
      unary("Floor", {floor}),
      {"GRU", op::gru<>, none, {3, 6},
       "activation_alpha activation_beta activations clip direction hidden_size layout "
       "linear_before_reset", 2},
      {"Gather", op::gather, moves_only | gathers, {2, 2}, "axis"},
      {"GatherElements", op::gather_elements, none, {2, 2}, "axis"},
      {"GatherND", op::gather_nd, none, {2, 2}, "batch_dims"},
      unary("Gelu", {gelu}, "approximate"),
      {"Gemm", op::gemm<>, multiplies_matrices | has_addend, {2, 3}, "alpha beta transA transB"},
      {"GlobalAveragePool", op::global_pool<>, averages},
      {"GlobalMaxPool", op::global_pool<>},
      {"Greater", op::reversed<less>, gives_booleans, {2, 2}},
      {"GreaterOrEqual", op::reversed<less_or_equal>, gives_booleans, {2, 2}},
      {"GridSample", op::grid_sample<>, none, {2, 2}, "align_corners mode padding_mode"},
      {"GroupNormalization", op::group_normalization<>, none, {3, 3},
       "epsilon num_groups stash_type"},
      unary("HardSigmoid", {hard_sigmoid, 0.2F, 0.5F}, "alpha beta"),
      unary("HardSwish", {hard_swish, 1.0F / 6, 0.5F}),
      {"Identity", op::identity, elementwise | moves_only},
      {"InstanceNormalization", op::group_normalization<>, none, {3, 3}, "epsilon"},
      {"IsNaN", op::is_nan<>, gives_booleans},
      {"LRN", op::local_response_normalization<>, none, {1, 1}, "alpha beta bias size"},
      {"LSTM", op::lstm<>, none, {3, 8},
       "activation_alpha activation_beta activations clip direction hidden_size input_forget "
       "layout", 3},
      {"LayerNormalization", op::layer_normalization<>, scales_and_shifts, {2, 3},
       "axis epsilon stash_type", 3},
      unary("LeakyRelu", {leaky_relu, 0.01F}, "alpha"),
      {"Less", op::combined<less>, gives_booleans, {2, 2}},
      {"LessOrEqual", op::combined<less_or_equal>, gives_booleans, {2, 2}},
      unary("Log", {log}),
      {"LogSoftmax", op::softmax<line_work::log_softmax>, none, {1, 1}, "axis"},
      {"LpNormalization", op::lp_normalization<>, none, {1, 1}, "axis p"},
      {"MatMul", op::matmul<>, multiplies_matrices, {2, 2}},
      {"Max", op::combined<maximum>, elementwise, {1, any}},
      {"MaxPool", op::pool<>, takes_bytes | pools, {1, 1},
       "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"},
      {"Mean", op::mean<>, none, {1, any}},
      {"Min", op::combined<minimum>, elementwise, {1, any}},
      unary("Mish", {mish}),
      {"Mod", op::mod<>, none, {2, 2}, "fmod"},
      {"Mul", op::combined<multiply>, elementwise | multiplies, {2, 2}},
      unary("Neg", {multiply, -1}),
      {"Not", op::negation<>},
      {"OneHot", op::one_hot<>, typed_by_last, {3, 3}, "axis", 1, 1},
      {"Or", op::combined<maximum>, none, {2, 2}},
      {"PRelu", op::applied<leaky_relu>, none, {2, 2}},
      {"Pad", op::pad<>, takes_bytes, {1, 4}, "mode pads value"},
      {"Pow", op::power<>, elementwise, {2, 2}},
      {"QuantizeLinear", op::quantize_linear<>, takes_bytes | quantizes, {2, 3},
       "axis block_size output_dtype precision saturate"},
      {"RMSNormalization", op::rms_normalization<>, scales_and_shifts, {2, 2},
       "axis epsilon stash_type"},
      {"Range", op::range<>, none, {3, 3}, "stash_type", 1, 0},
      {"Reciprocal", op::reciprocal<>, elementwise},
      reduction("ReduceL1", op::reduce<sum, abs>),
      reduction("ReduceL2", op::reduce<sum, multiply, sqrt>),
      reduction("ReduceLogSum", op::reduce<sum, convert, log>),
      reduction("ReduceLogSumExp", op::reduce_log_sum_exp<>),
      reduction("ReduceMax", op::reduce<line_work::maximum>),
      reduction("ReduceMean", op::reduce_mean<>),
      reduction("ReduceMin", op::reduce<line_work::minimum>),
      reduction("ReduceProd", op::reduce<line_work::product>),
      reduction("ReduceSum", op::reduce<sum>),
      reduction("ReduceSumSquare", op::reduce<sum, multiply>),
      unary("Relu", {clamp, 0, infinity}),
      {"Reshape", op::reshape, moves_only, {2, 2}, "allowzero", 1, 1},
      {"Resize", op::resize<>, takes_bytes | resizes, {1, 4},
       "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
       "extrapolation_value keep_aspect_ratio_policy mode nearest_mode", 1, 1},
      unary("Round", {round}),
      {"Scatter", op::scatter_elements, none, {3, 3}, "axis"},
      {"ScatterElements", op::scatter_elements, none, {3, 3}, "axis reduction"},
      {"ScatterND", op::scatter_nd<>, none, {3, 3}, "reduction"},
      unary("Selu", {elu, 1.67326319F, 1.05070102F}, "alpha gamma"),
      {"Shape", op::shape, reads_shape | gives_indices, {1, 1}, "end start"},
      unary("Sigmoid", {sigmoid}),
      unary("Sign", {sign}),
      unary("Sin", {sin}),
      {"Size", op::size, reads_shape | gives_indices},
      {"Slice", op::slice, moves_only | slices, {1, 5}, "axes ends starts", 1, 1},
      {"Softmax", op::softmax<line_work::softmax>, none, {1, 1}, "axis"},
      unary("Softplus", {softplus}),
      {"Softsign", op::softsign<>, elementwise},
      {"SpaceToDepth", op::space_to_depth, moves_only, {1, 1}, "blocksize mode"},
      {"Split", op::split, moves_only | slices, {1, 2}, "axis num_outputs split", any, 1},
      unary("Sqrt", {sqrt}),
      {"Squeeze", op::squeeze, moves_only, {1, 2}, "axes", 1, 1},
      {"Sub", op::combined<subtract>, elementwise, {2, 2}},
      {"Sum", op::combined<add>, none, {1, any}},
      unary("Swish", {swish, 1}, "alpha"),
      unary("Tanh", {tanh}),
      {"Tile", op::tile, moves_only, {2, 2}, "", 1, 1},
      {"TopK", op::top_k, gives_indices, {1, 2}, "axis k largest sorted", 2, 1},
      {"Transpose", op::transpose, moves_only, {1, 1}, "perm"},
      {"Trilu", op::trilu<>, none, {1, 2}, "upper"},
      {"Unsqueeze", op::unsqueeze, moves_only, {1, 2}, "axes", 1, 1},
      {"Upsample", op::resize<>, none, {1, 2}, "mode scales", 1, 1},
      {"Where", op::applied<select>, typed_by_last, {3, 3}},
      {"Xor", op::combined<not_equal>, none, {2, 2}},
  });
  // clang-format on
  static_assert(std::ranges::is_sorted(rows, {}, &operator_row::kind));
  const auto* found = std::ranges::lower_bound(rows, kind, {}, &operator_row::kind);
  return found != rows.end() && found->kind == kind ? found : nullptr;
}

MILLRACE_ON_USE
MILLRACE_INLINE void check_attributes(const node& given) {
  for (const auto& [name, supported] :
       {std::pair{"training_mode", 0}, {"spatial", 1}, {"block_size", 0}}) {
    if (const std::int64_t value = given.integer(name, supported); value != supported)
      fail(errc::unsupported, "attribute ", name, "=", value);
  }
  if (given.number("softcap", 0) != 0) fail(errc::unsupported, "attribute softcap");
  if (given.has(trait::casts)) cast_target(given);
  if (is_quantize(given)) default_output_kind(given);
  if (given.has(trait::resizes)) resize_modes{given};
  if (given.find("reduction") != nullptr) scatter_reduction(given, element_kind::real);
  if (given.find("kernel_shape") != nullptr) window_attributes{given};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_OPERATORS_IPP
