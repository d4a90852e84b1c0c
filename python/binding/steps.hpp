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
};

template <class T>
mr::dynamic_pipeline<T> pipeline_of(const std::vector<step>& steps) {
  mr::dynamic_pipeline<T> made;
  for (const step& each : steps) std::visit([&](const auto& one) { made.add(one); }, each.held);
  return made;
}

}  // namespace binding

#endif  // MILLRACE_PYTHON_BINDING_STEPS_HPP
