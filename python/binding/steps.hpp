// A step of any kind, and pipelines of them.
#ifndef MILLRACE_PYTHON_BINDING_STEPS_HPP
#define MILLRACE_PYTHON_BINDING_STEPS_HPP

#include <millrace/load.hpp>
#include <vector>

#include "values.hpp"

namespace binding {

using step = mr::any_step;

template <class T>
mr::dynamic_pipeline<T> pipeline_of(const std::vector<step>& steps) {
  mr::dynamic_pipeline<T> made;
  for (const step& each : steps) made.add(each);
  return made;
}

}  // namespace binding

#endif  // MILLRACE_PYTHON_BINDING_STEPS_HPP
