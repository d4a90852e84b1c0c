// Making a trained model faster: int8 and pruning that keep its accuracy, with no retraining.
#ifndef MILLRACE_COMPRESS_HPP
#define MILLRACE_COMPRESS_HPP

#include "millrace/cache.hpp"
#include "millrace/compress/compress.hpp"
#include "millrace/net.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/compress/compress.ipp"
#endif

#endif  // MILLRACE_COMPRESS_HPP
