// A convolution or fully connected layer, with what is fused into it.
#ifndef MILLRACE_NET_DETAIL_BIND_LAYER_HPP
#define MILLRACE_NET_DETAIL_BIND_LAYER_HPP

#include <cstddef>
#include <optional>
#include <span>

#include "millrace/conv/detail/layer.hpp"
#include "millrace/net/detail/bind/binding.hpp"
#include "millrace/net/detail/bind/windows.hpp"
#include "millrace/net/detail/kernels.hpp"
#include "millrace/net/detail/operations.hpp"

namespace millrace::inline v1::detail {

/// A linear layer is a convolution of images of one pixel.
template <class... OnUse>
call_geometry layer_sizes(const op::layer& action, const operand& input) {
  layer_geometry layer = geometry_of(*action.packed);
  const std::size_t rank = input.shape.size();
  if (action.spatial_axes == 0) {
    if (rank == 0 || (action.matrix_input && rank != 2) || input.shape.back() != layer.channels) {
      fail(errc::mismatch, "the input of shape ", shape_text(input.shape), " must be rows of ",
           layer.channels);
    }
    return {layer, {input.count(0, rank - 1), layer.channels, 1, 1}};
  }
  const shape4 images = as_images(input.shape, action.spatial_axes, "the input");
  layer.y = padded(layer.y, action.padding, images[2]);
  layer.x = padded(layer.x, action.padding, images[3]);
  return {layer, images};
}

/// A second operand is a residual, of the output's shape.
template <class... OnUse>
binding bind_to(const op::layer& action, operands in,
                const std::optional<op::pointwise>& then = {}) {
  in[0].require_floats();
  const call_geometry sizes = layer_sizes(action, in[0]);
  dims shape = from_images(sizes.out.shape(), action.spatial_axes);
  if (action.spatial_axes == 0) {
    shape = in[0].shape;
    shape.back() = sizes.out.channels;
  }
  const auto run = [packed = action.packed, sizes, then](const step_context& step) {
    const auto rewrite = [&](std::span<float> values, std::size_t /*channel*/) {
      dispatch([&](auto target) {
        activate(target, *then, values.data(), values.data(), values.size());
      });
    };
    activation last_step;
    if (then && then->kind == op::pointwise::function::clamp) {
      last_step = {.low = then->a, .high = then->b};
    } else if (then) {
      last_step.rewrite = rewrite;
    }
    const float* residual = step.inputs.size() > 1 ? step.input(1) : nullptr;
    run_layer(*packed, sizes, {step.input(), residual, step.output()}, last_step, step.threads);
  };
  binding bound{.shape = shape, .run = run, .plan = plan_of(*action.packed, sizes)};
  if (in.size() > 1) bound.may_overwrite = 1;
  return bound;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_BIND_LAYER_HPP
