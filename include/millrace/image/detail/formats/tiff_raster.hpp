// A TIFF's samples as they are stored, with every band.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_RASTER_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_RASTER_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/image/detail/formats/png_mask.hpp"
#include "millrace/image/detail/formats/tiff_blocks.hpp"
#include "millrace/image/detail/raster/strided.hpp"
#include "millrace/record/detail/numpy_type.hpp"

namespace millrace::inline v1::detail::tiff {

class raster_reader {
 public:
  explicit raster_reader(std::span<const std::byte> bytes) : file_{bytes}, page_{file_} {}

  /// Whether the samples are inks, luma and chroma, or the like, which only colours make sense of.
  [[nodiscard]] bool is_color_coded() const noexcept {
    return page_.photometric > PHOTOMETRIC_PALETTE;
  }
  [[nodiscard]] bool is_lossy() const {
    const std::uint16_t compression = file_.tag(TIFFTAG_COMPRESSION);
    return is_color_coded() || compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG;
  }
  [[nodiscard]] bool has_palette() const noexcept {
    return page_.photometric == PHOTOMETRIC_PALETTE;
  }

  /// The pages of a stack follow each other as channels.
  raster_view read(const raster_decoding& options, raster& into) {
    const element_type element = sample_type();
    if (file_.tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) refuse("volume, and a raster is flat");
    const turn way =
        turn::of(options.decoding.apply_orientation ? file_.tag(TIFFTAG_ORIENTATION) : 1);
    const std::size_t pages = is_stack(file_) ? count_pages() : 1;
    // tifffile writes height x width x channels as a page for each row.
    const bool may_be_rows =
        pages > 1 && page_.samples == 1 &&
        std::string_view{file_.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "")}.starts_with('{');
    check_raster_size(page_.size, pages * page_.samples, options.decoding.max_pixels);
    into.reset(raster_element(element), page_.size, pages * page_.samples);
    for (std::size_t page = 0; page < pages; ++page) {
      if (page != 0) file_.checked([&] { return TIFFReadDirectory(file_.handle()) != 0; });
      if (sample_layout{file_} != page_) refuse("stack whose pages differ in size or type");
      read_page(element, page * page_.samples, into);
    }
    if (!way.any() && !may_be_rows) return into.view();
    const raster stored = std::exchange(into, {});
    const raster_view& all = stored.view();
    const std::array shape{pages, all.size.height, all.size.width};
    return (may_be_rows ? arrange_array({all.data, all.bytes()}, all.element, shape, false, options)
                        : strided_array::of(all))
        .turned(way)
        .copy_to(into);
  }

 private:
  /// Depths that are no whole number of bytes are unpacked to the next one.
  [[nodiscard]] element_type sample_type() const {
    if (page_.is_unsigned() && page_.bits != 0 && page_.bits <= 16)
      return page_.bits <= 8 ? element_type::uint8 : element_type::uint16;
    const char real = page_.format == SAMPLEFORMAT_IEEEFP ? 'f' : '?';
    const char kind = page_.is_unsigned() ? 'u' : (page_.format == SAMPLEFORMAT_INT ? 'i' : real);
    const auto found = element_type_for(numpy_code(kind, page_.bits / 8));
    if (!found || page_.bits % 8 != 0)
      refuse("of ", page_.bits, "-bit samples in format ", page_.format, ", which no raster holds");
    return *found;
  }

  [[nodiscard]] std::size_t count_pages() const {
    const file scan{file_.bytes()};
    std::size_t pages = 1;
    while (TIFFReadDirectory(scan.handle()) != 0 && !is_auxiliary(scan)) ++pages;
    return pages;
  }

  void read_page(element_type element, std::size_t first_channel, raster& into) {
    const std::size_t bytes = size_of(element);
    const bool is_packed = page_.bits != 8 * bytes;
    std::vector<std::uint16_t> unpacked;
    for_each_block_row(file_, page_, page_.samples * bytes, [&](const block_row& part) {
      const void* samples = part.samples;
      if (is_packed) {
        unpacked.resize(part.width * part.interleaved);
        unpack_row(part.samples, page_.bits, unpacked);
        samples = unpacked.data();  // A uint8 is then the low byte of each.
      }
      const std::size_t step = is_packed ? sizeof(std::uint16_t) : bytes;
      for (std::size_t i = 0; i < part.interleaved; ++i) {
        take_values(element, static_cast<const std::byte*>(samples) + i * step,
                    static_cast<std::ptrdiff_t>(part.interleaved * step), part.width,
                    into.row(first_channel + part.plane + i, part.y) +
                        part.left * size_of(into.view().element));
      }
    });
  }

  file file_;
  sample_layout page_;
};

/// A grey level's or a palette's indices. Wider types, as tools for cell labels write, count as 16
/// bits.
inline void decode_mask(std::span<const std::byte> bytes, index_mask& into,
                        const decode_options& options) {
  raster_reader source{bytes};
  if (source.is_lossy()) refuse("whose compression or colour space alters indices");
  raster scratch;
  const raster_view planes = source.read({options}, scratch);
  if (planes.channels > 4) refuse("of ", planes.channels, " bands, and a mask has one");
  std::vector<std::uint16_t> pixels(planes.size.area() * planes.channels);
  with_raster_type(planes.element, [&]<class T>(T /*type*/) {
    const auto* value = reinterpret_cast<const T*>(planes.data);
    for (std::size_t channel = 0; channel < planes.channels; ++channel) {
      for (std::size_t at = channel; at < pixels.size(); at += planes.channels, ++value) {
        const auto real = static_cast<float>(*value);
        if (!(real >= 0 && real <= UINT16_MAX) || real != std::floor(real))
          refuse("that holds ", real, ", and a mask's indices are whole numbers from 0 to 65535");
        pixels[at] = static_cast<std::uint16_t>(real);
      }
    }
  });
  take_indices(pixels.data(), planes.size, planes.channels, into);
  if (planes.element == element_type::uint8) into.bits = 8;
}

}  // namespace millrace::inline v1::detail::tiff

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_RASTER_HPP
