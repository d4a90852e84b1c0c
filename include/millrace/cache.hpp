// A cache on disk for any computation, addressed by the content of its inputs.
#ifndef MILLRACE_CACHE_HPP
#define MILLRACE_CACHE_HPP

#include "millrace/cache/content_cache.hpp"
#include "millrace/cache/copies.hpp"
#include "millrace/cache/key.hpp"
#include "millrace/cache/policies.hpp"
#include "millrace/record.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/cache/cache.ipp"
#endif

#endif  // MILLRACE_CACHE_HPP
