// Reading COCO's annotations. Opt-in, since it needs the headers of nlohmann/json.
#ifndef MILLRACE_COCO_HPP
#define MILLRACE_COCO_HPP

#include "millrace/dataset.hpp"
#include "millrace/dataset/coco.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/dataset/coco.ipp"
#endif

#endif  // MILLRACE_COCO_HPP
