// A TIFF's first page as pixels. libtiff decompresses it, and the samples are converted here:
// libtiff's RGBA interface shears some tiles, drops bands and multiplies by alpha.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/formats/cielab.hpp"
#include "millrace/image/detail/formats/png.hpp"
#include "millrace/image/detail/formats/tiff_layout.hpp"
#include "millrace/image/detail/jpeg/color.hpp"
#include "millrace/image/detail/value_range.hpp"

namespace millrace::inline v1::detail::tiff {

/// Widens a row of samples. libtiff gives 16 bits in the machine's order, and packs any other depth
/// from the highest bit down.
inline void unpack_row(const std::uint8_t* from, std::size_t bits, std::span<std::uint16_t> row) {
  if (bits == 8) return void(std::copy_n(from, row.size(), row.begin()));
  if (bits == 16) return void(std::memcpy(row.data(), from, row.size_bytes()));
  std::uint32_t window = 0;
  std::size_t held = 0;
  for (std::uint16_t& value : row) {
    for (; held < bits; held += 8) window = window << 8U | *from++;
    held -= bits;
    value = static_cast<std::uint16_t>(window >> held & ((1U << bits) - 1));
  }
}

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

  /// A block is a tile or a strip, and holds either every sample or one plane.
  void read_blocks(const mutable_image_view& out) {
    TIFF* const tiff = file_.handle();
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    const std::size_t width = is_tiled ? file_.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : out.width();
    const std::size_t height =
        file_.tag<std::uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const std::size_t interleaved = page_.is_planar ? 1 : page_.samples;
    const std::size_t pitch = ceil_div(width * interleaved * page_.bits, 8);
    std::vector<std::uint8_t> block(
        block_bytes(pitch, is_tiled ? height : std::min(height, out.height())));
    std::vector<std::uint16_t> row;
    std::uint32_t index = 0;
    for (std::size_t plane = 0; plane < page_.samples; plane += interleaved) {
      for (std::size_t top = 0; top < out.height(); top += height) {
        for (std::size_t left = 0; left < out.width(); left += width) {
          read_block(index++, block);
          row.resize(std::min(width, out.width() - left) * interleaved);
          for (std::size_t y = 0; y < std::min(height, out.height() - top); ++y) {
            unpack_row(&block[y * pitch], page_.bits, row);
            for (std::size_t i = 0; i < interleaved; ++i)
              take_sample(plane + i, std::span{row}.subspan(i), interleaved, out.at(left, top + y));
          }
        }
      }
    }
  }

  /// The pixel limit does not bound a tile's size or a pixel's samples, so this does.
  [[nodiscard]] std::size_t block_bytes(std::size_t pitch, std::size_t rows) const {
    const std::size_t bytes = checked_product({pitch, rows}, "a TIFF's tile");
    if (bytes == 0) image_bytes{file_.bytes(), "TIFF"}.damaged("its tiles or strips are empty");
    if (bytes > 16 * page_.size.area() + (std::size_t{64} << 20U)) {
      fail(errc::limit_exceeded, "the TIFF has tiles or strips of ", bytes,
           " bytes, which is over the limit of 64 MiB plus 16 bytes a pixel");
    }
    return bytes;
  }

  void read_block(std::uint32_t index, std::span<std::uint8_t> block) {
    TIFF* const tiff = file_.handle();
    if (TIFFGetStrileOffset(tiff, index) == 0 && TIFFGetStrileByteCount(tiff, index) == 0)
      refuse("with tiles or strips left out, as in a sparse GeoTIFF; save it whole");
    const auto read = TIFFIsTiled(tiff) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    file_.checked([&] { return read(tiff, index, block.data(), std::ssize(block)) > 0; });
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
