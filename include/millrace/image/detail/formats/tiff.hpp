// A TIFF's first page as pixels. libtiff decompresses it, and the samples are converted here:
// libtiff's RGBA interface shears some tiles, drops bands and multiplies by alpha.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/formats/cielab.hpp"
#include "millrace/image/detail/formats/png_image.hpp"
#include "millrace/image/detail/formats/tiff_blocks.hpp"
#include "millrace/image/detail/formats/tiff_layout.hpp"
#include "millrace/image/detail/jpeg/color.hpp"
#include "millrace/image/detail/value_range.hpp"

namespace millrace::inline v1::detail::tiff {

class reader {
 public:
  explicit reader(std::span<const std::byte> bytes) : file_{bytes}, page_{file_} {}

  [[nodiscard]] image_info probe() const {
    return {page_.size, file_.tag(TIFFTAG_ORIENTATION), page_.is_16_bit()};
  }

  decoded_region decode(std::uint16_t max_value, image& scratch) {
    if (page_.photometric == PHOTOMETRIC_YCBCR) {
      if (file_.tag(TIFFTAG_COMPRESSION) != COMPRESSION_JPEG) return {read_ycbcr(scratch)};
      TIFFSetField(file_.handle(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    choose_channels(page_.is_16_bit() ? max_value : (1U << page_.bits) - 1);
    const mutable_image_view out = scratch.reset(
        page_.size, channels_.size() == 4 ? channel_order::rgba : plain_order(channels_.size()));
    read_blocks(out);
    if (page_.is_premultiplied) png::unpremultiply(scratch.values());
    if (page_.photometric == PHOTOMETRIC_SEPARATED) jpeg::cmyk_to_rgb(scratch.values());
    if (page_.photometric == PHOTOMETRIC_CIELAB) cielab_to_srgb(scratch.values());
    return {.pixels = out, .peak = page_.is_16_bit() ? peak_ : std::uint16_t{0}};
  }

 private:
  /// One channel of the result: the sample that it comes from, and its level for each value.
  struct channel {
    std::size_t sample;
    std::vector<std::uint8_t> levels;
  };

  image_view read_ycbcr(image& scratch) {
    const mutable_image_view out = scratch.reset(page_.size, channel_order::rgba);
    // Asked for the file's own orientation, it leaves the pixels as they are stored.
    file_.checked([&] {
      return TIFFReadRGBAImageOriented(file_.handle(), static_cast<std::uint32_t>(out.width()),
                                       static_cast<std::uint32_t>(out.height()),
                                       reinterpret_cast<std::uint32_t*>(out.data()),
                                       file_.tag(TIFFTAG_ORIENTATION), 1) != 0;
    });
    return out;
  }

  [[nodiscard]] std::vector<std::uint8_t> ramp(std::uint32_t max_value, bool inverted) const {
    std::vector<std::uint8_t> levels(std::size_t{1} << page_.bits);
    for (std::uint32_t value = 0; value < levels.size(); ++value)
      levels[value] = static_cast<std::uint8_t>(to_8_bits(value, max_value) ^ (inverted ? 255 : 0));
    return levels;
  }

  void choose_channels(std::uint32_t max_value) {
    if (page_.photometric == PHOTOMETRIC_PALETTE) return read_palette();
    // `cmyk_to_rgb` takes inverted inks.
    const std::vector<std::uint8_t> levels =
        ramp(max_value, page_.photometric == PHOTOMETRIC_MINISWHITE ||
                            page_.photometric == PHOTOMETRIC_SEPARATED);
    // `unpremultiply` takes RGBA, so it gets grey three times.
    for (std::size_t c = 0; c < (page_.is_premultiplied ? 3 : page_.colors); ++c)
      channels_.push_back({c % page_.colors, levels});
    if (page_.is_premultiplied)
      channels_.push_back({page_.colors, ramp((1U << page_.bits) - 1, false)});
  }

  void read_palette() {
    const std::size_t entries = std::size_t{1} << page_.bits;
    std::array<const std::uint16_t*, 3> map{};
    if (TIFFGetField(file_.handle(), TIFFTAG_COLORMAP, map.data(), &map[1], &map[2]) == 0)
      image_bytes{file_.bytes(), "TIFF"}.damaged("it has no palette");
    // Old writers stored 8-bit entries, and libtiff's own tools allow for that in this way.
    const bool is_8_bit = std::all_of(map.begin(), map.end(), [&](const std::uint16_t* values) {
      return *std::max_element(values, values + entries) < 256;
    });
    for (const std::uint16_t* values : map) {
      channels_.push_back({0, std::vector<std::uint8_t>(entries)});
      std::transform(values, values + entries, channels_.back().levels.begin(),
                     [&](std::uint16_t value) { return to_8_bits(value, is_8_bit ? 255 : 65535); });
    }
  }

  void read_blocks(const mutable_image_view& out) {
    std::vector<std::uint16_t> row;
    for_each_block_row(file_, page_, 16, [&](const block_row& part) {
      row.resize(part.width * part.interleaved);
      unpack_row(part.samples, page_.bits, row);
      for (std::size_t i = 0; i < part.interleaved; ++i) {
        take_sample(part.plane + i, std::span{row}.subspan(i), part.interleaved,
                    out.at(part.left, part.y));
      }
    });
  }

  /// Takes one sample of a row of pixels, which is every `step`th of `values`.
  void take_sample(std::size_t sample, std::span<const std::uint16_t> values, std::size_t step,
                   std::uint8_t* out) {
    const std::size_t count = channels_.size();
    for (std::size_t c = 0; c < count; ++c) {
      if (channels_[c].sample != sample) continue;
      const std::uint8_t* const levels = channels_[c].levels.data();
      for (std::size_t i = 0, to = c; i < values.size(); i += step, to += count)
        out[to] = levels[values[i]];
    }
    if (sample < page_.colors && page_.is_16_bit()) {
      for (std::size_t i = 0; i < values.size(); i += step) peak_ = std::max(peak_, values[i]);
    }
    if (sample < page_.colors || is_opacity(sample)) return;
    // Any other sample is a band, which may be dropped only if it is padding, as in RGBX.
    if (!padding_) padding_ = values[0];
    for (std::size_t i = 0; i < values.size(); i += step) {
      if (values[i] != padding_) page_.refuse_bands();
    }
  }

  /// Alpha, and the further masks that editors save after a colour picture's alpha.
  [[nodiscard]] bool is_opacity(std::size_t sample) const noexcept {
    return page_.has_alpha && (sample == page_.colors || page_.photometric >= PHOTOMETRIC_RGB);
  }

  file file_;
  page_layout page_;
  std::vector<channel> channels_;
  std::uint16_t peak_ = 0;
  std::optional<std::uint16_t> padding_;
};

}  // namespace millrace::inline v1::detail::tiff

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_HPP
