// Whether a build may go on past its bad images.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_VERDICT_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_VERDICT_HPP

#include <cstddef>
#include <string>
#include <vector>

#include "millrace/dataset/options.hpp"

namespace millrace::inline v1::detail {

/// Throws unless a build that has `good` images, and these bad ones, may go on.
inline void judge_images(const std::string& origin, std::size_t good,
                         const std::vector<bad_file>& bad, on_bad_image mode) {
  if (bad.empty()) return;
  if (good == 0) throw bad_images{origin, bad, "No image is left."};
  if (mode == on_bad_image::fail) {
    throw bad_images{origin, bad, "Mend or remove them, or skip bad images with `on_bad=skip`."};
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_VERDICT_HPP
