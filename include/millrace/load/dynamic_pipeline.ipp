// The definitions behind dynamic_pipeline.hpp, and the steps that hold or combine other steps.
#ifndef MILLRACE_LOAD_DYNAMIC_PIPELINE_IPP
#define MILLRACE_LOAD_DYNAMIC_PIPELINE_IPP

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/detail/framing.hpp"
#include "millrace/load/dynamic_pipeline.hpp"
#include "millrace/load/transforms/choice.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE std::string any_transform::describe() const {
  if (describe_ != nullptr) return describe_(step_);
  detail::fail(errc::invalid_argument, "to be part of a cache key, each step needs describe(), ",
               "which gives its name, version and settings as text");
}

MILLRACE_INLINE random_apply::random_apply(double probability, std::vector<any_transform> steps)
    : probability_{detail::checked_probability(probability, "random_apply")},
      steps_(std::move(steps)) {}

MILLRACE_INLINE void random_apply::operator()(canvas& picture, random_stream& random) const {
  if (!random.chance(probability_)) return;
  for (const any_transform& step : steps_) step(picture, random);
}

MILLRACE_INLINE std::string random_apply::describe() const {
  std::string text = "random_apply(" + detail::exact_text(probability_);
  for (const any_transform& step : steps_) text += ", " + step.describe();
  return text + ")";
}

MILLRACE_INLINE one_of::one_of(std::vector<any_transform> steps, std::vector<double> weights)
    : steps_(std::move(steps)), weights_{std::move(weights)} {
  if (weights_.empty()) weights_.assign(steps_.size(), 1);
  if (weights_.size() != steps_.size()) {
    detail::fail(errc::invalid_argument, "one_of has ", steps_.size(), " steps but ",
                 weights_.size(), " weights");
  }
  for (const double weight : weights_) {
    detail::check_interval({weight, weight}, 0, 1e100, "a weight of one_of");
    total_ += weight;
  }
  if (total_ == 0) detail::fail(errc::invalid_argument, "one_of needs a step of weight above 0");
}

MILLRACE_INLINE void one_of::operator()(canvas& picture, random_stream& random) const {
  double place = random.uniform(0, total_);
  std::size_t picked = 0;
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    if (place >= 0 && weights_[at] > 0) picked = at;
    place -= weights_[at];
  }
  steps_[picked](picture, random);
}

MILLRACE_INLINE std::string one_of::describe() const {
  std::string text = "one_of(";
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    text += detail::concat(at == 0 ? "" : ", ", detail::exact_text(weights_[at]), ": ",
                           steps_[at].describe());
  }
  return text + ")";
}

MILLRACE_INLINE mosaic::mosaic(image_size size, const mosaic_options& options)
    : size_{size == image_size{} ? size : detail::checked_output_size(size, "mosaic")},
      options_{options} {
  detail::checked_probability(options.probability, "mosaic");
  detail::check_interval(options.center, 0, 1, "mosaic's center");
}

MILLRACE_INLINE std::string mosaic::describe() const {
  return detail::concat(
      "mosaic(", size_, ", probability ", detail::exact_text(options_.probability), ", center ",
      detail::interval_text(options_.center), ", fill ", detail::color_text(options_.fill), ")");
}

MILLRACE_INLINE std::string mixup_or_cutmix::describe() const {
  if (cutmix_probability_ == 0) return blend_.describe();
  if (cutmix_probability_ == 1) return cut_.describe();
  return detail::concat(blend_.describe(), " or with probability ", cutmix_probability_, " ",
                        cut_.describe());
}

