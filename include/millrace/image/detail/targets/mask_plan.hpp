// Deferred crops, padding, resizes and flips of a mask, kept as one index map for each axis.
#ifndef MILLRACE_IMAGE_DETAIL_TARGETS_MASK_PLAN_HPP
#define MILLRACE_IMAGE_DETAIL_TARGETS_MASK_PLAN_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <span>
#include <vector>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/image/mask.hpp"

#define MILLRACE_KERNELS "millrace/image/detail/targets/mask_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// The source index of each output pixel along one axis. Padding occurs only at the two ends, and
/// between them the indices only rise or only fall.
class index_map {
 public:
  static constexpr std::int32_t padding = -1;

  void restart(std::size_t extent) {
    sources_.resize(extent);
    std::iota(sources_.begin(), sources_.end(), 0);
  }

  [[nodiscard]] const std::vector<std::int32_t>& sources() const noexcept { return sources_; }

  void crop(std::size_t offset, std::size_t extent) {
    remake(extent, [&](std::size_t at) { return sources_[offset + at]; });
  }

  void pad(std::size_t before, std::size_t after) {
    remake(before + sources_.size() + after, [&](std::size_t at) {
      return at - before < sources_.size() ? sources_[at - before] : padding;
    });
  }

  /// Nearest neighbour. The position is accumulated as in Pillow, so that ties round the same way.
  void resize(std::size_t extent) {
    const double step = static_cast<double>(sources_.size()) / static_cast<double>(extent);
    double centre = step / 2;
    remake(extent, [&](std::size_t) {
      const auto nearest = static_cast<std::size_t>(centre);
      centre += step;
      return sources_[std::min(nearest, sources_.size() - 1)];
    });
  }

  void flip() noexcept { std::reverse(sources_.begin(), sources_.end()); }

 private:
  template <class Source>
  void remake(std::size_t extent, const Source& source_of) {
    spare_.resize(extent);
    for (std::size_t at = 0; at < extent; ++at) spare_[at] = source_of(at);
    sources_.swap(spare_);
  }

  std::vector<std::int32_t> sources_;
  std::vector<std::int32_t> spare_;
};

/// Refers to the mask that is passed to `open`, and reuses its buffers for later masks.
class mask_plan {
 public:
  void open(const index_mask& mask, std::uint16_t fill) {
    fill_ = fill;
    restart(mask.values.data(), mask.size);
  }

  void close() noexcept { source_ = nullptr; }
  [[nodiscard]] bool is_open() const noexcept { return source_ != nullptr; }
  [[nodiscard]] std::uint16_t fill() const noexcept { return fill_; }
  [[nodiscard]] image_size size() const noexcept {
    return {x.sources().size(), y.sources().size()};
  }

  /// Writes the transformed mask, in rows that are `pitch` values apart.
  template <class Index>
  void write(Index* out, std::size_t pitch) const noexcept {
    const auto [width, height] = size();
    const std::int32_t* const columns = x.sources().data();
    std::size_t first = 0;
    std::size_t end = width;
    while (first < end && columns[first] == index_map::padding) ++first;
    while (first < end && columns[end - 1] == index_map::padding) --end;
    for (std::size_t row = 0; row < height; ++row, out += pitch) {
      const std::int32_t source_row = y.sources()[row];
      if (row != 0 && source_row == y.sources()[row - 1]) {
        std::copy_n(out - pitch, width, out);
      } else if (source_row == index_map::padding) {
        std::fill_n(out, width, fill_);
      } else {
        const std::uint16_t* const in =
            source_ + static_cast<std::size_t>(source_row) * source_width_;
        std::fill_n(out, first, fill_);
        pick(in, columns + first, end - first, out + first);
        std::fill_n(out + end, width - end, fill_);
      }
    }
  }

  /// Has `make` write a mask of `extent`, which becomes the source of later operations.
  template <class Make>
  std::uint16_t* replace(image_size extent, const Make& make) {
    auto* const next = buffers_[++swaps_ % 2].reserve<std::uint16_t>(extent.area());
    make(next);
    restart(next, extent);
    return next;
  }

  /// Carries out the deferred operations. The result is writable, and valid until the next one.
  std::uint16_t* materialize() {
    return replace(size(), [&](std::uint16_t* out) { write(out, size().width); });
  }

  index_map x;
  index_map y;

 private:
  template <class Index>
  void pick(const std::uint16_t* row, const std::int32_t* columns, std::size_t count,
            Index* out) const noexcept {
    const auto in_vectors = [&](auto target) {
      return pick_columns(target, {row, source_width_}, {columns, count}, out);
    };
    if (dispatch(in_vectors)) return;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < count; ++at) out[at] = row[columns[at]];
  }

  void restart(const std::uint16_t* source, image_size extent) {
    x.restart(extent.width);
    y.restart(extent.height);
    source_ = source;
    source_width_ = extent.width;
  }

  const std::uint16_t* source_ = nullptr;
  std::size_t source_width_ = 0;
  std::uint16_t fill_ = 0;
  std::array<scratch_buffer, 2> buffers_;  ///< Double buffering: one is read, the other written.
  std::size_t swaps_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TARGETS_MASK_PLAN_HPP
