// The sizes of sliding windows in a network: 1-D inputs, automatic padding and pooling.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_WINDOW_SIZES_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_WINDOW_SIZES_HPP

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/tiling.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/kernels/arguments.hpp"
#include "millrace/net/options.hpp"

namespace millrace::inline v1::detail {

/// ONNX's `auto_pad`: an odd pixel of padding goes after the image (upper) or before it (lower).
enum class auto_padding { none, same_upper, same_lower };

/// The attributes that convolutions and pools share. A 1-D window is a 2-D one of one row.
struct window_attributes {
  explicit window_attributes(const node& given, std::size_t axes_of_weights = 0)
      : axes{axes_of_weights} {
    const integer_list pads = given.integers("pads");
    for (const char* name : {"kernel_shape", "strides", "dilations"})
      axes = std::max(axes, given.integers(name).size());
    axes = std::max(axes, pads.size() / 2);
    if (axes > 2) fail(errc::unsupported, "a ", axes, "-D window");
    const std::string_view mode =
        given.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
    if (mode == "SAME_UPPER") rule = auto_padding::same_upper;
    if (mode == "SAME_LOWER") rule = auto_padding::same_lower;
    if (axes == 0) return;
    options = {pair(given.integers("kernel_shape"), 1),
               pair(given.integers("strides"), 1),
               0,
               pair(given.integers("dilations"), 1),
               given.flag("ceil_mode") && rule == auto_padding::none,
               given.flag("count_include_pad")};
    const window_step before = pair(std::span{pads}.first(pads.size() / 2), 0);
    const window_step after = pair(std::span{pads}.subspan(pads.size() / 2), 0);
    options.padding = {before.y, before.x, after.y, after.x};
  }

  /// Reads a per-axis attribute as (y, x). Missing entries are `neutral`.
  [[nodiscard]] window_step pair(std::span<const std::int64_t> list, std::size_t neutral) const {
    if (list.empty()) return neutral;
    if (list.size() != axes) fail(errc::corrupt, "its attributes differ in length");
    return {axes == 1 ? neutral : static_cast<std::size_t>(list[0]),
            static_cast<std::size_t>(list.back())};
  }

  std::size_t axes;
  pool_options options{.size = 1};
  auto_padding rule = auto_padding::none;
};

/// A shape with one or two spatial axes as NCHW: a signal is an image of one row.
inline shape4 as_images(const dims& shape, std::size_t spatial_axes, std::string_view what) {
  if (shape.size() != spatial_axes + 2) {
    fail(errc::mismatch, what, " must have ", spatial_axes + 2, " dimensions, but has shape ",
         shape_text(shape));
  }
  return {shape[0], shape[1], spatial_axes == 1 ? 1 : shape[2], shape.back()};
}

inline dims from_images(const shape4& shape, std::size_t spatial_axes) {
  return spatial_axes == 1 ? dims{shape[0], shape[1], shape[3]} : dims(shape.begin(), shape.end());
}

/// `axis` with the padding that `rule` asks for, which gives ceil(extent / stride) outputs.
inline window_axis padded(window_axis axis, auto_padding rule, std::size_t extent) noexcept {
  if (rule == auto_padding::none || extent == 0) return axis;
  const std::size_t needed = (extent - 1) / axis.stride * axis.stride + axis.reach() + 1;
  const std::size_t total = std::max(needed, extent) - extent;
  axis.before = rule == auto_padding::same_upper ? total / 2 : total - total / 2;
  axis.after = total - axis.before;
  return axis;
}

struct pool_geometry {
  pool_geometry(const window_attributes& action, bool averages, const shape4& input)
      : average{averages},
        y{checked({action.options.size.y, action.options.stride.y, action.options.dilation.y,
                   action.options.padding.top, action.options.padding.bottom},
                  action, input[2])},
        x{checked({action.options.size.x, action.options.stride.x, action.options.dilation.x,
                   action.options.padding.left, action.options.padding.right},
                  action, input[3])},
        in{input},
        row_shares{shares(y, in.height, action.options, "height")},
        column_shares{shares(x, in.width, action.options, "width")},
        out{{in.images, in.channels, row_shares.size(), column_shares.size()}},
        result_pitch{round_up(out.width, widest_vector)},
        pitch{round_up(std::max(result_pitch * x.stride + x.reach(), x.before + in.width),
                       widest_vector)} {
    const std::size_t fitting = machine_caches().l1 / 2 / ((pitch + result_pitch) * sizeof(float));
    strips = ceil_div(out.height, std::max<std::size_t>(fitting, 1));
    strip_rows = ceil_div(out.height, strips);
  }

  /// The first input row in the window of output `row`, and the number of input rows.
  [[nodiscard]] index_range rows_under(std::size_t row) const noexcept {
    return y.inputs_under(row, in.height);
  }

  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return strip_rows * (pitch + result_pitch) + 2 * widest_vector;
  }

  bool average;
  window_axis y;
  window_axis x;
  image_batch in;
  std::vector<float> row_shares;  ///< One over the number of taps that an average counts.
  std::vector<float> column_shares;
  image_batch out;
  std::size_t result_pitch;
  std::size_t pitch;
  std::size_t strips = 0;
  std::size_t strip_rows = 0;

 private:
  // Bounds the window and the stride, since the kernel's padded rows grow with both.
  static constexpr std::size_t max_reach = std::size_t{1} << 16U;

  static window_axis checked(const window_axis& axis, const window_attributes& action,
                             std::size_t extent) {
    axis.check();
    if (std::max(axis.reach(), axis.stride) >= max_reach) {
      fail(errc::limit_exceeded, "a pooling window and its stride must be under ", max_reach);
    }
    if (std::max(axis.before, axis.after) > axis.reach()) {
      fail(errc::invalid_argument, "the padding must be smaller than the pooling window");
    }
    return padded(axis, action.rule, extent);
  }

  static std::vector<float> shares(const window_axis& axis, std::size_t extent,
                                   const pool_options& options, std::string_view dimension) {
    window_axis overhanging = axis;
    if (options.round_up) overhanging.after += axis.stride - 1;
    std::size_t outputs = overhanging.outputs(extent, dimension);
    const std::size_t end = axis.before + extent;
    if (options.round_up && (outputs - 1) * axis.stride >= end) --outputs;

    std::vector<float> result(outputs);
    for (std::size_t i = 0; i < outputs; ++i) {
      const index_range taps = options.count_padding ? axis.taps_within(i, 0, end + axis.after)
                                                     : axis.taps_within(i, axis.before, end);
      result[i] = 1 / static_cast<float>(std::max<std::size_t>(taps.count, 1));
    }
    return result;
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_WINDOW_SIZES_HPP
