// Reading and writing ONNX models. Opt-in, since it needs the headers of protozero.
#ifndef MILLRACE_ONNX_HPP
#define MILLRACE_ONNX_HPP

#include "millrace/net.hpp"
#include "millrace/net/onnx.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/net/onnx.ipp"
#endif

#endif  // MILLRACE_ONNX_HPP
