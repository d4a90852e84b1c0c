// Convolution straight from its definition, in double precision, and random cases to try it on.
#ifndef MILLRACE_TESTS_CONV_REFERENCE_HPP
#define MILLRACE_TESTS_CONV_REFERENCE_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <string>

#include "millrace/conv.hpp"
#include "millrace/core/random.hpp"
#include "support/test.hpp"

namespace test {

using tensor1 = mr::tensor<float, 1>;
using tensor4 = mr::tensor<float, 4>;
using shape4 = std::array<std::size_t, 4>;

template <std::size_t Rank = 4>
mr::tensor<float, Rank> random_tensor(mr::random_stream& random,
                                      const std::array<std::size_t, Rank>& shape,
                                      double zeros = 0) {
  auto values = mr::tensor<float, Rank>::from_shape(shape);
  for (float& value : values.storage()) {
    value = random.chance(zeros) ? 0 : static_cast<float>(random.uniform(-1, 1));
  }
  return values;
}

struct conv_case {
  tensor4 input;
  tensor4 weights;
  tensor1 bias;
  mr::conv_options options;

  [[nodiscard]] shape4 output_shape() const {
    const auto& [stride, padding, dilation, groups] = options;
    const std::size_t height = padding.top + input.shape(2) + padding.bottom;
    const std::size_t width = padding.left + input.shape(3) + padding.right;
    return {input.shape(0), weights.shape(0),
            (height - dilation.y * (weights.shape(2) - 1) - 1) / stride.y + 1,
            (width - dilation.x * (weights.shape(3) - 1) - 1) / stride.x + 1};
  }

  [[nodiscard]] std::string text() const {
    const auto& [stride, padding, dilation, groups] = options;
    return mr::detail::concat("input ", mr::detail::shape_text(input.shape()), ", weights ",
                              mr::detail::shape_text(weights.shape()), ", stride ", stride.y, ",",
                              stride.x, ", padding ", padding.top, ",", padding.left, ",",
                              padding.bottom, ",", padding.right, ", dilation ", dilation.y, ",",
                              dilation.x, ", groups ", groups);
  }
};

inline conv_case make_case(const shape4& input, const shape4& weights,
                           const mr::conv_options& options, double zeros, std::uint64_t seed = 1) {
  mr::random_stream random{seed};
  return {random_tensor(random, input), random_tensor(random, weights, zeros),
          random_tensor<1>(random, {weights[0]}), options};
}

/// The exact outputs of a case, each with the error that float32 sums may have.
class reference {
 public:
  explicit reference(const conv_case& given) : shape_{given.output_shape()} {
    for (std::size_t n = 0; n < shape_[0]; ++n) {
      for (std::size_t o = 0; o < shape_[1]; ++o) {
        for (std::size_t y = 0; y < shape_[2]; ++y) {
          for (std::size_t x = 0; x < shape_[3]; ++x) sums_.push_back(sum_at(given, n, o, y, x));
        }
      }
    }
  }

  /// Winograd's rounding errors spread through a tile, so they are a share of the largest output.
  [[nodiscard]] reference for_winograd() const {
    reference loose = *this;
    double largest = 0;
    for (const exact_sum& sum : sums_) largest = std::max(largest, std::abs(sum.value));
    for (exact_sum& sum : loose.sums_) sum.magnitude = 10 * largest;
    return loose;
  }

  /// How many of `output` are not `finish(exact sum, flat index)`.
  template <class Output, class Finish>
  [[nodiscard]] std::size_t mismatches(const Output& output, const Finish& finish) const {
    if (!std::ranges::equal(output.shape(), shape_)) return sums_.size() + 1;
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const double error = std::abs(output.data()[i] - finish(sums_[i].value, i));
      if (!(error <= 1e-6 * (sums_[i].magnitude + 1))) ++wrong;
    }
    return wrong;
  }

  template <class Output>
  [[nodiscard]] std::size_t mismatches(const Output& output) const {
    return mismatches(output, [](double sum, std::size_t) { return sum; });
  }

 private:
  struct exact_sum {
    double value;
    double magnitude;
  };

