// All of Millrace that needs only the required headers. The opt-in parts are
// <millrace/coco.hpp>, <millrace/turbo_decoder.hpp>, <millrace/turbo_encoder.hpp>,
// <millrace/onnx.hpp> and <millrace/step_registry.hpp>.
#ifndef MILLRACE_MILLRACE_HPP
#define MILLRACE_MILLRACE_HPP

#include "millrace/cache.hpp"
#include "millrace/conv.hpp"
#include "millrace/copy.hpp"
#include "millrace/core.hpp"
#include "millrace/dataset.hpp"
#include "millrace/formats.hpp"
#include "millrace/image.hpp"
#include "millrace/load.hpp"
#include "millrace/net.hpp"
#include "millrace/record.hpp"
#include "millrace/remote.hpp"

#endif  // MILLRACE_MILLRACE_HPP
