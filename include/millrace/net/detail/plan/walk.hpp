// Walks an output and up to three inputs of any strides, in blocks of rows.
#ifndef MILLRACE_NET_DETAIL_PLAN_WALK_HPP
#define MILLRACE_NET_DETAIL_PLAN_WALK_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "millrace/net/detail/plan/step.hpp"

namespace millrace::inline v1::detail {

class strided_walk {
 public:
  /// An offset or a stride for each tensor, in elements: the output first, then the inputs.
  using offsets = std::array<std::ptrdiff_t, 4>;

  struct axis {
    std::size_t extent = 1;
    offsets strides = {};
  };

  /// `tensors` all have one shape, and the first is the output.
  explicit strided_walk(const std::vector<operand>& tensors) {
    const axis_order order = tensors[0].order();
    for (std::size_t i = order.size(); i-- > 0;) {
      axis next{tensors[0].shape[order[i]]};
      for (std::size_t t = 0; t < tensors.size(); ++t)
        next.strides[t] = tensors[t].strides[order[i]];
      add(next);
    }
    // The output's columns must be contiguous, so a strided innermost axis becomes the rows.
    if (!axes_.empty() && axes_[0].strides[0] != 1) axes_.emplace(axes_.begin());
    axes_.resize(std::max<std::size_t>(axes_.size(), 2));
  }

  [[nodiscard]] const axis& columns() const noexcept { return axes_[0]; }
  [[nodiscard]] const axis& rows() const noexcept { return axes_[1]; }

  /// If the first input's columns are strided, makes its contiguous axis the rows.
  void choose_rows_for_transposing() {
    const auto is_contiguous = [](const axis& each) { return each.strides[1] == 1; };
    const auto found = std::find_if(axes_.begin(), axes_.end(), is_contiguous);
    if (found != axes_.begin() && found != axes_.end() && columns().strides[1] != 0)
      std::swap(*found, axes_[1]);
  }

  /// Calls `visit(start, rows, columns)` for blocks that cover everything, on the step's threads.
  void for_each_block(const step_context& step,
                      function_ref<void(const offsets&, std::size_t, std::size_t)> visit) const {
    std::size_t lines = 1;
    for (const axis& each : std::span{axes_}.subspan(1)) lines *= each.extent;
    const auto cover = [&](index_range some, index_range part) {
      for (std::size_t line = some.first; line < some.end();) {
        offsets start{};
        advance(start, columns(), part.first);
        std::size_t rest = line;
        for (const axis& each : std::span{axes_}.subspan(1)) {
          advance(start, each, rest % each.extent);
          rest /= each.extent;
        }
        const std::size_t count = std::min(rows().extent - line % rows().extent, some.end() - line);
        visit(start, count, part.count);
        line += count;
      }
    };
    if (lines >= tasks_wanted(step.threads)) {
      step.share(lines, columns().extent, [&](index_range some) {
        cover(some, {0, columns().extent});
      });
    } else {
      step.share(columns().extent, lines, [&](index_range part) { cover({0, lines}, part); });
    }
  }

 private:
  static void advance(offsets& start, const axis& along, std::size_t count) noexcept {
    for (std::size_t t = 0; t < start.size(); ++t)
      start[t] += along.strides[t] * static_cast<std::ptrdiff_t>(count);
  }

  // Merges axes that are adjacent in every tensor, which makes the runs long.
  void add(const axis& outer) {
    if (outer.extent == 1) return;
    offsets onward{};
    if (!axes_.empty()) advance(onward, axes_.back(), axes_.back().extent);
    if (!axes_.empty() && onward == outer.strides) {
      axes_.back().extent *= outer.extent;
    } else {
      axes_.push_back(outer);
    }
  }

  std::vector<axis> axes_;  // Innermost first.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_WALK_HPP
