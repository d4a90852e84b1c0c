// libjpeg-turbo's compressor as an object that throws, and that writes one file to memory.
#ifndef MILLRACE_IMAGE_DETAIL_TURBO_COMPRESSOR_HPP
#define MILLRACE_IMAGE_DETAIL_TURBO_COMPRESSOR_HPP

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/image/detail/turbo/library.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

class turbo_compressor {
 public:
  turbo_compressor() {
    state_.err = jpeg_std_error(&errors_);
    // The exceptions unwind through libjpeg, whose frames own nothing: `state_` holds its memory.
    errors_.error_exit = [](j_common_ptr state) {
      fail(errc::unsupported, "libjpeg-turbo cannot encode it: ", turbo_message(state));
    };
    jpeg_create_compress(&state_);
    state_.client_data = this;
    state_.dest = &destination_;
    destination_.init_destination = [](j_compress_ptr state) { grow_file(state); };
    destination_.empty_output_buffer = grow_file;
    destination_.term_destination = [](j_compress_ptr) {};
  }
  turbo_compressor(const turbo_compressor&) = delete;
  turbo_compressor& operator=(const turbo_compressor&) = delete;
  ~turbo_compressor() { jpeg_destroy_compress(&state_); }

  std::vector<std::byte> write(const image_view& pixels, int quality) && {
    state_.image_width = static_cast<JDIMENSION>(pixels.width());
    state_.image_height = static_cast<JDIMENSION>(pixels.height());
    state_.input_components = static_cast<int>(pixels.channels());
    state_.in_color_space = color_space(pixels.order());
    jpeg_set_defaults(&state_);
    jpeg_set_quality(&state_, quality, TRUE);
    jpeg_start_compress(&state_, TRUE);
    std::vector<JSAMPROW> rows(pixels.height());
    for (std::size_t y = 0; y < rows.size(); ++y) {
      rows[y] = const_cast<std::uint8_t*>(pixels.at(0, y));  // libjpeg only reads them.
    }
    jpeg_write_scanlines(&state_, rows.data(), state_.image_height);
    jpeg_finish_compress(&state_);
    file_.resize(file_.size() - destination_.free_in_buffer);
    return std::move(file_);
  }

 private:
  static J_COLOR_SPACE color_space(channel_order order) noexcept {
    switch (order) {
      case channel_order::gray: return JCS_GRAYSCALE;
      case channel_order::bgr: return JCS_EXT_BGR;
      case channel_order::rgba: return JCS_EXT_RGBX;
      case channel_order::bgra: return JCS_EXT_BGRX;
      case channel_order::rgb: break;
    }
    return JCS_RGB;
  }

  /// Called when the file is full.
  static boolean grow_file(j_compress_ptr state) {
    constexpr std::size_t first_bytes = std::size_t{64} << 10U;
    std::vector<std::byte>& file = static_cast<turbo_compressor*>(state->client_data)->file_;
    const std::size_t written = file.size();
    file.resize(2 * written + first_bytes);
    state->dest->next_output_byte = reinterpret_cast<JOCTET*>(&file[written]);
    state->dest->free_in_buffer = file.size() - written;
    return TRUE;
  }

  jpeg_error_mgr errors_{};
  jpeg_destination_mgr destination_{};
  jpeg_compress_struct state_{};
  std::vector<std::byte> file_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TURBO_COMPRESSOR_HPP
