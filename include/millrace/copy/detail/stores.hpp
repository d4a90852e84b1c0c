// Copying and filling one range on one thread, through the caches or past them.
#ifndef MILLRACE_COPY_DETAIL_STORES_HPP
#define MILLRACE_COPY_DETAIL_STORES_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "millrace/copy/detail/writes.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/core/memory.hpp"

// After simd.hpp, which says what is missing if Highway is.
#include <hwy/cache_control.h>

#define MILLRACE_KERNELS "millrace/copy/detail/line_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// A range as the bytes before its first whole cache line, those lines, and the bytes after.
struct line_split {
  line_split(const std::byte* first, std::size_t bytes) noexcept
      : lead{std::min(bytes, -reinterpret_cast<std::uintptr_t>(first) % cache_line)},
        lines{(bytes - lead) / cache_line},
        tail_start{lead + lines * cache_line} {}

  std::size_t lead;
  std::size_t lines;
  std::size_t tail_start;
};

/// The ranges do not overlap. After streaming, call `finish_streaming`.
inline void copy_range(std::byte* to, const std::byte* from, std::size_t bytes, bool streaming) {
  // From here up to about the size of L2, glibc's memcpy is `rep movsb`. On Zen 3 that is several
  // times slower when the two addresses differ by a few bytes within a page.
  constexpr std::size_t rep_movsb_from = 2048;
  if (!streaming && bytes < rep_movsb_from) {
    std::memcpy(to, from, bytes);
    return;
  }
  const line_split split{to, bytes};
  std::memcpy(to, from, split.lead);
  const auto write_lines = [&](auto stores) {
    dispatch([&](auto target) {
      copy_lines(target, stores, to + split.lead, from + split.lead, split.lines);
    });
  };
  streaming ? write_lines(std::true_type{}) : write_lines(std::false_type{});
  std::memcpy(to + split.tail_start, from + split.tail_start, bytes - split.tail_start);
}

/// Orders this thread's streaming stores before whatever it does next.
inline void finish_streaming() noexcept { hwy::FlushStream(); }

/// A value whose size divides 16, repeated without end.
class fill_pattern {
 public:
  static constexpr std::size_t period = fill_period;

  explicit fill_pattern(std::span<const std::byte> value) noexcept {
    for (std::size_t at = 0; at < bytes_.size(); at += value.size()) {
      std::memcpy(&bytes_[at], value.data(), value.size());
    }
  }

  /// Writes the part of the repetition that starts `offset` bytes in.
  void write(std::byte* to, std::size_t offset, std::size_t bytes, bool streaming) const {
    const line_split split{to, bytes};
    std::memcpy(to, from(offset), split.lead);
    const auto write_lines = [&](auto stores) {
      dispatch([&](auto target) {
        alignas(period) std::array<std::byte, period> vector;
        std::memcpy(vector.data(), from(offset + split.lead), period);
        fill_lines(target, stores, to + split.lead, vector.data(), split.lines);
      });
    };
    streaming ? write_lines(std::true_type{}) : write_lines(std::false_type{});
    std::memcpy(to + split.tail_start, from(offset + split.tail_start), bytes - split.tail_start);
  }

 private:
  [[nodiscard]] const std::byte* from(std::size_t offset) const noexcept {
    return &bytes_[offset % period];
  }

  std::array<std::byte, cache_line + period> bytes_{};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COPY_DETAIL_STORES_HPP
