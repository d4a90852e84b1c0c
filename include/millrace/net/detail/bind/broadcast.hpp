// Walking a tensor in runs, beside two others that are broadcast to its shape.
#ifndef MILLRACE_NET_DETAIL_BIND_BROADCAST_HPP
#define MILLRACE_NET_DETAIL_BIND_BROADCAST_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "millrace/conv/detail/tiling.hpp"
#include "millrace/core/error.hpp"
#include "millrace/net/detail/constant.hpp"

namespace millrace::inline v1::detail {

class broadcast {
 public:
  /// `count` consecutive elements of the full shape. In each operand they are consecutive too
  /// (a step of 1), or all the same element (a step of 0).
  struct run {
    std::size_t first;
    std::size_t count;
    std::array<std::size_t, 2> offsets;
    std::array<std::size_t, 2> steps;
  };

  broadcast(const dims& a, const dims& b) : shape_(std::max(a.size(), b.size())) {
    std::array<std::size_t, 2> strides{1, 1};
    for (std::size_t back = 1; back <= shape_.size(); ++back) {
      const auto extent_of = [&](const dims& shape) {
        return back <= shape.size() ? shape[shape.size() - back] : 1;
      };
      const std::array extents{extent_of(a), extent_of(b)};
      if (extents[0] != extents[1] && extents[0] != 1 && extents[1] != 1) {
        fail(errc::mismatch, "shapes ", shape_text(a), " and ", shape_text(b), " do not broadcast");
      }
      const std::size_t extent = extents[0] == 1 ? extents[1] : extents[0];
      shape_[shape_.size() - back] = extent;
      add_axis({extent, {extents[0] == 1 ? 0 : strides[0], extents[1] == 1 ? 0 : strides[1]}});
      strides = {strides[0] * extents[0], strides[1] * extents[1]};
    }
    if (axes_.empty()) axes_.push_back({1, {0, 0}});
  }

  [[nodiscard]] const dims& shape() const noexcept { return shape_; }

  /// How many equal slices of the full shape have no element of the second operand in common.
  [[nodiscard]] std::size_t separate_slices() const noexcept {
    return axes_.back().strides[1] == 0 ? 1 : axes_.back().extent;
  }

  /// Calls `visit(run)` to cover `elements` of the full shape, in order.
  template <class Visit>
  void for_each_run(index_range elements, const Visit& visit) const {
    const axis& inner = axes_.front();
    for (std::size_t first = elements.first; first < elements.end();) {
      run next{first,
               std::min(inner.extent - first % inner.extent, elements.end() - first),
               {},
               inner.strides};
      std::size_t rest = first;
      for (const axis& each : axes_) {
        next.offsets[0] += rest % each.extent * each.strides[0];
        next.offsets[1] += rest % each.extent * each.strides[1];
        rest /= each.extent;
      }
      visit(next);
      first += next.count;
    }
  }

 private:
  struct axis {
    std::size_t extent;
    std::array<std::size_t, 2> strides;
  };

  // Axes that both operands cross alike are merged, which makes the runs long.
  void add_axis(const axis& outer) {
    if (outer.extent == 1) return;
    const auto continues = [&](std::size_t i) {
      return outer.strides[i] == axes_.back().strides[i] * axes_.back().extent;
    };
    if (!axes_.empty() && continues(0) && continues(1)) {
      axes_.back().extent *= outer.extent;
    } else {
      axes_.push_back(outer);
    }
  }

  dims shape_;
  std::vector<axis> axes_;  // Innermost first.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_BIND_BROADCAST_HPP
