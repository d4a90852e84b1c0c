// A step of any kind, and pipelines of them.
#ifndef MILLRACE_PYTHON_BINDING_STEPS_HPP
#define MILLRACE_PYTHON_BINDING_STEPS_HPP

#include <millrace/load.hpp>
#include <variant>

#include "values.hpp"

namespace binding {

struct step {
  std::variant<mr::any_transform, mr::random_erasing, mr::normalize, mr::mosaic, mr::mixup,
               mr::cutmix, mr::mixup_or_cutmix>
      held;
  bool precedes_normalize = false;  ///< Though it is listed after it.
};

template <class T>
mr::dynamic_pipeline<T> pipeline_of(const std::vector<step>& steps) {
  mr::dynamic_pipeline<T> made;
  std::vector<step> ordered = steps;
  for (std::size_t at = 1; at < ordered.size(); ++at) {
    if (ordered[at].precedes_normalize) std::swap(ordered[at - 1], ordered[at]);
  }
  bool scaled = false;
  for (const step& each : ordered) {
    if (each.precedes_normalize && !std::exchange(scaled, true)) made.add(mr::to_float{});
    std::visit([&](const auto& one) { made.add(one); }, each.held);
  }
  return made;
}

}  // namespace binding

#endif  // MILLRACE_PYTHON_BINDING_STEPS_HPP
