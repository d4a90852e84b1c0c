// The last stage of an image's way: flipping, channel order, layout and normalising, in one pass.
#ifndef MILLRACE_IMAGE_DETAIL_SINK_HPP
#define MILLRACE_IMAGE_DETAIL_SINK_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/simd.hpp"
#include "millrace/image/detail/level_table.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

template <class Value>
struct row_move {
  const std::uint8_t* in;
  Value* out;
  std::size_t count;
  std::size_t plane_step;
  std::size_t channels;
  bool blue_first;
  bool mirrored;
};

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/image/detail/sink_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// Writes `count` copies, at least one, of a pixel. Each pass doubles what is written.
template <class Value>
void repeat_pixel(const Value* pixel, std::size_t channels, std::size_t count,
                  Value* out) noexcept {
  std::copy_n(pixel, channels, out);
  const std::size_t length = count * channels;
  for (std::size_t done = channels; done < length; done *= 2) {
    std::copy_n(out, std::min(done, length - done), out + done);
  }
}

/// A position in a dense grey or RGB output, of bytes or of floats that a table gives.
class pixel_sink {
 public:
  /// `data` holds floats if there is a `table`, otherwise bytes.
  pixel_sink(void* data, const level_table* table, image_size size, std::size_t channels,
             layout order) noexcept
      : data_{data},
        table_{table},
        channels_{channels},
        pixel_step_{order == layout::hwc ? channels : 1},
        row_step_{size.width * pixel_step_},
        plane_step_{order == layout::hwc ? 1 : size.area()} {}

  [[nodiscard]] pixel_sink at(std::size_t x, std::size_t y) const noexcept {
    pixel_sink moved = *this;
    moved.offset_ += y * row_step_ + x * pixel_step_;
    return moved;
  }

  /// `from` must be grey if the output is.
  void write(image_view from, bool mirrored = false, bool upside_down = false) const {
    if (!mirrored && !upside_down && from.pitch() == from.row_bytes() &&
        from.width() * pixel_step_ == row_step_) {
      from = {from.data(), {from.size().area(), 1}, from.order()};  // One long row is quicker.
    }
    for (std::size_t y = 0; y < from.height(); ++y) {
      const std::uint8_t* row = from.at(0, upside_down ? from.height() - 1 - y : y);
      const std::size_t offset = offset_ + y * row_step_;
      if (table_ != nullptr) {
        normalize_row(row, from, mirrored, static_cast<float*>(data_) + offset);
      } else {
        copy_row(row, from, mirrored, static_cast<std::uint8_t*>(data_) + offset);
      }
    }
  }

  void fill(image_size size, color paint) const noexcept {
    const std::array levels{channels_ == 1 ? paint.luma() : paint.red, paint.green, paint.blue};
    if (table_ == nullptr) return fill_with(size, levels);
    const auto& table = table_->values;
    fill_with(size, std::array{table[0][levels[0]], table[1][levels[1]], table[2][levels[2]]});
  }

  /// The same with a value for each channel, of the type that the output holds.
  template <class Value>
  void fill_with(image_size size, const std::array<Value, 3>& values) const noexcept {
    if (size.empty()) return;
    const std::size_t length = size.width * pixel_step_;
    for (std::size_t plane = 0; plane < channels_ / pixel_step_; ++plane) {
      Value* const first = static_cast<Value*>(data_) + offset_ + plane * plane_step_;
      if (pixel_step_ == 1 && length < 8) {  // As in CIFAR's padding: too short to pay for calls.
        for (std::size_t x = 0; x < length; ++x) {
          for (std::size_t y = 0; y < size.height; ++y) first[y * row_step_ + x] = values[plane];
        }
        continue;
      }
      repeat_pixel(values.data() + plane, pixel_step_, size.width, first);
      for (std::size_t y = 1; y < size.height; ++y)
        std::copy_n(first, length, first + y * row_step_);
    }
  }

 private:
  void copy_row(const std::uint8_t* row, const image_view& from, bool mirrored,
                std::uint8_t* out) const {
    if (!mirrored && from.order() == plain_order(channels_) && pixel_step_ == channels_) {
      std::copy_n(row, from.row_bytes(), out);
      return;
    }
    const row_move<std::uint8_t> move{
        row, out, from.width(), plane_step_, channels_, is_blue_first(from.order()), mirrored};
    if (dispatch([&](auto target) { return move_row(target, from.channels(), move); })) return;
    convert_row(row, from, mirrored, out, [](std::size_t, std::uint8_t level) { return level; });
  }

  void normalize_row(const std::uint8_t* row, const image_view& from, bool mirrored,
                     float* out) const {
    const level_table& table = *table_;
    const row_move<float> move{
        row, out, from.width(), plane_step_, channels_, is_blue_first(from.order()), mirrored};
    if (dispatch([&](auto target) { return move_row(target, from.channels(), move, table); }))
      return;
    convert_row(row, from, mirrored, out, [&table](std::size_t channel, std::uint8_t level) {
      return table.values[channel][level];
    });
  }

  template <class Value, class Convert>
  void convert_row(const std::uint8_t* row, const image_view& from, bool mirrored, Value* out,
                   Convert convert) const noexcept {
    const auto count = static_cast<std::ptrdiff_t>(from.width());
    const auto bytes = static_cast<std::ptrdiff_t>(from.channels());
    const std::ptrdiff_t step = mirrored ? -bytes : bytes;
    const std::uint8_t* first = mirrored ? row + (count - 1) * bytes : row;
    if (channels_ == 1) {
      for (std::ptrdiff_t x = 0; x < count; ++x) out[x] = convert(0, first[x * step]);
      return;
    }
    const std::ptrdiff_t green = bytes == 1 ? 0 : 1;
    const std::uint8_t* red = first + (is_blue_first(from.order()) ? 2 : 0);
    const std::uint8_t* blue = first + (is_blue_first(from.order()) ? 0 : 2 * green);
    const std::size_t plane_step = plane_step_;
    const std::size_t pixel_step = pixel_step_;
#pragma GCC unroll 2
    for (std::ptrdiff_t x = 0; x < count; ++x, out += pixel_step) {
      out[0] = convert(0, red[x * step]);
      out[plane_step] = convert(1, first[x * step + green]);
      out[2 * plane_step] = convert(2, blue[x * step]);
    }
  }

  void* data_;
  const level_table* table_;
  std::size_t channels_;
  std::size_t pixel_step_;
  std::size_t row_step_;
  std::size_t plane_step_;
  std::size_t offset_ = 0;
};

/// Writes the luma of `from`, which has colour, to the grey `to` of the same size.
inline void convert_to_grey(const image_view& from, const mutable_image_view& to) noexcept {
  const std::size_t red = is_blue_first(from.order()) ? 2 : 0;
  const std::size_t step = from.channels();
  for (std::size_t y = 0; y < from.height(); ++y) {
    const std::uint8_t* in = from.at(0, y);
    const row_move<std::uint8_t> move{in, to.at(0, y), to.width(), 1, 1, red == 2, false};
    if (dispatch_narrow([&](auto target) { return luma_row(target, step, move); })) continue;
    for (std::uint8_t& grey : to.row(y)) {
      grey = color{in[red], in[1], in[2 - red]}.luma();
      in += step;
    }
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_SINK_HPP
