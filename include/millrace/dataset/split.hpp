// A seeded, stratified split of a list of images.
#ifndef MILLRACE_DATASET_SPLIT_HPP
#define MILLRACE_DATASET_SPLIT_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "millrace/core/hash.hpp"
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
inline split_lists split(const image_list& images, const split_options& options = {}) {
  detail::check_consistent(images);
  const bool is_share = options.validation_share >= 0 && options.validation_share <= 1;  // Not NaN.
  if (!is_share) {
    detail::fail(errc::invalid_argument, "the validation share must be from 0 to 1, not ",
                 options.validation_share);
  }
  std::map<std::int64_t, std::vector<std::pair<std::uint64_t, std::size_t>>> draws_by_class;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const digest draw = hash(images.names[i], options.seed);
    draws_by_class[images.labels.empty() ? 0 : images.labels[i]].emplace_back(draw.low, i);
  }

  // Rounding the running total, and not each class, keeps many small classes from adding up wrong.
  const auto quota = [&](std::size_t count) {
    const double exact = options.validation_share * static_cast<double>(count);
    return static_cast<std::size_t>(std::llround(exact));
  };
  std::vector<std::size_t> train;
  std::vector<std::size_t> validation;
  std::size_t seen = 0;
  for (auto& [label, draws] : draws_by_class) {
    std::ranges::sort(draws);
    const std::size_t held_out = quota(seen + draws.size()) - quota(seen);
    for (const auto& [draw, index] : draws) {
      (held_out > 0 && draw <= draws[held_out - 1].first ? validation : train).push_back(index);
    }
    seen += draws.size();
  }
  std::ranges::sort(train);
  std::ranges::sort(validation);
  return {select(images, train), select(images, validation)};
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_SPLIT_HPP
