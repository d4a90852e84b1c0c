// Whole networks, described in code. <millrace/onnx.hpp> reads them from files.
#ifndef MILLRACE_NET_HPP
#define MILLRACE_NET_HPP

#include "millrace/net/graph.hpp"
#include "millrace/net/network.hpp"

#endif  // MILLRACE_NET_HPP
