// Files on an HTTP, HTTPS or S3 server, as a Storage. Opening one needs MILLRACE_WITH_CURL.
#ifndef MILLRACE_REMOTE_HPP
#define MILLRACE_REMOTE_HPP

#include "millrace/cache.hpp"
#include "millrace/core/url.hpp"
#include "millrace/remote/options.hpp"
#include "millrace/remote/storage.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/remote/remote.ipp"
#endif

#endif  // MILLRACE_REMOTE_HPP
