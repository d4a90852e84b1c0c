// Chooses between the sparse and dense kernels, for either precision, and reports the choice.
#ifndef MILLRACE_CONV_DETAIL_KERNEL_CHOICE_HPP
#define MILLRACE_CONV_DETAIL_KERNEL_CHOICE_HPP

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <optional>
#include <string>
#include <utility>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/weights/depthwise.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/core/os/machine.hpp"

namespace millrace::inline v1::detail {

/// `set` may be one of another architecture.
inline target_facts facts_of(isa set) {
  const std::size_t vector_bytes = set == isa::avx512 ? 64 : set == isa::avx2 ? 32 : 16;
  return {vector_bytes / sizeof(float), set == isa::avx512 || set == isa::neon ? 32U : 16U,
          machine_caches(), line_loads_keep_up()};
}

inline std::string estimate_text(kernel_kind kernel, double over_dense) {
  return concat("the ", to_string(kernel), " kernel is estimated to take ", std::fixed,
                std::setprecision(2), over_dense, " of the dense kernel's time");
}

struct kernel_choice {
  template <class Weight>
  kernel_choice(const layer_geometry& sizes, const Weight* oihw,
                std::optional<kernel_kind> asked_for)
      : geometry{sizes},
        forced{asked_for},
        is_depthwise{suits_depthwise_kernel(sizes)},
        non_zeros{sizes.weights() -
                  static_cast<std::size_t>(std::count(oihw, oihw + sizes.weights(), Weight{0}))} {}

  /// `sparse_over_dense` is the sparse kernel's estimated time over the dense kernel's.
  [[nodiscard]] kernel_kind kernel(double sparse_over_dense) const noexcept {
    const bool sparse_is_faster =
        non_zeros < geometry.weights() &&
        (is_depthwise ? depthwise_gains_from_zeros() : sparse_over_dense < 1);
    return forced.value_or(sparse_is_faster ? kernel_kind::sparse : kernel_kind::dense);
  }

  /// The caller fills in `weight_bytes` and `scratch_bytes`.
  [[nodiscard]] conv_plan plan(const call_geometry& sizes, double sparse_over_dense) const {
    return plan(sizes, kernel(sparse_over_dense), reason(sparse_over_dense));
  }

  /// For a channels-last product, whose `chosen` kernel takes `over_dense` of the dense one's time.
  [[nodiscard]] conv_plan nhwc_plan(const call_geometry& sizes, kernel_kind chosen,
                                    double over_dense) const {
    conv_plan made = plan(sizes, chosen,
                          chosen == kernel_kind::dense ? "no other kernel is estimated to be faster"
                                                       : estimate_text(chosen, over_dense));
    made.channels_last = true;
    return made;
  }

  [[nodiscard]] conv_plan nhwc_depthwise_plan(const call_geometry& sizes) const {
    conv_plan made =
        plan(sizes, kernel_kind::dense, "a depthwise layer has a channel in each lane");
    made.channels_last = true;
    return made;
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes, kernel_kind chosen,
                               std::string why) const {
    const auto pixels = static_cast<double>(sizes.out.images * sizes.out.plane());
    const auto weights = static_cast<double>(geometry.weights());
    return {.kernel = chosen,
            .instruction_set = set,
            .output_shape = sizes.out.shape(),
            .weight_count = geometry.weights(),
            .sparsity = static_cast<double>(geometry.weights() - non_zeros) / weights,
            .dense_equivalent_flops = 2 * weights * pixels,
            .useful_flops = 2 * static_cast<double>(non_zeros) * pixels,
            .reason = std::move(why)};
  }

  layer_geometry geometry;
  std::optional<kernel_kind> forced;
  bool is_depthwise;
  std::size_t non_zeros;
  isa set = active_isa();

 private:
  /// Skipping taps needs a padded copy of the input, which the tiled depthwise kernel avoids.
  [[nodiscard]] bool depthwise_gains_from_zeros() const noexcept {
    constexpr std::size_t taps_for_the_copy = 6;
    return !suits_depthwise_tiles(geometry) ||
           2 * non_zeros + taps_for_the_copy * geometry.groups < geometry.weights();
  }

  [[nodiscard]] std::string reason(double sparse_over_dense) const {
    if (forced) return "the kernel was chosen by the caller";
    if (non_zeros == geometry.weights()) return "there is nothing to skip";
    if (is_depthwise) {
      return depthwise_gains_from_zeros() ? "this depthwise layer gains by skipping its zeros"
                                          : "this depthwise layer is fastest with every tap";
    }
    return estimate_text(kernel_kind::sparse, sparse_over_dense);
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_KERNEL_CHOICE_HPP
