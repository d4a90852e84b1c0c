// The default decoder, which needs nothing linked.
#ifndef MILLRACE_IMAGE_BUILTIN_DECODER_HPP
#define MILLRACE_IMAGE_BUILTIN_DECODER_HPP

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/decoder.hpp"

namespace millrace::inline v1 {

/// Decodes only the needed region of a JPEG, at 1/2, 1/4 or 1/8 of its size where that is allowed,
/// to the pixels of libjpeg-turbo. PNG, BMP, GIF, PGM and PPM are read as by `stb_decoder`,
/// and WebP and TIFF by their libraries, with MILLRACE_WITH_WEBP and MILLRACE_WITH_TIFF. With
/// MILLRACE_WITH_PNG, libpng and ISA-L give the same pixels sooner, and stop after the region.
struct builtin_decoder {
  [[nodiscard]] image_info probe(std::span<const std::byte> bytes) const;

  decoded_region decode(std::span<const std::byte> bytes, const decode_request& request,
                        image& scratch) const;

  [[nodiscard]] std::string describe() const;
};

/// Reads all of a JPEG, and notes where its blocks start. With that, `builtin_decoder` goes
/// straight to a crop. It is empty for any other file, for one that is too small to gain, and for
/// one that `builtin_decoder` refuses.
std::vector<std::byte> make_seek_index(std::span<const std::byte> bytes);

namespace detail {

/// Like " WebP TIFF": the opt-in formats that this program decodes.
std::string opt_in_formats();

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_BUILTIN_DECODER_HPP
