// A .npy file in memory, as a raster.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_NPY_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_NPY_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "millrace/core/detail/npy_file.hpp"
#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/detail/raster/strided.hpp"
#include "millrace/record/detail/numpy_type.hpp"

namespace millrace::inline v1::detail {

inline bool is_npy(std::span<const std::byte> bytes) noexcept {
  return has_text_at(bytes, 0, "\x93NUMPY");
}

/// What `read_npy_header` needs of a file.
struct npy_bytes {
  std::span<const std::byte> bytes;

  static const std::filesystem::path& path() {
    static const std::filesystem::path name{"the file"};
    return name;
  }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t at, std::span<std::byte> into) const {
    const std::size_t count = std::min<std::size_t>(into.size(), bytes.size() - at);
    read(at, into.first(count));
    return count;
  }
  void read(std::uint64_t at, std::span<std::byte> into) const {
    std::copy_n(image_bytes{bytes, ".npy"}.slice(at, into.size()).begin(), into.size(),
                into.begin());
  }
};

inline strided_array array_of_npy(std::span<const std::byte> bytes,
                                  const raster_decoding& options) {
  const npy_header header = read_npy_header(npy_bytes{bytes});
  const auto element = element_type_for(header.type);
  if (!element) {
    fail(errc::unsupported, "the file is a .npy of the type \"", header.type,
         "\", and a raster holds little-endian real numbers");
  }
  return arrange_array(bytes.subspan(header.data_offset), *element, header.shape,
                       header.column_major, options);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_NPY_HPP
