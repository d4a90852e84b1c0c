// Allocates a call's intermediate tensors in one workspace, and reuses the memory of dead ones.
#ifndef MILLRACE_NET_DETAIL_PLAN_WORKSPACE_HPP
#define MILLRACE_NET_DETAIL_PLAN_WORKSPACE_HPP

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// A tensor that one step writes and later ones read.
struct buffer_need {
  std::size_t bytes;
  std::size_t first_step;
  std::size_t last_step;
  std::optional<std::size_t> may_replace = {};  ///< Reused if it dies in `first_step`.
  std::optional<std::size_t> parent = {};       ///< A later buffer, of which this one is a part.
  std::size_t offset = 0;                       ///< Relative to any parent, until `lay_out`.
};

/// The free list of a workspace that can grow at its end.
template <class... OnUse>
class free_space {
 public:
  /// Best fit, which keeps the network in the same cache lines.
  std::size_t take(std::size_t bytes) {
    const auto fitting = by_size_.lower_bound({bytes, 0});
    if (fitting == by_size_.end()) {
      most_ = std::max(most_, end_ += bytes);
      return end_ - bytes;
    }
    const auto [size, offset] = *fitting;
    remove(by_offset_.find(offset));
    if (size > bytes) add(offset + bytes, size - bytes);
    return offset;
  }

  void give_back(std::size_t offset, std::size_t bytes) {
    if (const auto after = by_offset_.find(offset + bytes); after != by_offset_.end())
      bytes += remove(after);
    if (auto before = by_offset_.lower_bound(offset); before != by_offset_.begin()) {
      --before;
      if (before->first + before->second == offset) {
        offset = before->first;
        bytes += remove(before);
      }
    }
    if (offset + bytes != end_) return add(offset, bytes);
    end_ = offset;
  }

  [[nodiscard]] std::size_t most() const noexcept { return most_; }

 private:
  void add(std::size_t offset, std::size_t size) {
    by_offset_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  std::size_t remove(std::map<std::size_t, std::size_t>::iterator gap) {
    const std::size_t size = gap->second;
    by_size_.erase({size, gap->first});
    by_offset_.erase(gap);
    return size;
  }

  std::map<std::size_t, std::size_t> by_offset_;
  std::set<std::pair<std::size_t, std::size_t>> by_size_;
  std::size_t end_ = 0;
  std::size_t most_ = 0;
};

/// Gives each buffer its offset, and returns the bytes needed in all.
template <class... OnUse>
std::size_t lay_out(std::vector<buffer_need>& buffers) {
  using step_and_buffer = std::pair<std::size_t, std::size_t>;
  std::set<step_and_buffer> by_start;
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const buffer_need& each = buffers[index];
    if (each.parent) {
      buffer_need& whole = buffers[*each.parent];
      whole.first_step = std::min(whole.first_step, each.first_step);
      whole.last_step = std::max(whole.last_step, each.last_step);
    } else {
      by_start.emplace(each.first_step, index);
    }
  }
  const auto room = [](const buffer_need& buffer) {
    return round_up(std::max<std::size_t>(buffer.bytes, 1), cache_line);
  };
  free_space<OnUse...> space;
  std::set<step_and_buffer> live;  // By their last step.
  for (const auto& [step, index] : by_start) {
    for (; !live.empty() && live.begin()->first < step; live.erase(live.begin())) {
      const buffer_need& dead = buffers[live.begin()->second];
      space.give_back(dead.offset, room(dead));
    }
    buffer_need& next = buffers[index];
    const bool replaces = next.may_replace && live.erase({step, *next.may_replace}) != 0;
    next.offset = replaces ? buffers[*next.may_replace].offset : space.take(room(next));
    live.emplace(next.last_step, index);
  }
  for (std::size_t index = buffers.size(); index-- > 0;) {
    if (buffers[index].parent) buffers[index].offset += buffers[*buffers[index].parent].offset;
  }
  return space.most();
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_WORKSPACE_HPP
