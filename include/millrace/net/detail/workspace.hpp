// Lays a call's intermediate tensors out in one block of memory, reusing what is no longer needed.
#ifndef MILLRACE_NET_DETAIL_WORKSPACE_HPP
#define MILLRACE_NET_DETAIL_WORKSPACE_HPP

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// A tensor that one step writes and later ones read.
struct buffer_need {
  std::size_t bytes;
  std::size_t first_step;
  std::size_t last_step;
  std::optional<std::size_t> may_replace = {};  ///< An earlier buffer, if this step is its last.
  std::size_t offset = 0;
};

/// Gives each buffer the lowest free offset, which also keeps the network in the same cache lines.
/// They must be in order of their first step. Returns the bytes needed in all.
template <class... OnUse>
std::size_t lay_out(std::vector<buffer_need>& buffers) {
  std::map<std::size_t, const buffer_need*> live;  // By offset.
  const auto room = [](const buffer_need& buffer) {
    return round_up(std::max<std::size_t>(buffer.bytes, 1), cache_line);
  };
  std::size_t total = 0;
  for (buffer_need& next : buffers) {
    std::erase_if(live,
                  [&](const auto& entry) { return entry.second->last_step < next.first_step; });
    if (next.may_replace && buffers[*next.may_replace].last_step == next.first_step) {
      next.offset = buffers[*next.may_replace].offset;
    } else {
      for (const auto& [offset, taken] : live) {
        if (next.offset + room(next) <= offset) break;
        next.offset = offset + room(*taken);
      }
    }
    live[next.offset] = &next;
    total = std::max(total, next.offset + room(next));
  }
  return total;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_WORKSPACE_HPP
