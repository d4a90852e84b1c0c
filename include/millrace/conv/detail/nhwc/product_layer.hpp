// A channels-last layer that is a matrix product: dense, skipping zero inputs, or by Winograd.
#ifndef MILLRACE_CONV_DETAIL_NHWC_PRODUCT_LAYER_HPP
#define MILLRACE_CONV_DETAIL_NHWC_PRODUCT_LAYER_HPP

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "millrace/conv/detail/cost_model.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/nhwc/kernels.hpp"
#include "millrace/conv/detail/nhwc/layer.hpp"
#include "millrace/conv/detail/nhwc/schedule.hpp"
#include "millrace/conv/detail/tasks.hpp"

namespace millrace::inline v1::detail {

class nhwc_product_layer final : public nhwc_layer {
 public:
  nhwc_product_layer(const layer_geometry& geometry, const float* oihw, std::span<const float> bias,
                     const target_facts& facts)
      : choice_{geometry, oihw, std::nullopt},
        facts_{facts},
        costs_{geometry, choice_.non_zeros, facts},
        is_finite_{
            std::all_of(oihw, oihw + geometry.weights(), [](float w) { return std::isfinite(w); })},
        weights_{oihw, geometry, facts},
        bias_(bias.begin(), bias.end()),
        zeros_(geometry.groups * geometry.channels + strip_vectors * facts.lanes) {
    bias_.resize(geometry.groups * geometry.rows +
                 facts.lanes);  // A last vector reads past the end.
  }

  ~nhwc_product_layer() override { delete winograd_weights_.load(); }

  [[nodiscard]] const layer_geometry& geometry() const noexcept override {
    return choice_.geometry;
  }
  [[nodiscard]] bool is_depthwise() const noexcept override { return false; }
  [[nodiscard]] bool takes_nchw() const noexcept override { return suits_im2col(geometry()); }

  [[nodiscard]] std::size_t bytes() const noexcept {
    const weight_panels* const transformed = winograd_weights_.load();
    return weights_.bytes() + (transformed != nullptr ? transformed->bytes() : 0);
  }

  /// A weight that is not finite must reach just the outputs that it would in a plain sum.
  [[nodiscard]] kernel_cost choose(const call_geometry& sizes,
                                   const input_runs& input) const noexcept {
    if (!is_finite_) return {kernel_kind::dense, costs_.nhwc_dense(sizes)};
    return costs_.best_nhwc(sizes,
                            suits_sparse_input(sizes, facts_) ? input.sampled_zero_share() : 0);
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes, const input_runs& input) const override {
    const auto [kernel, cycles] = choose(sizes, input);
    conv_plan made = choice_.nhwc_plan(sizes, kernel, cycles / costs_.nhwc_dense(sizes));
    made.weight_bytes = bytes();
    made.scratch_bytes = scratch_floats(kernel, most_rows(kernel) + row_unit()) * sizeof(float);
    return made;
  }

  void run(const call_geometry& sizes, const nhwc_buffers& buffers, const activation& last_step,
           const executor_ref& threads) const override {
    run(kernel_for(sizes, buffers), sizes, buffers, last_step, threads);
  }

  void run(kernel_kind kernel, const call_geometry& sizes, const nhwc_buffers& buffers,
           const activation& last_step, const executor_ref& threads) const {
    if (sizes.in.images == 0) return;
    const nhwc_call call = call_for(sizes, buffers, last_step);
    if (takes_nchw()) return run_im2col(call, threads);
    if (kernel == kernel_kind::winograd)
      static_cast<void>(winograd_weights());  // Once, not in each task.
    const product_schedule tasks = schedule(kernel, sizes, threads.concurrency());
    run_with_scratch(
        threads, tasks.size(), scratch_floats(kernel, tasks.rows.largest()),
        [&](std::size_t task, float* scratch) { run_task(kernel, call, tasks, task, scratch); });
  }

  void run_alone(const call_geometry& sizes, const nhwc_buffers& buffers,
                 const activation& last_step, float* scratch) const override {
    const kernel_kind kernel = kernel_for(sizes, buffers);
    const nhwc_call call = call_for(sizes, buffers, last_step);
    const product_schedule tasks = schedule(kernel, sizes, 1);
    for (std::size_t task = 0; task < tasks.size(); ++task)
      run_task(kernel, call, tasks, task, scratch);
  }

