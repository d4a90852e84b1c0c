// Deferred crops, padding, resizes and flips of instance masks, carried out on their runs.
#ifndef MILLRACE_IMAGE_DETAIL_TARGETS_INSTANCE_PLAN_HPP
#define MILLRACE_IMAGE_DETAIL_TARGETS_INSTANCE_PLAN_HPP

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "millrace/image/detail/targets/mask_plan.hpp"
#include "millrace/image/detail/targets/mask_runs.hpp"

namespace millrace::inline v1::detail {

/// Lets `move` change masks as it would an `index_mask` whose padding is 0. Sixteen masks go at
/// once, each as one bit of the indices.
template <class Move>
void move_as_bit_planes(std::span<instance_mask> masks, const Move& move) {
  constexpr std::size_t bits = 16;
  for (std::size_t first = 0; first < masks.size(); first += bits) {
    const auto group = masks.subspan(first, std::min(bits, masks.size() - first));
    index_mask planes{group[0].size, std::vector<std::uint16_t>(group[0].size.area()), bits};
    for (std::size_t bit = 0; bit < group.size(); ++bit) {
      for_each_span(group[bit], [&](std::size_t y, std::size_t begin, std::size_t end) {
        std::uint16_t* const row = planes.values.data() + y * planes.size.width;
        for (std::size_t x = begin; x < end; ++x) row[x] |= static_cast<std::uint16_t>(1U << bit);
      });
    }
    move(planes);
    check_run_limit(planes.size);
    for (instance_mask& mask : group) mask = {planes.size};
    const auto split = [&](std::size_t position, unsigned before, unsigned after) {
      for (unsigned changed = before ^ after; changed != 0; changed &= changed - 1) {
        toggle(group[static_cast<std::size_t>(std::countr_zero(changed))].edges, position);
      }
    };
    for_each_change<std::uint16_t>(planes.values, split);
  }
}

/// The inverse of an `index_map`: which outputs show a range of the source.
class range_map {
 public:
  void invert(const index_map& map, std::size_t source_extent) {
    const std::vector<std::int32_t>& sources = map.sources();
    const auto is_shown = [](std::int32_t source) { return source != index_map::padding; };
    const auto first = std::find_if(sources.begin(), sources.end(), is_shown);
    const auto end = std::find_if_not(first, sources.end(), is_shown);
    is_flipped_ = first != end && *first > *(end - 1);
    origin_ = static_cast<std::size_t>((is_flipped_ ? end : first) - sources.begin());
    outputs_before_.assign(source_extent + 1, 0);
    for (auto at = first; at != end; ++at) ++outputs_before_[static_cast<std::size_t>(*at) + 1];
    std::partial_sum(outputs_before_.begin(), outputs_before_.end(), outputs_before_.begin());
  }

  [[nodiscard]] bool is_flipped() const noexcept { return is_flipped_; }

  [[nodiscard]] std::pair<std::size_t, std::size_t> operator()(std::size_t begin,
                                                               std::size_t end) const noexcept {
    if (is_flipped_) return {origin_ - outputs_before_[end], origin_ - outputs_before_[begin]};
    return {origin_ + outputs_before_[begin], origin_ + outputs_before_[end]};
  }

 private:
  std::vector<std::size_t> outputs_before_;  // How many outputs show a source index below each.
  std::size_t origin_ = 0;
  bool is_flipped_ = false;
};

/// Gives each mask the pixels that a `mask_plan` would, in time proportional to its runs.
class instance_plan {
 public:
  void close() noexcept { is_open_ = false; }
  [[nodiscard]] bool is_open() const noexcept { return is_open_; }
  [[nodiscard]] std::size_t count() const noexcept { return is_open_ ? masks_.size() : 0; }

  void open(const std::vector<instance_mask>& masks, image_size size) {
    for (const instance_mask& mask : masks) check_mask(mask, size);
    masks_ = masks;
    restart(size);
  }

  /// Writes the transformed masks to `into`, skipping each position that `is_kept` rejects.
  template <class Test>
  void read(const Test& is_kept, std::vector<instance_mask>& into) const {
    if (!is_open_) return into.clear();
    check_run_limit(size());
    columns_.invert(x, source_size_.width);
    rows_.invert(y, source_size_.height);
    std::size_t kept = 0;
    for (std::size_t at = 0; at < masks_.size(); ++at) {
      if (!is_kept(at)) continue;
      if (kept == into.size()) into.emplace_back();
      resample(masks_[at], into[kept++]);
    }
    into.resize(kept);
  }

  /// For warps, which need pixels: `move` transforms a `mask_plan` of bit planes to the size `to`.
  template <class Move>
  void move_pixels(image_size to, const Move& move) {
    if (!is_open_) return;
    apply_maps();
    mask_plan plan;
    move_as_bit_planes(masks_, [&](index_mask& planes) {
      plan.open(planes, 0);
      move(plan);
      planes.size = to;
      planes.values.resize(to.area());
      plan.write(planes.values.data(), to.width);
    });
    restart(to);
  }

  /// Adds the masks of `other`, whose image lies at `place` in this one of `extent`.
  void paste(instance_plan other, const rectangle& place, image_size extent) {
    if (!other.is_open_) return;
    if (!is_open_) open({}, extent);
    apply_maps();
    other.x.pad(place.left, extent.width - place.right());
    other.y.pad(place.top, extent.height - place.bottom());
    other.apply_maps();
    for (instance_mask& mask : other.masks_) masks_.push_back(std::move(mask));
  }

  index_map x;
  index_map y;

 private:
  /// Columns of the output that show a part of one row of the source.
  struct moved_span {
    std::size_t source_row;
    std::size_t begin;
    std::size_t end;
  };

  [[nodiscard]] image_size size() const noexcept {
    return {x.sources().size(), y.sources().size()};
  }

  void restart(image_size extent) {
    is_open_ = true;
    source_size_ = extent;
    x.restart(extent.width);
    y.restart(extent.height);
  }

  void apply_maps() {
    read([](std::size_t) { return true; }, spare_);
    masks_.swap(spare_);
    restart(size());
  }

  void resample(const instance_mask& from, instance_mask& to) const {
    spans_.clear();
    for_each_span(from, [&](std::size_t row, std::size_t begin, std::size_t end) {
      const auto [left, right] = columns_(begin, end);
      if (left != right) spans_.push_back({row, left, right});
    });
    if (rows_.is_flipped()) std::reverse(spans_.begin(), spans_.end());
    to.size = size();
    to.edges.clear();
    for (auto first = spans_.begin(), end = first; first != spans_.end(); first = end) {
      const std::size_t source_row = first->source_row;
      while (end != spans_.end() && end->source_row == source_row) ++end;
      if (rows_.is_flipped() != columns_.is_flipped()) std::reverse(first, end);
      const auto [top, bottom] = rows_(source_row, source_row + 1);
      for (std::size_t row = top; row < bottom; ++row) {
        for (auto each = first; each != end; ++each) {
          toggle(to.edges, row * to.size.width + each->begin);
          toggle(to.edges, row * to.size.width + each->end);
        }
      }
    }
  }

  bool is_open_ = false;
  image_size source_size_;
  std::vector<instance_mask> masks_;
  std::vector<instance_mask> spare_;
  mutable range_map columns_;  // These three are working memory.
  mutable range_map rows_;
  mutable std::vector<moved_span> spans_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TARGETS_INSTANCE_PLAN_HPP
