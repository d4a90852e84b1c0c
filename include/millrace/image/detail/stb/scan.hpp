// Fills stb's planes from a sequential scan, transforming only the blocks that a crop needs.
#ifndef MILLRACE_IMAGE_DETAIL_STB_SCAN_HPP
#define MILLRACE_IMAGE_DETAIL_STB_SCAN_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/detail/jpeg/scan_reader.hpp"
#include "millrace/image/detail/stb/private_copy.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1::detail::stb {

class sequential_scan {
 public:
  /// `state` has read the scan's header, which `data` follows.
  sequential_scan(const stbi__jpeg& state, std::span<const std::byte> data)
      : state_{state}, reader_{data, static_cast<std::size_t>(state.restart_interval)} {
    for (const int index : components()) {
      const auto& component = state.img_comp[index];
      reader_.add_component(blocks_of(index).area(), table_of(state.huff_dc, component.hd),
                            table_of(state.huff_ac, component.ha));
    }
  }

  /// Reads to the bottom of the frame, which is the scan's end unless the frame was shortened.
  /// The planes are left undefined outside `wanted`.
  void decode(const rectangle& wanted, bool to_the_end) {
    const image_size mcu = mcu_size();
    const std::size_t across = ceil_div(state_.s->img_x, mcu.width);
    const std::size_t down = ceil_div(state_.s->img_y, mcu.height);
    for (std::size_t y = 0; y < down; ++y) {
      const bool row_is_wanted =
          (y + 1) * mcu.height > wanted.top && y * mcu.height < wanted.bottom();
      for (std::size_t x = 0; x < across; ++x) {
        if (row_is_wanted && (x + 1) * mcu.width > wanted.left && x * mcu.width < wanted.right()) {
          decode_mcu(x, y);
        } else {
          reader_.skip_mcu();
        }
      }
    }
    if (to_the_end) reader_.finish();
  }

 private:
  using block = std::array<std::int16_t, 64>;

  static jpeg::numbered_table table_of(const stbi__huffman* tables, int number) {
    jpeg::numbered_table found{static_cast<std::size_t>(number), {}};
    for (std::size_t i = 0; tables[number].size[i] != 0; ++i) {
      ++found.table.counts[tables[number].size[i] - 1U];
      found.table.symbols[i] = tables[number].values[i];
    }
    return found;
  }

  [[nodiscard]] std::span<const int> components() const noexcept {
    return {state_.order, static_cast<std::size_t>(state_.scan_n)};
  }

  /// A component's blocks in one MCU.
  [[nodiscard]] image_size blocks_of(int index) const noexcept {
    if (state_.scan_n == 1) return {1, 1};
    const auto& component = state_.img_comp[index];
    return {static_cast<std::size_t>(component.h), static_cast<std::size_t>(component.v)};
  }

  /// In pixels of the image.
  [[nodiscard]] image_size mcu_size() const noexcept {
    const auto& first = state_.img_comp[state_.order[0]];
    const image_size blocks = blocks_of(state_.order[0]);
    return {8 * blocks.width * static_cast<std::size_t>(state_.img_h_max / first.h),
            8 * blocks.height * static_cast<std::size_t>(state_.img_v_max / first.v)};
  }

  void decode_mcu(std::size_t x, std::size_t y) {
    reader_.read_mcu([this](std::size_t number) { return blocks_[number].data(); });
    block* next = blocks_.data();
    for (const int index : components()) {
      const auto [across, down] = blocks_of(index);
      for (std::size_t row = y * down; row < (y + 1) * down; ++row) {
        for (std::size_t column = x * across; column < (x + 1) * across; ++column) {
          transform(*next++, index, 8 * column, 8 * row);
        }
      }
    }
  }

  /// Turns coefficients into the pixels of a plane, and clears them for the next MCU.
  void transform(block& coefficients, int index, std::size_t left, std::size_t top) const {
    const auto& component = state_.img_comp[index];
    alignas(16) block scaled;
    for (std::size_t i = 0; i < scaled.size(); ++i) {
      scaled[i] = static_cast<std::int16_t>(coefficients[i] * state_.dequant[component.tq][i]);
    }
    coefficients = {};
    stbi_uc* pixels = component.data + top * static_cast<std::size_t>(component.w2) + left;
    state_.idct_block_kernel(pixels, component.w2, scaled.data());
  }

  const stbi__jpeg& state_;
  jpeg::scan_reader reader_;
  std::array<block, 64> blocks_{};  ///< Four components of four by four at most.
};

}  // namespace millrace::inline v1::detail::stb

#endif  // MILLRACE_IMAGE_DETAIL_STB_SCAN_HPP
