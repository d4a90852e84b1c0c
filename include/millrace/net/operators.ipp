// The table of operators.
#ifndef MILLRACE_NET_OPERATORS_IPP
#define MILLRACE_NET_OPERATORS_IPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "millrace/net/detail/operators/pool.hpp"
#include "millrace/net/detail/operators/product.hpp"
#include "millrace/net/detail/operators/quantization.hpp"
#include "millrace/net/detail/operators/resize.hpp"
#include "millrace/net/detail/operators/shapes.hpp"
#include "millrace/net/detail/operators/table.hpp"

namespace millrace::inline v1::detail {

MILLRACE_ON_USE
// NOLINTNEXTLINE(readability-function-size): it is a table.
MILLRACE_INLINE const operator_row* find_operator(std::string_view kind) {
  using enum formula;
  constexpr std::size_t any = SIZE_MAX;
  constexpr std::string_view reducing = "axes keepdims noop_with_empty_axes";
  // Not a built-in array, on which g++ 16.2 crashes here.
  static constexpr auto rows = std::to_array<operator_row>({
      {"Abs", op::unary<>},
      {"Add", op::combined<add>, {2, 2}, "broadcast"},
      {"And", op::combined<multiply>, {2, 2}},
      {"ArgMax",
       op::place_of_extreme<line_work::maximum>,
       {1, 1},
       "axis keepdims select_last_index"},
      {"ArgMin",
       op::place_of_extreme<line_work::minimum>,
       {1, 1},
       "axis keepdims select_last_index"},
      {"Attention",
       op::attention<>,
       {3, 4},
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision"},
      {"AveragePool",
       op::pool<>,
       {1, 1},
       "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
      {"BatchNormalization",
       op::batch_normalization<>,
       {5, 5},
       "epsilon is_test momentum spatial training_mode"},
      {"Cast", op::cast<>, {1, 1}, "round_mode saturate to"},
      {"CastLike", op::cast_like<>, {2, 2}, "round_mode saturate"},
      {"Ceil", op::unary<>},
      {"Clip", op::unary<>, {1, 3}, "max min"},
      {"Concat", op::concat<>, {1, any}, "axis"},
      {"Constant", op::literal<>, {0, 0}, "value value_float value_floats value_int value_ints"},
      {"ConstantOfShape", op::constant_of_shape<>, {1, 1}, "value", 1, 0},
      {"Conv", nullptr, {2, 3}, "auto_pad dilations group kernel_shape pads strides", 1, 1},
      {"ConvTranspose",
       nullptr,
       {2, 3},
       "auto_pad dilations group kernel_shape output_padding output_shape pads strides",
       1,
       1},
      {"Cos", op::unary<>},
      {"CumSum", op::cumulative_sum<>, {2, 2}, "exclusive reverse", 1, 1},
      {"DepthToSpace", op::depth_to_space<>, {1, 1}, "blocksize mode"},
      {"DequantizeLinear", op::dequantize_linear<>, {2, 3}, "axis block_size output_dtype"},
      {"Div", op::combined<divide>, {2, 2}, "broadcast"},
      {"Dropout", op::dropout<>, {1, 3}, "is_test ratio seed", 2, 2},
      {"Elu", op::unary<>, {1, 1}, "alpha"},
      {"Equal", op::combined<equal>, {2, 2}},
      {"Erf", op::unary<>},
      {"Exp", op::unary<>},
      {"Expand", op::expand<>, {2, 2}, "", 1, 1},
      {"Flatten", op::flatten<>, {1, 1}, "axis"},
      {"Floor", op::unary<>},
      {"Gather", op::gather<>, {2, 2}, "axis"},
      {"GatherElements", op::gather_elements<>, {2, 2}, "axis"},
      {"GatherND", op::gather_nd<>, {2, 2}, "batch_dims"},
      {"Gelu", op::unary<>, {1, 1}, "approximate"},
      {"Gemm", op::gemm<>, {2, 3}, "alpha beta broadcast transA transB"},
      {"GlobalAveragePool", op::global_pool<true>},
      {"GlobalMaxPool", op::global_pool<false>},
      {"Greater", op::reversed<less>, {2, 2}},
      {"GreaterOrEqual", op::reversed<less_or_equal>, {2, 2}},
      {"GroupNormalization", op::group_normalization<>, {3, 3}, "epsilon num_groups stash_type"},
      {"HardSigmoid", op::unary<>, {1, 1}, "alpha beta"},
      {"HardSwish", op::unary<>},
      {"Identity", op::identity<>},
      {"InstanceNormalization", op::group_normalization<>, {3, 3}, "epsilon"},
      {"IsNaN", op::is_nan<>},
      {"LayerNormalization", op::layer_normalization<>, {2, 3}, "axis epsilon stash_type", 3},
      {"LeakyRelu", op::unary<>, {1, 1}, "alpha"},
      {"Less", op::combined<less>, {2, 2}},
      {"LessOrEqual", op::combined<less_or_equal>, {2, 2}},
      {"Log", op::unary<>},
      {"LogSoftmax", op::softmax<line_work::log_softmax>, {1, 1}, "axis"},
      {"MatMul", op::matmul<>, {2, 2}},
      {"Max", op::combined<maximum>, {1, any}},
      {"MaxPool",
       op::pool<>,
       {1, 1},
       "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"},
      {"Mean", op::mean<>, {1, any}},
      {"Min", op::combined<minimum>, {1, any}},
      {"Mish", op::unary<>},
      {"Mod", op::mod<>, {2, 2}, "fmod"},
      {"Mul", op::combined<multiply>, {2, 2}, "broadcast"},
      {"Neg", op::unary<>},
      {"Not", op::negation<>},
      {"Or", op::combined<maximum>, {2, 2}},
      {"PRelu", op::prelu<>, {2, 2}},
      {"Pad", op::pad<>, {1, 4}, "mode pads value"},
      {"Pow", op::power<>, {2, 2}},
      {"QuantizeLinear",
       op::quantize_linear<>,
       {2, 3},
       "axis block_size output_dtype precision saturate"},
      {"RMSNormalization", op::rms_normalization<>, {2, 2}, "axis epsilon stash_type"},
      {"Range", op::range<>, {3, 3}, "stash_type", 1, 0},
      {"Reciprocal", op::reciprocal<>},
      {"ReduceL1", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"ReduceL2", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"ReduceLogSum", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"ReduceLogSumExp", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"ReduceMax", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"ReduceMean", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"ReduceMin", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"ReduceProd", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"ReduceSum", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"ReduceSumSquare", op::reduce<>, {1, 2}, reducing, 1, 1},
      {"Relu", op::unary<>},
      {"Reshape", op::reshape<>, {2, 2}, "allowzero", 1, 1},
      {"Resize",
       op::resize<>,
       {1, 4},
       "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
       "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
       1,
       1},
      {"Round", op::unary<>},
      {"ScatterND", op::scatter_nd<>, {3, 3}, "reduction"},
      {"Selu", op::unary<>, {1, 1}, "alpha gamma"},
      {"Shape", op::shape<>, {1, 1}, "end start"},
      {"Sigmoid", op::unary<>},
      {"Sign", op::unary<>},
      {"Sin", op::unary<>},
      {"Size", op::size<>},
      {"Slice", op::slice<>, {1, 5}, "axes ends starts", 1, 1},
      {"Softmax", op::softmax<line_work::softmax>, {1, 1}, "axis"},
      {"Softplus", op::unary<>},
      {"Softsign", op::softsign<>},
      {"SpaceToDepth", op::space_to_depth<>, {1, 1}, "blocksize mode"},
      {"Split", op::split<>, {1, 2}, "axis num_outputs split", any, 1},
      {"Sqrt", op::unary<>},
      {"Squeeze", op::squeeze<>, {1, 2}, "axes", 1, 1},
      {"Sub", op::combined<subtract>, {2, 2}, "broadcast"},
      {"Sum", op::combined<add>, {1, any}},
      {"Swish", op::unary<>, {1, 1}, "alpha"},
      {"Tanh", op::unary<>},
      {"Tile", op::tile<>, {2, 2}, "", 1, 1},
      {"TopK", op::top_k<>, {1, 2}, "axis k largest sorted", 2, 1},
      {"Transpose", op::transpose<>, {1, 1}, "perm"},
      {"Unsqueeze", op::unsqueeze<>, {1, 2}, "axes", 1, 1},
      {"Upsample", op::resize<>, {1, 2}, "mode scales", 1, 1},
      {"Where", op::where<>, {3, 3}},
      {"Xor", op::combined<not_equal>, {2, 2}},
  });
  static_assert(std::ranges::is_sorted(rows, {}, &operator_row::kind));
  const auto* found = std::ranges::lower_bound(rows, kind, {}, &operator_row::kind);
  return found != rows.end() && found->kind == kind ? found : nullptr;
}

MILLRACE_ON_USE
MILLRACE_INLINE void check_attributes(const node& given) {
  for (const auto& [name, supported] :
       {std::pair{"training_mode", 0}, {"is_test", 1}, {"spatial", 1}, {"block_size", 0}}) {
    if (const std::int64_t value = given.integer(name, supported); value != supported)
      fail(errc::unsupported, "attribute ", name, "=", value);
  }
  if (given.number("softcap", 0) != 0) fail(errc::unsupported, "attribute softcap");
  if (given.kind == "Cast") cast_target(given);
  if (is_quantize(given)) default_levels(given);
  if (given.kind == "Resize") resize_modes{given};
  if (given.find("kernel_shape") != nullptr) window_attributes{given};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_OPERATORS_IPP
