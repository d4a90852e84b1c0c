// What every component builds on: errors, tensors, executors, random numbers and digests.
#ifndef MILLRACE_CORE_HPP
#define MILLRACE_CORE_HPP

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/isa.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/npy.hpp"
#include "millrace/core/option_names.hpp"
#include "millrace/core/output_guard.hpp"
#include "millrace/core/policy.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/core/random.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/core/thread_pool.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/core/core.ipp"
#endif

#endif  // MILLRACE_CORE_HPP