namespace detail {

MILLRACE_INLINE void check_view_count(std::size_t present, std::size_t more) {
  constexpr std::size_t most = 1024;
  if (more <= most && present + more <= most) return;
  fail(errc::limit_exceeded, "a sample has at most ", most, " views");
}

MILLRACE_INLINE void runtime_pipeline::check_unmixed() const {
  if (!mixer) return;
  fail(errc::invalid_argument, "mixup and cutmix work on the whole batch, so a pipeline has at ",
       "most one of them, and it comes last");
}

MILLRACE_INLINE void runtime_pipeline::check_takes_pixels() const {
  check_unmixed();
  if (!normalizer) return;
  fail(errc::invalid_argument, "normalize comes once, and after crops, flips and the other ",
       "transforms of uint8 pixels; only random_erasing, mixup and cutmix may follow it");
}

MILLRACE_INLINE void runtime_pipeline::add(const any_transform& step) {
  check_takes_pixels();
  transforms.push_back(step);
}

MILLRACE_INLINE void runtime_pipeline::add(const mosaic& step) {
  check_takes_pixels();
  if (tiler) fail(errc::invalid_argument, "mosaic can appear only once");
  tiler = step;
  before_tiler = transforms.size();
}

MILLRACE_INLINE void runtime_pipeline::add(const normalize& step) {
  check_takes_pixels();
  normalizer = step;
}

MILLRACE_INLINE void runtime_pipeline::add(const random_erasing& step) {
  check_unmixed();
  if (!normalizer) return add(any_transform{step});
  erasers.push_back(step);
}

MILLRACE_INLINE void runtime_pipeline::add(const mixup& step) {
  add(mixup_or_cutmix{step, cutmix{}, 0});
}

MILLRACE_INLINE void runtime_pipeline::add(const cutmix& step) {
  add(mixup_or_cutmix{mixup{}, step, 1});
}

MILLRACE_INLINE void runtime_pipeline::add(const mixup_or_cutmix& step) {
  check_unmixed();
  mixer = step;
}

MILLRACE_INLINE void runtime_pipeline::check_gives(std::size_t bytes) const {
  if (bytes == value_bytes()) return;
  fail(errc::invalid_argument,
       normalizer ? "normalize gives floats, so it needs a dynamic_pipeline<float>"
                  : "a dynamic_pipeline<float> needs a normalize; normalize{0, 1} only scales");
}

MILLRACE_INLINE void runtime_pipeline::check_stands_alone() const {
  if (!tiler && !mixer) return;
  fail(errc::invalid_argument,
       "mosaic, mixup and cutmix take other samples, so they need a loader");
}

MILLRACE_INLINE void runtime_pipeline::apply(canvas& picture, random_stream& random,
                                             std::size_t first, std::size_t end) const {
  for (std::size_t at = first; at < end; ++at) transforms[at](picture, random);
  if (end == transforms.size()) picture.check_size();
}

MILLRACE_INLINE void runtime_pipeline::write(canvas& picture, void* out, layout order,
                                             random_stream random) const {
  if (!normalizer) return picture.write(static_cast<std::uint8_t*>(out), order);
  auto* const values = static_cast<float*>(out);
  normalizer->write(picture, values, order);
  random = stream_for_floats(random);
  for (const random_erasing& step : erasers) {
    step.erase(values, picture.size(), picture.channels(), order, random);
  }
}

MILLRACE_INLINE runtime_pipeline runtime_pipeline::uint8_part() const {
  runtime_pipeline part = *this;
  part.normalizer.reset();
  part.erasers.clear();
  part.mixer.reset();
  return part;
}

MILLRACE_INLINE runtime_pipeline runtime_pipeline::finishing_part() const {
  runtime_pipeline part = *this;
  part.transforms.clear();
  part.tiler.reset();
  return part;
}

MILLRACE_INLINE std::string runtime_pipeline::describe() const {
  std::string text;
  const auto name = [&](const auto& step) { text += (text.empty() ? "" : ", ") + step.describe(); };
  for (std::size_t at = 0; at <= transforms.size(); ++at) {
    if (tiler && at == before_tiler) name(*tiler);
    if (at < transforms.size()) name(transforms[at]);
  }
  if (normalizer) name(*normalizer);
  for (const random_erasing& step : erasers) name(step);
  if (mixer) name(*mixer);
  return text;
}

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_DYNAMIC_PIPELINE_IPP
