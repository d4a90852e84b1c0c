// Draws one sample of a preview: its image, then its mask, boxes and points over it.
#ifndef MILLRACE_LOAD_DETAIL_PREVIEW_TILE_HPP
#define MILLRACE_LOAD_DETAIL_PREVIEW_TILE_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "millrace/image/image.hpp"
#include "millrace/load/detail/batch/loaded.hpp"
#include "millrace/load/detail/preview_raster.hpp"
#include "millrace/load/transforms/normalize.hpp"

namespace millrace::inline v1::detail {

class preview_tile {
 public:
  /// `tile` has the size of the sample's image, and three channels if there are targets.
  preview_tile(const view_contents& view, std::size_t sample, const mutable_image_view& tile)
      : view_{view}, sample_{sample}, tile_{tile} {}

  void draw_image(const normalize& normalization) const {
    const std::size_t area = tile_.size().area();
    const std::size_t channels = view_.channels;
    const float top = normalization.scales() ? 255 : 1;
    const auto level_at = [&](std::size_t pixel, std::size_t channel) {
      const float value = value_in(view_, sample_, pixel, channel);
      if (view_.element == element_type::uint8) return static_cast<std::uint8_t>(value);
      const float share =
          value * normalization.stddev().values[channel] + normalization.mean().values[channel];
      return static_cast<std::uint8_t>(std::lround(std::clamp(top * share, 0.0F, 255.0F)));
    };
    for (std::size_t pixel = 0; pixel < area; ++pixel) {
      std::uint8_t* const out = tile_.at(pixel % tile_.width(), pixel / tile_.width());
      for (std::size_t channel = 0; channel < tile_.channels(); ++channel) {
        out[channel] = level_at(pixel, channel % channels);
      }
    }
  }

  void draw_mask() const {
    const std::int32_t* index = view_.samples[sample_].mask;
    if (index != nullptr) tint(index, 0);
  }

  /// Each has a colour of its own, so that neighbours of one class differ.
  void draw_box_masks() const {
    if (view_.shapes.empty()) return;
    std::vector<std::uint8_t> pixels;
    std::int64_t number = 0;
    for (const instance_mask& mask : view_.shapes[sample_].box_masks) {
      pixels.resize(tile_.size().area());
      millrace::draw_mask(mask, pixels.data(), tile_.size());
      tint(pixels.data(), number++);
    }
  }

  /// A keypoint's colour tells its position among its box's.
  void draw_box_keypoints() const {
    if (view_.shapes.empty()) return;
    const annotations& objects = view_.shapes[sample_];
    for (std::size_t at = 0; at < objects.box_keypoints.size(); ++at) {
      const auto [x, y, visibility] = objects.box_keypoints[at];
      const std::size_t position = at % (objects.box_keypoints.size() / objects.boxes.size());
      if (visibility > 0) draw_dot(x, y, color_of(static_cast<std::int64_t>(position)));
    }
  }

  void draw_boxes() const {
    for (std::size_t at = 0; at < view_.box_count; ++at) {
      const float* const row = view_.boxes + 5 * at;
      if (row[0] != static_cast<float>(sample_)) continue;
      const color ink = color_of(view_.box_labels != nullptr ? view_.box_labels[at] : 0);
      const bool dashed = view_.box_crowd != nullptr && view_.box_crowd[at] != 0;
      const rectangle box = pixels_under(row[1], row[2], row[3], row[4]);
      for (std::size_t y = box.top; y < box.bottom(); ++y) {
        for (std::size_t x = box.left; x < box.right(); ++x) {
          const std::size_t depth =
              std::min({x - box.left, y - box.top, box.right() - 1 - x, box.bottom() - 1 - y});
          if (depth < line_width() && !(dashed && (x + y) % 8 < 4)) paint(x, y, ink, 4);
        }
      }
    }
  }

  void draw_points() const {
    std::int64_t number = 0;
    for (std::size_t at = 0; at < view_.point_count; ++at) {
      const float* const row = view_.points + 4 * at;
      if (row[0] != static_cast<float>(sample_)) continue;
      const color ink = color_of(number++);
      if (row[3] != 0) draw_dot(row[1], row[2], ink);
    }
  }

 private:
  /// Colours each pixel by its index plus `offset`, and hatches padding.
  template <class Index>
  void tint(const Index* index, std::int64_t offset) const {
    const std::size_t width = tile_.width();
    for (std::size_t y = 0; y < tile_.height(); ++y) {
      for (std::size_t x = 0; x < width; ++x, ++index) {
        if (const int value = *index; value == 255 || value == 65535) {
          if ((x + y) % 8 == 0) paint(x, y, 255, 2);
        } else if (*index != 0) {
          const bool edge = (x > 0 && *(index - 1) != *index) ||
                            (x + 1 < width && index[1] != *index) ||
                            (y > 0 && *(index - width) != *index) ||
                            (y + 1 < tile_.height() && index[width] != *index);
          paint(x, y, color_of(*index + offset), edge ? 4 : 2);
        }
      }
    }
  }

  void draw_dot(float across, float down, color ink) const {
    const auto radius = static_cast<float>(line_width());
    const rectangle dot =
        pixels_under(across - radius, down - radius, across + radius, down + radius);
    for (std::size_t y = dot.top; y < dot.bottom(); ++y) {
      for (std::size_t x = dot.left; x < dot.right(); ++x) paint(x, y, ink, 4);
    }
  }

  /// Saturated colours whose hues are 3/8 of a turn apart, so that consecutive numbers differ.
  static color color_of(std::int64_t number) noexcept {
    const auto hue = static_cast<int>(static_cast<std::uint64_t>(number) * 587 % 1536);
    const auto value_at = [&](int peak) {
      const int away = std::abs((hue - peak + 2304) % 1536 - 768);
      return static_cast<std::uint8_t>(std::clamp(512 - away, 0, 255));
    };
    return {value_at(0), value_at(512), value_at(1024)};
  }

  [[nodiscard]] std::size_t line_width() const noexcept {
    return 1 + std::min(tile_.width(), tile_.height()) / 160;
  }

  [[nodiscard]] rectangle pixels_under(float left, float top, float right, float bottom) const {
    const auto within = [](float place, std::size_t extent) {
      return static_cast<std::size_t>(std::clamp(place, 0.0F, static_cast<float>(extent)));
    };
    const std::size_t x = within(left, tile_.width());
    const std::size_t y = within(top, tile_.height());
    return {x, y, within(std::ceil(right), tile_.width()) - x,
            within(std::ceil(bottom), tile_.height()) - y};
  }

  /// Blends `ink` into a pixel, with an opacity of `quarters` / 4.
  void paint(std::size_t x, std::size_t y, color ink, int quarters) const noexcept {
    std::uint8_t* value = tile_.at(x, y);
    for (const int wanted : {ink.red, ink.green, ink.blue}) {
      *value = static_cast<std::uint8_t>((*value * (4 - quarters) + wanted * quarters) / 4);
      ++value;
    }
  }

  const view_contents& view_;
  std::size_t sample_;
  mutable_image_view tile_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_PREVIEW_TILE_HPP
