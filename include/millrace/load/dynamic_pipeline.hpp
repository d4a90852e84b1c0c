// Pipelines that are put together at run time, and several of them as views of each sample.
#ifndef MILLRACE_LOAD_DYNAMIC_PIPELINE_HPP
#define MILLRACE_LOAD_DYNAMIC_PIPELINE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/load/detail/runtime_pipeline.hpp"
#include "millrace/load/frame.hpp"

namespace millrace::inline v1 {

/// A `pipeline` whose steps are chosen at run time, with the same results and the same cache key.
/// `T` is `float` if it is to have a `normalize`. Copies share the steps that they have so far.
template <class T = std::uint8_t>
class dynamic_pipeline {
  static_assert(std::same_as<T, std::uint8_t> || std::same_as<T, float>,
                "millrace::dynamic_pipeline: its values are std::uint8_t or float");

 public:
  using value_type = T;

  dynamic_pipeline() = default;

  template <class... Steps>
    requires std::same_as<typename pipeline<Steps...>::value_type, T>
  dynamic_pipeline(const pipeline<Steps...>& fixed) {
    fixed.for_each_step([this](const auto& step) { this->add(step); });
  }

  /// Appends any step that a `pipeline` takes. One out of order is `errc::invalid_argument`.
  template <class Step>
  dynamic_pipeline& add(Step step) {
    if constexpr (transform<Step> && !std::same_as<Step, random_erasing>) {
      steps_.add(any_transform(std::move(step)));
    } else {
      steps_.add(step);
    }
    return *this;
  }

  /// These are as for a `pipeline`.
  crop_geometry operator()(const image_view& frame, std::span<T> out,
                           const frame_options& options = {}) const {
    return detail::transform_frame(*this, frame, out, nullptr, options);
  }

  template <std::same_as<annotations> Targets>
  crop_geometry operator()(const image_view& frame, std::span<T> out, Targets& targets,
                           const frame_options& options = {}) const {
    return detail::transform_frame(*this, frame, out, &targets, options);
  }

  void apply(canvas& picture, random_stream random) const {
    steps_.check_stands_alone();
    steps_.apply(picture, random, 0, steps_.transforms.size());
  }

  void write(canvas& picture, T* out, layout order,
             const std::optional<random_stream>& random = {}) const {
    runtime().write(picture, out, order, random ? *random : detail::fresh_random_stream());
  }

  [[nodiscard]] dynamic_pipeline<> uint8_part() const {
    return dynamic_pipeline<>{steps_.uint8_part()};
  }
  [[nodiscard]] dynamic_pipeline finishing_part() const {
    return dynamic_pipeline{steps_.finishing_part()};
  }
  [[nodiscard]] std::string describe() const { return steps_.describe(); }

  /// For the loader.
  [[nodiscard]] const detail::runtime_pipeline& runtime() const {
    steps_.check_gives(sizeof(T));
    return steps_;
  }

 private:
  template <class Other>
  friend class dynamic_pipeline;

  explicit dynamic_pipeline(detail::runtime_pipeline steps) : steps_{std::move(steps)} {}

  detail::runtime_pipeline steps_;
};

template <class... Steps>
dynamic_pipeline(pipeline<Steps...>) -> dynamic_pipeline<typename pipeline<Steps...>::value_type>;

/// Give this to a loader in place of a pipeline, and each sample is decoded once and goes through
/// every one of these, with draws of its own. `batch.view(k)` has the results of the k-th.
template <class T = std::uint8_t>
class multi_view {
 public:
  using value_type = T;

  multi_view() = default;

  template <std::convertible_to<dynamic_pipeline<T>>... Pipelines>
  explicit multi_view(const Pipelines&... each) : views_{dynamic_pipeline<T>(each)...} {}

  /// Appends `count` views that `steps` make.
  multi_view& add(const dynamic_pipeline<T>& steps, std::size_t count = 1) {
    detail::check_view_count(views_.size(), count);
    views_.insert(views_.end(), count, steps);
    return *this;
  }

  [[nodiscard]] std::span<const dynamic_pipeline<T>> views() const noexcept { return views_; }

 private:
  std::vector<dynamic_pipeline<T>> views_;
};

template <class First, class... Rest>
multi_view(First, Rest...) -> multi_view<typename First::value_type>;

namespace detail {

template <class T>
inline constexpr bool loader_can_run<dynamic_pipeline<T>> = true;
template <class T>
inline constexpr bool loader_can_run<multi_view<T>> = true;

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_DYNAMIC_PIPELINE_HPP
