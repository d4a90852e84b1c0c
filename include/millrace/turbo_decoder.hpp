// A faster JPEG decoder. It is the one part of Millrace that needs a library linked: -ljpeg.
#ifndef MILLRACE_TURBO_DECODER_HPP
#define MILLRACE_TURBO_DECODER_HPP

#if !__has_include(<jpeglib.h>)
#error "millrace::turbo_decoder needs libjpeg-turbo (Debian: libjpeg62-turbo-dev)"
#endif

// clang-format off
#include <cstdio>  // jpeglib.h uses FILE without declaring it.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#ifndef LIBJPEG_TURBO_VERSION_NUMBER
#error "millrace::turbo_decoder needs libjpeg-turbo, and <jpeglib.h> is another libjpeg's"
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <string>

#include "millrace/core/arithmetic.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/fingerprint.hpp"
#include "millrace/image/jpeg.hpp"
#include "millrace/image/stb_decoder.hpp"

namespace millrace::inline v1 {
namespace detail {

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
    auto left = static_cast<JDIMENSION>(region.left);
    auto width = static_cast<JDIMENSION>(region.width);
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

 private:
  [[noreturn]] static void throw_error(j_common_ptr state) {
    std::array<char, JMSG_LENGTH_MAX> cause{};
    state->err->format_message(state, cause.data());
    image_bytes{{}, "JPEG"}.damaged(cause.data());
  }

  /// Where data are missing or garbled, libjpeg only warns, and makes up the pixels.
  static void judge_warning(j_common_ptr state, int /*level*/) {
    switch (state->err->msg_code) {
      case JWRN_HIT_MARKER:
        fail(errc::corrupt, "the JPEG is cut short: a scan ends before its last block");
      case JWRN_MUST_RESYNC:
        fail(errc::corrupt, "the JPEG is cut short or damaged: a restart marker is missing");
#ifdef D_ARITH_CODING_SUPPORTED
      case JWRN_ARITH_BAD_CODE:
#endif
      case JWRN_HUFF_BAD_CODE: throw_error(state);
      default: break;
    }
  }

  jpeg_error_mgr errors_{};
  jpeg_decompress_struct state_{};
};

}  // namespace detail

/// Decodes only the needed region of a JPEG, at 1/2, 1/4 or 1/8 of its size where that is allowed,
/// through libjpeg-turbo. Other formats go to `stb_decoder`.
struct turbo_decoder {
  [[nodiscard]] image_info probe(std::span<const std::byte> bytes) const {
    return is_jpeg(bytes) ? detail::jpeg::read_header(bytes).info : stb_decoder{}.probe(bytes);
  }

  decoded_region decode(std::span<const std::byte> bytes, const decode_request& request,
                        image& scratch) const {
    if (!is_jpeg(bytes)) return stb_decoder{}.decode(bytes, request, scratch);
    const detail::jpeg::header header = detail::jpeg::read_header(bytes);
    const bool has_end_marker = detail::jpeg::check_ending(bytes, header);
    // An arithmetic decoder cannot tell that its data ended too soon.
    if (!has_end_marker && header.arithmetic) detail::image_bytes{bytes, "JPEG"}.cut_short();

    detail::turbo_pass pass;
    const std::size_t shrink = std::bit_floor(std::clamp<std::size_t>(request.max_shrink, 1, 8));
    const image_size size = pass.start(bytes, shrink);
    const rectangle region = pass.narrow_to(
        detail::jpeg::with_chroma_margin(detail::shrunk(request.region, shrink), size.width));
    const auto order = header.components == 1 ? channel_order::gray : channel_order::rgba;
    scratch.reset(size, order);  // So that no other region of this size of image has to allocate.
    const mutable_image_view rows = scratch.reset({region.width, size.height}, order);

    const mutable_image_view out = rows.part({0, 0, region.width, region.height});
    pass.read(region.top, out);
    if (!has_end_marker && region.bottom() < size.height) {  // The last row proves it whole.
      pass.read(size.height - 1, rows.part({0, size.height - 1, region.width, 1}));
    }
    return {out, region.left, region.top, shrink};
  }

  [[nodiscard]] std::string describe() const {
    static const std::string text =
        detail::concat("libjpeg-turbo ", LIBJPEG_TURBO_VERSION_NUMBER, " ",
                       detail::decoder_fingerprint(*this), ", ", stb_decoder{}.describe());
    return text;
  }

 private:
  static bool is_jpeg(std::span<const std::byte> bytes) noexcept {
    return detail::sniff_format(bytes) == detail::image_format::jpeg;
  }
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_TURBO_DECODER_HPP
