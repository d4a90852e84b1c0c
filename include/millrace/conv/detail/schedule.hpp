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

template <class Weights>
void run_kernel(const conv_call& call, const Weights& weights, isa set, const target_facts& facts,
                const executor_ref& threads) {
  const blocking& cuts = weights.cuts();
  const tiling tiles{call.out, facts.lanes, cuts.tile_vectors};
  // Bands that are parted pack the same panels twice, so they are parted only for want of tiles.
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

template <class... OnUse>
void run_kernel(const conv_call& call, const depthwise_weights& weights, isa set,
                const target_facts& facts, const executor_ref& threads) {
  if (call.residual == nullptr && takes_whole_planes(call, weights, facts)) {
    const std::size_t planes = call.in.images * call.groups;
    const std::size_t tasks = std::min(planes, tasks_wanted(threads));
    return run_with_scratch(threads, tasks, call.in.plane() + 2 * depthwise_margin(call, facts),
                            [&](std::size_t index, float* scratch) {
                              dispatch(set, [&](auto target) {
                                convolve_planes(target, call, weights,
                                                even_part(planes, tasks, index), scratch);
                              });
                            });
  }
  const depthwise_stage stage{call, facts};
  const std::size_t strips = call.in.images * call.groups * stage.strips;
  const std::size_t tasks = std::min(strips, tasks_wanted(threads));
  run_with_scratch(threads, tasks, stage.scratch_floats(), [&](std::size_t index, float* scratch) {
    dispatch(set, [&](auto target) {
      convolve(target, call, weights, stage, even_part(strips, tasks, index), scratch);
    });
  });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_SCHEDULE_HPP
