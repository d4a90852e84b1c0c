// A list of transforms that is fixed at compile time.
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

#include "millrace/core/random.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/load/detail/pipeline_rules.hpp"
#include "millrace/load/frame.hpp"

namespace millrace::inline v1 {

namespace detail {

/// Calls `action` on a step, unless it is switched off.
template <class Step, class Action>
void if_switched_on(const Step& step, const Action& action) {
  action(step);
}

template <class Step, class Action>
void if_switched_on(const std::optional<Step>& step, const Action& action) {
  if (step) action(*step);
}

}  // namespace detail

/// Transforms of uint8 pixels, then at most one `normalize` and any `random_erasing`, then
/// `mixup` or `cutmix`.
/// Any other order does not compile. A `std::optional` step can be switched off at run time, and
/// the pipeline then acts, and describes itself, as one without it.
template <class... Steps>
class pipeline {
  static_assert(detail::check_steps<Steps...>());
  using list = detail::step_list<Steps...>;
  static constexpr std::size_t pixel_steps = list::count(detail::step_kind::on_pixels);

 public:
  static constexpr bool normalizes = list::count(detail::step_kind::to_floats) != 0;
  using value_type = std::conditional_t<normalizes, float, std::uint8_t>;

  pipeline(Steps... steps) : steps_{std::move(steps)...} {}

  /// Transforms one frame into `out`, which must hold exactly the result. It gives the pixels that
  /// a loader gives for the same stream. The thread keeps the working memory, so frames of a size
  /// that it has seen take no allocation.
  crop_geometry operator()(const image_view& frame, std::span<value_type> out,
                           const frame_options& options = {}) const {
    return run(frame, out, nullptr, options);
  }

  /// The same, and replaces the frame's `targets` by those of the result.
  template <std::same_as<annotations> Targets>
  crop_geometry operator()(const image_view& frame, std::span<value_type> out, Targets& targets,
                           const frame_options& options = {}) const {
    return run(frame, out, &targets, options);
  }

  /// The first half of that: the uint8 transforms, on an open canvas.
  void apply(canvas& picture, random_stream random) const {
    static_assert(list::mosaics == 0,
                  "millrace::pipeline: mosaic takes other samples, so it needs a loader");
    steps_from<0>(std::make_index_sequence<pixel_steps>{},
                  [&](const auto& step) { detail::apply_step(step, picture, random); });
    picture.check_size();
  }

  /// The second half: writes `picture.size().area() * picture.channels()` values. `random` is the
  /// stream that `apply` was given, and only erasing after `normalize` needs it.
  void write(canvas& picture, value_type* out, layout order,
             const std::optional<random_stream>& random = {}) const {
    if constexpr (normalizes) {
      std::get<normalize>(steps_).write(picture, out, order);
    } else {
      picture.write(out, order);
    }
    if constexpr (list::count(detail::step_kind::on_floats) != 0) {
      random_stream own =
          detail::stream_for_floats(random ? *random : detail::fresh_random_stream());
      steps_from<pixel_steps>(std::make_index_sequence<sizeof...(Steps) - pixel_steps>{},
                              [&]<class Step>(const Step& step) {
                                if constexpr (std::same_as<Step, random_erasing>) {
                                  step.erase(out, picture.size(), picture.channels(), order, own);
                                }
                              });
    }
  }

  /// The pipeline of the uint8 transforms, whose results can be stored.
  [[nodiscard]] auto uint8_part() const { return part<0>(std::make_index_sequence<pixel_steps>{}); }

  /// The pipeline of the rest. Run after `uint8_part`, it gives the same bits as the whole.
  [[nodiscard]] auto finishing_part() const {
    return part<pixel_steps>(std::make_index_sequence<sizeof...(Steps) - pixel_steps>{});
  }

  /// Every step with its settings, as text that is the same for the same ones, for cache keys.
  [[nodiscard]] std::string describe() const {
    std::string text;
    for_each_step([&](const auto& step) {
      constexpr bool describes = requires { std::string{step.describe()}; };
      static_assert(describes,
                    "millrace::pipeline: to be part of a cache key, each step needs describe(), "
                    "which gives its name, version and settings as text");
      if (!text.empty()) text += ", ";
      if constexpr (describes) text += step.describe();
    });
    return text;
  }

 private:
  friend detail::runtime_pipeline;
  template <class T>
  friend class dynamic_pipeline;

  crop_geometry run(const image_view& frame, std::span<value_type> out, annotations* targets,
                    const frame_options& options) const {
    static_assert(list::count(detail::step_kind::on_batch) == 0,
                  "millrace::pipeline: mixup works on the whole batch, so it needs a loader");
    return detail::transform_frame(*this, frame, out, targets, options);
  }

  template <std::size_t First, std::size_t... Offsets, class Action>
  void steps_from(std::index_sequence<Offsets...> /*offsets*/,
                  [[maybe_unused]] const Action& action) const {
    (detail::if_switched_on(std::get<First + Offsets>(steps_), action), ...);
  }

  template <class Action>
  void for_each_step(const Action& action) const {
    steps_from<0>(std::index_sequence_for<Steps...>{}, action);
  }

  template <std::size_t First, std::size_t... Offsets>
  [[nodiscard]] auto part(std::index_sequence<Offsets...> /*offsets*/) const {
    return pipeline<std::tuple_element_t<First + Offsets, std::tuple<Steps...>>...>{
        std::get<First + Offsets>(steps_)...};
  }

  std::tuple<Steps...> steps_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_PIPELINE_HPP
