// Shares one call of a layer among threads. No cut made here changes the order of any sum.
#ifndef MILLRACE_CONV_DETAIL_SCHEDULE_HPP
#define MILLRACE_CONV_DETAIL_SCHEDULE_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/kernels.hpp"
#include "millrace/conv/detail/tasks.hpp"
#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

/// For sparse and dense weights, of either precision.
template <class Call, class Weights>
void run_tiles(const Call& call, const Weights& weights, isa set, const executor_ref& threads) {
  const auto& cuts = weights.cuts();
  const tiling tiles{call.out, cuts.pitch / cuts.tile_vectors, cuts.tile_vectors};
  // Tasks that split a tile's bands each pack its panels, so split only when tiles are too few.
  const std::size_t tiles_in_all = call.groups * tiles.size();
  const std::size_t band_parts = std::clamp(ceil_div(2 * threads.concurrency() - 1, tiles_in_all),
                                            ceil_div(cuts.bands, cuts.bands_at_once), cuts.bands);
  const std::size_t tile_parts =
      std::min(tiles.size(), ceil_div(tasks_wanted(threads, 16), call.groups * band_parts));

  const auto run = [&](std::size_t index, float* scratch) {
    const tile_task task{
        .group = index / (tile_parts * band_parts),
        .tiles = even_part(tiles.size(), tile_parts, index % tile_parts),
        .bands = even_part(cuts.bands, band_parts, index / tile_parts % band_parts)};
    dispatch(set, [&](auto target) { convolve(target, call, weights, tiles, task, scratch); });
  };
  run_with_scratch(threads, call.groups * band_parts * tile_parts, cuts.scratch_floats(), run);
}

/// A call of a depthwise layer, in pieces that are whole planes or strips of them.
class depthwise_job {
 public:
  depthwise_job(const call_geometry& sizes, bool has_residual, const depthwise_weights& weights,
                isa set, const target_facts& facts)
      : weights_{weights},
        set_{set},
        stage_{sizes, facts},
        whole_planes_{!has_residual && takes_whole_planes(sizes, weights, facts)},
        scratch_floats_{whole_planes_ ? sizes.in.plane() + 2 * depthwise_margin(sizes, facts)
                                      : stage_.scratch_floats()} {}

  [[nodiscard]] std::size_t scratch_floats() const noexcept { return scratch_floats_; }

  void run(const conv_call& call, const executor_ref& threads) const {
    const std::size_t pieces = call.in.images * call.groups * (whole_planes_ ? 1 : stage_.strips);
    run_in_parts(threads, pieces, scratch_floats_, [&](index_range part, float* scratch) {
      dispatch(set_, [&](auto target) {
        if (whole_planes_) return convolve_planes(target, call, weights_, part, scratch);
        convolve(target, call, weights_, stage_, part, scratch);
      });
    });
  }

 private:
  const depthwise_weights& weights_;
  isa set_;
  depthwise_stage stage_;
  bool whole_planes_;
  std::size_t scratch_floats_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_SCHEDULE_HPP
