// Int8 weights as the channels-last kernel reads them, with output channels along the lanes.
#ifndef MILLRACE_CONV_DETAIL_INT8_NHWC_PANELS_HPP
#define MILLRACE_CONV_DETAIL_INT8_NHWC_PANELS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "millrace/conv/detail/int8/blocking.hpp"
#include "millrace/conv/detail/nhwc/panels.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// The pixels that share each load from a panel.
inline constexpr std::size_t int8_tile_pixels = 6;

/// Whether a channels-last input's bytes are K groups as they lie, if they have the right sign.
inline bool has_k_groups(const layer_geometry& layer, bool dot_product) noexcept {
  return dot_product && layer.channels % 4 == 0 && !suits_im2col(layer);
}

inline bool has_depthwise_shape(const layer_geometry& layer) noexcept {
  return layer.groups > 1 && layer.rows == 1 && layer.channels == 1;
}

inline bool fit_int8(std::span<const std::int16_t> weights) noexcept {
  int bits = 0;
  for (const std::int16_t weight : weights) bits |= weight - INT8_MIN;
  return bits >= 0 && bits <= UINT8_MAX;
}

/// The operand types and input packing of a layer's int8 GEMM on one target.
struct int8_operands {
  /// Weights that had a zero point may not fit int8, and are then multiplied as int16.
  int8_operands(const layer_geometry& layer, std::span<const std::int16_t> weights,
                const quant_params& input, isa set)
      : dot_product{uses_dot_product(set) && fit_int8(weights)},
        signed_inputs{takes_signed(set, dot_product, false)},
        flip{static_cast<std::uint8_t>(input.sign_bit ^ (signed_inputs ? 0x80 : 0))},
        k_groups{ceil_div(layer.columns(), vnni_granularity(dot_product))},
        needs_im2col{flip != 0 || !has_k_groups(layer, dot_product)} {}

  /// The row stride of the im2col matrix, which has a row for each pixel; 0 without im2col.
  [[nodiscard]] std::size_t im2col_bytes() const noexcept {
    return needs_im2col ? round_up(k_groups * sizeof(std::int32_t), cache_line) : 0;
  }

  /// The size of the indirection table. Any im2col matrix follows it, with a line for overrun.
  [[nodiscard]] std::size_t table_floats(std::size_t pixels, std::size_t taps) const noexcept {
    return round_up(pixels * (needs_im2col ? 1 : taps) * pointer_floats, cache_line);
  }
  [[nodiscard]] std::size_t scratch_floats(std::size_t pixels, std::size_t taps) const noexcept {
    return table_floats(pixels, taps) + (pixels * im2col_bytes() + cache_line) / sizeof(float);
  }

  bool dot_product;
  bool signed_inputs;
  std::uint8_t flip;  ///< XOR with it turns a stored input into the type that is multiplied.
  std::size_t k_groups;
  /// If false, the input's bytes already form K groups, and are read through the indirection table.
  bool needs_im2col;
};

/// A full panel has as many output channels as a vector has bytes. Row 0 holds their zero-point
/// compensations, and each further row one K group of weights, in HWI order.
class int8_panels : public panel_layout {
 public:
  int8_panels(const std::int16_t* oihw, const layer_geometry& layer, const quant_params& input,
              const int8_operands& form, const target_facts& target)
      : panel_layout{layer, 1 + form.k_groups, 4, target.lanes},
        form_{form},
        values_(lanes_in_all()) {
    std::vector<std::int16_t> words(form.k_groups * vnni_granularity(form.dot_product));
    std::vector<std::int8_t> bytes(words.size());
    const auto* const k_groups = form.dot_product
                                     ? reinterpret_cast<const std::byte*>(bytes.data())
                                     : reinterpret_cast<const std::byte*>(words.data());
    std::size_t zeros = 0;
    for (const panel& each : panels()) {
      for (std::size_t lane = 0; lane < each.outputs.count; ++lane) {
        to_panel_order(oihw + (each.outputs.first + lane) * layer.columns(), layer, words.data());
        std::ranges::transform(words, bytes.begin(),
                               [](std::int16_t word) { return static_cast<std::int8_t>(word); });
        std::int32_t* const to = &values_[each.start + lane];
        *to = zero_point_compensation(std::accumulate(words.begin(), words.end(), std::int64_t{0}),
                                      form.signed_inputs, input);
        for (std::size_t k = 0; k < form.k_groups; ++k) {
          const auto k_group = load_unaligned<std::int32_t>(k_groups + k * sizeof(*to));
          to[(k + 1) * each.width] = k_group;
          zeros += static_cast<std::size_t>(k_group == 0);
        }
      }
    }
    zero_share_ =
        static_cast<double>(zeros) / static_cast<double>(layer.groups * layer.rows * form.k_groups);
  }

  [[nodiscard]] index_range outputs_of(index_range some) const noexcept {
    const std::size_t first = (*this)[some.first].outputs.first;
    return {first, (*this)[some.end() - 1].outputs.end() - first};
  }

  /// The share of the K groups that are zero.
  [[nodiscard]] double zero_share() const noexcept { return zero_share_; }
  [[nodiscard]] const int8_operands& form() const noexcept { return form_; }
  [[nodiscard]] const std::int32_t* rows(const panel& of) const noexcept {
    return &values_[of.start];
  }

 private:
  int8_operands form_;
  double zero_share_ = 0;
  std::vector<std::int32_t, aligned_allocator<std::int32_t>> values_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_PANELS_HPP
