// Reading ONNX models. Opt-in, since it needs the headers of protozero.
#ifndef MILLRACE_ONNX_HPP
#define MILLRACE_ONNX_HPP

#include "millrace/net.hpp"
#include "millrace/net/onnx/read.hpp"

#endif  // MILLRACE_ONNX_HPP
