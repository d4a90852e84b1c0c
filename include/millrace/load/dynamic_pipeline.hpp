// Pipelines that are put together at run time, and several of them as views of each sample.
#ifndef MILLRACE_LOAD_DYNAMIC_PIPELINE_HPP
#define MILLRACE_LOAD_DYNAMIC_PIPELINE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/image/builtin_decoder.hpp"
#include "millrace/load/any_step.hpp"
#include "millrace/load/detail/runtime_pipeline.hpp"

namespace millrace::inline v1 {

/// For a pipeline that is called on one frame, with no loader.
struct frame_options {
  millrace::layout layout = millrace::layout::chw;
  std::size_t channels = 3;  ///< What the frame is converted to first: 3 or 1.
  /// What random steps draw from, such as `sample_random` makes. By default each call draws anew.
  std::optional<random_stream> random = {};
  target_options targets = {};
  decode_options decoding = {};  ///< For an image file. It is grey if either `channels` is 1.
};

/// What `pipeline` and `dynamic_pipeline` have in common. `NeedsLoader` is set if the steps are
/// known at compile time to take other samples.
template <class T, bool NeedsLoader = false>
class basic_pipeline {
 public:
  using value_type = T;

  /// Transforms one frame into `out`, which must hold exactly the result. It gives the pixels that
  /// a loader gives for the same stream. The thread keeps the working memory, so frames of a size
  /// that it has seen take no allocation.
  crop_geometry operator()(const image_view& frame, std::span<T> out,
                           const frame_options& options = {}) const {
    return without_loader().run(frame, out.data(), out.size(), nullptr, options);
  }

  /// Also replaces the frame's `targets` by those of the result.
  template <std::same_as<annotations> Targets>
  crop_geometry operator()(const image_view& frame, std::span<T> out, Targets& targets,
                           const frame_options& options = {}) const {
    return without_loader().run(frame, out.data(), out.size(), &targets, options);
  }

  /// The same two for the bytes of an image file. Of a JPEG, only the region that the steps keep is
  /// decoded, and at a reduced size if they shrink it.
  template <decoder Decoder = builtin_decoder>
  crop_geometry operator()(std::span<const std::byte> file, std::span<T> out,
                           const frame_options& options = {}, const Decoder& codec = {}) const {
    return without_loader().run(file, codec, out.data(), out.size(), nullptr, options);
  }

  template <std::same_as<annotations> Targets, decoder Decoder = builtin_decoder>
  crop_geometry operator()(std::span<const std::byte> file, std::span<T> out, Targets& targets,
                           const frame_options& options = {}, const Decoder& codec = {}) const {
    return without_loader().run(file, codec, out.data(), out.size(), &targets, options);
  }

  /// The first half of a call: runs the uint8 transforms on an open canvas.
  void apply(canvas& picture, random_stream random) const {
    without_loader().apply(picture, random);
  }

  /// The second half: writes `picture.size().area() * picture.channels()` values. `random` is the
  /// stream that `apply` was given, and only `random_erasing` on floats needs it.
  void write(canvas& picture, T* out, layout order,
             const std::optional<random_stream>& random = {}) const {
    runtime().write(picture, out, order, random);
  }

  /// For the loader.
  [[nodiscard]] const detail::runtime_pipeline& runtime() const {
    steps_.check_value_bytes(sizeof(T));
    return steps_;
  }

 protected:
  detail::runtime_pipeline& held() noexcept { return steps_; }
  [[nodiscard]] const detail::runtime_pipeline& held() const noexcept { return steps_; }

 private:
  [[nodiscard]] const detail::runtime_pipeline& without_loader() const {
    static_assert(
        !NeedsLoader,
        "millrace::pipeline: a mosaic or mixup takes other samples, so it needs a loader");
    steps_.check_needs_no_loader();
    return runtime();
  }

  detail::runtime_pipeline steps_;
};

/// Steps that are chosen at run time, in the order that `step_stage` describes. `T` is `float` if
/// there is to be a `normalize`. Copies share the steps that they have so far.
template <class T = std::uint8_t>
class dynamic_pipeline : public basic_pipeline<T> {
  static_assert(std::same_as<T, std::uint8_t> || std::same_as<T, float>,
                "millrace::dynamic_pipeline: its values are std::uint8_t or float");

 public:
  dynamic_pipeline() = default;
  explicit dynamic_pipeline(const detail::runtime_pipeline& steps) { this->held() = steps; }

  /// Appends a step. One out of order is `errc::invalid_argument`.
  dynamic_pipeline& add(const any_step& step) {
    this->held().add(step);
    return *this;
  }

  /// The steps on uint8 images, whose results can be stored.
  [[nodiscard]] dynamic_pipeline<> uint8_part() const {
    return dynamic_pipeline<>{this->held().uint8_part()};
  }

  /// The remaining steps. Run after `uint8_part`, they give the same bits as the whole pipeline.
  [[nodiscard]] dynamic_pipeline finishing_part() const {
    return dynamic_pipeline{this->held().finishing_part()};
  }

  /// Every step with its settings, for cache keys: equal settings give equal text.
  [[nodiscard]] std::string describe() const { return this->held().describe(); }
};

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

template <class Pipeline>
concept loader_can_run = requires(const Pipeline& steps) { steps.runtime(); } ||
                         requires(const Pipeline& steps) { steps.views(); };

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_DYNAMIC_PIPELINE_HPP
