// The definitions behind builtin_decoder.hpp, stb_decoder.hpp, and those of mask.hpp and
// raster.hpp that read.
#ifndef MILLRACE_IMAGE_DECODERS_IPP
#define MILLRACE_IMAGE_DECODERS_IPP

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/image/builtin_decoder.hpp"
#include "millrace/image/detail/fingerprint.hpp"
#include "millrace/image/detail/formats/npy.hpp"
#include "millrace/image/detail/formats/png_mask.hpp"
#include "millrace/image/detail/formats/png_orientation.hpp"
#include "millrace/image/detail/jpeg/decompressor.hpp"
#include "millrace/image/detail/stb/jpeg.hpp"
#include "millrace/image/detail/stb/whole.hpp"
#include "millrace/image/image_file.hpp"
#include "millrace/image/mask.hpp"
#include "millrace/image/raster.hpp"
#include "millrace/image/stb_decoder.hpp"

#ifdef MILLRACE_WITH_PNG
#include "millrace/image/detail/libpng/reader.hpp"
#endif

#ifdef MILLRACE_WITH_TIFF
#include "millrace/image/detail/formats/tiff.hpp"
#include "millrace/image/detail/formats/tiff_raster.hpp"
#endif

#ifdef MILLRACE_WITH_WEBP
#include "millrace/image/detail/formats/webp.hpp"
#endif

