// A convolution on plain memory, with its weights packed for the kernels that it may need.
#ifndef MILLRACE_CONV_DETAIL_PACKED_LAYER_HPP
#define MILLRACE_CONV_DETAIL_PACKED_LAYER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/cost_model.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/schedule.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/core/os/machine.hpp"

namespace millrace::inline v1::detail {

inline target_facts facts_of(isa set) {
  return dispatch(set, [](auto target) {
    return target_facts{target.vector_bytes / sizeof(float), target.registers, machine_caches(),
                        line_loads_keep_up()};
  });
}

/// Never changes once built, so any number of threads can run it, on inputs of any size.
template <class... OnUse>
class packed_layer {
 public:
  /// An empty `bias` is zeros. `threads` shapes the packing only: any executor can run the layer.
  packed_layer(const layer_geometry& geometry, const float* oihw, std::span<const float> bias,
               std::optional<kernel_kind> forced, std::size_t threads,
               const target_facts& facts = facts_of(active_isa()))
      : geometry_{geometry},
        facts_{facts},
        forced_{forced},
        non_zeros_{geometry.weights() -
                   static_cast<std::size_t>(std::count(oihw, oihw + geometry.weights(), 0.0F))},
        costs_{geometry, non_zeros_, facts},
        bias_(bias.begin(), bias.end()) {
    bias_.resize(geometry.groups * geometry.rows);
    if (suits_depthwise_kernel(geometry)) {
      depthwise_.emplace(oihw, geometry, kernel_for(1) == kernel_kind::sparse);
      return;
    }
    // Near the crossover the choice depends on the image's size, and both packings are kept.
    for (std::size_t vectors = 1; vectors <= widest_tile(); ++vectors) {
      const bool sparse = kernel_for(vectors) == kernel_kind::sparse;
      if (sparse && !sparse_) sparse_.emplace(oihw, geometry, facts, threads);
      if (!sparse && !dense_) dense_.emplace(oihw, geometry, facts, threads);
    }
  }

  [[nodiscard]] const layer_geometry& geometry() const noexcept { return geometry_; }

  void run(const call_geometry& sizes, const conv_buffers& buffers, const activation& last_step,
           const executor_ref& threads) const {
    if (sizes.in.images == 0) return;
    const conv_call call{sizes, buffers, bias_.data(), last_step,
                         streams(sizes, buffers, last_step)};
    if (depthwise_) {
      run_kernel(call, *depthwise_, set_, facts_, threads);
    } else if (kernel_for(vectors_of(sizes)) == kernel_kind::sparse) {
      run_kernel(call, *sparse_, set_, facts_, threads);
    } else {
      run_kernel(call, *dense_, set_, facts_, threads);
    }
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes) const {
    const std::size_t vectors = vectors_of(sizes);
    const kernel_kind kernel = kernel_for(vectors);
    const auto pixels = static_cast<double>(sizes.out.images * sizes.out.plane());
    const auto weights = static_cast<double>(geometry_.weights());
    const auto bytes = [](const auto& packed) { return packed ? packed->bytes() : 0; };
    return {.kernel = kernel,
            .instruction_set = set_,
            .output_shape = sizes.out.shape(),
            .weight_count = geometry_.weights(),
            .sparsity = static_cast<double>(geometry_.weights() - non_zeros_) / weights,
            .dense_equivalent_flops = 2 * weights * pixels,
            .useful_flops = 2 * static_cast<double>(non_zeros_) * pixels,
            .weight_bytes = bytes(sparse_) + bytes(dense_) + bytes(depthwise_),
            .scratch_bytes = scratch_floats(sizes, kernel) * sizeof(float),
            .reason = reason(vectors)};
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

  /// Skipping taps takes a padded copy of the input, which the usual layers otherwise do without.
  [[nodiscard]] bool depthwise_gains_from_zeros() const noexcept {
    constexpr std::size_t taps_for_the_copy = 6;
    return !suits_depthwise_tiles(geometry_) ||
           2 * non_zeros_ + taps_for_the_copy * geometry_.groups < geometry_.weights();
  }

  [[nodiscard]] kernel_kind kernel_for(std::size_t vectors) const noexcept {
    const bool sparse_is_faster =
        non_zeros_ < geometry_.weights() &&
        (suits_depthwise_kernel(geometry_) ? depthwise_gains_from_zeros()
                                           : costs_.sparse_over_dense(vectors) < 1);
    return forced_.value_or(sparse_is_faster ? kernel_kind::sparse : kernel_kind::dense);
  }

  [[nodiscard]] std::string reason(std::size_t vectors) const {
    if (forced_) return "the kernel was chosen by the caller";
    if (non_zeros_ == geometry_.weights()) return "there is nothing to skip";
    if (depthwise_) {
      return depthwise_gains_from_zeros() ? "this depthwise layer gains by skipping its zeros"
                                          : "this depthwise layer is fastest with every tap";
    }
    return concat("the sparse kernel is estimated to take ", std::fixed, std::setprecision(2),
                  costs_.sparse_over_dense(vectors), " of the dense kernel's time");
  }

  [[nodiscard]] std::size_t scratch_floats(const call_geometry& sizes, kernel_kind kernel) const {
    if (depthwise_ && takes_whole_planes(sizes, *depthwise_, facts_))
      return sizes.in.plane() + 2 * depthwise_margin(sizes, facts_);
    if (depthwise_) return depthwise_stage{sizes, facts_}.scratch_floats();
    return (kernel == kernel_kind::sparse ? sparse_->cuts() : dense_->cuts()).scratch_floats();
  }

  layer_geometry geometry_;
  isa set_ = active_isa();
  target_facts facts_;
  std::optional<kernel_kind> forced_;
  std::size_t non_zeros_;
  cost_model costs_;
  std::vector<float> bias_;
  std::optional<sparse_weights<>> sparse_;
  std::optional<dense_weights> dense_;
  std::optional<depthwise_weights> depthwise_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_PACKED_LAYER_HPP
