// A pipeline as run-time values: what a loader runs, whoever built it.
#ifndef MILLRACE_LOAD_DETAIL_RUNTIME_PIPELINE_HPP
#define MILLRACE_LOAD_DETAIL_RUNTIME_PIPELINE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "millrace/load/mixup.hpp"
#include "millrace/load/pipeline.hpp"
#include "millrace/load/transforms/normalize.hpp"

namespace millrace::inline v1::detail {

class runtime_pipeline {
 public:
  runtime_pipeline() = default;

  /// The steps that are switched on. It refers to `steps`, so they need not be copyable.
  template <class... Steps>
  explicit runtime_pipeline(const pipeline<Steps...>& steps) {
    steps.for_each_step([this]<class Step>(const Step& step) {
      if constexpr (std::same_as<Step, normalize>) {
        normalizer = step;
      } else if constexpr (std::same_as<Step, mixup>) {
        mixer = step;
      } else {
        transforms.emplace_back(
            [&step](canvas& picture, random_stream& random) { apply_step(step, picture, random); });
      }
    });
  }

  [[nodiscard]] bool empty() const noexcept { return transforms.empty() && !normalizer && !mixer; }

  [[nodiscard]] std::size_t value_bytes() const noexcept { return normalizer ? sizeof(float) : 1; }

  /// Writes values of `value_bytes()` each.
  void write(canvas& picture, std::byte* out, layout order) const {
    if (normalizer) return normalizer->write(picture, reinterpret_cast<float*>(out), order);
    picture.write(reinterpret_cast<std::uint8_t*>(out), order);
  }

  std::vector<std::function<void(canvas&, random_stream&)>> transforms;
  std::optional<normalize> normalizer;
  std::optional<mixup> mixer;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_RUNTIME_PIPELINE_HPP
