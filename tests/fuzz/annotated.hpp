// What holds for the list that any reader of boxes makes.
#ifndef MILLRACE_TESTS_FUZZ_ANNOTATED_HPP
#define MILLRACE_TESTS_FUZZ_ANNOTATED_HPP

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/dataset/detail/lists.hpp"
#include "target.hpp"

namespace fuzz {

/// Throws the first rejection, so that a seed counts as accepted only if all of it is.
inline void check_annotated(const mr::image_list& images) {
  require(!mr::detail::failure_of([&] { mr::detail::check_consistent(images); }),
          "a list has as many of each thing as it has images");
  require(images.annotations.size() == images.size(), "each image has its objects");
  for (const mr::annotation& objects : images.annotations) {
    const std::size_t count = objects.labels.size();
    require(objects.boxes.size() == 4 * count, "each label has a box");
    require(objects.crowd.empty() || objects.crowd.size() == count, "each box has a crowd flag");
    require(objects.segmentations.empty() || objects.segmentations.size() == count,
            "each box has a mask, or none has");
    require(objects.segment_ids.size() == (images.masks_are_panoptic ? count : 0),
            "each panoptic box has a segment id");
    require(objects.keypoints.size() == count * images.joints, "each box has its keypoints");
    for (const float edge : objects.boxes) require(std::isfinite(edge), "a box is finite");
    for (const std::int64_t label : objects.labels) {
      require(label >= 0 && (images.classes.empty() || label < std::ssize(images.classes)),
              "a label is one of the classes");
    }
  }
  for (const mr::bad_file& bad : images.rejected) {
    require(!bad.file.empty() && !bad.reason.empty(), "a rejection has a name and a reason");
  }
  if (!images.rejected.empty()) throw mr::error{mr::errc::corrupt, images.rejected.front().reason};
}

}  // namespace fuzz

#endif  // MILLRACE_TESTS_FUZZ_ANNOTATED_HPP
