// A list of transforms that is fixed at compile time.
#ifndef MILLRACE_LOAD_PIPELINE_HPP
#define MILLRACE_LOAD_PIPELINE_HPP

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
#include "millrace/load/detail/thread_canvas.hpp"

namespace millrace::inline v1 {

struct frame_options {
  millrace::layout layout = millrace::layout::chw;
  std::size_t channels = 3;  ///< What the frame is converted to first: 3 or 1.
  /// What random steps draw from, such as `sample_random` makes. By default each call draws anew.
  std::optional<random_stream> random = {};
};

namespace detail {

/// A stream that no other call, thread or process gets.
random_stream fresh_random_stream();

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

/// Transforms of uint8 pixels, then at most one `normalize`, then `mixup`.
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
    static_assert(list::count(detail::step_kind::on_batch) == 0,
                  "millrace::pipeline: mixup works on the whole batch, so it needs a loader");
    const detail::thread_canvas borrowed;
    canvas& picture = *borrowed;
    picture.open(frame, options.channels);
    apply(picture, options.random ? *options.random : detail::fresh_random_stream());
    if (const std::size_t needed = picture.size().area() * picture.channels();
        out.size() != needed) {
      detail::fail(errc::mismatch, "the output has room for ", out.size(),
                   " values, but the result is ", picture.size(), "x", picture.channels(),
                   ", which is ", needed);
    }
    write(picture, out.data(), options.layout);
    return picture.geometry();
  }

  /// The first half of that: the uint8 transforms, on an open canvas.
  void apply(canvas& picture, random_stream random) const {
    for_each_step([&]<class Step>(const Step& step) {
      if constexpr (transform<Step>) detail::apply_step(step, picture, random);
    });
  }

  /// The second half: writes `picture.size().area() * picture.channels()` values.
  void write(canvas& picture, value_type* out, layout order) const {
    if constexpr (normalizes) {
      std::get<normalize>(steps_).write(picture, out, order);
    } else {
      picture.write(out, order);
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

  template <class Action>
  void for_each_step(const Action& action) const {
    std::apply([&](const auto&... step) { (detail::if_switched_on(step, action), ...); }, steps_);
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
