// From folders and manifests of images to a .mill file, through the cache, and out again.
#ifndef MILLRACE_DATASET_HPP
#define MILLRACE_DATASET_HPP

#include "millrace/cache.hpp"
#include "millrace/dataset/export.hpp"
#include "millrace/dataset/image_files.hpp"
#include "millrace/dataset/image_folder.hpp"
#include "millrace/dataset/manifest.hpp"
#include "millrace/dataset/prepare.hpp"
#include "millrace/dataset/roles.hpp"
#include "millrace/dataset/split.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/dataset/voc.hpp"
#include "millrace/dataset/with_classes.hpp"
#include "millrace/dataset/yolo.hpp"
#include "millrace/image.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/dataset/dataset.ipp"
#include "millrace/dataset/targets.ipp"
#include "millrace/dataset/voc.ipp"
#include "millrace/dataset/yolo.ipp"
#endif

#endif  // MILLRACE_DATASET_HPP
