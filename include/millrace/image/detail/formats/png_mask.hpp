// The indices that a PNG holds, where a decoder of pictures would give colours or scaled levels.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_PNG_MASK_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_PNG_MASK_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "millrace/image/detail/formats/png_image.hpp"
#include "millrace/image/detail/formats/png_orientation.hpp"
#include "millrace/image/detail/limits.hpp"
#include "millrace/image/detail/orientation.hpp"
#include "millrace/image/mask.hpp"

namespace millrace::inline v1::detail {

/// Turns a mask as `way` turns its image.
inline void turn_mask(index_mask& mask, turn way) {
  if (!way.any()) return;
  const image_size upright = way.upright(mask.size);
  std::vector<std::uint16_t> turned(mask.values.size());
  for (std::size_t y = 0; y < upright.height; ++y) {
    for (std::size_t x = 0; x < upright.width; ++x) {
      const rectangle from = way.stored({x, y, 1, 1}, upright);
      turned[y * upright.width + x] = mask.values[from.top * mask.size.width + from.left];
    }
  }
  mask.size = upright;
  mask.values = std::move(turned);
}

/// The orientation that a mask's file, a PNG or a TIFF, gives itself.
inline int orientation_of_mask(std::span<const std::byte> file) {
  if (sniff_format(file) == image_format::png) return png::read_orientation(file);
  return exif_orientation(file).value_or(1);  // EXIF data are laid out as a TIFF is.
}

/// Takes a grey level from each pixel. Alpha is left out, and three equal channels are a grey.
template <class Level>
void take_indices(const Level* pixels, image_size size, std::size_t channels, index_mask& into) {
  into.size = size;
  into.bits = 8 * sizeof(Level);
  if (channels == 1) return into.values.assign(pixels, pixels + size.area());
  into.values.resize(size.area());
  bool alpha_varies = false;
  for (std::size_t at = 0; at < size.area(); ++at) {
    const Level* pixel = pixels + at * channels;
    if (channels >= 3 && (pixel[0] != pixel[1] || pixel[0] != pixel[2])) {
      fail(errc::unsupported, "it holds colours, such as (", +pixel[0], ", ", +pixel[1], ", ",
           +pixel[2], ") at pixel (", at % size.width, ", ", at / size.width,
           "), and nothing says which index a colour means; save it as a palette or grey PNG");
    }
    into.values[at] = pixel[0];
    if (channels % 2 == 0 && pixel[channels - 1] != pixels[channels - 1]) alpha_varies = true;
  }
  if (alpha_varies && std::ranges::count(into.values, into.values[0]) == std::ssize(into.values)) {
    fail(errc::unsupported, "it is drawn only in its alpha channel, and nothing says which index ",
         "an opacity means; save it as a palette or grey PNG");
  }
}

namespace png {

[[noreturn]] inline void refuse_as_mask(std::span<const std::byte> bytes) {
  const image_format format = sniff_format(bytes);
  if (format == image_format::jpeg) {
    fail(errc::unsupported,
         "it is a JPEG, whose compression alters indices; a mask is a PNG or a TIFF");
  }
  if (bytes.empty() || format == image_format::tiff) refuse_format(bytes);
  const std::string_view name = foreign_format_name(bytes);
  fail(errc::unsupported, "it is ", name.empty() ? "of another format" : name,
       ", and a mask is a palette or grey PNG or TIFF");
}

inline void decode_mask(std::span<const std::byte> bytes, index_mask& into,
                        const decode_options& options, const level_reader& library) {
  if (sniff_format(bytes) != image_format::png) refuse_as_mask(bytes);
  const image_size size = read_size(bytes);
  check_pixels(size, options.max_pixels);
  parts file = read_parts(bytes, library.sum);
  if (is_cgbi(bytes)) damaged("it does not start with its header");
  // A palette image is laid out as a grey one is, so as grey it gives its indices.
  if (file.color == color_type::palette) file.color = color_type::grey;

  image scratch;
  const std::uint8_t* const found =
      library.read(file, {0, 0, size.width, size.height}, scratch).data;
  if (file.depth == 16) {
    take_indices(reinterpret_cast<const std::uint16_t*>(found), size, file.channels(), into);
  } else {
    take_indices(found, size, file.channels(), into);
  }
  // A narrower value has filled its byte by repeating its bits.
  if (file.depth < 8) {
    for (std::uint16_t& value : into.values)
      value = static_cast<std::uint16_t>(value >> (8 - file.depth));
  }
  if (options.apply_orientation) turn_mask(into, turn::of(read_orientation(bytes)));
}

}  // namespace png
}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_PNG_MASK_HPP
