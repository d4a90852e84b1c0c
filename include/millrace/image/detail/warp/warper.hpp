// Rotates, shears, scales and shifts an image, its mask and its rasters.
#ifndef MILLRACE_IMAGE_DETAIL_WARP_WARPER_HPP
#define MILLRACE_IMAGE_DETAIL_WARP_WARPER_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/detail/simd/barrier.hpp"
#include "millrace/image/detail/raster/rows.hpp"
#include "millrace/image/detail/sink.hpp"
#include "millrace/image/detail/targets/mask_plan.hpp"
#include "millrace/image/detail/unfused.hpp"
#include "millrace/image/filter.hpp"

namespace millrace::inline v1::detail {

/// A place along one axis of the source, from -1 to 1, is the sum of the first three.
struct warp_axis {
  const float* by_column;
  float by_row;
  float offset;
  float extent;
};

struct warp_row {
  warp_axis x;
  warp_axis y;
  const std::int32_t* origin;  ///< The source's first pixel.
  std::int32_t pitch;
  std::size_t count;
};

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/image/detail/warp/kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// Copies the source into pixels of 32 bits with a border, so that a kernel has only to clamp a
/// place and fetch.
class warper {
 public:
  /// `way` takes a point of an image of `from` to its place in one of `to`.
  warper(const affine_map& way, image_size from, image_size to)
      : from_{from}, to_{to}, pitch_{from.width + 3} {
    const std::size_t framed = checked_product({pitch_, from.height + 3}, "the image");
    if (std::max({from.width, from.height, to.width, to.height}) > max_side || framed > INT32_MAX) {
      fail(errc::limit_exceeded, "cannot warp an image of ", from, " to ", to, ": the limits are ",
           max_side, " pixels a side and ", INT32_MAX, " in all");
    }
    const std::size_t padded = round_up(to.width, 16);
    framed_ = pixel_memory_.template reserve<std::int32_t>(framed + padded);
    row_ = framed_ + framed;
    auto* const columns = column_memory_.template reserve<float>(2 * padded);

    const affine_map back = affine_map{.x0 = half(to.width), .y0 = half(to.height)}
                                .then(way.inverse())
                                .then({.x0 = -half(from.width), .y0 = -half(from.height)});
    x_ = lay_out(back.xx, back.xy, back.x0, from.width, columns, padded);
    y_ = lay_out(back.yx, back.yy, back.y0, from.height, columns + padded, padded);
  }

  void run(const image_view& source, filter kind, color fill, const mutable_image_view& out) {
    const bool grey = source.channels() == 1;
    if (grey) fill = fill.luma();
    frame(kind == filter::nearest ? word_of(fill.red, fill.green, fill.blue) : 0);
    for (std::size_t y = 0; y < from_.height; ++y) {
      const std::uint8_t* const in = source.at(0, y);
      std::int32_t* const wide = origin() + y * pitch_;
      std::size_t x = dispatch_narrow(
          [&](auto target) { return widen_pixels(target, in, grey, from_.width, wide); });
      for (; x < from_.width; ++x) {
        wide[x] = grey ? word_of(in[x], 0, 0) : word_of(in[3 * x], in[3 * x + 1], in[3 * x + 2]);
      }
    }
    const pixel_sink sink{out.data(), nullptr, to_, out.channels(), layout::hwc};
    for (std::size_t y = 0; y < to_.height; ++y) {
      dispatch_narrow([&](auto target) {
        if (kind == filter::nearest) return warp_nearest(target, row(y), row_);
        warp_bilinear(target, row(y), fill, row_);
      });
      if (grey) {
        narrow_row(out.at(0, y));
      } else {
        const auto* const bytes = reinterpret_cast<const std::uint8_t*>(row_);
        sink.at(0, y).write({bytes, {to_.width, 1}, channel_order::rgba});
      }
    }
  }

