// The definitions behind any_step.hpp and the pipelines.
#ifndef MILLRACE_LOAD_PIPELINE_IPP
#define MILLRACE_LOAD_PIPELINE_IPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/os/unique_number.hpp"
#include "millrace/load/dynamic_pipeline.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE any_step::any_step(step_stage stage, const detail::erased_step* held)
    : stage_{stage}, held_{held} {}

MILLRACE_INLINE any_step::any_step(const any_step&) noexcept = default;
MILLRACE_INLINE any_step& any_step::operator=(const any_step&) noexcept = default;
MILLRACE_INLINE any_step::~any_step() = default;

MILLRACE_INLINE any_step::any_step(const normalize& step)
    : any_step{step_stage::normalize, new detail::held_step<normalize>{normalize{step}}} {}

MILLRACE_INLINE any_step::any_step(const to_float& step)
    : any_step(static_cast<const normalize&>(step)) {
  stage_ = step_stage::to_float;
}

MILLRACE_INLINE any_step::any_step(const mixup& step)
    : any_step(mixup_or_cutmix{step, cutmix{}, 0}) {}

MILLRACE_INLINE any_step::any_step(const cutmix& step)
    : any_step(mixup_or_cutmix{mixup{}, step, 1}) {}

MILLRACE_INLINE std::string any_step::describe() const {
  if (std::optional<std::string> text = held_->describe()) return std::move(*text);
  detail::fail(errc::invalid_argument, "to be part of a cache key, each step needs describe(), ",
               "which gives its name, version and settings as text");
}

MILLRACE_INLINE std::string any_step::name() const {
  if (stage_ == step_stage::to_float) return "to_float";
  const std::string text = held_->describe().value_or("a step of your own");
  return text.substr(0, text.find('('));
}

MILLRACE_INLINE any_transform::any_transform(const any_step& step) : any_step(step) {
  if (stage() == step_stage::uint8 || stage() == step_stage::erasing) return;
  detail::fail(errc::invalid_argument, name(), " is no transform of one uint8 image, so it cannot ",
               "be left to chance or be one of a choice");
}

namespace detail {

MILLRACE_INLINE void check_view_count(std::size_t present, std::size_t more) {
  constexpr std::size_t most = 1024;
  if (more <= most && present + more <= most) return;
  fail(errc::limit_exceeded, "a sample has at most ", most, " views");
}

/// Borrows the calling thread's canvas for a scope. A re-entrant borrower gets a new one.
class thread_canvas {
 public:
  thread_canvas() : held_{kept() ? std::move(kept()) : std::make_unique<canvas>()} {}
  thread_canvas(const thread_canvas&) = delete;
  thread_canvas& operator=(const thread_canvas&) = delete;
  ~thread_canvas() { kept() = std::move(held_); }

  canvas& operator*() const noexcept { return *held_; }

 private:
  static std::unique_ptr<canvas>& kept() noexcept {
    thread_local std::unique_ptr<canvas> picture;
    return picture;
  }

