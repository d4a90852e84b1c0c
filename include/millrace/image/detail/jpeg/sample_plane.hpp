// The latest samples of one component, and their enlargement to the image's own resolution. Which
// of its methods applies when is as in libjpeg-turbo, so that the pixels are too.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_SAMPLE_PLANE_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_SAMPLE_PLANE_HPP

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "millrace/image/detail/jpeg/band.hpp"
#include "millrace/image/detail/jpeg/color.hpp"
#include "millrace/image/detail/jpeg/transform.hpp"

namespace millrace::inline v1::detail::jpeg {

class sample_plane {
 public:
  /// The image is to be `shrink` times smaller: 1, 2, 4 or 8.
  void reset(const frame& image, const component& part, std::size_t shrink) {
    part_ = &part;
    side_ = block_side / shrink;
    ratio_ = {image.max_sampling.width / part.sampling.width,
              image.max_sampling.height / part.sampling.height};
    // A larger transform is better than enlarging what a smaller one gives.
    while (side_ < block_side && ratio_.width % 2 == 0 && ratio_.height % 2 == 0) {
      side_ *= 2;
      ratio_ = {ratio_.width / 2, ratio_.height / 2};
    }
    const image_size pixels = image.header.info.size;
    size_ = {ceil_div(pixels.width, shrink * ratio_.width),
             ceil_div(pixels.height, shrink * ratio_.height)};
    blends_ = shrink < block_side && ratio_.height <= 2 &&
              (ratio_.width == 1 ? ratio_.height == 2 : ratio_.width == 2 && size_.width > 2);

    pitch_ =
        round_up((image.mcus.width * part.sampling.width + strip_blocks) * side_ + 2 * row_multiple,
                 cache_line);
    ring_rows_ = std::bit_ceil((band_rows + 1) * part.sampling.height) * side_;
    ring_ = ring_memory_.reserve<std::uint8_t>(cache_line + ring_rows_ * pitch_) + cache_line;
    enlarged_ = enlarged_memory_.reserve<std::uint8_t>(pixels.width + 2 * row_multiple);
  }

  [[nodiscard]] bool needs_ac() const noexcept { return side_ > 1; }

  /// How many pixels to each side a pixel's neighbours matter for: 0 or 1.
  [[nodiscard]] image_size reach() const noexcept {
    return blends_ ? image_size{ratio_.width - 1, ratio_.height - 1} : image_size{};
  }

  /// Makes the samples of a band, whose `rows` and `columns` are the frame's MCUs.
  void transform(const block_plane& blocks, extent rows, extent columns) {
    rows = rows.times(part_->sampling.height);
    columns = columns.times(part_->sampling.width);
    side_ == 1 ? take_means(blocks, rows, columns) : take_strips(blocks, rows, columns);
    if (!blends_) return;
    for (std::size_t y = rows.begin * side_; y < rows.end * side_; ++y) {
      std::uint8_t* const samples = row(y);
      if (columns.begin == 0) samples[-1] = samples[0];
      if (columns.end * side_ >= size_.width) samples[size_.width] = samples[size_.width - 1];
    }
  }

  /// The `columns` of row `y` of the image, the first of them even. Valid until the next call.
  const std::uint8_t* pixels(std::size_t y, extent columns) {
    if (ratio_.area() == 1) return row(y) + columns.begin;
    if (!blends_) return repeated(row(y / ratio_.height), columns);
    const std::size_t first = columns.begin >> (ratio_.width - 1);
    const std::uint8_t* const near = row(y >> (ratio_.height - 1)) + first;
    if (ratio_.height == 1) return doubled(near, near, 4, 8, columns.size());
    const bool is_lower = y % 2 != 0;
    const std::size_t other =
        is_lower ? std::min(y / 2 + 1, size_.height - 1) : std::max<std::size_t>(y / 2, 1) - 1;
    const std::uint8_t* const far = row(other) + first;
    if (ratio_.width == 2) return doubled(near, far, 8, 7, columns.size());
    for (std::size_t x = 0; x < columns.size(); ++x) {
      enlarged_[x] = static_cast<std::uint8_t>((3 * near[x] + far[x] + (is_lower ? 2 : 1)) / 4);
    }
    return enlarged_;
  }

 private:
  [[nodiscard]] std::uint8_t* row(std::size_t y) const noexcept {
    return ring_ + (y & (ring_rows_ - 1)) * pitch_;
  }

  void take_means(const block_plane& blocks, extent rows, extent columns) const noexcept {
    for (std::size_t y = 0; y < rows.size(); ++y) {
      std::uint8_t* const samples = row(rows.begin + y);
      for (std::size_t x = columns.begin; x < columns.end; ++x) {
        samples[x] = block_mean(blocks.block(x, y), part_->quantizer.data());
      }
    }
  }

  void take_strips(const block_plane& blocks, extent rows, extent columns) const {
    for (std::size_t upper = 0; upper < rows.size(); upper += 2) {
      const std::size_t lower = std::min(upper + 1, rows.size() - 1);
      for (std::size_t x = columns.begin; x < columns.end; x += strip_blocks) {
        const auto samples = [&](std::size_t y) {
          return row((rows.begin + y) * side_) + x * side_;
        };
        const strip_pair strips{{blocks.block(x, upper), blocks.block(x, lower)},
                                {samples(upper), samples(lower)},
                                pitch_,
                                part_->quantizer.data()};
        dispatch_narrow([&](auto target) { transform_strips(target, side_, strips); });
      }
    }
  }

  const std::uint8_t* doubled(const std::uint8_t* near, const std::uint8_t* far,
                              std::int16_t even_bias, std::int16_t odd_bias, std::size_t count) {
    dispatch_narrow(
        [&](auto target) { double_row(target, near, far, even_bias, odd_bias, count, enlarged_); });
    return enlarged_;
  }

  const std::uint8_t* repeated(const std::uint8_t* samples, extent columns) noexcept {
    const std::size_t times = ratio_.width;
    if (times == 1) return samples + columns.begin;
    std::uint8_t* out = enlarged_;
    for (std::size_t x = columns.begin / times, end = ceil_div(columns.end, times); x < end;
         ++x, out += times) {
      std::memset(out, samples[x], 4);
    }
    return enlarged_ + columns.begin % times;
  }

  const component* part_ = nullptr;
  std::size_t side_ = 0;          ///< The samples that a block becomes, across and down.
  image_size ratio_;              ///< The pixels that a sample stands for.
  image_size size_;               ///< In samples.
  bool blends_ = false;           ///< If not, samples are repeated.
  std::uint8_t* ring_ = nullptr;  ///< A band's rows, and at least one row of MCUs above them.
  std::size_t ring_rows_ = 0;
  std::size_t pitch_ = 0;
  std::uint8_t* enlarged_ = nullptr;
  scratch_buffer ring_memory_;
  scratch_buffer enlarged_memory_;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_SAMPLE_PLANE_HPP
