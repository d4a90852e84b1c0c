// Winograd's F(4x4, 3x3): a tile of 4x4 outputs takes 36 products in place of 144.
#ifndef MILLRACE_CONV_DETAIL_NHWC_WINOGRAD_HPP
#define MILLRACE_CONV_DETAIL_NHWC_WINOGRAD_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/nhwc/panels.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

struct winograd {
  static constexpr std::size_t outputs = 4;  ///< Along each side of a tile.
  static constexpr std::size_t inputs = 6;
  static constexpr std::size_t products = inputs * inputs;

  /// The interpolation points are 0, a, -a, b, -b and infinity. These two round less than the usual
  /// 1 and 2, and their powers are still exact in float32.
  static constexpr float a = 0.625F;
  static constexpr float b = 1.5F;

  static bool suits(const layer_geometry& layer, const target_facts& target) noexcept {
    const auto fits = [](const window_axis& axis) {
      return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
    };
    return fits(layer.y) && fits(layer.x) && layer.groups == 1 && layer.channels >= target.lanes &&
           !suits_im2col(layer);
  }

  /// The filter transform, G g G^T, of a layer's 3x3 weights.
  static weight_panels transformed(const weight_panels& direct, const layer_geometry& layer,
                                   const target_facts& target) {
    weight_panels result{layer, products, target};
    std::vector<float> rows(3 * inputs * direct[0].width);
    for (std::size_t index = 0; index < direct.size(); ++index) {
      const std::size_t width = direct[index].width;
      const std::size_t tap_step = layer.channels * width;
      for (std::size_t channel = 0; channel < layer.channels; ++channel) {
        for (std::size_t y = 0; y < 3; ++y)
          evaluate(direct.row(direct[index], 3 * y, channel), tap_step, &rows[y * inputs * width],
                   width, width);
        for (std::size_t x = 0; x < inputs; ++x)
          evaluate(&rows[x * width], inputs * width, result.row(result[index], x, channel),
                   inputs * tap_step, width);
      }
    }
    return result;
  }

 private:
  /// Multiplies by G: evaluates `count` polynomials at each point, over that point's Lagrange
  /// denominator. Their three coefficients are `from_step` apart, and the six results `to_step`.
  static void evaluate(const float* from, std::size_t from_step, float* to, std::size_t to_step,
                       std::size_t count) noexcept {
    constexpr auto at = [](float point, float other) {
      const float scale = 1 / (2 * point * point * (point * point - other * other));
      return std::array{scale, scale * point, scale * point * point};
    };
    constexpr std::array<std::array<float, 3>, inputs> g{
        {{1 / (a * a * b * b), 0, 0}, at(a, b), at(-a, b), at(b, a), at(-b, a), {0, 0, 1}}};
    for (const auto& [g0, g1, g2] : g) {
      for (std::size_t i = 0; i < count; ++i)
        to[i] = g0 * from[i] + g1 * from[from_step + i] + g2 * from[2 * from_step + i];
      to += to_step;
    }
  }
};

/// The tiles of a call's output, counted along rows and then through the batch.
class winograd_tiles {
 public:
  struct corner {
    std::size_t image;
    std::size_t y;
    std::size_t x;

    /// The tile's rows that are inside the image.
    [[nodiscard]] std::size_t rows(const image_batch& out) const noexcept {
      return std::min(winograd::outputs, out.height - y);
    }

    /// The pixels of one such row, counted through the batch, in this many tiles side by side.
    [[nodiscard]] index_range pixels(const image_batch& out, std::size_t row,
                                     std::size_t tiles = 1) const noexcept {
      return {(image * out.height + y + row) * out.width + x,
              std::min(tiles * winograd::outputs, out.width - x)};
    }
  };

  explicit winograd_tiles(const image_batch& out) noexcept
      : images_{out.images},
        down_{ceil_div(out.height, winograd::outputs)},
        across_{ceil_div(out.width, winograd::outputs)} {}

  [[nodiscard]] std::size_t size() const noexcept { return images_ * down_ * across_; }

  /// The top left output pixel of a tile.
  corner operator[](std::size_t index) const noexcept {
    const std::size_t row = index / across_;
    return {row / down_, row % down_ * winograd::outputs, index % across_ * winograd::outputs};
  }

 private:
  std::size_t images_;
  std::size_t down_;
  std::size_t across_;
};

/// Where a task keeps the transformed inputs of some tiles, and their products with one panel. Each
/// has a matrix for each of the 36 products, with a row for each tile.
struct winograd_scratch {
  winograd_scratch(std::size_t tiles, const layer_geometry& layer, const target_facts& target)
      : input_matrix{odd_lines(tiles * layer.channels)},
        product_matrix{odd_lines(tiles * panel_vectors(target) * target.lanes)} {}

  [[nodiscard]] std::size_t floats() const noexcept {
    return winograd::products * (input_matrix + product_matrix);
  }

  std::size_t input_matrix;  ///< In floats, from one to the next.
  std::size_t product_matrix;

 private:
  /// An odd number of cache lines puts the 36 matrices in different sets of the cache.
  static std::size_t odd_lines(std::size_t floats) noexcept {
    constexpr std::size_t line = cache_line / sizeof(float);
    return (ceil_div(floats, line) | 1U) * line;
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_WINOGRAD_HPP
