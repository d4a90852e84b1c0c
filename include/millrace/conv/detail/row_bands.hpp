// Splits a group's output channels into bands, so that threads can share one tile.
#ifndef MILLRACE_CONV_DETAIL_ROW_BANDS_HPP
#define MILLRACE_CONV_DETAIL_ROW_BANDS_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/conv/detail/tiling.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

struct row_bands {
  /// A band's row count is a multiple of `multiple`. A task takes at most `fitting` rows at once.
  row_bands(std::size_t all_rows, std::size_t multiple, std::size_t fitting, std::size_t threads)
      : rows{all_rows} {
    fitting = std::clamp<std::size_t>(fitting, min_band_rows, 4096);
    // A few threads find enough tiles to share unless the layer is wide, where images are small.
    const std::size_t for_threads = std::min({threads, rows / min_band_rows, rows * threads / 256});
    band_rows = round_up(ceil_div(rows, std::max(ceil_div(rows, fitting), for_threads)), multiple);
    bands = ceil_div(rows, band_rows);
    bands_at_once = std::clamp<std::size_t>(fitting / band_rows, 1, bands);
  }

  [[nodiscard]] index_range band(std::size_t index) const noexcept {
    return {index * band_rows, std::min(band_rows, rows - index * band_rows)};
  }

  std::size_t rows;
  std::size_t band_rows = 0;
  std::size_t bands = 0;
  std::size_t bands_at_once = 0;

 private:
  // Below this, packing the same panel again costs more than another thread gains.
  static constexpr std::size_t min_band_rows = 64;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_ROW_BANDS_HPP