  static exact_sum sum_at(const conv_case& given, std::size_t n, std::size_t o, std::size_t y,
                          std::size_t x) {
    const auto& [stride, padding, dilation, groups] = given.options;
    const auto [outputs, channels, taps_y, taps_x] = given.weights.shape();
    const std::size_t first_channel = o / (outputs / groups) * channels;
    exact_sum sum{given.bias(o), std::abs(given.bias(o))};
    for (std::size_t c = 0; c < channels; ++c) {
      for (std::size_t ky = 0; ky < taps_y; ++ky) {
        for (std::size_t kx = 0; kx < taps_x; ++kx) {
          const std::size_t in_y = y * stride.y + ky * dilation.y - padding.top;
          const std::size_t in_x = x * stride.x + kx * dilation.x - padding.left;
          if (in_y >= given.input.shape(2) || in_x >= given.input.shape(3)) continue;
          const double term =
              double{given.weights(o, c, ky, kx)} * given.input(n, first_channel + c, in_y, in_x);
          sum.value += term;
          sum.magnitude += std::abs(term);
        }
      }
    }
    return sum;
  }

  shape4 shape_;
  std::vector<exact_sum> sums_;
};

/// Small cases of every kind: 1-D, fully connected, pointwise, grouped, depthwise, and general.
inline conv_case random_case(std::uint64_t seed) {
  mr::random_stream random{seed, 0};
  const auto between = [&](std::size_t low, std::size_t high) {
    return low + random.below(high - low + 1);
  };
  const auto usually = [&](std::size_t usual, std::size_t high) {
    return random.chance(0.6) ? usual : between(usual, high);
  };
  const bool depthwise = random.chance(0.25);
  const bool pointwise = !depthwise && random.chance(0.25);
  const std::size_t groups = depthwise ? between(1, 6) : usually(1, 3);
  shape4 weights{groups * (depthwise ? usually(1, 2) : between(1, 14)),
                 depthwise ? 1 : between(1, pointwise ? 300 : 24), 1, 1};
  mr::conv_options options{.groups = groups};
  if (!pointwise) {
    weights[2] = between(1, 4);
    weights[3] = between(1, 5);
    options.stride = {usually(1, 3), usually(1, 5)};
    options.dilation = {usually(1, 3), usually(1, 3)};
    options.padding = {between(0, 3), between(0, 3), between(0, 3), between(0, 3)};
    if (random.chance(0.4)) options.padding = {weights[2] / 2, weights[3] / 2};
  }
  const auto extent = [&](std::size_t reach, std::size_t padding, std::size_t most) {
    const std::size_t least = reach < padding ? 1 : reach - padding + 1;
    return least + (random.chance(0.2) ? 0 : between(0, most));
  };
  const auto& padding = options.padding;
  const shape4 input{
      usually(1, 9), groups * weights[1],
      extent((weights[2] - 1) * options.dilation.y, padding.top + padding.bottom, 10),
      extent((weights[3] - 1) * options.dilation.x, padding.left + padding.right, 36)};
  constexpr std::array shares{0.0, 0.3, 0.7, 0.9, 0.99, 1.0};
  return make_case(input, weights, options, shares.at(random.below(shares.size())), seed);
}

/// Calls `body` with each forced Kernel on each instruction set.
template <class Body>
void on_each_kernel(const Body& body) {
  on_each_isa([&] {
    {
      INFO("sparse kernel");
      body(mr::sparse{});
    }
    INFO("dense kernel");
    body(mr::dense{});
  });
}

// Where an element of an NCHW tensor lies channels-last, with pixels `pitch` apart.
inline std::size_t nhwc_place(const shape4& shape, std::size_t index, std::size_t pitch) {
  const std::size_t plane = shape[2] * shape[3];
  return (index / (shape[1] * plane) * plane + index % plane) * pitch + index / plane % shape[1];
}

template <class Body>
void with_and_without_dot_product(const Body& body) {
  if (mr::has_dot_product(mr::active_isa())) {
    INFO("without the dot product");
    mr::use_dot_product(false);
    body();
    mr::use_dot_product(true);
  }
  body();
}

}

#endif  // MILLRACE_TESTS_CONV_REFERENCE_HPP
