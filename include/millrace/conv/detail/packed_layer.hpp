// A float32 convolution on plain memory, with its weights packed for the kernels that it may need.
#ifndef MILLRACE_CONV_DETAIL_PACKED_LAYER_HPP
#define MILLRACE_CONV_DETAIL_PACKED_LAYER_HPP

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/cost_model.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/nhwc/from_nchw.hpp"
#include "millrace/conv/detail/schedule.hpp"
#include "millrace/core/detail/model_scratch.hpp"
#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

/// Immutable, so any number of threads can run it, on inputs of any size.
class packed_layer {
 public:
  /// An empty `bias` is zeros. `threads` shapes the packing only: any executor can run the layer.
  packed_layer(const layer_geometry& geometry, const float* oihw, std::span<const float> bias,
               std::optional<kernel_kind> forced, std::size_t threads,
               const target_facts& facts = facts_of(active_isa()))
      : choice_{geometry, oihw, forced},
        facts_{facts},
        costs_{geometry, choice_.non_zeros, facts},
        bias_(bias.begin(), bias.end()) {
    bias_.resize(geometry.groups * geometry.rows);
    if (choice_.is_depthwise) {
      depthwise_.emplace(oihw, geometry, is_sparse(1));
      return;
    }
    // Near a crossover the choice depends on the image's size, and both packings are kept.
    for (std::size_t vectors = 1; vectors <= sparse_tile(facts).tile_vectors; ++vectors) {
      if (is_sparse(vectors) && !sparse_) sparse_.emplace(oihw, geometry, facts, threads);
      if (!is_sparse(vectors) && !dense_) dense_.emplace(oihw, geometry, facts, threads);
    }
    if (!forced && may_gain_by_transposing()) nhwc_.emplace(geometry, oihw, bias_, facts);
  }

  [[nodiscard]] const layer_geometry& geometry() const noexcept { return choice_.geometry; }

  void run(const call_geometry& sizes, const conv_buffers& buffers, const activation& last_step,
           const executor_ref& threads) const {
    if (sizes.in.images == 0) return;
    const conv_call call{sizes, buffers, bias_.data(), last_step,
                         streams(sizes, buffers, last_step)};
    if (depthwise_) {
      job(sizes, buffers.residual != nullptr).run(call, threads);
    } else if (const auto kernel = nhwc_kernel(sizes, input_runs::of(buffers.input, sizes.in))) {
      transposed_call{call, choice_.set, threads}.run(*nhwc_, *kernel);
    } else if (is_sparse(costs_.tile_vectors(sizes))) {
      run_tiles(call, *sparse_, choice_.set, threads);
    } else {
      run_tiles(call, *dense_, choice_.set, threads);
    }
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes, const input_runs& input) const {
    conv_plan made;
    if (nhwc_kernel(sizes, input)) {
      made = nhwc_->plan(sizes, input);
      made.scratch_bytes += transposed_call::scratch_floats(sizes) * sizeof(float);
    } else {
      made = choice_.plan(sizes, costs_.sparse_over_dense(costs_.tile_vectors(sizes)));
      made.scratch_bytes = scratch_floats(sizes, made.kernel) * sizeof(float);
    }
    const auto bytes = [](const auto& packed) { return packed ? packed->bytes() : 0; };
    made.weight_bytes = bytes(sparse_) + bytes(dense_) + bytes(depthwise_) + bytes(nhwc_);
    made.input_sparsity = input.zero_share();
    return made;
  }

 private:
  [[nodiscard]] double nchw_cycles(const call_geometry& sizes) const noexcept {
    return costs_.nchw(
        sizes, is_sparse(costs_.tile_vectors(sizes)) ? kernel_kind::sparse : kernel_kind::dense);
  }

  /// Whether a channels-last kernel repays the transposing, on a typical input that follows a ReLU.
  [[nodiscard]] bool may_gain_by_transposing() const {
    const call_geometry sizes = typical_call(geometry(), 28);
    return !suits_im2col(geometry()) &&
           costs_.best_nhwc(sizes, 0.6).cycles + costs_.transposing(sizes) < nchw_cycles(sizes);
  }

  /// Nothing if this call is to run in NCHW.
  [[nodiscard]] std::optional<kernel_kind> nhwc_kernel(const call_geometry& sizes,
                                                       const input_runs& input) const noexcept {
    if (!nhwc_) return std::nullopt;
    const auto [kernel, cycles] = nhwc_->choose(sizes, input);
    if (kernel == kernel_kind::dense || nchw_cycles(sizes) < cycles + costs_.transposing(sizes))
      return std::nullopt;
    return kernel;
  }

  /// Whether to use non-temporal stores: the output exceeds L3, is written in whole cache lines,
  /// and is not read again by this layer.
  [[nodiscard]] bool streams(const call_geometry& sizes, const conv_buffers& buffers,
                             const activation& last_step) const noexcept {
    return facts_.is_wide() && !depthwise_ && !last_step.rewrite &&
           buffers.residual != buffers.output && sizes.out.plane() % facts_.lanes == 0 &&
           reinterpret_cast<std::uintptr_t>(buffers.output) % cache_line == 0 &&
           sizes.out.size() * sizeof(float) > facts_.caches.l3;
  }

  [[nodiscard]] bool is_sparse(std::size_t vectors) const noexcept {
    return choice_.kernel(costs_.sparse_over_dense(vectors)) == kernel_kind::sparse;
  }

  [[nodiscard]] depthwise_job job(const call_geometry& sizes, bool has_residual) const {
    return {sizes, has_residual, *depthwise_, choice_.set, facts_};
  }

  [[nodiscard]] std::size_t scratch_floats(const call_geometry& sizes, kernel_kind kernel) const {
    if (depthwise_) return job(sizes, false).scratch_floats();
    return (kernel == kernel_kind::sparse ? sparse_->cuts() : dense_->cuts()).scratch_floats();
  }

  kernel_choice choice_;
  target_facts facts_;
  cost_model costs_;
  std::vector<float> bias_;
  std::optional<sparse_weights> sparse_;
  std::optional<dense_weights> dense_;
  std::optional<depthwise_weights> depthwise_;
  std::optional<nhwc_product_layer> nhwc_;
  scratch_user scratch_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_PACKED_LAYER_HPP
