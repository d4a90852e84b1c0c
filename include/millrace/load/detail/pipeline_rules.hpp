// Which steps a pipeline may hold, and in what order.
#ifndef MILLRACE_LOAD_DETAIL_PIPELINE_RULES_HPP
#define MILLRACE_LOAD_DETAIL_PIPELINE_RULES_HPP

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>

#include "millrace/load/mixup.hpp"
#include "millrace/load/mosaic.hpp"
#include "millrace/load/transform.hpp"
#include "millrace/load/transforms/erase.hpp"
#include "millrace/load/transforms/normalize.hpp"

namespace millrace::inline v1::detail {

/// What a step works on, in the order in which steps must come.
enum class step_kind { on_pixels, to_floats, on_floats, on_batch, unknown };

template <class Step>
inline constexpr step_kind kind_of_step = [] {
  if (std::same_as<Step, mixup> || std::same_as<Step, cutmix> ||
      std::same_as<Step, mixup_or_cutmix>) {
    return step_kind::on_batch;
  }
  if (std::same_as<Step, normalize>) return step_kind::to_floats;
  return transform<Step> || std::same_as<Step, mosaic> ? step_kind::on_pixels : step_kind::unknown;
}();

template <class Step>
inline constexpr step_kind kind_of_step<std::optional<Step>> = kind_of_step<Step>;

template <class Step, class Wanted>
concept is_or_may_be = std::same_as<Step, Wanted> || std::same_as<Step, std::optional<Wanted>>;

template <class... Steps>
struct step_list {
  /// Erasing works on whichever the step before it gives: pixels or floats.
  static constexpr std::array<step_kind, sizeof...(Steps)> kinds = [] {
    [[maybe_unused]] bool floats = false;
    return std::array<step_kind, sizeof...(Steps)>{
        (floats = floats || std::same_as<Steps, normalize>,
         floats && is_or_may_be<Steps, random_erasing> ? step_kind::on_floats
                                                       : kind_of_step<Steps>)...};
  }();
  static constexpr std::size_t mosaics = (std::size_t{is_or_may_be<Steps, mosaic>} + ... + 0);

  static constexpr std::size_t count(step_kind kind) {
    std::size_t found = 0;
    for (const step_kind next : kinds) found += next == kind ? 1 : 0;
    return found;
  }

  /// Whether any step of kind `later` comes after one of kind `earlier`.
  static constexpr bool follows(step_kind later, step_kind earlier) {
    bool seen = false;
    for (const step_kind next : kinds) {
      if (seen && next == later) return true;
      seen = seen || next == earlier;
    }
    return false;
  }
};

/// Compiles only for steps that make a pipeline.
template <class... Steps>
constexpr bool check_steps() {
  using list = step_list<Steps...>;
  using enum step_kind;
  static_assert(list::count(unknown) == 0,
                "millrace::pipeline: a step must be callable, as const, with (canvas&, "
                "random_stream&) or with (canvas&)");
  static_assert(!list::follows(on_pixels, to_floats),
                "millrace::pipeline: crops, flips and other transforms work on uint8 pixels, so "
                "they must come before normalize");
  static_assert(list::count(to_floats) <= 1, "millrace::pipeline: normalize can appear only once");
  static_assert(!list::follows(on_pixels, on_batch) && !list::follows(to_floats, on_batch) &&
                    !list::follows(on_floats, on_batch),
                "millrace::pipeline: mixup works on the whole batch, so it must come last");
  static_assert(list::mosaics <= 1, "millrace::pipeline: mosaic can appear only once");
  static_assert((!std::same_as<Steps, std::optional<normalize>> && ...),
                "millrace::pipeline: normalize cannot be switched off at run time, since it "
                "decides the type of the output");
  return true;
}

template <class Pipeline>
inline constexpr bool loader_can_run = false;
template <class... Steps>
inline constexpr bool loader_can_run<pipeline<Steps...>> =
    step_list<Steps...>::count(step_kind::on_batch) <= 1;

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_PIPELINE_RULES_HPP
