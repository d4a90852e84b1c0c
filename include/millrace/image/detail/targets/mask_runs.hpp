// Building, checking and walking the runs of an instance mask.
#ifndef MILLRACE_IMAGE_DETAIL_TARGETS_MASK_RUNS_HPP
#define MILLRACE_IMAGE_DETAIL_TARGETS_MASK_RUNS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <vector>

#include "millrace/core/detail/simd.hpp"
#include "millrace/core/error.hpp"
#include "millrace/image/instance_mask.hpp"

#define MILLRACE_KERNELS "millrace/image/detail/targets/change_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// Leaves room for a position one row or column past the last.
inline void check_run_limit(image_size size) {
  if (std::max(size.width, size.height) < UINT32_MAX &&
      (size.width + 1) * (size.height + 1) <= UINT32_MAX) {
    return;
  }
  fail(errc::limit_exceeded, "an instance mask of ", size, " is over the limit of 2^32 pixels");
}

inline void check_runs(const instance_mask& mask) {
  check_run_limit(mask.size);
  const std::vector<std::uint32_t>& edges = mask.edges;
  if (edges.size() % 2 != 0 || (!edges.empty() && edges.back() > mask.size.area()) ||
      std::adjacent_find(edges.begin(), edges.end(), std::greater_equal{}) != edges.end()) {
    fail(errc::corrupt, "the runs of an instance mask do not rise in pairs within ", mask.size);
  }
}

inline void check_mask_size(image_size mask, image_size image) {
  if (mask == image) return;
  fail(errc::mismatch, "an instance mask is ", mask, ", but the image is ", image);
}

inline void check_mask(const instance_mask& mask, image_size image) {
  check_mask_size(mask.size, image);
  check_runs(mask);
}

/// Appends an edge that is not before the last one. Two edges in one place cancel.
inline void toggle(std::vector<std::uint32_t>& edges, std::size_t position) {
  if (!edges.empty() && edges.back() == position) return edges.pop_back();
  edges.push_back(static_cast<std::uint32_t>(position));
}

/// Calls `visit(y, begin, end)` for each row's part of each run, in reading order.
template <class Visit>
void for_each_span(const instance_mask& mask, const Visit& visit) {
  const std::size_t width = mask.size.width;
  for (std::size_t at = 0; at + 1 < mask.edges.size(); at += 2) {
    const std::size_t end = mask.edges[at + 1];
    for (std::size_t begin = mask.edges[at], y = begin / width; begin < end; begin = ++y * width) {
      visit(y, begin - y * width, std::min(end - y * width, width));
    }
  }
}

/// Calls `visit(position, before, after)` wherever a value differs from the one before it. Zeros
/// are taken to lie before and after the values.
template <class Value, class Visit>
void for_each_change(std::span<const Value> values, const Visit& visit) {
  std::vector<std::uint32_t> changes;
  dispatch([&](auto target) { find_changes(target, values, changes); });
  Value last = 0;
  for (const std::uint32_t position : changes) {
    visit(position, last, values[position]);
    last = values[position];
  }
  if (last != 0) visit(values.size(), last, Value{0});
}

/// The mask whose runs down the columns have the edges `down`. A row has an edge wherever a column
/// differs from the one on its left, so the work is in proportion to the outline, not the area.
inline instance_mask from_column_runs(const std::vector<std::uint32_t>& down, image_size size) {
  const auto height = static_cast<std::uint32_t>(size.height);
  std::vector<std::uint32_t> shifted = down;
  for (std::uint32_t& edge : shifted) edge += height;
  instance_mask differing{{size.height, size.width + 1}};  // Transposed.
  std::set_symmetric_difference(down.begin(), down.end(), shifted.begin(), shifted.end(),
                                std::back_inserter(differing.edges));
  std::vector<std::uint32_t> across;
  for_each_span(differing, [&](std::size_t x, std::size_t top, std::size_t bottom) {
    for (std::size_t y = top; y < bottom; ++y) {
      across.push_back(static_cast<std::uint32_t>(y * size.width + x));
    }
  });
  std::sort(across.begin(), across.end());
  instance_mask mask{size};
  for (const std::uint32_t edge : across) toggle(mask.edges, edge);
  return mask;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TARGETS_MASK_RUNS_HPP
