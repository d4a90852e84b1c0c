// The definitions behind voc.hpp.
#ifndef MILLRACE_DATASET_VOC_IPP
#define MILLRACE_DATASET_VOC_IPP

#include <filesystem>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/detail/voc/reader.hpp"
#include "millrace/dataset/voc.hpp"

namespace millrace::inline v1 {

MILLRACE_ON_USE
MILLRACE_INLINE voc_folder::voc_folder(const std::filesystem::path& folder,
                                       const folder_options& options)
    : image_list{image_folder{detail::voc::images_folder(folder), options}} {
  detail::voc::reader<> boxes{*this, {options.progress, options.stop}};
  if (!labels.empty() && options.classes.empty()) boxes.check_folders_are_classes();
  boxes.reject_unpaired_files();
  boxes.add_boxes();
}

MILLRACE_ON_USE
MILLRACE_INLINE image_list with_voc_boxes(image_list images, const voc_options& options) {
  detail::check_consistent(images);
  detail::voc::reader<>{images, options}.add_boxes();
  return images;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_VOC_IPP
