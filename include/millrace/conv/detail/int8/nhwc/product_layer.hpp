// A channels-last int8 layer that is a matrix product: dense, or skipping zero inputs or weights.
#ifndef MILLRACE_CONV_DETAIL_INT8_NHWC_PRODUCT_LAYER_HPP
#define MILLRACE_CONV_DETAIL_INT8_NHWC_PRODUCT_LAYER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "millrace/conv/detail/int8/channel_terms.hpp"
#include "millrace/conv/detail/int8/cost_model.hpp"
#include "millrace/conv/detail/int8/nhwc/kernels.hpp"
#include "millrace/conv/detail/int8/nhwc/layer.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/nhwc/schedule.hpp"
#include "millrace/conv/detail/tasks.hpp"
#include "millrace/core/detail/model_scratch.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class nhwc_int8_product_layer final : public network_layer {
 public:
  nhwc_int8_product_layer(const layer_geometry& geometry, const integer_weights& weights,
                          std::span<const float> bias, const quant_params& input)
      : choice_{geometry, weights.values.data(), std::nullopt},
        terms_{weights, bias, input},
        weights_{weights.values.data(), geometry, input,
                 int8_operands{geometry, weights.values, input, choice_.set}, facts_},
        padding_(geometry.groups * geometry.channels + cache_line, input.quantize(0)) {
    const int8_operands& form = weights_.form();
    if (input.quantize(0) == form.flip && suits_sparse_input(geometry, form.dot_product, facts_))
      empty_lists_.resize(lists_per_pixel(geometry));
    if (suits_block_sparse(geometry, weights_.zero_share())) non_zeros_.emplace(weights_, facts_);
  }

  [[nodiscard]] const layer_geometry& geometry() const noexcept override {
    return choice_.geometry;
  }

  [[nodiscard]] layer_traits traits() const noexcept override {
    return {.precision = precision_kind::int8, .takes_nhwc = true, .gives_nhwc = true};
  }

  [[nodiscard]] bool can_run(kernel_kind kernel) const noexcept {
    if (kernel == kernel_kind::sparse_input) return !empty_lists_.empty();
    return kernel == kernel_kind::block_sparse ? non_zeros_.has_value()
                                               : kernel == kernel_kind::dense;
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes, const void* input,
                               std::size_t input_pitch) const override {
    const auto values = input != nullptr ? runs_of(sizes, input, input_pitch) : byte_runs{};
    const auto [kernel, cycles] = choose(sizes, values);
    conv_plan made = choice_.nhwc_plan(sizes, kernel, cycles / costs(sizes).dense());
    made.precision = precision_kind::int8;
    made.dot_product = weights_.form().dot_product;
    made.input_sparsity = values.zero_share();
    made.weight_bytes = weights_.bytes() + (non_zeros_ ? non_zeros_->bytes() : 0);
    made.scratch_bytes =
        scratch_floats(kernel, most_pixels(kernel) + int8_tile_pixels) * sizeof(float);
    return made;
  }

  void run(const call_geometry& sizes, const int8_buffers& buffers, std::size_t input_pitch,
           const activation& last_step, const requantization& requant,
           const executor_ref& threads) const override {
    run(choose(sizes, runs_of(sizes, buffers.input, input_pitch)).kernel, sizes, buffers,
        input_pitch, last_step, requant, threads);
  }

  void run(kernel_kind kernel, const call_geometry& sizes, const int8_buffers& buffers,
           std::size_t input_pitch, const activation& last_step, const requantization& requant,
           const executor_ref& threads) const {
    if (sizes.in.images == 0) return;
    const int8_call call = terms_.call(sizes, buffers, last_step, requant);
    const padded_input<std::uint8_t> input{sizes, static_cast<const std::uint8_t*>(buffers.input),
                                           input_pitch, padding_.data()};
    const bool skips_zeros = kernel == kernel_kind::sparse_input;
    // Memory is reserved for every kernel, so a later call that picks another never allocates.
    model_scratch<non_zero_list> memory;
    auto* const room = memory.template reserve<non_zero_list>(sizes.in.images * sizes.in.plane() *
                                                              empty_lists_.size());
    std::size_t floats = 0;
    for (const kernel_kind each :
         {kernel_kind::dense, kernel_kind::sparse_input, kernel_kind::block_sparse}) {
      if (can_run(each))
        floats =
            std::max(floats, scratch_floats(each, schedule(each, sizes, threads).rows.largest()));
    }

    if (skips_zeros) make_lists(input, room, threads);
    const padded_input<non_zero_list> lists{sizes, room, empty_lists_.size(), empty_lists_.data()};
    const product_schedule tasks = schedule(kernel, sizes, threads);
    const auto run_task = [&](std::size_t task, float* scratch) {
      dispatch(choice_.set, [&](auto target) {
        const index_range pixels = tasks.rows_of(task);
        const index_range panels = tasks.panels_of(task);
        if (skips_zeros)
          return convolve_non_zeros(target, call, lists, weights_, pixels, panels, scratch);
        if (kernel == kernel_kind::block_sparse)
          return convolve_block_sparse(target, call, input, weights_, *non_zeros_, pixels, panels,
                                       scratch);
        convolve_direct(target, call, input, weights_, pixels, panels, scratch);
      });
    };
    run_with_scratch(threads, tasks.size(), floats, run_task);
  }

 private:
  using byte_runs = value_runs<std::uint8_t>;

  [[nodiscard]] byte_runs runs_of(const call_geometry& sizes, const void* input,
                                  std::size_t pitch) const noexcept {
    return byte_runs::of(static_cast<const std::uint8_t*>(input), sizes.in, pitch, padding_[0]);
  }

  [[nodiscard]] int8_cost_model costs(const call_geometry& sizes) const noexcept {
    return {sizes, facts_, weights_.form().dot_product};
  }

  [[nodiscard]] kernel_cost choose(const call_geometry& sizes,
                                   const byte_runs& input) const noexcept {
    return costs(sizes).best({weights_.zero_share(),
                              can_run(kernel_kind::sparse_input) ? input.sampled_zero_share() : 0});
  }

  [[nodiscard]] product_schedule schedule(kernel_kind kernel, const call_geometry& sizes,
                                          const executor_ref& threads) const noexcept {
    const std::size_t pixels = sizes.out.images * sizes.out.plane();
    const std::size_t fewest = fewest_task_rows(sizes, geometry().weights(), pixels);
    // A block-sparse tile of few vectors would wait for its products.
    const bool is_tiled = kernel == kernel_kind::block_sparse;
    return {{pixels, is_tiled ? facts_.lanes : int8_tile_pixels},
            {weights_.size(), kernel == kernel_kind::sparse_input ? int8_strip_panels : 1},
            most_pixels(kernel),
            std::max(fewest, is_tiled ? most_pixels(kernel) * 3 / 5 : 1),
            threads.concurrency()};
  }

  void make_lists(const padded_input<std::uint8_t>& input, non_zero_list* lists,
                  const executor_ref& threads) const {
    const std::size_t pixels = input.sizes.in.images * input.sizes.in.plane();
    const std::size_t parts = std::min(pixels, threads.concurrency());
    run_tasks(threads, parts, [&](std::size_t part, std::size_t /*worker*/) {
      dispatch(choice_.set, [&](auto target) {
        list_non_zeros(target, input, weights_.form().flip, even_part(pixels, parts, part), lists);
      });
    });
  }

  /// Output pixels per task. More amortise the loads of weights; fewer keep the inputs in L2.
  [[nodiscard]] std::size_t most_pixels(kernel_kind kernel) const noexcept {
    if (kernel == kernel_kind::sparse_input) return 240;
    if (kernel == kernel_kind::block_sparse) return non_zeros_->cuts().tile_pixels;
    if (weights_.bytes() <= facts_.caches.l2 / 4) return 120;
    const std::size_t each = std::max(weights_.form().im2col_bytes(), geometry().channels);
    return std::clamp<std::size_t>(facts_.caches.l2 / 4 / each, 56, 240);
  }

  [[nodiscard]] std::size_t scratch_floats(kernel_kind kernel, std::size_t pixels) const noexcept {
    if (kernel == kernel_kind::sparse_input)
      return sparse_input_scratch_floats(pixels, geometry().taps(), facts_);
    const std::size_t inputs = weights_.form().scratch_floats(pixels, geometry().taps());
    if (kernel == kernel_kind::dense) return inputs;
    const block_sparse_blocking& blocks = non_zeros_->cuts();
    return blocks.buffer_floats() + blocks.sums_floats(geometry().rows) + inputs;
  }

  kernel_choice choice_;
  target_facts facts_ = facts_of(choice_.set);
  channel_terms terms_;
  int8_panels weights_;
  std::optional<block_sparse_weights> non_zeros_;
  std::vector<std::uint8_t> padding_;  ///< A pixel of zero points, and room for loads to overrun.
  std::vector<non_zero_list> empty_lists_;  ///< A padding pixel's lists; none if dense only.
  scratch_user scratch_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_PRODUCT_LAYER_HPP
