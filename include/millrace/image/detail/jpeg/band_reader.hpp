// Turns a JPEG's scans into coefficients, a band at a time. Each scan has a cursor of its own, so
// even a progressive file is read from top to bottom just once.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_BAND_READER_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_BAND_READER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/image/detail/jpeg/frame_reader.hpp"
#include "millrace/image/detail/jpeg/progressive.hpp"
#include "millrace/image/detail/jpeg/seek_index.hpp"
#include "millrace/image/detail/jpeg/sequential.hpp"

#define MILLRACE_KERNELS "millrace/image/detail/jpeg/huffman_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail::jpeg {

/// Keeps its memory and its Huffman codes from one file to the next.
class band_reader {
 public:
  /// Reads the segments. `index` is used if it fits the file.
  const frame& open(std::span<const std::byte> file, std::span<const std::byte> index = {}) {
    frame_reader::read(file, frame_);
    if (frame_.header.arithmetic) refuse_arithmetic();
    index_ = index;
    layout_ = layout_of(index, frame_);
    band_.reset(frame_);
    codes_.release();
    block_codes_.release();
    while (scans_.size() < frame_.scans.size()) scans_.push_back(std::make_unique<scan_state>());
    for (std::size_t i = 0; i < frame_.scans.size(); ++i) open_scan(frame_.scans[i], *scans_[i]);
    return frame_;
  }

  [[nodiscard]] std::array<block_plane, max_components>& planes() noexcept { return band_.planes; }

  /// Calls `use(rows)` for each band of `rows`, once `planes()` hold its `columns`. With
  /// `check_all` it reads on to the end, unless an index shows that the file has been read whole
  /// before.
  void read(extent rows, extent columns, bool check_all, function_ref<void(extent)> use) {
    const auto for_bands = [&](extent all, extent kept) {
      for (std::size_t row = all.begin; row < all.end; row += band_rows) {
        const extent some{row, std::min(row + band_rows, all.end)};
        layout_ ? read_indexed(some, kept) : read_on(some, kept);
        if (kept.size() != 0) use(some);
      }
    };
    if (layout_) return for_bands(rows, columns);
    const std::size_t end = check_all || !frame_.has_end_marker ? frame_.mcus.height : rows.end;
    for_bands({0, rows.begin}, {});
    for_bands(rows, columns);
    for_bands({rows.end, end}, {});
    if (end == frame_.mcus.height) finish();
  }

  /// Reads all of a file that was opened with no index, for the errors alone. Returns the data of
  /// each scan.
  std::vector<interval_list> check() {
    std::vector<interval_list> found(frame_.scans.size());
    for (std::size_t i = 0; i < found.size(); ++i) scans_[i]->cursor.intervals = &found[i];
    read({}, {}, true, [](extent /*rows*/) {});
    return found;
  }

  /// Reads all of a file that was opened with no index. Reads nothing, and returns nothing, if an
  /// index is not worth its bytes.
  std::vector<std::byte> make_index() {
    const std::optional<index_layout> layout = index_layout::for_file(frame_);
    if (!layout) return {};
    std::vector<std::byte> index(layout->size(frame_));
    for (std::size_t top = 0; top < frame_.mcus.height; top += band_rows) {
      if (frame_.header.progressive) band_.clear(frame_, {0, frame_.mcus.width});
      std::byte* stops = &index[index_layout::header_bytes];
      for_each_scan({top, top + band_rows}, [&](const scan& pass, scan_state& state, extent rows) {
        for (std::size_t row = rows.begin; row < rows.end; ++row) {
          for (std::size_t stop = 0; stop < layout->stops(); ++stop) {
            write_stop(stops + layout->offset_of(pass, row, stop), pass, state.cursor);
            const extent columns = in_scan(pass, extent{stop, stop + 1}.times(layout->stride()));
            run({pass, state.codes, band_.planes, row - rows.begin, columns}, state.cursor);
          }
        }
        stops += layout->scan_bytes(pass);
      });
    }
    finish();
    write_index_header(index, *layout, frame_);
    return index;
  }

