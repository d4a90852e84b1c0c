// JPEG through libjpeg-turbo. Opt-in, since it needs that linked: -ljpeg.
#ifndef MILLRACE_TURBO_DECODER_HPP
#define MILLRACE_TURBO_DECODER_HPP

#include "millrace/image.hpp"
#include "millrace/image/turbo_decoder.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/image/turbo_decoder.ipp"
#endif

#endif  // MILLRACE_TURBO_DECODER_HPP
