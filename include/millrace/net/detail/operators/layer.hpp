// A convolution, transposed convolution or linear layer with packed weights, and its post-ops.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_LAYER_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_LAYER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "millrace/conv/detail/network_layer.hpp"
#include "millrace/net/detail/operators/elementwise.hpp"
#include "millrace/net/detail/operators/post_op.hpp"
#include "millrace/net/detail/operators/window_sizes.hpp"

namespace millrace::inline v1::detail {

/// One axis of a transposed convolution. Outputs that are a stride apart use the same taps, so it
/// is a plain convolution with an output channel for each phase of the stride.
struct transposed_axis {
  window_axis window;  ///< The node's attributes: the padding crops the output.
  std::size_t output_padding = 0;
  std::optional<std::size_t> length = {};  ///< `output_shape`, which overrides the padding.

  [[nodiscard]] std::size_t plain_taps() const noexcept {
    return window.reach() / window.stride + 1;
  }

  /// Pads `plain` so that its interleaved phases cover the output. Returns the output's range in
  /// the interleaved result.
  [[nodiscard]] index_range fit(window_axis& plain, std::size_t extent, auto_padding rule) const {
    if (extent == 0 || extent > window_axis::max_extent ||
        std::max(output_padding, length.value_or(0)) > window_axis::max_extent) {
      fail(errc::invalid_argument,
           "its input's size, output_padding or output_shape is out of range");
    }
    const auto number = [](std::size_t value) { return static_cast<std::int64_t>(value); };
    const std::int64_t stride = number(window.stride);
    const std::int64_t whole =
        number((extent - 1) * window.stride + window.reach() + 1 + output_padding);
    std::int64_t first = number(window.before);
    std::int64_t count = whole - first - number(window.after);
    if (length || rule != auto_padding::none) {
      count = length ? number(*length) : number(extent) * stride;
      const std::int64_t excess = std::max<std::int64_t>(whole - count, 0);
      first = rule == auto_padding::same_upper ? excess / 2 : excess - excess / 2;
    }
    if (count <= 0) fail(errc::invalid_argument, "its padding leaves no output");
    const std::int64_t skipped = std::min(first / stride, number(plain.taps) - 1);
    plain.before = plain.taps - 1 - static_cast<std::size_t>(skipped);
    plain.after = static_cast<std::size_t>(
        std::max<std::int64_t>((first + count + stride - 1) / stride - number(extent), 0));
    return {static_cast<std::size_t>(first - skipped * stride), static_cast<std::size_t>(count)};
  }
};

struct layer {
  std::shared_ptr<const network_layer> packed = {};
  element_kind input_kind = element_kind::real;
  std::size_t spatial_axes = 0;  ///< 0 for a linear layer.
  auto_padding padding = auto_padding::none;
  bool matrix_input = false;
  std::optional<std::array<transposed_axis, 2>> transposed = {};

  [[nodiscard]] layer_traits traits() const noexcept { return packed->traits(); }
  [[nodiscard]] bool is_int8() const noexcept { return traits().precision == precision_kind::int8; }
  [[nodiscard]] bool is_channels_last() const noexcept { return traits().gives_nhwc; }
  [[nodiscard]] const layer_geometry& geometry() const noexcept { return packed->geometry(); }
};

/// The nodes fused into a layer, which it applies as it stores its outputs.
struct layer_post_ops {
  std::optional<operand> residual = {};
  std::optional<pointwise> eltwise_op = {};
  requantization requant = {};  ///< For an int8 layer.
  shared_constant post_bias = {};
  element_kind kind = element_kind::real;
};

/// A layer on an input of one shape. A linear one is a 1x1 convolution whose pixels are the tokens.
template <class... OnUse>
class layer_call {
 public:
  layer_call(builder& plan, const layer& action, const operand& input)
      : plan_{plan},
        action_{action},
        sizes_{action.spatial_axes == 0 ? fit_tokens(input) : fit_images(input)} {}

  [[nodiscard]] const call_geometry& sizes() const noexcept { return sizes_; }
  [[nodiscard]] const operand& input() const noexcept { return input_; }
  [[nodiscard]] std::size_t input_pitch() const noexcept { return input_pitch_; }

  /// In floats, and with no memory yet.
  [[nodiscard]] operand output() const {
    return operand::packed(element_kind::real, output_.shape, order_);
  }

  /// Whether the layer can add `residual` to its outputs as it stores them.
  [[nodiscard]] bool can_add(const operand& residual) const {
    return !action_.transposed && action_.traits().adds_residual && !residual.is_integer() &&
           residual.shape == output_.shape;
  }

  /// Whether `addend` has one value for each output channel.
  [[nodiscard]] bool is_bias(const constant& addend) const {
    dims wanted(action_.spatial_axes + 1, 1);
    wanted[0] = sizes_.out.channels;
    while (wanted.size() < std::min(addend.shape.size(), output_.rank()))
      wanted.insert(wanted.begin(), 1);
    return !action_.transposed && addend.shape == wanted;
  }