  std::unique_ptr<canvas> held_;
};

inline const char* explain(order_fault fault) noexcept {
  switch (fault) {
    case order_fault::after_batch:
      return "mixup and cutmix work on the whole batch, so one of them comes last";
    case order_fault::second_normalize: return "normalize can appear only once";
    case order_fault::second_mosaic: return "mosaic can appear only once";
    default:
      return "it works on uint8 pixels, so it must come before they become floats, in normalize or "
             "ToTensor";
  }
}

MILLRACE_INLINE runtime_pipeline::runtime_pipeline() noexcept = default;
MILLRACE_INLINE runtime_pipeline::runtime_pipeline(const runtime_pipeline&) = default;
MILLRACE_INLINE runtime_pipeline& runtime_pipeline::operator=(const runtime_pipeline&) = default;
MILLRACE_INLINE runtime_pipeline::~runtime_pipeline() = default;

MILLRACE_INLINE void runtime_pipeline::add(const any_step& step) {
  if (const order_fault fault = order_.fault_of(step.stage()); fault != order_fault::none) {
    fail(errc::invalid_argument, step.name(), " is out of order: ", explain(fault));
  }
  for (const any_step& earlier : steps_) {
    const auto* const first = earlier.get_if<normalize>();
    const auto* const second = step.get_if<normalize>();
    if (first != nullptr && second != nullptr && first->scales() != second->scales())
      fail(errc::invalid_argument, "to_float and normalize need the same value of scale");
  }
  steps_.push_back(step);
  order_.append(step.stage());
  if (!order_.has_mosaic) before_mosaic_ = order_.uint8_steps;
}

MILLRACE_INLINE const mosaic* runtime_pipeline::mosaic_step() const noexcept {
  return order_.has_mosaic ? steps_[before_mosaic_].get_if<mosaic>() : nullptr;
}

MILLRACE_INLINE const mixup_or_cutmix* runtime_pipeline::mixing_step() const noexcept {
  return order_.is_mixed ? steps_.back().get_if<mixup_or_cutmix>() : nullptr;
}

MILLRACE_INLINE void runtime_pipeline::check_value_bytes(std::size_t bytes) const {
  if (bytes == value_bytes()) return;
  fail(errc::invalid_argument,
       order_.is_float
           ? "normalize gives floats, so it needs a dynamic_pipeline<float>"
           : "a dynamic_pipeline<float> needs a normalize, or to_float, which only scales");
}

MILLRACE_INLINE void runtime_pipeline::check_needs_no_loader() const {
  if (!order_.has_mosaic && !order_.is_mixed) return;
  fail(errc::invalid_argument,
       "mosaic, mixup and cutmix take other samples, so they need a loader");
}

MILLRACE_INLINE void runtime_pipeline::apply(canvas& picture, random_stream& random) const {
  for (std::size_t at = 0; at < before_mosaic_; ++at) steps_[at].held_->apply(picture, random);
  picture.check_size();
}

MILLRACE_INLINE void runtime_pipeline::apply_after_mosaic(canvas& picture,
                                                          random_stream& random) const {
  for (std::size_t at = before_mosaic_ + 1; at < order_.uint8_steps; ++at) {
    steps_[at].held_->apply(picture, random);
  }
  picture.check_size();
}

MILLRACE_INLINE void runtime_pipeline::write(canvas& picture, void* out, layout order,
                                             std::optional<random_stream> random) const {
  if (!order_.is_float && picture.is_raster()) return write_raster(picture.planes(), out, order);
  if (!order_.is_float) return picture.write(static_cast<std::uint8_t*>(out), order);
  const auto on_floats = std::span{steps_}.subspan(order_.uint8_steps);
  // `to_float` and a later `normalize` are one pass, in which the later one's table serves.
  const normalize* scaling = nullptr;
  for (const any_step& step : on_floats) {
    if (const auto* const found = step.get_if<normalize>()) scaling = found;
  }
  auto* const values = static_cast<float*>(out);
  scaling->write(picture, values, order);

  // A stream of its own makes erasing the same whether or not `augment` ran the uint8 steps.
  random_stream for_floats{random ? random->next() : unique_number(), 0};
  for (const any_step& step : on_floats) {
    if (step.get_if<normalize>() == scaling) scaling = nullptr;
    if (const auto* const erasing = step.get_if<random_erasing>()) {
      if (picture.is_raster())
        fail(errc::invalid_argument, "random_erasing does not take an image that is a raster");
      erasing->erase(values, picture.size(), picture.channels(), order, for_floats, scaling);
    }
  }
}

MILLRACE_INLINE crop_geometry runtime_pipeline::run(const image_view& frame, void* out,
                                                    std::size_t out_size, annotations* targets,
                                                    const frame_options& options) const {
  const thread_canvas borrowed;
  (*borrowed).open(frame, options.channels);
  return run_on(*borrowed, out, out_size, targets, options);
}

MILLRACE_INLINE crop_geometry runtime_pipeline::run(std::span<const std::byte> file,
                                                    decoder_ref codec, void* out,
                                                    std::size_t out_size, annotations* targets,
                                                    const frame_options& options) const {
  decode_options decoding = options.decoding;
  if (options.channels != 3) decoding.channels = options.channels;
  const thread_canvas borrowed;
  (*borrowed).open(file, codec, decoding);
  return run_on(*borrowed, out, out_size, targets, options);
}

MILLRACE_INLINE crop_geometry runtime_pipeline::run_on(canvas& picture, void* out,
                                                       std::size_t out_size, annotations* targets,
                                                       const frame_options& options) const {
  if (targets != nullptr) picture.follow(*targets, options.targets);
  const random_stream of_frame = options.random ? *options.random : random_stream{unique_number()};
  random_stream random = of_frame;
  apply(picture, random);
  if (const std::size_t needed = picture.size().area() * picture.channels(); out_size != needed) {
    fail(errc::mismatch, "the output has room for ", out_size, " values, but the result is ",
         picture.size(), "x", picture.channels(), ", which is ", needed);
  }
  write(picture, out, options.layout, of_frame);
  if (targets != nullptr) picture.read_targets(*targets);
  return picture.geometry();
}

MILLRACE_INLINE runtime_pipeline runtime_pipeline::part(std::size_t first, std::size_t end) const {
  runtime_pipeline made;
  for (std::size_t at = first; at < end; ++at) made.add(steps_[at]);
  return made;
}

MILLRACE_INLINE std::string runtime_pipeline::describe() const {
  std::string text;
  for (const any_step& step : steps_) text += (text.empty() ? "" : ", ") + step.describe();
  return text;
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_PIPELINE_IPP
