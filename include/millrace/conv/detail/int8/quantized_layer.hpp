// An int8 convolution on plain memory, with its weights packed for its kernel.
#ifndef MILLRACE_CONV_DETAIL_INT8_QUANTIZED_LAYER_HPP
#define MILLRACE_CONV_DETAIL_INT8_QUANTIZED_LAYER_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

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
        input_{input},
        scales_{weights.scales},
        bias_(bias.begin(), bias.end()) {
    for (std::size_t channel = 0; channel < scales_.size(); ++channel) {
      scales_[channel] *= input.scale;
      check(channel,
            std::span{weights.values}.subspan(channel * geometry.columns(), geometry.columns()));
    }
    choice_.is_depthwise &= depthwise_int8_weights::suits(geometry);
    const kernel_kind kernel = choice_.kernel(sparse_over_dense());
    const int8_blocking blocks{geometry, kernel, choice_.set, facts_, dot_product_, threads};
    if (choice_.is_depthwise) {
      depthwise_.emplace(weights.values.data(), geometry, input, choice_.set, dot_product_,
                         kernel == kernel_kind::sparse);
    } else if (kernel == kernel_kind::sparse) {
      sparse_.emplace(weights.values.data(), geometry, input, blocks);
    } else {
      pack_dense(weights.values.data(), blocks);
    }
  }

  quantized_layer(const quantized_layer&) = delete;
  quantized_layer& operator=(const quantized_layer&) = delete;

  [[nodiscard]] const layer_geometry& geometry() const noexcept { return choice_.geometry; }

  void run(const call_geometry& sizes, const int8_buffers& buffers, const activation& last_step,
           const requantization& requant, const executor_ref& threads) const {
    if (sizes.in.images == 0) return;
    const int8_call call{sizes, buffers, input_, scales_.data(), bias_.data(), last_step, requant};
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
  void check(std::size_t channel, std::span<const std::int16_t> row) const {
    if (!std::isfinite(scales_[channel]) || !std::isfinite(bias_[channel])) {
      fail(errc::invalid_argument, "output channel ", channel, " has a scale of ", scales_[channel],
           " and a bias of ", bias_[channel], "; both must be finite");
    }
    if (row.size() * 255 * 255 <= INT32_MAX) return;
    std::int64_t above = 0;
    std::int64_t below = 0;
    for (const std::int16_t weight : row) (weight > 0 ? above : below) += std::abs(weight);
    const std::int64_t rise = 255 - input_.zero_point;
    const std::int64_t most = std::max(above * rise + below * input_.zero_point,
                                       above * input_.zero_point + below * rise);
    if (most > INT32_MAX) {
      fail(errc::limit_exceeded, "the sums of output channel ", channel, " could reach ", most,
           ", and overflow 32 bits; keep this layer in float32");
    }
  }

  void pack_dense(const std::int16_t* oihw, const int8_blocking& blocks) {
    const layer_geometry& layer = choice_.geometry;
    dense_memory_.resize(dense_int8_weights::size(layer, blocks));
    dense_int8_weights& packed = dense_.emplace(dense_memory_.data(), layer, input_, blocks);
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

  /// The sparse kernel's estimated time over the dense kernel's. Beside its products, a sparse step
  /// has two interleavings for each and shares no loads, which weighs more where products are fast.
  /// A row's last step is half empty on average.
  [[nodiscard]] double sparse_over_dense() const noexcept {
    const layer_geometry& layer = choice_.geometry;
    const double with_dot_product = halves_wide_vectors() ? 2.5 : 4;
    return (dot_product_ ? with_dot_product : 1.6) *
           static_cast<double>(choice_.non_zeros + 2 * layer.groups * layer.rows) /
           static_cast<double>(layer.weights());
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
  quant_params input_;
  std::vector<float> scales_;
  std::vector<float> bias_;
  std::optional<sparse_int8_weights<OnUse...>> sparse_;
  std::vector<std::int32_t, aligned_allocator<std::int32_t>> dense_memory_;
  std::optional<dense_int8_weights> dense_;
  std::optional<depthwise_int8_weights> depthwise_;
  scratch_user scratch_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_QUANTIZED_LAYER_HPP
