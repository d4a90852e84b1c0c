// Writing batches to NumPy files, to see or to use elsewhere what a loader gives.
#ifndef MILLRACE_LOAD_SAVER_HPP
#define MILLRACE_LOAD_SAVER_HPP

#include <array>
#include <filesystem>
#include <memory>

#include "millrace/load/batch.hpp"

namespace millrace::inline v1 {

namespace detail {

class saved_arrays;

}  // namespace detail

struct saver_options {
  bool view_axis = false;  ///< Gives images and masks an axis of views even if there is only one.
};

/// Joins batches, without their padding, into files in a folder. It holds none of them in memory.
///
/// - `images.npy` and `masks.npy` have samples along the first axis, then any views, which must be
///   of one size. `indices.npy` has each sample's number in the dataset.
/// - `boxes.npy` has float32 rows of: image, left, top, right, bottom, label. `points.npy` has:
///   image, x, y, visible. The image is counted through the file: sample * views + view.
/// - `box_masks.npy` and `box_keypoints.npy` have a mask, and rows of x, y and visibility, for each
///   row of `boxes.npy`.
/// - `sizes.npy`, for ragged and padded batches, has each image's height and width. Ragged images
///   and masks are saved flat, one after another. Padded batches must all have one shape.
///
/// Only those that the records have fields for are written, and none appears before `finish`.
/// `finish` deletes the rest of those names if an earlier saver wrote them, and no other file.
class batch_saver {
 public:
  static constexpr std::array file_names{"images.npy",    "indices.npy",      "masks.npy",
                                         "boxes.npy",     "points.npy",       "sizes.npy",
                                         "box_masks.npy", "box_keypoints.npy"};

  explicit batch_saver(const std::filesystem::path& folder, const saver_options& options = {});

  /// All must come from one loader.
  template <class T>
  void add(const batch<T>& more) {
    add_storage(more.storage());
  }

  void finish();

 private:
  void add_storage(detail::batch_storage& more);

  std::shared_ptr<detail::saved_arrays> arrays_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_SAVER_HPP
