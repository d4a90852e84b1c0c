// Whole networks, described in code. <millrace/onnx.hpp> reads them from files.
#ifndef MILLRACE_NET_HPP
#define MILLRACE_NET_HPP

#include "millrace/conv.hpp"
#include "millrace/net/detection.hpp"
#include "millrace/net/graph.hpp"
#include "millrace/net/network.hpp"
#include "millrace/net/quantize.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/net/graph.ipp"
#include "millrace/net/network.ipp"
#include "millrace/net/operators.ipp"
#include "millrace/net/quantize.ipp"
#endif

#endif  // MILLRACE_NET_HPP
