// A seeded, stratified split of a list of images.
#ifndef MILLRACE_DATASET_SPLIT_HPP
#define MILLRACE_DATASET_SPLIT_HPP

#include <cstdint>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1 {

struct split_options {
  double validation_share = 0.2;
  std::uint64_t seed = 0;
};

struct split_lists {
  image_list train;
  image_list validation;
};

/// Holds out the given share of each class, to within one image, and keeps the list's order.
/// The draw goes by name, so one added image moves at most one other in each class, and a file that
/// is listed twice in a class stays on one side.
split_lists split(const image_list& images, const split_options& options = {});

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_SPLIT_HPP
