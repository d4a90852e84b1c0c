// Cuts a channels-last product into tasks. No cut made here changes the order of any sum.
#ifndef MILLRACE_CONV_DETAIL_NHWC_SCHEDULE_HPP
#define MILLRACE_CONV_DETAIL_NHWC_SCHEDULE_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/conv/detail/tiling.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// Splits `total` items into `parts` nearly equal ranges, at multiples of `unit`.
struct unit_parts {
  std::size_t total;
  std::size_t unit;
  std::size_t parts = 1;

  [[nodiscard]] std::size_t units() const noexcept { return ceil_div(total, unit); }
  [[nodiscard]] std::size_t largest() const noexcept { return (*this)[0].count; }

  index_range operator[](std::size_t index) const noexcept {
    const index_range some = even_part(units(), parts, index);
    return {some.first * unit, std::min(some.count * unit, total - some.first * unit)};
  }
};

/// The `fewest_rows` of a product of `rows` by `weights`. Threads that split the rows each read all
/// the weights. Those that split the panels read all the input, and write lines that the next
/// layer's other threads need, which costs far more.
inline std::size_t fewest_task_rows(const call_geometry& sizes, std::size_t weights,
                                    std::size_t rows) noexcept {
  return ceil_div(weights, 4 * ceil_div(sizes.in.size() + sizes.out.size(), rows));
}

/// A task multiplies some rows, which are pixels or Winograd's tiles, by some panels.
struct product_schedule {
  /// A task has at most about `most_rows` rows. To reach `tasks` tasks, the rows are split as far
  /// as `fewest_rows` each, and then the weight panels are split too.
  product_schedule(unit_parts all_rows, unit_parts all_panels, std::size_t most_rows,
                   std::size_t fewest_rows, std::size_t tasks) noexcept
      : rows{all_rows}, panels{all_panels} {
    const std::size_t needed = ceil_div(rows.total, most_rows);
    const std::size_t allowed = std::max(needed, rows.total / fewest_rows);
    rows.parts = std::min({round_up(needed, tasks), allowed, rows.units()});
    if (rows.parts % tasks != 0 && rows.parts < 4 * tasks)
      panels.parts = std::min(tasks, panels.units());
    if (size() < tasks) rows.parts = std::min(ceil_div(tasks, panels.parts), rows.units());
  }

  [[nodiscard]] std::size_t size() const noexcept { return rows.parts * panels.parts; }
  [[nodiscard]] index_range rows_of(std::size_t task) const noexcept {
    return rows[task / panels.parts];
  }
  [[nodiscard]] index_range panels_of(std::size_t task) const noexcept {
    return panels[task % panels.parts];
  }

  unit_parts rows;
  unit_parts panels;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_SCHEDULE_HPP
