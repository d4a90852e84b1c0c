// A pipeline as run-time values: what a loader runs, whoever built it.
#ifndef MILLRACE_LOAD_DETAIL_RUNTIME_PIPELINE_HPP
#define MILLRACE_LOAD_DETAIL_RUNTIME_PIPELINE_HPP

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "millrace/load/mixup.hpp"
#include "millrace/load/mosaic.hpp"
#include "millrace/load/pipeline.hpp"
#include "millrace/load/transforms/any_transform.hpp"
#include "millrace/load/transforms/erase.hpp"
#include "millrace/load/transforms/normalize.hpp"

namespace millrace::inline v1::detail {

class runtime_pipeline {
 public:
  /// Adds the steps that are switched on. It only refers to them, so they need not be copyable.
  template <class... Steps>
  void refer_to(const pipeline<Steps...>& steps) {
    steps.for_each_step([this]<class Step>(const Step& step) {
      if constexpr (transform<Step> && !std::same_as<Step, random_erasing>) {
        add(any_transform{any_transform::borrowed{}, step});
      } else {
        add(step);
      }
    });
  }

  /// Each refuses a step that cannot come next.
  void add(const any_transform& step);
  void add(const mosaic& step);
  void add(const normalize& step);
  void add(const random_erasing& step);
  void add(const mixup& step);
  void add(const cutmix& step);
  void add(const mixup_or_cutmix& step);

  [[nodiscard]] bool empty() const noexcept {
    return transforms.empty() && !tiler && !normalizer && !mixer;
  }
  [[nodiscard]] std::size_t value_bytes() const noexcept { return normalizer ? sizeof(float) : 1; }

  /// Refuses to stand for a pipeline of other values, or for one that needs no loader.
  void check_gives(std::size_t bytes) const;
  void check_stands_alone() const;

  /// Runs the transforms from `first` up to `end`.
  void apply(canvas& picture, random_stream& random, std::size_t first, std::size_t end) const;

  /// Writes values of `value_bytes()` each. `random` is the sample's stream, before any draw.
  void write(canvas& picture, void* out, layout order, random_stream random) const;

  [[nodiscard]] runtime_pipeline uint8_part() const;
  [[nodiscard]] runtime_pipeline finishing_part() const;
  [[nodiscard]] std::string describe() const;

  std::vector<any_transform> transforms;
  std::optional<mosaic> tiler;
  std::size_t before_tiler = 0;  ///< How many of the transforms come before it.
  std::optional<normalize> normalizer;
  std::vector<random_erasing> erasers;  ///< Those after `normalizer`.
  std::optional<mixup_or_cutmix> mixer;

 private:
  void check_takes_pixels() const;
  void check_unmixed() const;
};

/// Refuses `more` views after the `present` ones if they would be too many.
void check_view_count(std::size_t present, std::size_t more);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_RUNTIME_PIPELINE_HPP