namespace millrace::inline v1 {

namespace detail {

MILLRACE_INLINE std::string opt_in_formats() {
  std::string names;
#ifdef MILLRACE_WITH_WEBP
  names += " WebP";
#endif
#ifdef MILLRACE_WITH_TIFF
  names += " TIFF";
#endif
  return names;
}

// Both give the same pixels, so the choice is no part of a cache key.
#ifdef MILLRACE_WITH_PNG
inline constexpr png::level_reader default_png_reader = png::libpng_reader;
#else
inline constexpr png::level_reader default_png_reader = stb::png_reader;
#endif

/// Any format but JPEG.
inline decoded_region decode_by_library(std::span<const std::byte> bytes,
                                        const decode_request& request,
                                        const png::level_reader& for_png, image& scratch) {
  if (sniff_format(bytes) == image_format::png)
    return png::decode(bytes, request, for_png, scratch);
#ifdef MILLRACE_WITH_WEBP
  if (sniff_format(bytes) == image_format::webp) return {webp::decode(bytes, scratch)};
#endif
#ifdef MILLRACE_WITH_TIFF
  if (sniff_format(bytes) == image_format::tiff)
    return tiff::reader{bytes}.decode(request.max_value, scratch);
#endif
  return stb::decode_lossless(bytes, request.max_value, scratch);
}

/// The levels of a file that holds an ordinary picture: grey for a grey JPEG or PGM, or else RGB.
inline raster_view raster_of_picture(std::span<const std::byte> bytes,
                                     const decode_options& options, raster& into) {
  if (builtin_decoder{}.probe(bytes).is_16_bit)
    fail(errc::unsupported,
         "a raster of 16 bits is a PNG, a TIFF or a .npy, and this file is none");
  const bool is_grey =
      is_jpeg(bytes) ? jpeg::read_header(bytes).components == 1 : has_text_at(bytes, 0, "P5");
  const image pixels =
      decode_image(bytes, {is_grey ? 1U : 3U, options.max_pixels, options.apply_orientation});
  return strided_array::interleaved(image_view{pixels}.data(), element_type::uint8, pixels.size(),
                                    pixels.channels())
      .copy_to(into);
}

inline raster_view raster_of_png(std::span<const std::byte> bytes, const decode_options& options,
                                 raster& into) {
  check_pixels(png::read_size(bytes), options.max_pixels);
  const png::parts file = png::read_parts(bytes, default_png_reader.sum);
  if (file.color == png::color_type::palette || png::is_cgbi(bytes))
    return raster_of_picture(bytes, options, into);
  thread_local image scratch;
  const png::levels found =
      default_png_reader.read(file, {0, 0, file.size.width, file.size.height}, scratch);
  const element_type element = file.depth == 16 ? element_type::uint16 : element_type::uint8;
  return strided_array::interleaved(found.data, element, file.size, file.channels())
      .turned(turn::of(options.apply_orientation ? png::read_orientation(bytes) : 1))
      .copy_to(into);
}

MILLRACE_INLINE raster_view raster_of_array(std::span<const std::byte> bytes, element_type element,
                                            std::span<const std::size_t> shape, raster& scratch,
                                            const raster_decoding& options) {
  return arrange_array(bytes, element, shape, false, options).as_raster(scratch);
}

}  // namespace detail

MILLRACE_INLINE image_info builtin_decoder::probe(std::span<const std::byte> bytes) const {
  using enum detail::image_format;
  switch (detail::sniff_format(bytes)) {
    case jpeg: {
      const detail::jpeg::header header = detail::jpeg::read_header(bytes);
      if (header.arithmetic) detail::jpeg::refuse_arithmetic();
      return header.info;
    }
    case png:
      return {detail::png::read_size(bytes), detail::png::read_orientation(bytes),
              detail::png::is_16_bit(bytes)};
    case bmp: return {detail::bmp::read_header(bytes).size};
    case gif: return {detail::gif::read_size(bytes)};
    case pnm: {
      const detail::pnm::header header = detail::pnm::read_header(bytes);
      return {.size = header.size, .is_16_bit = header.is_16_bit()};
    }
#ifdef MILLRACE_WITH_WEBP
    case webp: return detail::webp::probe(bytes);
#endif
#ifdef MILLRACE_WITH_TIFF
    case tiff: return detail::tiff::reader{bytes}.probe();
#endif
    default: break;
  }
  detail::refuse_format(bytes);
}

MILLRACE_INLINE decoded_region builtin_decoder::decode(std::span<const std::byte> bytes,
                                                       const decode_request& request,
                                                       image& scratch) const {
  if (!detail::is_jpeg(bytes))
    return detail::decode_by_library(bytes, request, detail::default_png_reader, scratch);
  return detail::jpeg::decompressor::of_this_thread().decode(bytes, request, scratch);
}

// Its pixels change only with `pixel_algorithm_version`.
MILLRACE_INLINE std::string builtin_decoder::describe() const { return "builtin"; }

MILLRACE_INLINE std::vector<std::byte> make_seek_index(std::span<const std::byte> bytes) {
  if (!detail::is_jpeg(bytes)) return {};
  auto& reader = detail::jpeg::decompressor::of_this_thread().reader();
  try {
    reader.open(bytes);
    return reader.make_index();
  } catch (const error&) {
    return {};  // What is wrong with it is for a decoder to say, if that part of it is ever wanted.
  }
}

MILLRACE_INLINE image_info stb_decoder::probe(std::span<const std::byte> bytes) const {
  return builtin_decoder{}.probe(bytes);
}

MILLRACE_INLINE decoded_region stb_decoder::decode(std::span<const std::byte> bytes,
                                                   const decode_request& request,
                                                   image& scratch) const {
  if (!detail::is_jpeg(bytes))
    return detail::decode_by_library(bytes, request, detail::stb::png_reader, scratch);
  return {detail::stb::decode_whole(detail::stb::plain_jpeg(bytes), "JPEG", probe(bytes).size,
                                    scratch)};
}

MILLRACE_INLINE std::string stb_decoder::describe() const {
  static const std::string text = "stb_image " + detail::decoder_fingerprint(*this);
  return text;
}

MILLRACE_INLINE void decode_mask(std::span<const std::byte> bytes, index_mask& into,
                                 const decode_options& options) {
#ifdef MILLRACE_WITH_TIFF
  if (detail::sniff_format(bytes) == detail::image_format::tiff)
    return detail::tiff::decode_mask(bytes, into, options);
#endif
  detail::png::decode_mask(bytes, into, options, detail::default_png_reader);
}

MILLRACE_INLINE raster_view decode_raster(std::span<const std::byte> bytes, raster& scratch,
                                          const raster_decoding& options) {
  if (detail::is_npy(bytes)) return detail::array_of_npy(bytes, options).as_raster(scratch);
  const detail::image_format format = detail::sniff_format(bytes);
  if (format == detail::image_format::png)
    return detail::raster_of_png(bytes, options.decoding, scratch);
#ifdef MILLRACE_WITH_TIFF
  if (format == detail::image_format::tiff) {
    detail::tiff::raster_reader source{bytes};
    if (!source.is_color_coded() && !source.has_palette()) return source.read(options, scratch);
  }
#endif
  return detail::raster_of_picture(bytes, options.decoding, scratch);
}

MILLRACE_INLINE index_mask read_mask(const std::filesystem::path& path,
                                     const decode_options& options) {
  const std::vector<std::byte> bytes = detail::read_file(path);
  index_mask mask;
  try {
    decode_mask(bytes, mask, options);
  } catch (const error& cause) {
    detail::fail(cause.code(), "cannot use ", path.native(), " as a mask: ", cause.what());
  }
  return mask;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_DECODERS_IPP
