// The definitions behind aspect_grouped.hpp.
#ifndef MILLRACE_LOAD_ASPECT_GROUPED_IPP
#define MILLRACE_LOAD_ASPECT_GROUPED_IPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/error.hpp"
#include "millrace/load/aspect_grouped.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE aspect_grouped::aspect_grouped(std::span<const image_size> sizes, std::size_t pool)
    : pool_{pool} {
  if (pool == 0) detail::fail(errc::invalid_argument, "`pool` must be at least 1");
  // Width over height, in thirds of an octave.
  constexpr std::array edges{0.5, 0.629960525, 0.793700526, 1.0, 1.259921050, 1.587401052, 2.0};
  groups_.reserve(sizes.size());
  for (const image_size& size : sizes) {
    const auto is_reached = [&](double edge) {
      return static_cast<double>(size.width) >= edge * static_cast<double>(size.height);
    };
    groups_.push_back(
        static_cast<std::uint8_t>(std::count_if(edges.begin(), edges.end(), is_reached)));
  }
}

MILLRACE_INLINE std::vector<std::size_t> aspect_grouped::arrange(const epoch_key& key) const {
  if (key.samples != groups_.size()) {
    detail::fail(errc::mismatch, "the order has the sizes of ", groups_.size(),
                 " images, but the dataset has ", key.samples, " samples");
  }
  const shuffled::sequence mixed = shuffled::arrange(key);
  std::vector<std::size_t> indices(key.samples);
  for (std::size_t position = 0; position < indices.size(); ++position)
    indices[position] = mixed[position];
  bool widens = key.epoch % 2 == 0;
  for (std::span rest{indices}; !rest.empty(); widens = !widens) {
    const std::span pool = rest.first(std::min(pool_, rest.size()));
    std::stable_sort(pool.begin(), pool.end(), [&](std::size_t a, std::size_t b) {
      return widens ? groups_[a] < groups_[b] : groups_[a] > groups_[b];
    });
    rest = rest.subspan(pool.size());
  }
  return indices;
}

MILLRACE_INLINE std::string aspect_grouped::describe() const {
  return detail::concat("aspect_grouped(", hash(std::as_bytes(std::span{groups_})).hex(), ", pool ",
                        pool_, ")");
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_ASPECT_GROUPED_IPP