  void run(mask_plan& mask) {
    frame(mask.fill());
    mask.write(origin(), pitch_);
    mask.replace(to_, [&](std::uint16_t* out) {
      for (std::size_t y = 0; y < to_.height; ++y) {
        dispatch_narrow([&](auto target) { warp_nearest(target, row(y), row_); });
        narrow_row(out + y * to_.width);
      }
    });
  }

  /// One channel of a raster. `out` has the size and the type of the result.
  void run(const raster_view& source, std::size_t channel, filter kind, float fill, raster& out) {
    frame(kind == filter::nearest ? std::bit_cast<std::int32_t>(fill) : 0);
    for (std::size_t y = 0; y < from_.height; ++y)
      read_reals(source, channel, y, reinterpret_cast<float*>(origin() + y * pitch_));
    for (std::size_t y = 0; y < to_.height; ++y) {
      dispatch_narrow([&](auto target) {
        if (kind == filter::nearest) return warp_nearest(target, row(y), row_);
        warp_bilinear_reals(target, row(y), fill, row_);
      });
      write_reals(reinterpret_cast<const float*>(row_), to_.width, source.element,
                  out.row(channel, y));
    }
  }

 private:
  /// Beyond this a float no longer tells a pixel's edge from its middle with bits to spare.
  static constexpr std::size_t max_side = std::size_t{1} << 20U;

  static double half(std::size_t extent) noexcept { return static_cast<double>(extent) / 2; }

  static std::int32_t word_of(int red, int green, int blue) noexcept {
    return red | green << 8 | blue << 16 | 1 << 24;
  }

  /// Pixel `at` of `extent`, counted from the middle.
  static float centred(std::size_t at, std::size_t extent) noexcept {
    return static_cast<float>(static_cast<double>(at) + 0.5 - half(extent));
  }

  /// Its `by_row` is the step from one row to the next.
  warp_axis lay_out(double across, double down, double offset, std::size_t extent, float* columns,
                    std::size_t count) const {
    const auto scaled = [&](double number) {
      if (!(std::abs(number) < 1e15)) {
        fail(errc::invalid_argument, "cannot warp an image by a map that flattens it");
      }
      return static_cast<float>(number) / static_cast<float>(half(extent));
    };
    const float step = scaled(across);
    for (std::size_t x = 0; x < count; ++x) columns[x] = centred(x, to_.width) * step;
    return {columns, scaled(down), scaled(offset), static_cast<float>(extent)};
  }

  [[nodiscard]] std::int32_t* origin() const noexcept { return framed_ + pitch_ + 1; }

  /// Paints the border: one pixel before each axis, and two after it.
  void frame(std::int32_t word) noexcept {
    std::fill_n(framed_, pitch_ + 1, word);
    for (std::size_t y = 0; y < from_.height; ++y) {
      std::fill_n(origin() + y * pitch_ + from_.width, 3, word);
    }
    std::fill_n(framed_ + (from_.height + 1) * pitch_, 2 * pitch_, word);
  }

  [[nodiscard]] warp_row row(std::size_t y) const noexcept {
    warp_row made{x_, y_, origin(), static_cast<std::int32_t>(pitch_), to_.width};
    made.x.by_row = unfused(x_.by_row * centred(y, to_.height));
    made.y.by_row = unfused(y_.by_row * centred(y, to_.height));
    return made;
  }

  template <class Value>
  void narrow_row(Value* out) const noexcept {
    const std::size_t done =
        dispatch_narrow([&](auto target) { return narrow_pixels(target, row_, to_.width, out); });
    std::transform(row_ + done, row_ + to_.width, out + done,
                   [](std::int32_t word) { return static_cast<Value>(word); });
  }

  image_size from_;
  image_size to_;
  std::size_t pitch_;
  thread_scratch<warp_row> pixel_memory_;
  thread_scratch<warp_axis> column_memory_;
  std::int32_t* framed_ = nullptr;
  std::int32_t* row_ = nullptr;
  warp_axis x_{};
  warp_axis y_{};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_WARP_WARPER_HPP
