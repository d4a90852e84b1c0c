// A mask's way through crops, padding, resizes and flips, which only rearrange its rows and
// columns.
#ifndef MILLRACE_IMAGE_DETAIL_TARGETS_MASK_PLAN_HPP
#define MILLRACE_IMAGE_DETAIL_TARGETS_MASK_PLAN_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/image/mask.hpp"

namespace millrace::inline v1::detail {

/// For each pixel along one axis, where it is in the source. Padding can only be at the ends.
class axis_picks {
 public:
  static constexpr std::int32_t padding = -1;

  void restart(std::size_t extent) {
    picks_.resize(extent);
    std::iota(picks_.begin(), picks_.end(), 0);
  }

  [[nodiscard]] const std::vector<std::int32_t>& picks() const noexcept { return picks_; }

  void crop(std::size_t offset, std::size_t extent) {
    remake(extent, [&](std::size_t at) { return picks_[offset + at]; });
  }

  void pad(std::size_t before, std::size_t after) {
    remake(before + picks_.size() + after, [&](std::size_t at) {
      return at - before < picks_.size() ? picks_[at - before] : padding;
    });
  }

  /// Takes the pixel under each new one's middle. It adds up as Pillow does, to break ties alike.
  void resize(std::size_t extent) {
    const double step = static_cast<double>(picks_.size()) / static_cast<double>(extent);
    double middle = step / 2;
    remake(extent, [&](std::size_t) {
      const auto under = static_cast<std::size_t>(middle);
      middle += step;
      return picks_[std::min(under, picks_.size() - 1)];
    });
  }

  void flip() noexcept { std::reverse(picks_.begin(), picks_.end()); }

 private:
  template <class Pick>
  void remake(std::size_t extent, const Pick& pick) {
    spare_.resize(extent);
    for (std::size_t at = 0; at < extent; ++at) spare_[at] = pick(at);
    picks_.swap(spare_);
  }

  std::vector<std::int32_t> picks_;
  std::vector<std::int32_t> spare_;
};

/// Refers to the mask that it is opened on, and keeps its memory from one to the next.
class mask_plan {
 public:
  void open(const index_mask& mask, std::uint16_t fill) {
    fill_ = fill;
    restart(mask.values.data(), mask.size);
  }

  void close() noexcept { source_ = nullptr; }
  [[nodiscard]] bool is_open() const noexcept { return source_ != nullptr; }
  [[nodiscard]] std::uint16_t fill() const noexcept { return fill_; }
  [[nodiscard]] image_size size() const noexcept { return {x.picks().size(), y.picks().size()}; }

  /// Writes the mask as it is now, in rows that are `pitch` values apart.
  template <class Index>
  void write(Index* out, std::size_t pitch) const noexcept {
    const auto [width, height] = size();
    const std::int32_t* const columns = x.picks().data();
    std::size_t first = 0;
    std::size_t end = width;
    while (first < end && columns[first] == axis_picks::padding) ++first;
    while (first < end && columns[end - 1] == axis_picks::padding) --end;
    for (std::size_t row = 0; row < height; ++row, out += pitch) {
      const std::int32_t pick = y.picks()[row];
      if (row != 0 && pick == y.picks()[row - 1]) {
        std::copy_n(out - pitch, width, out);
      } else if (pick == axis_picks::padding) {
        std::fill_n(out, width, fill_);
      } else {
        const std::uint16_t* const in = source_ + static_cast<std::size_t>(pick) * source_width_;
        std::fill_n(out, first, fill_);
#pragma GCC unroll 4
        for (std::size_t at = first; at < end; ++at) out[at] = in[columns[at]];
        std::fill_n(out + end, width - end, fill_);
      }
    }
  }

  /// Goes on from a mask of `extent` that `make` writes, and returns it.
  template <class Make>
  std::uint16_t* replace(image_size extent, const Make& make) {
    auto* const next = settled_[++times_settled_ % 2].reserve<std::uint16_t>(extent.area());
    make(next);
    restart(next, extent);
    return next;
  }

  /// The mask as it is now, to read or to change, until the next operation.
  std::uint16_t* settle() {
    return replace(size(), [&](std::uint16_t* out) { write(out, size().width); });
  }

  axis_picks x;
  axis_picks y;

 private:
  void restart(const std::uint16_t* source, image_size extent) {
    x.restart(extent.width);
    y.restart(extent.height);
    source_ = source;
    source_width_ = extent.width;
  }

  const std::uint16_t* source_ = nullptr;
  std::size_t source_width_ = 0;
  std::uint16_t fill_ = 0;
  std::array<scratch_buffer, 2> settled_;  ///< They take turns, so one can be made from the other.
  std::size_t times_settled_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TARGETS_MASK_PLAN_HPP
