// libjpeg-turbo's decompressor as an object that throws, and that reads a crop of one file.
#ifndef MILLRACE_IMAGE_DETAIL_TURBO_PASS_HPP
#define MILLRACE_IMAGE_DETAIL_TURBO_PASS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "millrace/image/detail/jpeg/color.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"
#include "millrace/image/detail/turbo/library.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

/// One pass of libjpeg over one file, from top to bottom.
class turbo_pass {
 public:
  turbo_pass() {
    state_.err = jpeg_std_error(&errors_);
    // The exceptions unwind through libjpeg, whose frames own nothing: `state_` holds its memory.
    errors_.error_exit = throw_error;
    errors_.emit_message = judge_warning;
    jpeg_create_decompress(&state_);
  }
  turbo_pass(const turbo_pass&) = delete;
  turbo_pass& operator=(const turbo_pass&) = delete;
  ~turbo_pass() { jpeg_destroy_decompress(&state_); }

  /// Returns the size of the shrunk image.
  image_size start(std::span<const std::byte> bytes, std::size_t shrink) {
    bytes_ = bytes;
    state_.client_data = this;
    jpeg_mem_src(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&state_, TRUE);
    state_.scale_num = 1;
    state_.scale_denom = static_cast<unsigned>(shrink);
    if (state_.num_components == 3) state_.out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(&state_);
    return {state_.output_width, state_.output_height};
  }

  /// Limits the pass to the columns of `region`, and returns it widened to whole blocks.
  rectangle narrow_to(const rectangle& region) {
    // libjpeg-turbo 2.1 garbles such chroma, which it enlarges in two steps, if it also crops it.
    if (state_.scale_denom > 1 &&
        std::max(state_.max_h_samp_factor, state_.max_v_samp_factor) == 4) {
      return {0, region.top, state_.output_width, region.height};
    }
    // Chroma is interpolated from its neighbours, and by other rules at the edge of a crop.
    constexpr std::size_t margin = 4;
    auto left = static_cast<JDIMENSION>(region.left - std::min(region.left, margin));
    auto width = static_cast<JDIMENSION>(
        std::min<std::size_t>(region.right() + margin, state_.output_width) - left);
    jpeg_crop_scanline(&state_, &left, &width);
    return {left, region.top, width, region.height};
  }

  /// Fills `out` with the rows from `top` on, which must not have been passed yet.
  void read(std::size_t top, const mutable_image_view& out) {
    if (top > state_.output_scanline) {
      jpeg_skip_scanlines(&state_, static_cast<JDIMENSION>(top - state_.output_scanline));
    }
    for (std::size_t y = 0; y < out.height();) {
      std::array<JSAMPROW, 16> rows{};
      const std::size_t count = std::min(rows.size(), out.height() - y);
      for (std::size_t i = 0; i < count; ++i) rows[i] = out.at(0, y + i);
      y += jpeg_read_scanlines(&state_, rows.data(), static_cast<JDIMENSION>(count));
    }
    if (state_.out_color_space != JCS_CMYK) return;
    for (std::size_t y = 0; y < out.height(); ++y) jpeg::cmyk_to_rgb(out.row(y));
  }

  /// After the last row of a file with an end marker, has libjpeg look at what is left of the scan.
  void finish() {
    if (state_.output_scanline == state_.output_height) jpeg_finish_decompress(&state_);
  }

 private:
  [[noreturn]] static void throw_error(j_common_ptr state) { jpeg::damaged(turbo_message(state)); }

  /// The bytes that libjpeg skipped lie just before its place. Before the first scan they are junk.
  static void judge_skipped(const jpeg_decompress_struct& state) {
    const auto& pass = *static_cast<const turbo_pass*>(state.client_data);
    const std::size_t unread = pass.ran_out_ ? 0 : state.src->bytes_in_buffer;
    const auto before = pass.bytes_.first(pass.bytes_.size() - unread);
    const auto count = static_cast<std::size_t>(state.err->msg_parm.i[0]);
    if (state.input_scan_number > 0)
      jpeg::skip_padding(before.last(std::min(count, before.size())));
  }

  /// Where data are missing or garbled, libjpeg only warns, and makes up the pixels.
  static void judge_warning(j_common_ptr state, int /*level*/) {
    switch (state->err->msg_code) {
      case JWRN_JPEG_EOF: static_cast<turbo_pass*>(state->client_data)->ran_out_ = true; return;
      case JWRN_EXTRANEOUS_DATA: return judge_skipped(*reinterpret_cast<j_decompress_ptr>(state));
      case JWRN_HIT_MARKER: jpeg::refuse_short_scan();
      case JWRN_MUST_RESYNC: jpeg::refuse_missing_restart();
#ifdef D_ARITH_CODING_SUPPORTED
      case JWRN_ARITH_BAD_CODE:
#endif
      case JWRN_HUFF_BAD_CODE: throw_error(state);
      default: break;
    }
  }

  jpeg_error_mgr errors_{};
  jpeg_decompress_struct state_{};
  std::span<const std::byte> bytes_;
  bool ran_out_ = false;  ///< libjpeg has read them all, and made up an end marker.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TURBO_PASS_HPP
