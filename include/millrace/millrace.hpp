// All of Millrace that needs only the required headers.
#ifndef MILLRACE_MILLRACE_HPP
#define MILLRACE_MILLRACE_HPP

#include "millrace/core.hpp"

#endif  // MILLRACE_MILLRACE_HPP
