// A list of steps that is fixed, and checked, at compile time.
#ifndef MILLRACE_LOAD_PIPELINE_HPP
#define MILLRACE_LOAD_PIPELINE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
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

}  // namespace detail

/// A `dynamic_pipeline` for which a wrong order of steps does not compile. A `std::optional` step
/// can be switched off at run time: the pipeline then acts, and describes itself, as one without
/// it.
template <class... Steps>
class pipeline {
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
  using value_type = std::conditional_t<normalizes, float, std::uint8_t>;

  pipeline(Steps... steps) { (add(std::move(steps)), ...); }

  operator dynamic_pipeline<value_type>() const { return steps_; }

  /// The rest are as in `dynamic_pipeline`, with its errors found at compile time.
  crop_geometry operator()(const image_view& frame, std::span<value_type> out,
                           const frame_options& options = {}) const {
    return without_loader()(frame, out, options);
  }

  template <std::same_as<annotations> Targets>
  crop_geometry operator()(const image_view& frame, std::span<value_type> out, Targets& targets,
                           const frame_options& options = {}) const {
    return without_loader()(frame, out, targets, options);
  }

  template <decoder Decoder = builtin_decoder>
  crop_geometry operator()(std::span<const std::byte> file, std::span<value_type> out,
                           const frame_options& options = {}, const Decoder& codec = {}) const {
    return without_loader()(file, out, options, codec);
  }

  template <std::same_as<annotations> Targets, decoder Decoder = builtin_decoder>
  crop_geometry operator()(std::span<const std::byte> file, std::span<value_type> out,
                           Targets& targets, const frame_options& options = {},
                           const Decoder& codec = {}) const {
    return without_loader()(file, out, targets, options, codec);
  }

  void apply(canvas& picture, random_stream random) const {
    without_loader().apply(picture, random);
  }

  void write(canvas& picture, value_type* out, layout order,
             const std::optional<random_stream>& random = {}) const {
    steps_.write(picture, out, order, random);
  }

  [[nodiscard]] auto uint8_part() const {
    return typed<0>(steps_.uint8_part(), std::make_index_sequence<step_order.uint8_steps>{});
  }

  [[nodiscard]] auto finishing_part() const {
    constexpr std::size_t first = step_order.uint8_steps;
    return typed<first>(steps_.finishing_part(),
                        std::make_index_sequence<sizeof...(Steps) - first>{});
  }

  [[nodiscard]] std::string describe() const {
    static_assert((detail::describable<typename detail::without_optional<Steps>::type> && ...),
                  "millrace::pipeline: to be part of a cache key, each step needs describe(), "
                  "which gives its name, version and settings as text");
    return steps_.describe();
  }

  [[nodiscard]] const detail::runtime_pipeline& runtime() const { return steps_.runtime(); }

 private:
  template <class... Others>
  friend class pipeline;

  pipeline(std::in_place_t /*tag*/, const dynamic_pipeline<value_type>& steps) : steps_{steps} {}

  template <class Step>
  void add(Step step) {
    if constexpr (!std::same_as<Step, typename detail::without_optional<Step>::type>) {
      if (step) add(std::move(*step));
    } else if constexpr (detail::stage_of<Step>.has_value()) {
      steps_.add(std::move(step));
    }
  }

  [[nodiscard]] const dynamic_pipeline<value_type>& without_loader() const {
    static_assert(
        !step_order.has_mosaic && !step_order.is_mixed,
        "millrace::pipeline: a mosaic or mixup takes other samples, so it needs a loader");
    return steps_;
  }

  /// Gives `steps` the type of the pipeline of our steps at `First + Offsets`.
  template <std::size_t First, class Part, std::size_t... Offsets>
  static auto typed(const Part& steps, std::index_sequence<Offsets...> /*offsets*/) {
    return pipeline<std::tuple_element_t<First + Offsets, std::tuple<Steps...>>...>{std::in_place,
                                                                                    steps};
  }

  dynamic_pipeline<value_type> steps_;
};

template <class... Steps>
dynamic_pipeline(pipeline<Steps...>) -> dynamic_pipeline<typename pipeline<Steps...>::value_type>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_PIPELINE_HPP
