// libjpeg-turbo's decompressor as an object that throws, and that reads a crop of one file.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_TURBO_PASS_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_TURBO_PASS_HPP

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
#include <cstddef>
#include <optional>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/detail/jpeg/scan_reader.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"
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
    auto left = static_cast<JDIMENSION>(region.left);
    auto width = static_cast<JDIMENSION>(region.width);
    jpeg_crop_scanline(&state_, &left, &width);
    return {left, region.top, width, region.height};
  }

  /// Has `scan_reader` stand in for libjpeg's Huffman decoder, where the file is one sequential
  /// scan. The pixels stay the same. `columns` are those that `narrow_to` returned, and no row has
  /// been read.
  void take_over_scan(const rectangle& columns) {
    if (!knows_entropy_decoder || state_.arith_code != 0 || jpeg_has_multiple_scans(&state_) != 0)
      return;
    const auto* data = reinterpret_cast<const std::byte*>(state_.src->next_input_byte);
    scan_.emplace(std::span{data, state_.src->bytes_in_buffer}, state_.restart_interval);
    for (int i = 0; i < state_.comps_in_scan; ++i) {
      const jpeg_component_info& component = *state_.cur_comp_info[i];
      scan_->add_component(static_cast<std::size_t>(component.MCU_blocks),
                           table_of(state_.dc_huff_tbl_ptrs, component.dc_tbl_no),
                           table_of(state_.ac_huff_tbl_ptrs, component.ac_tbl_no));
    }
    const int blocks_across = state_.comps_in_scan == 1 ? 1 : state_.max_h_samp_factor;
    const std::size_t mcu_width = 8 * static_cast<std::size_t>(blocks_across) / state_.scale_denom;
    first_mcu_ = columns.left / mcu_width;
    end_mcu_ = ceil_div(columns.right(), mcu_width);

    reinterpret_cast<entropy_decoder*>(state_.entropy)->decode_mcu = next_mcu;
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

  /// After the last row of a file with an end marker, has libjpeg look at what is left of a scan
  /// that it has read itself.
  void finish() {
    if (!scan_ && state_.output_scanline == state_.output_height) jpeg_finish_decompress(&state_);
  }

 private:
  /// How `jpeg_entropy_decoder` starts. It is declared in jpegint.h, which not every package has,
  /// and is no public interface: later releases keep their own decoder until they have been tested.
  struct entropy_decoder {
    void (*start_pass)(j_decompress_ptr);
    boolean (*decode_mcu)(j_decompress_ptr, JBLOCKROW*);
  };
  static constexpr bool knows_entropy_decoder = LIBJPEG_TURBO_VERSION_NUMBER < 3'003'000;

  static jpeg::numbered_table table_of(const JHUFF_TBL* const* tables, int number) {
    jpeg::numbered_table found{static_cast<std::size_t>(number), {}};
    std::copy_n(tables[number]->bits + 1, found.table.counts.size(), found.table.counts.begin());
    std::ranges::copy(tables[number]->huffval, found.table.symbols.begin());
    return found;
  }

  /// libjpeg gives no `blocks` for the rows that it skips, and ignores those outside the columns.
  static boolean next_mcu(j_decompress_ptr state, JBLOCKROW* blocks) {
    turbo_pass& pass = *static_cast<turbo_pass*>(state->client_data);
    if (blocks != nullptr && pass.mcu_ >= pass.first_mcu_ && pass.mcu_ < pass.end_mcu_) {
      pass.scan_->read_mcu([blocks](std::size_t number) { return *blocks[number]; });
    } else {
      pass.scan_->skip_mcu();
    }
    if (++pass.mcu_ < state->MCUs_per_row) return TRUE;
    pass.mcu_ = 0;
    if (++pass.mcu_row_ == state->MCU_rows_in_scan) pass.scan_->finish();
    return TRUE;
  }

  [[noreturn]] static void throw_error(j_common_ptr state) {
    std::array<char, JMSG_LENGTH_MAX> cause{};
    state->err->format_message(state, cause.data());
    jpeg::damaged(cause.data());
  }

  /// The bytes that libjpeg skipped lie just before its place. Before the first scan they are junk.
  static void judge_skipped(const jpeg_decompress_struct& state) {
    const auto& pass = *static_cast<const turbo_pass*>(state.client_data);
    const std::size_t unread = pass.ran_out_ ? 0 : state.src->bytes_in_buffer;
    const auto before = pass.bytes_.first(pass.bytes_.size() - unread);
    const auto count = static_cast<std::size_t>(state.err->msg_parm.i[0]);
    if (state.input_scan_number > 0 &&
        jpeg::bit_reader{before.last(std::min(count, before.size()))}.has_leftover())
      jpeg::refuse_leftover();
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
  std::optional<jpeg::scan_reader> scan_;
  std::size_t mcu_ = 0;  ///< The next one's place in its row.
  std::size_t mcu_row_ = 0;
  std::size_t first_mcu_ = 0;
  std::size_t end_mcu_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_TURBO_PASS_HPP
