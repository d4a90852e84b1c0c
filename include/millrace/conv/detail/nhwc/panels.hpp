// Weights as the channels-last kernels read them, with output channels along the lanes of vectors.
#ifndef MILLRACE_CONV_DETAIL_NHWC_PANELS_HPP
#define MILLRACE_CONV_DETAIL_NHWC_PANELS_HPP

#include <algorithm>
#include <cstddef>
#include <vector>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/tiling.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// The vectors of output channels in a full panel.
constexpr std::size_t panel_vectors(const target_facts& target) noexcept {
  return target.registers < 32 ? 2 : 4;
}

/// The pixels that share each load from a panel of `vectors`: as many as the registers allow.
constexpr std::size_t tile_pixels(std::size_t vectors, const target_facts& target) noexcept {
  return vectors == panel_vectors(target) ? 6 : 8;
}

/// The sparse-input kernel takes one pixel at a time, so it hides an FMA's latency by taking a
/// strip of several panels.
inline constexpr std::size_t strip_vectors = 8;

/// The input channels that the sparse-input kernel takes at once: the bits of one mask.
inline constexpr std::size_t mask_channels = 64;

inline bool suits_sparse_input(const layer_geometry& layer, const target_facts& target) noexcept {
  return layer.groups == 1 && layer.channels % target.lanes == 0 &&
         layer.channels >= mask_channels / 2 && layer.rows >= strip_vectors * target.lanes;
}

/// A first layer has so few channels that it is quicker to copy its windows than to point to them.
inline bool suits_im2col(const layer_geometry& layer) noexcept {
  return layer.groups == 1 && layer.channels < 8 && layer.taps() > 1;
}

/// The vectors of pixels in a row of an im2col matrix. They make whole tiles of either size.
constexpr std::size_t im2col_vectors(const target_facts& target) noexcept {
  return target.is_wide() ? 3 : 6;
}

/// The room that a pointer in an indirection table takes.
inline constexpr std::size_t pointer_floats = 2;

/// Direct convolution keeps a strip's sums for each pixel, and a pointer for each of its taps.
constexpr std::size_t direct_scratch_floats(std::size_t pixels, std::size_t taps,
                                            const target_facts& target) noexcept {
  return pixels * (strip_vectors * target.lanes + taps * pointer_floats);
}

/// Each group's output channels, cut into panels whose rows are padded to whole vectors. Panels
/// follow one another in memory, so a kernel can prefetch past the end of one.
class panel_layout {
 public:
  struct panel {
    std::size_t start;
    index_range outputs;
    std::size_t first_input;  ///< The first input channel of the panel's group.
    std::size_t width;        ///< Lanes in a row.
  };

  /// A full panel has `depth` rows of `vectors`.
  panel_layout(const layer_geometry& layer, std::size_t depth, std::size_t vectors,
               std::size_t lanes) {
    for (std::size_t group = 0; group < layer.groups; ++group) {
      for (std::size_t first = 0; first < layer.rows; first += vectors * lanes) {
        const std::size_t count = std::min(vectors * lanes, layer.rows - first);
        panels_.push_back({lanes_in_all_,
                           {group * layer.rows + first, count},
                           group * layer.channels,
                           round_up(count, lanes)});
        lanes_in_all_ += depth * panels_.back().width;
      }
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return panels_.size(); }
  [[nodiscard]] std::size_t bytes() const noexcept { return lanes_in_all_ * sizeof(float); }
  const panel& operator[](std::size_t index) const noexcept { return panels_[index]; }

  /// The output channels of a run of panels.
  [[nodiscard]] index_range outputs(index_range some) const noexcept {
    const std::size_t first = panels_[some.first].outputs.first;
    return {first, panels_[some.end() - 1].outputs.end() - first};
  }

 protected:
  [[nodiscard]] const std::vector<panel>& panels() const noexcept { return panels_; }
  [[nodiscard]] std::size_t lanes_in_all() const noexcept { return lanes_in_all_; }

 private:
  std::vector<panel> panels_;
  std::size_t lanes_in_all_ = 0;
};

/// A panel has a row for each tap and then input channel, padded with zeros.
class weight_panels : public panel_layout {
 public:
  /// All zeros, for a layer with `taps` in place of its own.
  weight_panels(const layer_geometry& layer, std::size_t taps, const target_facts& target)
      : panel_layout{layer, taps * layer.channels, panel_vectors(target), target.lanes},
        taps_{taps},
        channels_{layer.channels},
        values_(lanes_in_all()) {}

  weight_panels(const float* oihw, const layer_geometry& layer, const target_facts& target)
      : weight_panels{layer, layer.taps(), target} {
    for (const panel& each : panels()) {
      const float* const filters = oihw + each.outputs.first * layer.columns();
      for (std::size_t column = 0; column < layer.columns(); ++column) {
        float* const to = row(each, column % taps_, column / taps_);
        for (std::size_t i = 0; i < each.outputs.count; ++i)
          to[i] = filters[i * layer.columns() + column];
      }
    }
  }

  [[nodiscard]] const float* row(const panel& of, std::size_t tap,
                                 std::size_t channel) const noexcept {
    return &values_[place(of, tap, channel)];
  }
  float* row(const panel& of, std::size_t tap, std::size_t channel) noexcept {
    return &values_[place(of, tap, channel)];
  }

 private:
  [[nodiscard]] std::size_t place(const panel& of, std::size_t tap,
                                  std::size_t channel) const noexcept {
    return of.start + (tap * channels_ + channel) * of.width;
  }

  std::size_t taps_;
  std::size_t channels_;
  std::vector<float, aligned_allocator<float>> values_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_PANELS_HPP
