// All of Millrace, with the opt-in parts that macros ask for. The single header is this file with
// its includes pasted in.
#ifndef MILLRACE_HPP
#define MILLRACE_HPP

#include "millrace/millrace.hpp"

#ifdef MILLRACE_WITH_COCO
#include "millrace/sources.hpp"
#endif

#ifdef MILLRACE_WITH_ONNX
#include "millrace/onnx.hpp"
#endif

#ifdef MILLRACE_WITH_STEP_REGISTRY
#include "millrace/step_registry.hpp"
#endif

#ifdef MILLRACE_WITH_TURBO
#include "millrace/turbo_decoder.hpp"
#endif

#endif  // MILLRACE_HPP
