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
#include "millrace/conv/detail/schedule.hpp"
#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

/// Never changes once built, so any number of threads can run it, on inputs of any size.
template <class... OnUse>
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
    // Near the crossover the choice depends on the image's size, and both packings are kept.
    for (std::size_t vectors = 1; vectors <= widest_tile(); ++vectors) {
      if (is_sparse(vectors) && !sparse_) sparse_.emplace(oihw, geometry, facts, threads);
      if (!is_sparse(vectors) && !dense_) dense_.emplace(oihw, geometry, facts, threads);
    }
  }

  [[nodiscard]] const layer_geometry& geometry() const noexcept { return choice_.geometry; }

  void run(const call_geometry& sizes, const conv_buffers& buffers, const activation& last_step,
           const executor_ref& threads) const {
    if (sizes.in.images == 0) return;
    const conv_call call{sizes, buffers, bias_.data(), last_step,
                         streams(sizes, buffers, last_step)};
    if (depthwise_) {
      job(sizes, buffers.residual != nullptr).run(call, threads);
    } else if (is_sparse(vectors_of(sizes))) {
      run_tiles(call, *sparse_, choice_.set, threads);
    } else {
      run_tiles(call, *dense_, choice_.set, threads);
    }
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes) const {
    conv_plan made = choice_.plan(sizes, costs_.sparse_over_dense(vectors_of(sizes)));
    const auto bytes = [](const auto& packed) { return packed ? packed->bytes() : 0; };
    made.weight_bytes = bytes(sparse_) + bytes(dense_) + bytes(depthwise_);
    made.scratch_bytes = scratch_floats(sizes, made.kernel) * sizeof(float);
    return made;
  }

 private:
  [[nodiscard]] std::size_t widest_tile() const noexcept {
    return sparse_tile(facts_).tile_vectors;
  }

  /// An output that cannot stay in the caches goes past them, if it is written in whole lines and
  /// is not read again here.
  [[nodiscard]] bool streams(const call_geometry& sizes, const conv_buffers& buffers,
                             const activation& last_step) const noexcept {
    return facts_.is_wide() && !depthwise_ && !last_step.rewrite &&
           buffers.residual != buffers.output && sizes.out.plane() % facts_.lanes == 0 &&
           reinterpret_cast<std::uintptr_t>(buffers.output) % cache_line == 0 &&
           sizes.out.size() * sizeof(float) > facts_.caches.l3;
  }

  [[nodiscard]] std::size_t vectors_of(const call_geometry& sizes) const noexcept {
    const std::size_t pixels = std::max<std::size_t>(sizes.out.images, 1) * sizes.out.plane();
    return std::min(ceil_div(pixels, facts_.lanes), widest_tile());
  }

  [[nodiscard]] bool is_sparse(std::size_t vectors) const noexcept {
    return choice_.kernel(costs_.sparse_over_dense(vectors)) == kernel_kind::sparse;
  }

  [[nodiscard]] depthwise_job<OnUse...> job(const call_geometry& sizes, bool has_residual) const {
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
  std::optional<sparse_weights<>> sparse_;
  std::optional<dense_weights> dense_;
  std::optional<depthwise_weights> depthwise_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_PACKED_LAYER_HPP
