// Sparse and dense convolution, with pruning and batch-norm folding for its weights.
#ifndef MILLRACE_CONV_HPP
#define MILLRACE_CONV_HPP

#include "millrace/conv/batch_norm.hpp"
#include "millrace/conv/conv2d.hpp"
#include "millrace/conv/prune.hpp"
#include "millrace/core.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/conv/conv.ipp"
#include "millrace/conv/int8.ipp"
#endif

#endif  // MILLRACE_CONV_HPP
