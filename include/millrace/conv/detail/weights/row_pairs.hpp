// Which rows of sparse weights the microkernel sums together.
#ifndef MILLRACE_CONV_DETAIL_WEIGHTS_ROW_PAIRS_HPP
#define MILLRACE_CONV_DETAIL_WEIGHTS_ROW_PAIRS_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// One row's weights in one block, in the panel's order, with a bit set for each that is not zero.
struct sparse_row {
  void collect(const float* row, const column_block& block, std::size_t taps) {
    weights.resize(block.size());
    present.assign(ceil_div(block.size(), 64), 0);
    std::size_t at = 0;
    block.for_each_column(taps, [&](std::size_t column) {
      weights[at] = row[column];
      present[at / 64] |= std::uint64_t{row[column] != 0} << (at % 64);
      ++at;
    });
    length = columns_shared_with(*this);
  }

  [[nodiscard]] std::size_t columns_shared_with(const sparse_row& other) const noexcept {
    int count = 0;
    for (std::size_t i = 0; i < present.size(); ++i)
      count += std::popcount(present[i] & other.present[i]);
    return static_cast<std::size_t>(count);
  }

  std::vector<float> weights;
  std::vector<std::uint64_t> present;
  std::size_t length = 0;
};

/// Two rows of a band, the longer first, or an odd row twice. Each step takes a weight from each.
struct row_pair {
  std::array<std::uint16_t, 2> rows;
  std::uint16_t shared_steps;  ///< These come first. Both weights are in one column, loaded once.
  std::uint16_t steps;
};

/// Pairs rows of about equal length. With `matching`, each row in turn takes the partner among its
/// neighbours that leaves the fewest loads. The longest pairs come first, which lets the branch
/// predictor guess each loop's length from the one before.
inline std::vector<row_pair> pair_rows(std::span<const sparse_row> rows, bool matching) {
  std::vector<std::uint16_t> unpaired(rows.size());
  std::iota(unpaired.begin(), unpaired.end(), std::uint16_t{0});
  std::vector<row_pair> pairs;
  for (auto next = unpaired.begin(); next != unpaired.end();) {
    const auto end = matching ? next + std::min<std::ptrdiff_t>(unpaired.end() - next, matched_rows)
                              : unpaired.end();
    std::stable_sort(next, end, [&](auto a, auto b) { return rows[a].length > rows[b].length; });
    for (; next != end; ++next) {
      const sparse_row& longer = rows[*next];
      row_pair& pair = pairs.emplace_back(
          row_pair{{*next, *next}, 0, static_cast<std::uint16_t>(longer.length)});
      if (next + 1 == end) continue;
      auto best = ++next;
      for (auto other = next; matching && other != end; ++other) {
        const std::size_t shared = longer.columns_shared_with(rows[*other]);
        if (shared + rows[*other].length <= pair.shared_steps + rows[*best].length) continue;
        best = other;
        pair.shared_steps = static_cast<std::uint16_t>(shared);
      }
      std::rotate(next, best, best + 1);
      pair.rows[1] = *next;
    }
  }
  std::ranges::stable_sort(pairs, std::greater{}, [](const row_pair& pair) {
    return std::pair{pair.steps - pair.shared_steps, pair.shared_steps};
  });
  return pairs;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_WEIGHTS_ROW_PAIRS_HPP
