// JPEG through stb's stages, called one by one. Its own driver decodes every pixel, and reports
// success for some files that are cut short or lack tables.
#ifndef MILLRACE_IMAGE_DETAIL_STB_PLANES_HPP
#define MILLRACE_IMAGE_DETAIL_STB_PLANES_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include "millrace/core/memory.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"
#include "millrace/image/detail/stb/private_copy.hpp"
#include "millrace/image/detail/stb/scan.hpp"

namespace millrace::inline v1::detail::stb {

/// stb counts bytes in an `int`.
inline void check_length(std::span<const std::byte> bytes, std::size_t padding = 0) {
  if (bytes.size() <= INT_MAX - padding) return;
  fail(errc::limit_exceeded, "the file is over stb_decoder's limit of 2 GiB");
}

/// Why stb last failed on this thread, unless it was for the image's size: that is thrown.
inline std::string_view cause_of_failure() {
  // Taken, since some failures set no reason and would show this one again.
  const char* reason = std::exchange(stbi__g_failure_reason, nullptr);
  const std::string_view cause = reason != nullptr ? reason : "";
  if (cause != "too large") return cause;
  fail(errc::limit_exceeded, "the image is over stb_decoder's limits: 16777216 pixels a side, and ",
       "2 GiB of pixels, or 1 GiB for a PNG");
}

/// The components of a JPEG, each at its own resolution.
class jpeg_planes {
 public:
  jpeg_planes() noexcept {
    state_.s = &input_;
    state_.app14_color_transform = -1;
    stbi__setup_jpeg(&state_);
  }
  jpeg_planes(const jpeg_planes&) = delete;
  jpeg_planes& operator=(const jpeg_planes&) = delete;
  ~jpeg_planes() { stbi__free_jpeg_components(&state_, 4, 0); }

  /// Reads the first `rows`, of which only `wanted` is sure to get its pixels.
  void decode(std::span<const std::byte> bytes, std::size_t rows, const rectangle& wanted) {
    jpeg::segment_reader segments{bytes};
    while (const auto next = segments.next()) {
      if (jpeg::is_frame(next->code)) read_frame(*next, rows);
      switch (next->code) {
        case jpeg::huffman_tables: check_huffman_tables(*next); [[fallthrough]];
        case jpeg::quantization_tables:
        case jpeg::restart_interval:
        case jpeg::jfif_data:
        case jpeg::adobe_data:
          feed(next->bytes);
          require(stbi__process_marker(&state_, static_cast<int>(next->code)));
          break;
        case jpeg::start_of_scan:
          read_scan_header(*next);
          if (state_.progressive != 0) {
            read_progressive_scan(segments.skip_to_marker());
          } else {
            sequential_scan{state_, segments.rest()}.decode(wanted, !shortened_);
          }
          break;
        default: break;
      }
      if (state_.progressive == 0 && has_every_component()) return;
    }
    if (!has_every_component()) jpeg::damaged("a component has no data");
    stbi__jpeg_finish(&state_);
  }

  [[nodiscard]] const stbi__jpeg& state() const noexcept { return state_; }

 private:
  static void require(int succeeded) {
    if (succeeded != 0) return;
    const std::string_view cause = cause_of_failure();
    jpeg::damaged(cause.empty() ? "a bad segment" : cause);
  }

  /// stb 2.27 writes past its arrays for a table of over 256 codes.
  static void check_huffman_tables(const jpeg::segment& tables) {
    for (std::size_t offset = 2; offset < tables.bytes.size();) {
      std::size_t codes = 0;
      for (std::size_t length = 1; length <= 16; ++length) {
        codes += tables.fields().u8(offset + length);
      }
      if (codes > 256) jpeg::damaged("a Huffman table has too many codes");
      offset += 17 + codes;
    }
  }

  void feed(std::span<const std::byte> bytes) noexcept {
    stbi__start_mem(&input_, reinterpret_cast<const stbi_uc*>(bytes.data()),
                    static_cast<int>(bytes.size()));
  }

  [[nodiscard]] bool has_every_component() const noexcept {
    return input_.img_n != 0 && scanned_ == (1U << input_.img_n) - 1;
  }

