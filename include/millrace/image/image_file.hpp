// Whole images from and to files.
#ifndef MILLRACE_IMAGE_IMAGE_FILE_HPP
#define MILLRACE_IMAGE_IMAGE_FILE_HPP

#include <cstddef>
#include <filesystem>
#include <span>

#include "millrace/image/builtin_decoder.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/decoder_ref.hpp"

namespace millrace::inline v1 {

namespace detail {

image read_image_file(const std::filesystem::path& path, const decode_options& options,
                      decoder_ref codec);

}  // namespace detail

/// Decodes the bytes of an image file to upright RGB, or as `options` say.
template <decoder Decoder = builtin_decoder>
[[nodiscard]] image decode_image(std::span<const std::byte> bytes,
                                 const decode_options& options = {}, const Decoder& codec = {}) {
  canvas picture;
  picture.open(bytes, codec, options);
  return picture.to_image();
}

/// The same for a file, which any error names.
template <decoder Decoder = builtin_decoder>
[[nodiscard]] image read_image(const std::filesystem::path& path,
                               const decode_options& options = {}, const Decoder& codec = {}) {
  return detail::read_image_file(path, options, codec);
}

/// Writes an uncompressed grey or RGB PNG, for looking at pixels.
void write_png(const std::filesystem::path& path, const image_view& pixels);

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_IMAGE_FILE_HPP
