// Writing JPEG through libjpeg-turbo. Opt-in, since it needs that linked: -ljpeg.
#ifndef MILLRACE_TURBO_ENCODER_HPP
#define MILLRACE_TURBO_ENCODER_HPP

#include "millrace/image.hpp"
#include "millrace/image/turbo_encoder.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/image/turbo_encoder.ipp"
#endif

#endif  // MILLRACE_TURBO_ENCODER_HPP
