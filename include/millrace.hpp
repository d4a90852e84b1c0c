// Millrace: all of it, or the parts that MILLRACE_ONLY_ macros name, with the opt-in parts that
// MILLRACE_WITH_ macros ask for. The single header is this file with its includes pasted in.
#ifndef MILLRACE_HPP
#define MILLRACE_HPP

#if !defined(MILLRACE_ONLY_CACHE) && !defined(MILLRACE_ONLY_CONV) &&    \
    !defined(MILLRACE_ONLY_COPY) && !defined(MILLRACE_ONLY_DATASET) &&  \
    !defined(MILLRACE_ONLY_FORMATS) && !defined(MILLRACE_ONLY_IMAGE) && \
    !defined(MILLRACE_ONLY_LOAD) && !defined(MILLRACE_ONLY_NET) && !defined(MILLRACE_ONLY_RECORD)
#define MILLRACE_ALL_PARTS
#endif

#ifdef MILLRACE_ALL_PARTS
#include "millrace/millrace.hpp"
#endif

#ifdef MILLRACE_ONLY_CACHE
#include "millrace/cache.hpp"
#endif

#ifdef MILLRACE_ONLY_CONV
#include "millrace/conv.hpp"
#endif

#ifdef MILLRACE_ONLY_COPY
#include "millrace/copy.hpp"
#endif

#ifdef MILLRACE_ONLY_DATASET
#include "millrace/dataset.hpp"
#endif

#ifdef MILLRACE_ONLY_FORMATS
#include "millrace/formats.hpp"
#endif

#ifdef MILLRACE_ONLY_IMAGE
#include "millrace/image.hpp"
#endif

#ifdef MILLRACE_ONLY_LOAD
#include "millrace/load.hpp"
#endif

#ifdef MILLRACE_ONLY_NET
#include "millrace/net.hpp"
#endif

#ifdef MILLRACE_ONLY_RECORD
#include "millrace/record.hpp"
#endif

#ifdef MILLRACE_WITH_COCO
#include "millrace/sources.hpp"
#endif

#ifdef MILLRACE_WITH_COMPRESS
#include "millrace/compress.hpp"
#endif

#ifdef MILLRACE_WITH_ONNX
#include "millrace/onnx.hpp"
#endif

#ifdef MILLRACE_WITH_STEP_REGISTRY
#include "millrace/step_registry.hpp"
#endif

#ifdef MILLRACE_WITH_TURBO
#include "millrace/turbo_decoder.hpp"
#include "millrace/turbo_encoder.hpp"
#endif

#undef MILLRACE_ALL_PARTS

#endif  // MILLRACE_HPP
