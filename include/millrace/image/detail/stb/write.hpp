// JPEG and compressed PNG files in memory, through stb_image_write.
#ifndef MILLRACE_IMAGE_DETAIL_STB_WRITE_HPP
#define MILLRACE_IMAGE_DETAIL_STB_WRITE_HPP

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/detail/stb/private_writer.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail::stb {

inline void append_to_file(void* file, void* data, int size) {
  auto& bytes = *static_cast<std::vector<std::byte>*>(file);
  const auto* const first = static_cast<const std::byte*>(data);
  if (size == 1) return bytes.push_back(*first);  // As all of a JPEG's scan arrives.
  put_bytes(bytes, {first, static_cast<std::size_t>(size)});
}

/// stb counts in `int`, and doubles its buffers.
inline void check_writable(std::size_t bytes) {
  if (bytes < std::size_t{1} << 30U) return;
  fail(errc::limit_exceeded, "the image is over stb_image_write's limit of 1 GiB of pixels");
}

/// `pixels` are grey or RGB, in rows with no gaps. Never inlined, so that a program keeps one copy
/// of stb and not one for each source file.
[[gnu::noinline]] inline std::vector<std::byte> write_jpeg(const image_view& pixels, int quality) {
  check_writable(pixels.row_bytes() * pixels.height());
  std::vector<std::byte> file;
  stbi_write_jpg_to_func(append_to_file, &file, static_cast<int>(pixels.width()),
                         static_cast<int>(pixels.height()), static_cast<int>(pixels.channels()),
                         pixels.data(), quality);
  return file;
}

/// A PNG of `channels` bytes a pixel. Never inlined, likewise.
[[gnu::noinline]] inline std::vector<std::byte> write_png(std::span<const std::uint8_t> levels,
                                                          image_size size, std::size_t channels) {
  check_writable(levels.size() + size.height);
  std::vector<std::byte> file;
  stbi_write_png_to_func(append_to_file, &file, static_cast<int>(size.width),
                         static_cast<int>(size.height), static_cast<int>(channels), levels.data(),
                         0);
  if (file.empty()) throw std::bad_alloc{};
  return file;
}

}  // namespace millrace::inline v1::detail::stb

#endif  // MILLRACE_IMAGE_DETAIL_STB_WRITE_HPP
