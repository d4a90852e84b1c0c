// A JPEG for stb_image, which makes up the pixels of a scan that is cut short or has padding, and
// has its own idea of which colour space a file is in.
#ifndef MILLRACE_IMAGE_DETAIL_STB_JPEG_HPP
#define MILLRACE_IMAGE_DETAIL_STB_JPEG_HPP

#include <cstddef>
#include <span>
#include <vector>

#include "millrace/image/detail/jpeg/decompressor.hpp"

namespace millrace::inline v1::detail::stb {

/// Refuses a damaged file. Returns a sound one with nothing but its tables, its headers, the data
/// that its scans use, and its colour space.
inline std::vector<std::byte> plain_jpeg(std::span<const std::byte> file) {
  using namespace jpeg;
  auto& reader = decompressor::of_this_thread().reader();
  const color_space colors = reader.open(file).colors;
  const std::vector<interval_list> scans = reader.check();

  std::vector<std::byte> plain;
  const auto put = [&](std::size_t code, std::span<const std::byte> bytes) {
    put_little_endian(plain, 1, {0xFF, code});
    put_bytes(plain, bytes);
  };
  put(start_of_image, {});
  put(adobe_data, bytes_of_text({"\0\016Adobe\0\144\0\0\0\0", 13}));
  put_little_endian(plain, 1,
                    {colors == color_space::ycck    ? 2U
                     : colors == color_space::ycbcr ? 1U
                                                    : 0U});
  put(huffman_tables, standard_huffman_tables().bytes);
  segment_reader segments{file};
  for (const interval_list& intervals : scans) {
    for (segment next; next.code != start_of_scan;) {
      next = *segments.next();
      if (next.code <= restart_interval) put(next.code, next.bytes);
    }
    put_bytes(plain, intervals[0]);
    for (std::size_t i = 1; i < intervals.size(); ++i)
      put(first_restart + (i - 1) % 8, intervals[i]);
  }
  put(end_of_image, {});
  return plain;
}

}  // namespace millrace::inline v1::detail::stb

#endif  // MILLRACE_IMAGE_DETAIL_STB_JPEG_HPP
