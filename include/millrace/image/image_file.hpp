// Whole images from and to files.
#ifndef MILLRACE_IMAGE_IMAGE_FILE_HPP
#define MILLRACE_IMAGE_IMAGE_FILE_HPP

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

#include "millrace/core/atomic_file.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/file.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/png.hpp"
#include "millrace/image/stb_decoder.hpp"

namespace millrace::inline v1 {

/// Decodes the bytes of an image file to upright RGB, or as `options` say.
template <decoder Decoder = stb_decoder>
[[nodiscard]] image decode_image(std::span<const std::byte> bytes,
                                 const decode_options& options = {}, const Decoder& codec = {}) {
  canvas picture;
  picture.open(bytes, codec, options);
  return picture.to_image();
}

/// The same for a file, which any error names.
template <decoder Decoder = stb_decoder>
[[nodiscard]] image read_image(const std::filesystem::path& path,
                               const decode_options& options = {}, const Decoder& codec = {}) {
  const std::vector<std::byte> bytes = detail::read_file(path);
  try {
    return decode_image(bytes, options, codec);
  } catch (const error& cause) {
    detail::fail(cause.code(), "cannot decode ", path.native(), ": ", cause.what());
  }
}

/// Writes an uncompressed grey or RGB PNG, for looking at pixels.
inline void write_png(const std::filesystem::path& path, const image_view& pixels) {
  canvas picture;
  picture.open(pixels, pixels.channels() == 1 ? 1 : 3);
  detail::write_file(path, detail::png::encoder::encode(picture.pixels()));
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_IMAGE_FILE_HPP
