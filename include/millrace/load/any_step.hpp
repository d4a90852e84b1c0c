// Steps whose type is chosen at run time.
#ifndef MILLRACE_LOAD_ANY_STEP_HPP
#define MILLRACE_LOAD_ANY_STEP_HPP

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "millrace/load/detail/step_order.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {
namespace detail {

struct erased_step {
  erased_step() = default;
  erased_step(const erased_step&) = delete;
  erased_step& operator=(const erased_step&) = delete;
  virtual ~erased_step() = default;

  /// Does nothing for a step that is no `transform`.
  virtual void apply(canvas& picture, random_stream& random) const = 0;
  [[nodiscard]] virtual std::optional<std::string> describe() const = 0;
};

template <class Step>
struct held_step final : erased_step {
  explicit held_step(Step&& given) : step(std::move(given)) {}

  void apply([[maybe_unused]] canvas& picture,
             [[maybe_unused]] random_stream& random) const override {
    if constexpr (std::invocable<const Step&, canvas&, random_stream&>) {
      step(picture, random);
    } else if constexpr (transform<Step>) {
      step(picture);
    }
  }

  [[nodiscard]] std::optional<std::string> describe() const override {
    if constexpr (describable<Step>) return std::string{step.describe()};
    return std::nullopt;
  }

  Step step;
};

}  // namespace detail

/// Holds any step that a pipeline takes. Copies share the step, so it need not be copyable.
class any_step {
 public:
  template <class Step>
    requires(!std::derived_from<Step, any_step> && detail::stage_of<Step>.has_value())
  any_step(Step step)
      : any_step{*detail::stage_of<Step>, new detail::held_step<Step>(std::move(step))} {}

  any_step(const normalize& step);
  any_step(const to_float& step);  ///< Held as a `normalize`.
  any_step(const mixup& step);     ///< Held as a `mixup_or_cutmix`, and so is `cutmix`.
  any_step(const cutmix& step);

  any_step(const any_step&) noexcept;
  any_step& operator=(const any_step&) noexcept;
  ~any_step();

  [[nodiscard]] step_stage stage() const noexcept { return stage_; }

  /// The held `mosaic`, `random_erasing`, `normalize` or `mixup_or_cutmix`; null for another step.
  template <class Step>
    requires(detail::stage_of<Step> != step_stage::uint8)
  [[nodiscard]] const Step* get_if() const noexcept {
    const step_stage held = stage_ == step_stage::to_float ? step_stage::normalize : stage_;
    if (held != detail::stage_of<Step>) return nullptr;
    return &static_cast<const detail::held_step<Step>&>(*held_).step;
  }

  /// `errc::invalid_argument` if the step has no `describe()`.
  [[nodiscard]] std::string describe() const;

 private:
  friend class any_transform;
  friend detail::runtime_pipeline;

  /// Takes ownership. It is not inline, so that `shared_ptr` is not instantiated for every step.
  any_step(step_stage stage, const detail::erased_step* held);

  /// For messages.
  [[nodiscard]] std::string name() const;

  step_stage stage_;
  std::shared_ptr<const detail::erased_step> held_;
};

/// An `any_step` that is a `transform`, and so can be called.
class any_transform : public any_step {
 public:
  template <class Step>
    requires(!std::derived_from<Step, any_step> && transform<Step>)
  any_transform(Step step) : any_step(std::move(step)) {}

  /// `errc::invalid_argument` unless `step` holds a `transform`.
  explicit any_transform(const any_step& step);

  void operator()(canvas& picture, random_stream& random) const { held_->apply(picture, random); }
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_ANY_STEP_HPP
