// Steps by name. Opt-in, since a program that can name every step compiles every step's kernels.
#ifndef MILLRACE_STEP_REGISTRY_HPP
#define MILLRACE_STEP_REGISTRY_HPP

#include "millrace/load/step_registry.hpp"
#include "millrace/load/transforms.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/load/step_registry.ipp"
#endif

#endif  // MILLRACE_STEP_REGISTRY_HPP
