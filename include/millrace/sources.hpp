// Opening a source of any kind. Opt-in, since COCO is one of them.
#ifndef MILLRACE_SOURCES_HPP
#define MILLRACE_SOURCES_HPP

#include "millrace/coco.hpp"
#include "millrace/dataset/sources.hpp"
#include "millrace/formats.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/dataset/sources.ipp"
#endif

#endif  // MILLRACE_SOURCES_HPP