 private:
  [[nodiscard]] kernel_kind kernel_for(const call_geometry& sizes,
                                       const nhwc_buffers& buffers) const noexcept {
    return choose(sizes, input_runs::of(buffers.input, sizes.in, buffers.input_pitch)).kernel;
  }

  [[nodiscard]] nhwc_call call_for(const call_geometry& sizes, const nhwc_buffers& buffers,
                                   const activation& last_step) const noexcept {
    return {{sizes, buffers, bias_.data(), last_step, false}, buffers.input_pitch, zeros_.data()};
  }

  [[nodiscard]] product_schedule schedule(kernel_kind kernel, const call_geometry& sizes,
                                          std::size_t threads) const noexcept {
    const bool is_winograd = kernel == kernel_kind::winograd;
    const std::size_t rows =
        is_winograd ? winograd_tiles{sizes.out}.size() : sizes.out.images * sizes.out.plane();
    const std::size_t panels_together =
        kernel == kernel_kind::sparse_input ? strip_vectors / panel_vectors(facts_) : 1;
    const std::size_t weights = geometry().weights() * (is_winograd ? 4 : 1);
    return {{rows, row_unit()},
            {weights_.size(), panels_together},
            most_rows(kernel),
            fewest_task_rows(sizes, weights, rows),
            threads};
  }

  void run_task(kernel_kind kernel, const nhwc_call& call, const product_schedule& tasks,
                std::size_t task, float* scratch) const {
    const index_range rows = tasks.rows_of(task);
    const index_range panels = tasks.panels_of(task);
    dispatch(choice_.set, [&](auto target) {
      if (kernel == kernel_kind::winograd)
        return convolve_winograd(target, call, weights_, winograd_weights(), rows, panels, scratch);
      convolve_direct(target, call, weights_, rows, panels, kernel == kernel_kind::sparse_input,
                      scratch);
    });
  }

  void run_im2col(const nhwc_call& call, const executor_ref& threads) const {
    const tiling tiles{call.out, facts_.lanes, im2col_vectors(facts_)};
    const std::size_t floats =
        scratch_floats(kernel_kind::dense, im2col_vectors(facts_) * facts_.lanes);
    run_in_parts(threads, tiles.size(), floats, [&](index_range part, float* scratch) {
      dispatch(choice_.set, [&](auto target) {
        for (std::size_t index = part.first; index < part.end(); ++index)
          convolve_im2col(target, call, weights_, tiles[index], scratch);
      });
    });
  }

  [[nodiscard]] std::size_t row_unit() const noexcept {
    return tile_pixels(weights_[0].width / facts_.lanes, facts_);
  }

  /// More rows spread the fetching of weights over more work. Fewer keep inputs and sums near.
  [[nodiscard]] std::size_t most_rows(kernel_kind kernel) const noexcept {
    if (kernel != kernel_kind::winograd) return weights_.bytes() <= facts_.caches.l1 ? 48 : 240;
    const std::size_t fitting = facts_.caches.l2 / 2 / sizeof(float) / scratch_floats(kernel, 1);
    return std::clamp<std::size_t>(fitting, weights_.bytes() * 4 > facts_.caches.l2 ? 56 : 24, 56);
  }

  [[nodiscard]] std::size_t scratch_floats(kernel_kind kernel, std::size_t rows) const noexcept {
    if (kernel == kernel_kind::winograd)
      return winograd_scratch{rows, geometry(), facts_}.floats() + rows * pointer_floats;
    if (takes_nchw()) return rows * geometry().columns() + direct_scratch_floats(rows, 1, facts_);
    return direct_scratch_floats(rows, geometry().taps(), facts_);
  }

  /// They take four times the room, so they are made when a call first needs them. There is no
  /// lock, which a forked child might find held: of two threads that race, one discards its work.
  [[nodiscard]] const weight_panels& winograd_weights() const {
    const weight_panels* known = winograd_weights_.load();
    if (known != nullptr) return *known;
    auto made =
        std::make_unique<const weight_panels>(winograd::transformed(weights_, geometry(), facts_));
    return winograd_weights_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  kernel_choice choice_;
  target_facts facts_;
  cost_model costs_;
  bool is_finite_;
  weight_panels weights_;
  std::vector<float> bias_;
  std::vector<float> zeros_;
  mutable std::atomic<const weight_panels*> winograd_weights_ = nullptr;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_PRODUCT_LAYER_HPP