 private:
  struct scan_state {
    std::array<part_codes, max_components> codes;
    scan_cursor cursor;
  };

  void open_scan(const scan& pass, scan_state& state) {
    for (std::size_t i = 0; i < pass.part_count; ++i) {
      const scan_part& part = pass.part_list[i];
      if (!part.dc.empty()) state.codes[i].dc = codes_.code_for(part.dc);
      if (pass.kind == scan_kind::sequential) {
        state.codes[i].block = block_codes_.code_for(part.ac);
      } else if (!part.ac.empty()) {
        state.codes[i].ac = codes_.code_for(part.ac);
      }
    }
    state.cursor.intervals = nullptr;
    if (!layout_) state.cursor.seek(frame_, pass, 0, 8 * pass.start, {});
  }

  static extent in_scan(const scan& pass, extent columns) noexcept {
    return columns.times(pass.per_frame_mcu.width, pass.mcus.width);
  }

  /// Calls `visit(scan, its state, its rows)` for `rows` of the frame's MCUs.
  template <class Visit>
  void for_each_scan(extent rows, const Visit& visit) {
    for (std::size_t i = 0; i < frame_.scans.size(); ++i) {
      const scan& pass = frame_.scans[i];
      visit(pass, *scans_[i], rows.times(pass.per_frame_mcu.height, pass.mcus.height));
    }
  }

  template <class... Cursors>
  static void run(const stretch& work, Cursors&... cursors) {
    if (work.columns.size() == 0) return;
    dispatch_scalar([&](auto target) { read_stretch(target, work, cursors...); });
  }

  /// Goes on from the band before.
  void read_on(extent band, extent kept) {
    if (frame_.header.progressive) band_.clear(frame_, {0, frame_.mcus.width});
    for_each_scan(band, [&](const scan& pass, scan_state& state, extent rows) {
      const extent columns = in_scan(pass, kept);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        run({pass, state.codes, band_.planes, row, {0, columns.begin}}, state.cursor);
        run({pass, state.codes, band_.planes, row, columns, true}, state.cursor);
        run({pass, state.codes, band_.planes, row, {columns.end, pass.mcus.width}}, state.cursor);
      }
    });
  }

  void read_indexed(extent band, extent kept) {
    const std::size_t stop = kept.begin / layout_->stride();
    const extent lead_in{stop * layout_->stride(), kept.begin};
    if (frame_.header.progressive) band_.clear(frame_, {lead_in.begin, kept.end});
    const std::byte* stops = &index_[index_layout::header_bytes];
    for_each_scan(band, [&](const scan& pass, scan_state& state, extent rows) {
      const auto read_from = [&](std::size_t top, auto&... cursors) {
        const extent skipped = in_scan(pass, lead_in);
        std::size_t row = top;
        const auto seek = [&](scan_cursor& cursor) {
          seek_to_stop(stops + layout_->offset_of(pass, row, stop), frame_, pass,
                       row * pass.mcus.width + skipped.begin, cursor);
          ++row;
        };
        (seek(cursors), ...);
        run({pass, state.codes, band_.planes, top - rows.begin, skipped}, cursors...);
        run({pass, state.codes, band_.planes, top - rows.begin, in_scan(pass, kept), true},
            cursors...);
      };
      std::size_t row = rows.begin;
      if (pass.kind == scan_kind::sequential) {
        for (; row + 1 < rows.end; row += 2) read_from(row, state.cursor, second_);
      }
      for (; row < rows.end; ++row) read_from(row, state.cursor);
      stops += layout_->scan_bytes(pass);
    });
  }

  void finish() {
    for (std::size_t i = 0; i < frame_.scans.size(); ++i) scans_[i]->cursor.finish();
  }

  frame frame_;
  std::span<const std::byte> index_;
  std::optional<index_layout> layout_;  ///< Set if `index_` fits.
  band band_;
  code_pool<huffman_code> codes_;
  code_pool<block_code> block_codes_;
  std::vector<std::unique_ptr<scan_state>> scans_;  ///< A cursor points into itself.
  scan_cursor second_;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_BAND_READER_HPP
