// An int8 depthwise layer. Its sums are short, so the float32 kernels give them exactly.
#ifndef MILLRACE_CONV_DETAIL_INT8_DEPTHWISE_HPP
#define MILLRACE_CONV_DETAIL_INT8_DEPTHWISE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/conv/detail/int8/kernels.hpp"
#include "millrace/conv/detail/schedule.hpp"

namespace millrace::inline v1::detail {

/// Whether every sum is a whole number that a float holds.
inline bool suits_depthwise_bytes(const layer_geometry& layer) noexcept {
  return suits_depthwise_kernel(layer) && layer.taps() * 255 * 128 <= std::size_t{1} << 24U;
}

/// Takes a few planes at a time from bytes to floats, to sums and to the output, all within L1.
template <class... OnUse>
class depthwise_byte_job {
 public:
  depthwise_byte_job(const call_geometry& sizes, const depthwise_weights& weights, isa set,
                     const target_facts& facts)
      : floats_{sizes, false, weights, set, facts},
        set_{set},
        planes_{std::clamp<std::size_t>(
            facts.caches.l1 / 8 / (sizes.in.plane() + sizes.out.plane()), 1, rows_in_a_turn)},
        input_floats_{round_up(planes_ * sizes.in.plane(), cache_line)},
        pitch_{round_up(sizes.out.plane(), cache_line)} {}

  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return input_floats_ + 2 * planes_ * pitch_ + floats_.scratch_floats();
  }

  void run(const byte_call& call, const executor_ref& threads) const {
    const std::size_t across = ceil_div(call.groups, planes_);
    const std::size_t turns = call.in.images * across;
    const std::size_t tasks = std::min(turns, tasks_wanted(threads));
    run_with_scratch(threads, tasks, scratch_floats(), [&](std::size_t task, float* scratch) {
      const index_range part = even_part(turns, tasks, task);
      for (std::size_t turn = part.first; turn < part.end(); ++turn) {
        run(call, turn / across, even_part(call.groups, across, turn % across), scratch);
      }
    });
  }

 private:
  void run(const byte_call& call, std::size_t image, index_range channels, float* scratch) const {
    static constexpr std::array<float, rows_in_a_turn> no_bias{};
    float* const planes = scratch + input_floats_;
    float* const sums = planes + planes_ * pitch_;
    conv_call part{call,          {.input = scratch, .output = planes}, no_bias.data(), {}, false,
                   channels.first};
    part.in.images = part.out.images = 1;
    part.groups = part.in.channels = part.out.channels = channels.count;
    // The last vector is converted whole, so it must hold numbers.
    std::fill_n(planes + part.out.size(), pitch_ - part.out.plane(), 0.0F);
    byte_coding steps = call.input_coding;
    steps.scale = 1;
    const std::uint8_t* const input = static_cast<const std::uint8_t*>(call.input) +
                                      image * call.in.image() + channels.first * call.in.plane();
    dispatch(set_, [&](auto target) {
      dequantize_run(target, steps, input, part.in.size(), scratch);
      floats_.run(part, {0, channels.count * floats_.pieces_in_a_plane()}, sums + planes_ * pitch_);
      deliver_planes(target, call, image, channels, planes, reinterpret_cast<std::int32_t*>(sums),
                     pitch_);
    });
  }

  depthwise_job<OnUse...> floats_;
  isa set_;
  std::size_t planes_;
  std::size_t input_floats_;
  std::size_t pitch_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_DEPTHWISE_HPP
