// The pipeline, and every transform of a single image.
#ifndef MILLRACE_LOAD_TRANSFORMS_HPP
#define MILLRACE_LOAD_TRANSFORMS_HPP

#include "millrace/image.hpp"
#include "millrace/load/dynamic_pipeline.hpp"
#include "millrace/load/pipeline.hpp"
#include "millrace/load/transform.hpp"
#include "millrace/load/transforms/affine.hpp"
#include "millrace/load/transforms/auto_augment.hpp"
#include "millrace/load/transforms/blur.hpp"
#include "millrace/load/transforms/choice.hpp"
#include "millrace/load/transforms/color.hpp"
#include "millrace/load/transforms/crop.hpp"
#include "millrace/load/transforms/detection.hpp"
#include "millrace/load/transforms/erase.hpp"
#include "millrace/load/transforms/flip.hpp"
#include "millrace/load/transforms/normalize.hpp"
#include "millrace/load/transforms/tone.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/load/transforms.ipp"
#endif

#endif  // MILLRACE_LOAD_TRANSFORMS_HPP
