// The guard lives in core/.
#ifndef MILLRACE_RECORD_OUTPUT_GUARD_HPP
#define MILLRACE_RECORD_OUTPUT_GUARD_HPP

#include "millrace/core/output_guard.hpp"

#endif  // MILLRACE_RECORD_OUTPUT_GUARD_HPP
