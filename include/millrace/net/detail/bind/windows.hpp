// The sizes of sliding windows in a network: 1-D inputs, automatic padding and pooling.
#ifndef MILLRACE_NET_DETAIL_BIND_WINDOWS_HPP
#define MILLRACE_NET_DETAIL_BIND_WINDOWS_HPP

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/tiling.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/net/detail/operations.hpp"

namespace millrace::inline v1::detail {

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

/// `axis` with the padding that `rule` asks for, which leaves one output for each stride.
inline window_axis padded(window_axis axis, auto_padding rule, std::size_t extent) noexcept {
  if (rule == auto_padding::none || extent == 0) return axis;
  const std::size_t needed = (extent - 1) / axis.stride * axis.stride + axis.reach() + 1;
  const std::size_t total = std::max(needed, extent) - extent;
  axis.before = rule == auto_padding::same_upper ? total / 2 : total - total / 2;
  axis.after = total - axis.before;
  return axis;
}

struct pool_geometry {
  pool_geometry(const op::pool& action, const shape4& input)
      : average{action.average},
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

  /// The first row of the input in the window of an output row, and the number of them.
  [[nodiscard]] index_range rows_under(std::size_t row) const noexcept {
    const index_range taps = taps_within(y, row, y.before, y.before + in.height);
    return {taps.count == 0 ? 0 : row * y.stride + taps.first * y.dilation - y.before, taps.count};
  }

  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return strip_rows * (pitch + result_pitch);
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
  static constexpr std::size_t widest_vector = 16;
  // The kernel's padded rows grow with both, whatever the size of the input.
  static constexpr std::size_t max_reach = std::size_t{1} << 16U;

  static window_axis checked(const window_axis& axis, const op::pool& action, std::size_t extent) {
    axis.check();
    if (std::max(axis.reach(), axis.stride) >= max_reach) {
      fail(errc::limit_exceeded, "a pooling window and its stride must be under ", max_reach);
    }
    if (std::max(axis.before, axis.after) > axis.reach()) {
      fail(errc::invalid_argument, "the padding must be smaller than the pooling window");
    }
    return padded(axis, action.padding, extent);
  }

  /// The taps of the window of `output` whose padded coordinates are from `low` up to `high`.
  static index_range taps_within(const window_axis& axis, std::size_t output, std::size_t low,
                                 std::size_t high) noexcept {
    const std::size_t start = output * axis.stride;
    const auto before = [&](std::size_t limit) {
      return std::min(ceil_div(std::max(limit, start) - start, axis.dilation), axis.taps);
    };
    return {before(low), before(high) - before(low)};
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
      const index_range taps = options.count_padding ? taps_within(axis, i, 0, end + axis.after)
                                                     : taps_within(axis, i, axis.before, end);
      result[i] = 1 / static_cast<float>(std::max<std::size_t>(taps.count, 1));
    }
    return result;
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_BIND_WINDOWS_HPP
