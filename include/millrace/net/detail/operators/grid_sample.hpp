// GridSample, of images and of volumes.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_GRID_SAMPLE_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_GRID_SAMPLE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "millrace/net/detail/operators/copy.hpp"

namespace millrace::inline v1::detail {

inline std::size_t grid_taps_of(const node& given) {
  // Opset 20 dropped the "bi".
  const std::string_view mode =
      given.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  if (mode == "nearest") return 1;
  return mode.ends_with("cubic") ? 4 : 2;
}

inline sampled_images::padding grid_padding_of(const node& given) {
  using enum sampled_images::padding;
  const std::string_view mode = given.choice("padding_mode", {"zeros", "border", "reflection"});
  if (mode == "zeros") return zeros;
  return mode == "border" ? border : reflection;
}

namespace op {

/// The input is read in place, in any layout.
template <class... OnUse>
operand grid_sample(node_call& call) {
  // The kernel gathers at offsets from an image's start, which may not be negative.
  const bool is_reversed =
      std::ranges::any_of(call.reals().strides, [](std::ptrdiff_t stride) { return stride < 0; });
  const operand x = is_reversed ? laid_out(call.plan, call.input()) : call.input();
  const operand& grid = call.reals(1);
  if (x.rank() < 3 || grid.rank() != x.rank() || grid.shape[0] != x.shape[0] ||
      grid.shape.back() != x.rank() - 2 || x.count(2) == 0) {
    fail(errc::mismatch, "a grid of shape ", shape_text(grid.shape), " does not fit ",
         shape_text(x.shape));
  }
  if (x.rank() - 2 > sampled_images::max_axes)
    fail(errc::unsupported, "a ", x.rank() - 2, "-D grid");
  sampled_images images{{},
                        {x.shape[1], x.strides[1]},
                        grid.count(1, grid.rank() - 1),
                        grid_taps_of(call.subject),
                        grid_padding_of(call.subject),
                        call.subject.flag("align_corners")};
  std::size_t span = 0;
  for (std::size_t axis = x.rank(); axis-- > 2;) {
    images.axes.push_back({x.shape[axis], x.strides[axis]});
    span += (x.shape[axis] - 1) * static_cast<std::size_t>(x.strides[axis]);
    // The kernel's coordinates are floats, and its offsets have 32 bits.
    if (x.shape[axis] > (1U << 22U) || span > INT32_MAX)
      fail(errc::limit_exceeded,
           "an image is past the limit of 2^22 pixels a side, or of 2^31 in all");
  }
  dims shape{x.shape[0], x.shape[1]};
  shape.insert(shape.end(), grid.shape.begin() + 1, grid.shape.end() - 1);
  const operand coordinates =
      laid_out(call.plan, reshaped(call.plan, grid, {x.shape[0], images.points, images.axes.size()})
                              .with_axes_swapped(1, 2));
  const auto run = [images, count = x.shape[0],
                    image_step = x.strides[0]](const step_context& step) {
    const std::size_t blocks = ceil_div(images.points, widest_vector);
    step.share(count * blocks, images.channels.extent * images.taps * widest_vector,
               [&](index_range part) {
                 for (std::size_t block = part.first; block < part.end(); ++block) {
                   const std::size_t image = block / blocks;
                   const std::size_t first = block % blocks * widest_vector;
                   dispatch([&](auto target) {
                     sample_grid(target, images,
                                 step.input(0) + static_cast<std::ptrdiff_t>(image) * image_step,
                                 step.input(1) + image * images.axes.size() * images.points,
                                 {first, std::min(widest_vector, images.points - first)},
                                 step.output() + image * images.channels.extent * images.points);
                   });
                 }
               });
  };
  return call.plan.compute(operand::packed(element_kind::real, shape), {x, coordinates}, run);
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_GRID_SAMPLE_HPP
