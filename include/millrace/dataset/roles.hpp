// Saying which field of a dataset is its mask, which are rasters, and which do not move with the
// image.
#ifndef MILLRACE_DATASET_ROLES_HPP
#define MILLRACE_DATASET_ROLES_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/rasters.hpp"
#include "millrace/image/annotations.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1 {

/// A further image of a sample's size, such as a depth map, must be named in one of these before a
/// step may move the sample's pixels.
struct role_options {
  std::string mask_field = {};  ///< An image field that is to follow as the mask.
  std::vector<std::string> still =
      {};  ///< Fields to leave as they are stored, whatever their role.
  std::vector<raster_role> rasters = {};
  std::optional<joint_pairs> flip_pairs = {};  ///< In place of the dataset's. Empty if none swap.
  std::vector<std::int64_t> class_ids = {};    ///< In place of the dataset's: see `class_ids_of`.
};

/// Records `roles` in the schema's metadata, which `prepare` and `augment` keep.
void assign_roles(schema& described, const role_options& roles);

/// A source with `assign_roles` applied to its schema.
class with_roles : public detail::source_adaptor {
 public:
  with_roles(const any_source& data, const role_options& roles);

  [[nodiscard]] digest identity() const;
  [[nodiscard]] digest fingerprint() const { return inner.fingerprint(); }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const {
    return {edited, inner.read(index, buffer).values()};
  }
};

/// The index with which a loader pads the masks of `data`, or nothing if it has none. If the
/// dataset records no index, this reads its first masks.
std::optional<std::uint16_t> mask_fill_of(const any_source& data);

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_ROLES_HPP
