// Refuses to move a sample's pixels away from a second image that is aligned with them.
#ifndef MILLRACE_DATASET_DETAIL_UNASSIGNED_IMAGES_HPP
#define MILLRACE_DATASET_DETAIL_UNASSIGNED_IMAGES_HPP

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/image/detail/formats/sniff.hpp"

namespace millrace::inline v1::detail {

/// The error for a mask that cannot follow its image, and may only have a mask's name.
[[noreturn]] inline void refuse_mask(errc code, const std::string& name, const std::string& cause) {
  fail(code, "its mask: ", cause.c_str(), "; if that field is no mask, give `still=", name, "`");
}

/// The fields that may hold an image, and neither have a role nor are marked as still.
class unassigned_images {
 public:
  unassigned_images() = default;

  unassigned_images(const schema& described, std::optional<std::size_t> image) {
    const target_fields roles = target_fields::of(described, image);
    for (std::size_t at = 0; image && at < described.fields.size(); ++at) {
      const field& each = described.fields[at];
      const bool has_role =
          at == image || at == roles.mask || at == roles.boxes || at == roles.points;
      if (may_hold_image(each) && !has_role && !is_raster(described, each.name) &&
          !is_still(described, each.name))
        fields_.emplace_back(at, each.name);
    }
  }

  [[nodiscard]] bool empty() const noexcept { return fields_.empty(); }

  /// Call for a sample whose image had `size` and has been moved. Throws if any has that size.
  void check(std::span<const field_value> values, image_size size, const decoder_ref& codec) const {
    for (const auto& [at, name] : fields_) {
      if (!has_size(values[at], size, codec)) continue;
      fail(errc::mismatch, "the field \"", name, "\" has the image's size, ", size,
           ", but would not move with the image; ",
           values[at].kind() == field_kind::image
               ? concat("if it is the mask give `mask_field=", name, "`").c_str()
               : "if it is the mask store it as an image",
           ", or have it follow with `rasters=", name, "`, or leave it as it is with `still=", name,
           "`");
    }
  }

 private:
  /// In either orientation, since only one of two images may have an EXIF tag.
  static bool has_size(const field_value& value, image_size size, const decoder_ref& codec) {
    const auto matches = [&](std::size_t one, std::size_t other) {
      return size == image_size{one, other} || size == image_size{other, one};
    };
    if (value.kind() == field_kind::array) {
      const auto shape = value.shape();
      return matches(shape[0], shape[1]) || (shape.size() == 3 && matches(shape[1], shape[2]));
    }
    if (value.kind() == field_kind::image && value.image().width != 0) {
      return matches(value.image().width, value.image().height);
    }
    if (value.kind() == field_kind::bytes && sniff_format(value.bytes()) == image_format::other)
      return false;
    try {
      const image_size found = codec.probe(value.bytes()).size;
      return matches(found.width, found.height);
    } catch (const error&) {
      return false;  // It is no image, or this sample lacks it.
    }
  }

  std::vector<std::pair<std::size_t, std::string>> fields_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_UNASSIGNED_IMAGES_HPP
