// An int8 convolution on plain memory, with its weights packed for its kernel.
#ifndef MILLRACE_CONV_DETAIL_INT8_QUANTIZED_LAYER_HPP
#define MILLRACE_CONV_DETAIL_INT8_QUANTIZED_LAYER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "millrace/conv/detail/int8/channel_terms.hpp"
#include "millrace/conv/detail/int8/cost_model.hpp"
#include "millrace/conv/detail/int8/kernels.hpp"
#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/schedule.hpp"
#include "millrace/core/detail/model_scratch.hpp"

namespace millrace::inline v1::detail {

/// Never changes once built, so any number of threads can run it, on inputs of any size.
template <class... OnUse>
class quantized_layer {
 public:
  /// `threads` shapes the packing only: any executor can run the layer.
  quantized_layer(const layer_geometry& geometry, const integer_weights& weights,
                  std::span<const float> bias, const quant_params& input,
                  std::optional<kernel_kind> forced, std::size_t threads)
      : choice_{geometry, weights.values.data(), forced},
        dot_product_{uses_dot_product(choice_.set)},
        terms_{weights, bias, input} {
    choice_.is_depthwise &= depthwise_int8_weights::suits(geometry);
    const kernel_kind kernel = choice_.kernel(sparse_over_dense());
    const int8_blocking blocks{geometry, kernel, choice_.set, facts_, dot_product_, threads};
    if (choice_.is_depthwise) {
      depthwise_.emplace(weights.values.data(), geometry, input, choice_.set, dot_product_,
                         kernel == kernel_kind::sparse);
    } else if (kernel == kernel_kind::sparse) {
      sparse_.emplace(weights.values.data(), geometry, input, blocks);
    } else {
      pack_dense(weights.values.data(), input, blocks);
    }
  }

  quantized_layer(const quantized_layer&) = delete;
  quantized_layer& operator=(const quantized_layer&) = delete;

  [[nodiscard]] const layer_geometry& geometry() const noexcept { return choice_.geometry; }

  void run(const call_geometry& sizes, const int8_buffers& buffers, const activation& last_step,
           const requantization& requant, const executor_ref& threads) const {
    if (sizes.in.images == 0) return;
    const int8_call call = terms_.call(sizes, buffers, last_step, requant);
    if (depthwise_) run_depthwise(call, threads);
    if (sparse_) run_tiles(call, *sparse_, choice_.set, threads);
    if (dense_) run_tiles(call, *dense_, choice_.set, threads);
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes) const {
    conv_plan made = choice_.plan(sizes, sparse_over_dense());
    made.precision = precision_kind::int8;
    made.dot_product = dot_product_;
    const auto bytes = [](const auto& packed) { return packed ? packed->bytes() : 0; };
    made.weight_bytes =
        bytes(sparse_) + dense_memory_.size() * sizeof(std::int32_t) + bytes(depthwise_);
    made.scratch_bytes =
        sizeof(float) * (depthwise_
                             ? depthwise_int8_blocking{sizes, *depthwise_, facts_}.scratch_floats()
                             : (sparse_ ? sparse_->cuts() : dense_->cuts()).scratch_floats());
    return made;
  }

 private:
  void pack_dense(const std::int16_t* oihw, const quant_params& input,
                  const int8_blocking& blocks) {
    const layer_geometry& layer = choice_.geometry;
    dense_memory_.resize(dense_int8_weights::size(layer, blocks));
    dense_int8_weights& packed = dense_.emplace(dense_memory_.data(), layer, input, blocks);
    std::vector<std::int16_t> row(layer.columns());
    for (std::size_t channel = 0; channel < layer.groups * layer.rows; ++channel) {
      to_panel_order(oihw + channel * row.size(), layer, row.data());
      const int lowest = std::ranges::min(row);
      const int zero_point =
          lowest < INT8_MIN ? INT8_MIN - lowest : std::min(INT8_MAX - std::ranges::max(row), 0);
      packed.set(channel / layer.rows, channel % layer.rows, zero_point,
                 [weights = row.data(), zero_point](std::size_t column) {
                   return static_cast<std::int8_t>(weights[column] + zero_point);
                 });
    }
  }

  [[nodiscard]] double sparse_over_dense() const noexcept {
    return int8_sparse_over_dense(choice_.geometry, choice_.non_zeros, dot_product_);
  }

  void run_depthwise(const int8_call& call, const executor_ref& threads) const {
    const depthwise_int8_blocking blocks{call, *depthwise_, facts_};
    const std::size_t count = call.in.images * blocks.per_image;
    run_in_parts(threads, count, blocks.scratch_floats(), [&](index_range part, float* scratch) {
      dispatch(choice_.set,
               [&](auto target) { convolve(target, call, *depthwise_, blocks, part, scratch); });
    });
  }

  kernel_choice choice_;
  target_facts facts_ = facts_of(choice_.set);
  bool dot_product_;
  channel_terms terms_;
  std::optional<sparse_int8_weights> sparse_;
  std::vector<std::int32_t, aligned_allocator<std::int32_t>> dense_memory_;
  std::optional<dense_int8_weights> dense_;
  std::optional<depthwise_int8_weights> depthwise_;
  scratch_user scratch_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_QUANTIZED_LAYER_HPP
