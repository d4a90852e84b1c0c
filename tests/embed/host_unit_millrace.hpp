// What host_unit.cpp includes of Millrace.
#ifndef MILLRACE_TESTS_EMBED_HOST_UNIT_MILLRACE_HPP
#define MILLRACE_TESTS_EMBED_HOST_UNIT_MILLRACE_HPP

#ifdef WHOLE_UNIT
#include "job.hpp"
#else
#include <millrace/conv.hpp>
#include <millrace/image.hpp>

#include "convolution.hpp"
#endif

#endif  // MILLRACE_TESTS_EMBED_HOST_UNIT_MILLRACE_HPP
