// The Precision policy of conv2d, and the parameters of a quantised tensor.
#ifndef MILLRACE_CONV_PRECISION_HPP
#define MILLRACE_CONV_PRECISION_HPP

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "millrace/core/error.hpp"

namespace millrace::inline v1 {

/// A quantised value `q` stands for `(q - zero_point) * scale`, as in ONNX and PyTorch.
struct quantization {
  float scale = 1;
  std::int32_t zero_point = 0;

  /// The smallest scale for `std::uint8_t` that covers `low` to `high` and represents 0 exactly.
  static quantization covering(float low, float high);

  friend bool operator==(const quantization&, const quantization&) = default;
};

template <class T>
concept quantized_type = std::same_as<T, std::uint8_t> || std::same_as<T, std::int8_t>;

struct full_precision {
  using input_type = float;
  using output_type = float;
};

/// 8-bit inputs and weights, and exact 32-bit sums. The residual has the output's type.
template <quantized_type Input = std::uint8_t, class Output = Input>
  requires quantized_type<Output> || std::same_as<Output, float>
struct quantized {
  using input_type = Input;
  using output_type = Output;

  quantization input = {};
  quantization output = {};  ///< Unused for a float output, as is `residual`.
  quantization residual = output;
  /// For `std::int8_t` weights: one scale, or one for each output channel. Float weights take none,
  /// and are quantised per channel.
  std::vector<float> weight_scales = {};
};

namespace detail {

template <class Policy>
struct is_precision : std::is_same<Policy, full_precision> {};

template <class Input, class Output>
struct is_precision<quantized<Input, Output>> : std::true_type {};

}  // namespace detail

template <class Precision>
concept conv_precision = detail::is_precision<Precision>::value;

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_PRECISION_HPP
