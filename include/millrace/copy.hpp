// Copy, fill, gather and clone, for bytes and for xtensor.
#ifndef MILLRACE_COPY_HPP
#define MILLRACE_COPY_HPP

#include "millrace/copy/copy.hpp"
#include "millrace/copy/tensors.hpp"
#include "millrace/core.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/copy/copy.ipp"
#endif

#endif  // MILLRACE_COPY_HPP
