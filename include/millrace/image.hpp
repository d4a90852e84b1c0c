// Images: decoding, encoding, orientation and resizing.
#ifndef MILLRACE_IMAGE_HPP
#define MILLRACE_IMAGE_HPP

#include "millrace/core.hpp"
#include "millrace/image/builtin_decoder.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/encoder.hpp"
#include "millrace/image/geometry.hpp"
#include "millrace/image/image.hpp"
#include "millrace/image/image_file.hpp"
#include "millrace/image/mask.hpp"
#include "millrace/image/raster.hpp"
#include "millrace/image/resize.hpp"
#include "millrace/image/stb_decoder.hpp"
#include "millrace/image/stb_encoder.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/image/decoders.ipp"
#include "millrace/image/encoders.ipp"
#include "millrace/image/image.ipp"
#endif

#endif  // MILLRACE_IMAGE_HPP
