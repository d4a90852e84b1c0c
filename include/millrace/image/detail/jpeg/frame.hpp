// All that a JPEG's segments say about its coefficients: components, scans and their tables.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_FRAME_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_FRAME_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/detail/jpeg/huffman_code.hpp"

namespace millrace::inline v1::detail::jpeg {

inline constexpr std::size_t block_side = 8;
inline constexpr std::size_t block_values = 64;
inline constexpr std::size_t max_components = 4;

enum class color_space { grey, ycbcr, rgb, cmyk, ycck };

struct component {
  unsigned id = 0;
  image_size sampling;  ///< Its blocks in an MCU of the frame.
  unsigned quantizer_number = 0;
  std::array<std::int16_t, block_values> quantizer{};  ///< In zigzag order, as of its first scan.
};

/// One component of a scan. A table that the scan has no use for is empty.
struct scan_part {
  std::size_t component = 0;
  image_size blocks;  ///< In an MCU of the scan.
  huffman_table dc;
  huffman_table ac;
};

enum class scan_kind { sequential, first_dc, finer_dc, first_ac, finer_ac };

/// A scan of several components has the frame's MCUs. In any other, each block is an MCU.
struct scan {
  scan_kind kind = scan_kind::sequential;
  std::array<scan_part, max_components> part_list{};
  std::size_t part_count = 0;
  image_size mcus;
  image_size per_frame_mcu;  ///< How many of its MCUs make one of the frame's.
  unsigned first = 0;        ///< The places of the zigzag that it covers.
  unsigned last = block_values - 1;
  unsigned low_bit = 0;
  std::size_t restart_interval = 0;  ///< In MCUs. 0 means none.
  std::size_t start = 0;             ///< Of its data in the file.

  [[nodiscard]] std::span<const scan_part> parts() const noexcept {
    return {part_list.data(), part_count};
  }
};

/// Refers to the bytes of its file.
struct frame {
  std::span<const std::byte> file;
  jpeg::header header;
  color_space colors = color_space::grey;
  std::array<component, max_components> component_list{};
  image_size max_sampling;
  image_size mcus;
  std::vector<scan> scans;
  /// A file without one may be whole all the same, which only reading each scan to its end tells.
  bool has_end_marker = false;

  [[nodiscard]] std::span<const component> components() const noexcept {
    return {component_list.data(), header.components};
  }
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_FRAME_HPP
