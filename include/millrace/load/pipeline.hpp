// A list of steps that is fixed, and checked, at compile time.
#ifndef MILLRACE_LOAD_PIPELINE_HPP
#define MILLRACE_LOAD_PIPELINE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "millrace/load/detail/step_order.hpp"
#include "millrace/load/dynamic_pipeline.hpp"

namespace millrace::inline v1 {
namespace detail {

template <class Step>
struct without_optional : std::type_identity<Step> {};

template <class Step>
struct without_optional<std::optional<Step>> : std::type_identity<Step> {
  static_assert(!std::derived_from<Step, normalize>,
                "millrace::pipeline: normalize cannot be switched off at run time, since it "
                "decides the type of the output");
};

template <class... Steps>
inline constexpr step_order order_of = [] {
  step_order order;
  (order.append(stage_of<typename without_optional<Steps>::type>.value_or(step_stage::uint8)), ...);
  return order;
}();

template <class... Steps>
using pipeline_base =
    basic_pipeline<std::conditional_t<order_of<Steps...>.is_float, float, std::uint8_t>,
                   order_of<Steps...>.has_mosaic || order_of<Steps...>.is_mixed>;

}  // namespace detail

/// A `dynamic_pipeline` for which a wrong order of steps does not compile. A `std::optional` step
/// can be switched off at run time: the pipeline then acts, and describes itself, as one without
/// it.
template <class... Steps>
class pipeline : public detail::pipeline_base<Steps...> {
  using fault = detail::order_fault;
  static constexpr detail::step_order step_order = detail::order_of<Steps...>;

  static_assert((detail::stage_of<typename detail::without_optional<Steps>::type>.has_value() &&
                 ...),
                "millrace::pipeline: a step must be callable, as const, with (canvas&, "
                "random_stream&) or with (canvas&)");
  static_assert(step_order.fault != fault::uint8_after_float,
                "millrace::pipeline: crops, flips and other transforms work on uint8 pixels, so "
                "they must come before normalize");
  static_assert(step_order.fault != fault::second_normalize,
                "millrace::pipeline: normalize can appear only once");
  static_assert(step_order.fault != fault::after_batch,
                "millrace::pipeline: mixup works on the whole batch, so it must come last");
  static_assert(step_order.fault != fault::second_mosaic,
                "millrace::pipeline: mosaic can appear only once");

 public:
  static constexpr bool normalizes = step_order.is_float;
  using value_type = typename detail::pipeline_base<Steps...>::value_type;

  // NOLINTNEXTLINE(performance-unnecessary-value-param): most steps are moved, and some must be.
  pipeline(Steps... steps) { (add(std::move(steps)), ...); }

  operator dynamic_pipeline<value_type>() const {
    return dynamic_pipeline<value_type>{this->held()};
  }

  /// These three are as in `dynamic_pipeline`, and keep the checks at compile time.
  [[nodiscard]] auto uint8_part() const {
    return typed<0>(this->held().uint8_part(), std::make_index_sequence<step_order.uint8_steps>{});
  }

  [[nodiscard]] auto finishing_part() const {
    constexpr std::size_t first = step_order.uint8_steps;
    return typed<first>(this->held().finishing_part(),
                        std::make_index_sequence<sizeof...(Steps) - first>{});
  }

  [[nodiscard]] std::string describe() const {
    static_assert((detail::describable<typename detail::without_optional<Steps>::type> && ...),
                  "millrace::pipeline: to be part of a cache key, each step needs describe(), "
                  "which gives its name, version and settings as text");
    return this->held().describe();
  }

 private:
  template <class... Others>
  friend class pipeline;

  pipeline(std::in_place_t /*tag*/, const detail::runtime_pipeline& steps) { this->held() = steps; }

  template <class Step>
  void add(Step&& step) {
    using held_step = std::remove_cvref_t<Step>;
    if constexpr (!std::same_as<held_step, typename detail::without_optional<held_step>::type>) {
      if (step) add(*std::forward<Step>(step));
    } else if constexpr (detail::stage_of<held_step>.has_value()) {
      this->held().add(std::forward<Step>(step));
    }
  }

  /// Gives `steps` the type of the pipeline of our steps at `First + Offsets`.
  template <std::size_t First, std::size_t... Offsets>
  static auto typed(const detail::runtime_pipeline& steps,
                    std::index_sequence<Offsets...> /*offsets*/) {
    return pipeline<std::tuple_element_t<First + Offsets, std::tuple<Steps...>>...>{std::in_place,
                                                                                    steps};
  }
};

template <class... Steps>
dynamic_pipeline(pipeline<Steps...>) -> dynamic_pipeline<typename pipeline<Steps...>::value_type>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_PIPELINE_HPP
