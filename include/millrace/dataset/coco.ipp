// The definitions behind coco.hpp.
#ifndef MILLRACE_DATASET_COCO_IPP
#define MILLRACE_DATASET_COCO_IPP

#include <filesystem>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/coco.hpp"
#include "millrace/dataset/detail/coco/events.hpp"
#include "millrace/dataset/detail/coco/lister.hpp"

namespace millrace::inline v1 {

MILLRACE_ON_USE
MILLRACE_INLINE coco::coco(const std::filesystem::path& path, const coco_options& options)
    : image_list{
          detail::coco::lister<>{detail::coco::read_tables(path, options), path, options}.list()} {}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_COCO_IPP