  operand run(const layer_post_ops& post_ops) const {
    std::vector inputs{input_};
    if (post_ops.residual) inputs.push_back(laid_out(plan_, *post_ops.residual, order_));
    const auto kernel = [packed = action_.packed, sizes = sizes_, input_pitch = input_pitch_,
                         eltwise_op = post_op<OnUse...>{post_ops.eltwise_op},
                         requant = post_ops.requant,
                         kept = post_ops.post_bias](const step_context& step) {
      const activation last_step = eltwise_op.as_last_step();
      const void* addend = step.inputs.size() > 1 ? step.input<void>(1) : nullptr;
      packed->run(sizes, {step.input<void>(), addend, step.result}, input_pitch, last_step, requant,
                  step.threads);
    };
    const auto report = [packed = action_.packed, sizes = sizes_, input_pitch = input_pitch_](
                            const void* input) { return packed->plan(sizes, input, input_pitch); };
    step_details details{.layer = report, .precision = action_.traits().precision};
    if (post_ops.residual) details.may_overwrite = 1;
    const operand result = plan_.compute(operand::packed(post_ops.kind, output_.shape, order_),
                                         inputs, kernel, details);
    return action_.transposed ? interleaved(result) : result;
  }

 private:
  /// Sets `input_` to `input` in NHWC `order_`. A channel slice of a wider tensor needs no copy.
  void take_channels_last(const operand& input) {
    const std::size_t channel_axis = order_.back();
    const auto nearest_pixels =
        std::find_if(order_.rbegin() + 1, order_.rend(),
                     [&](std::size_t axis) { return input.shape[axis] > 1; });
    dims wider = input.shape;
    if (nearest_pixels != order_.rend() && input.strides[*nearest_pixels] > 0)
      wider[channel_axis] =
          std::max(wider[channel_axis], static_cast<std::size_t>(input.strides[*nearest_pixels]));
    const bool is_slice = input.has_strides_of(operand::packed(input.kind, wider, order_));
    input_ = is_slice ? input : laid_out(plan_, input, order_);
    input_pitch_ = (is_slice ? wider : input.shape)[channel_axis];
  }

  [[nodiscard]] bool takes(const operand& input) const noexcept {
    return action_.is_int8() ? input.kind == action_.input_kind : input.is_float();
  }

  call_geometry fit_tokens(const operand& input) {
    const layer_geometry& weights = action_.geometry();
    const std::size_t last = input.rank() - 1;
    if (input.rank() == 0 || (action_.matrix_input && last != 1) ||
        input.shape[last] != weights.channels || !takes(input)) {
      fail(errc::mismatch, "the input of shape ", shape_text(input.shape),
           action_.matrix_input ? " must be a matrix with rows of " : " must be rows of ",
           weights.channels, " reals");
    }
    const auto side_by_side = [&] {
      return static_cast<std::size_t>(
          operand::packed(input.kind, input.shape, order_).strides[last]);
    };
    order_ = input.order();
    if (action_.is_channels_last()) {
      order_ = with_innermost(order_, last);
      take_channels_last(input);
    } else {
      if (side_by_side() < widest_vector) order_ = with_outermost(order_, last);
      input_ = laid_out(plan_, input, order_);
    }
    dims shape = input.shape;
    shape[last] = weights.rows;
    output_ = operand::packed(element_kind::real, shape, order_);
    const std::size_t pixels = std::max<std::size_t>(side_by_side(), 1);
    return {weights, {input.count(0, last) / pixels, weights.channels, 1, pixels}};
  }

  call_geometry fit_images(const operand& input) {
    if (!takes(input))
      fail(errc::unsupported,
           "it is given integers, and takes only float32 or what is dequantised");
    layer_geometry weights = action_.geometry();
    const shape4 images = as_images(input.shape, action_.spatial_axes, "the input");
    if (const auto& axes = action_.transposed) {
      kept_ = {(*axes)[0].fit(weights.y, images[2], action_.padding),
               (*axes)[1].fit(weights.x, images[3], action_.padding)};
    } else {
      weights.y = padded(weights.y, action_.padding, images[2]);
      weights.x = padded(weights.x, action_.padding, images[3]);
    }
    const call_geometry sizes{weights, images};
    order_ = row_major(input.rank());
    if (action_.is_channels_last()) order_ = with_innermost(order_, 1);
    if (action_.traits().takes_nhwc) {
      take_channels_last(input);
    } else {
      input_ = laid_out(plan_, input);
    }
    output_ =
        operand::packed(element_kind::real, from_images(sizes.out.shape(), action_.spatial_axes));
    return sizes;
  }

  [[nodiscard]] operand interleaved(const operand& phases) const {
    const std::size_t down = (*action_.transposed)[0].window.stride;
    const std::size_t across = (*action_.transposed)[1].window.stride;
    const auto [images, depth, height, width] = sizes_.out.shape();
    const std::size_t channels = depth / (down * across);
    const operand parts = reshaped(plan_, phases, {images, channels, down, across, height, width});
    const axis_order order =
        action_.is_channels_last() ? with_innermost(row_major(6), 1) : row_major(6);
    const operand whole =
        reshaped(plan_, laid_out(plan_, parts.transposed({0, 1, 4, 2, 5, 3}), order),
                 {images, channels, height * down, width * across});
    const operand result =
        whole.sliced(2, kept_[0].first, kept_[0].count).sliced(3, kept_[1].first, kept_[1].count);
    return action_.spatial_axes == 1 ? result.without_axis(2) : result;
  }

  builder& plan_;
  const layer& action_;
  axis_order order_;
  operand input_;
  std::size_t input_pitch_ = 0;  ///< Set if the input is channels-last.
  operand output_;
  std::array<index_range, 2> kept_;
  call_geometry sizes_;  // Last, since its initialiser sets the other members.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_LAYER_HPP