  /// Tells stb that the image ends after `rows`, so that every scan stops there.
  void read_frame(const jpeg::segment& frame, std::size_t rows) {
    std::array<std::byte, 8 + 3 * 4> shortened{};
    if (input_.img_n != 0) jpeg::damaged("it has two frame headers");
    std::copy_n(frame.bytes.begin(), std::min(frame.bytes.size(), shortened.size()),
                shortened.begin());
    shortened_ = rows < frame.fields().u16(3);
    shortened[3] = static_cast<std::byte>(rows >> 8U);
    shortened[4] = static_cast<std::byte>(rows);
    state_.progressive = frame.code == jpeg::progressive_frame ? 1 : 0;
    feed(shortened);
    require(stbi__process_frame_header(&state_, STBI__SCAN_load));
  }

  void read_scan_header(const jpeg::segment& scan) {
    feed(scan.bytes);
    if (stbi__process_scan_header(&state_) == 0) jpeg::damaged("a scan has a bad header");
    const auto missing = [](const stbi__huffman& table) { return table.maxcode[17] == 0; };
    const bool starts_blocks = state_.spec_start == 0 && state_.succ_high == 0;
    for (const int index : std::span{state_.order, static_cast<std::size_t>(state_.scan_n)}) {
      const auto& component = state_.img_comp[index];
      if ((starts_blocks && missing(state_.huff_dc[component.hd])) ||
          (state_.spec_end != 0 && missing(state_.huff_ac[component.ha]))) {
        fail(errc::unsupported, "the file is a JPEG with no Huffman tables, such as a Motion-JPEG ",
             "frame, which turbo_decoder reads and stb_decoder does not");
      }
      if (std::ranges::max(state_.dequant[component.tq]) == 0) {
        jpeg::damaged("a quantisation table is missing");
      }
      if (starts_blocks) scanned_ |= 1U << index;
      if ((scanned_ >> index & 1U) == 0) jpeg::damaged("its scans are out of order");
    }
  }

  void read_progressive_scan(std::span<const std::byte> data) {
    // stb makes up zeros after a marker. Given real zeros instead, it shows how many it took.
    constexpr std::size_t zeros = 16;
    check_length(data, zeros);
    thread_scratch<jpeg_planes> scratch;
    std::byte* padded = scratch.reserve(std::bit_ceil(data.size() + zeros));
    std::fill_n(std::copy(data.begin(), data.end(), padded), zeros, std::byte{0});
    feed({padded, data.size() + zeros});
    const int succeeded = stbi__parse_entropy_coded_data(&state_);

    const std::ptrdiff_t fetched = input_.img_buffer - input_.img_buffer_original;
    if (fetched * 8 - state_.code_bits > std::ssize(data) * 8 ||
        (succeeded != 0 && lacks_restarts({padded, static_cast<std::size_t>(fetched)}))) {
      jpeg::refuse_short_scan();
    }
    require(succeeded);
    if (!shortened_)
      check_used_up(data.subspan(std::min(static_cast<std::size_t>(fetched), data.size())));
  }

  /// `unread` follows the bits that stb has fetched and not used.
  void check_used_up(std::span<const std::byte> unread) const {
    const std::uint32_t whole_bytes = state_.code_buffer
                                      << static_cast<unsigned>(state_.code_bits % 8);
    for (int byte = 0; byte < state_.code_bits / 8; ++byte) {
      const std::uint32_t value = whole_bytes >> (24 - 8 * byte) & 0xFFU;
      if (value != 0 && value != 0xFF) jpeg::refuse_leftover();
    }
    if (jpeg::bit_reader{unread}.has_leftover()) jpeg::refuse_leftover();
  }

  /// stb leaves a scan, and reports success, where it misses a restart marker.
  [[nodiscard]] bool lacks_restarts(std::span<const std::byte> fetched) const noexcept {
    if (state_.restart_interval == 0) return false;
    const auto& first = state_.img_comp[state_.order[0]];
    const int mcus = state_.scan_n == 1 ? ((first.x + 7) / 8) * ((first.y + 7) / 8)
                                        : state_.img_mcu_x * state_.img_mcu_y;
    int restarts = 0;
    for (std::size_t i = 1; i < fetched.size(); ++i) {
      if (fetched[i - 1] != std::byte{0xFF}) continue;
      if (jpeg::is_restart(std::to_integer<unsigned>(fetched[i]))) ++restarts;
    }
    return restarts < (mcus - 1) / state_.restart_interval;
  }

  stbi__context input_{};
  stbi__jpeg state_{};
  bool shortened_ = false;
  unsigned scanned_ = 0;  ///< A bit for each component whose blocks are initialised.
};

}  // namespace millrace::inline v1::detail::stb

#endif  // MILLRACE_IMAGE_DETAIL_STB_PLANES_HPP
