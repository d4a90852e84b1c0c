// The order in which steps may come. One rule serves at compile time and at run time.
#ifndef MILLRACE_LOAD_DETAIL_STEP_ORDER_HPP
#define MILLRACE_LOAD_DETAIL_STEP_ORDER_HPP

#include <concepts>
#include <cstddef>
#include <optional>

#include "millrace/load/mixup.hpp"
#include "millrace/load/mosaic.hpp"
#include "millrace/load/transform.hpp"
#include "millrace/load/transforms/erase.hpp"
#include "millrace/load/transforms/normalize.hpp"

namespace millrace::inline v1::detail {

/// Empty for a type that is no step.
template <class Step>
inline constexpr std::optional<step_stage> stage_of = []() -> std::optional<step_stage> {
  if (std::same_as<Step, mosaic>) return step_stage::mosaic;
  if (std::same_as<Step, random_erasing>) return step_stage::erasing;
  if (std::same_as<Step, to_float>) return step_stage::to_float;
  if (std::same_as<Step, normalize>) return step_stage::normalize;
  if (std::same_as<Step, mixup> || std::same_as<Step, cutmix> ||
      std::same_as<Step, mixup_or_cutmix>) {
    return step_stage::batch;
  }
  if (transform<Step>) return step_stage::uint8;
  return std::nullopt;
}();

enum class order_fault { none, after_batch, uint8_after_float, second_normalize, second_mosaic };

/// What the steps so far amount to, and the first fault in their order.
struct step_order {
  constexpr void append(step_stage next) noexcept {
    if (fault == order_fault::none) fault = fault_of(next);
    has_mosaic |= next == step_stage::mosaic;
    is_float |= next == step_stage::to_float || next == step_stage::normalize;
    is_normalized |= next == step_stage::normalize;
    is_mixed |= next == step_stage::batch;
    if (!is_float && !is_mixed) ++uint8_steps;
  }

  [[nodiscard]] constexpr order_fault fault_of(step_stage next) const noexcept {
    using enum order_fault;
    if (is_mixed) return after_batch;
    if (next == step_stage::erasing || next == step_stage::batch) return none;
    if (next == step_stage::normalize) return is_normalized ? second_normalize : none;
    if (is_float) return uint8_after_float;
    return next == step_stage::mosaic && has_mosaic ? second_mosaic : none;
  }

  order_fault fault = order_fault::none;
  std::size_t uint8_steps = 0;  ///< How many steps work on single uint8 images. They come first.
  bool has_mosaic = false;
  bool is_float = false;
  bool is_normalized = false;
  bool is_mixed = false;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_STEP_ORDER_HPP
