// The definitions behind targets.hpp and roles.hpp.
#ifndef MILLRACE_DATASET_TARGETS_IPP
#define MILLRACE_DATASET_TARGETS_IPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/detail/instance_metadata.hpp"
#include "millrace/dataset/detail/mask_probe.hpp"
#include "millrace/dataset/rasters.ipp"
#include "millrace/dataset/roles.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/image/detail/formats/png_mask.hpp"
#include "millrace/image/detail/targets/joints.hpp"
#include "millrace/record/concatenated.hpp"
#include "millrace/record/detail/mill/record.hpp"
#include "millrace/record/detail/mill/schema.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE field field_for(role wanted) {
  switch (wanted) {
    case role::mask: return field::image("mask");
    case role::boxes: return field::array<float>("boxes", {varying, 4});
    case role::box_labels: return field::array<std::int64_t>("box_labels", {varying});
    case role::box_crowd: return field::array<std::uint8_t>("box_crowd", {varying});
    case role::points: return field::array<float>("points", {varying, 2});
    case role::box_masks: return field::bytes("box_masks");
    case role::placement: break;
  }
  return detail::placement_field();
}

MILLRACE_INLINE field keypoints_field(std::size_t joints) {
  return field::array<float>("box_keypoints", {varying, joints, 3});
}

MILLRACE_INLINE field_value keypoints_value(std::span<const joint> keypoints, std::size_t joints) {
  static_assert(sizeof(joint) == 3 * sizeof(float));
  const std::array<std::size_t, 3> shape{joints == 0 ? 0 : keypoints.size() / joints, joints, 3};
  return field_value::array(element_type::float32, shape, std::as_bytes(keypoints));
}

MILLRACE_INLINE std::optional<std::vector<std::int64_t>> class_ids_of(const schema& described) {
  if (described.metadata.contains(detail::class_ids_key)) {
    return detail::numbers_under<std::int64_t>(described, detail::class_ids_key);
  }
  return detail::counting_from_zero(described.classes.size());
}

MILLRACE_INLINE field_value boxes_value(std::span<const float> corners) {
  const std::array<std::size_t, 2> shape{corners.size() / 4, 4};
  return field_value::array(element_type::float32, shape, std::as_bytes(corners));
}

MILLRACE_INLINE field_value points_value(std::span<const float> positions) {
  const std::array<std::size_t, 2> shape{positions.size() / 2, 2};
  return field_value::array(element_type::float32, shape, std::as_bytes(positions));
}

MILLRACE_INLINE image_placement image_placement::whole(image_size size) noexcept {
  return {size, {}, {static_cast<double>(size.width), 0}, {0, static_cast<double>(size.height)}};
}

MILLRACE_INLINE point image_placement::map(point from) const noexcept {
  // Each product is divided before it is added, so no compiler can fuse the two.
  const auto along = [&](double start, double right, double bottom) {
    return start + from.x * (right - start) / static_cast<double>(original.width) +
           from.y * (bottom - start) / static_cast<double>(original.height);
  };
  return {along(top_left.x, top_right.x, bottom_left.x),
          along(top_left.y, top_right.y, bottom_left.y)};
}

MILLRACE_INLINE std::array<double, 8> image_placement::numbers() const noexcept {
  return {static_cast<double>(original.width),
          static_cast<double>(original.height),
          top_left.x,
          top_left.y,
          top_right.x,
          top_right.y,
          bottom_left.x,
          bottom_left.y};
}

namespace detail {

MILLRACE_INLINE bool is_still(const schema& described, const std::string& name) {
  return described.metadata.contains(still_key_prefix + name);
}

}  // namespace detail

MILLRACE_INLINE void assign_roles(schema& described, const role_options& roles) {
  if (!roles.mask_field.empty()) {
    const field& mask = described.fields[described.index_of(roles.mask_field)];
    if (mask.kind != field_kind::image) detail::refuse_field(mask, "image");
    if (mask.name != detail::mask_field_name(described)) {
      described.metadata[detail::mask_field_key] = mask.name;
      described.metadata.erase(detail::mask_fill_key);  // That was for another field.
    }
    described.metadata.erase(detail::still_key_prefix + mask.name);
    described.metadata.erase(detail::raster_key_prefix + mask.name);
  }
  for (const raster_role& raster : roles.rasters) {
    const field& marked = described.fields[described.index_of(raster.field)];
    if (!detail::may_hold_image(marked))
      detail::refuse_field(marked, "an image, a file, or an array of 2 or 3 axes");
    if (raster.field == roles.mask_field || std::ranges::count(roles.still, raster.field) != 0)
      detail::fail(errc::invalid_argument, "\"", raster.field,
                   "\" is among the `rasters`, so it cannot be `mask_field` or `still`");
    if (!raster.folder.empty())
      detail::fail(errc::invalid_argument,
                   "only a list of image files can take its rasters from a folder");
    described.metadata[detail::raster_key_prefix + marked.name] = raster.options_text();
    described.metadata.erase(detail::still_key_prefix + marked.name);
  }
  for (const std::string& name : roles.still) {
    if (name == roles.mask_field) {
      detail::fail(errc::invalid_argument, "\"", name,
                   "\" cannot be both `mask_field` and `still`");
    }
    described.metadata[detail::still_key_prefix + described.fields[described.index_of(name)].name] =
        "1";
  }
  if (!roles.class_ids.empty()) detail::store_class_ids(described, roles.class_ids);
  if (!roles.flip_pairs) return;
  const auto targets = target_fields::of(described, detail::choose_image(described, {}));
  if (!targets.box_keypoints) {
    detail::fail(errc::invalid_argument,
                 "`flip_pairs` is for boxes with keypoints, and the fields are ",
                 described.summary());
  }
  detail::check_flip_pairs(*roles.flip_pairs, targets.joints);
  described.metadata[detail::flip_pairs_key] = detail::flip_pairs_text(*roles.flip_pairs);
}

MILLRACE_INLINE with_roles::with_roles(const any_source& data, const role_options& roles)
    : source_adaptor{data} {
  assign_roles(edited, roles);
}

MILLRACE_INLINE digest with_roles::identity() const {
  const digest records = inner.identity();
  if (edited.metadata == inner.schema().metadata) return records;
  return hash(detail::bytes_of_value(records), hash(detail::mill::encode_metadata(edited)).low);
}

MILLRACE_INLINE std::optional<std::uint16_t> mask_fill_of(const any_source& data) {
  const auto fields = target_fields::of(data.schema(), detail::choose_image(data.schema(), {}));
  if (!fields.mask) return std::nullopt;
  if (fields.mask_fill) return fields.mask_fill;
  return detail::mask_probe{data, *fields.mask}.values().fill();
}

MILLRACE_INLINE target_fields target_fields::of(const schema& described,
                                                std::optional<std::size_t> image) {
  const auto find = [&](role wanted) -> std::optional<std::size_t> {
    field sought = field_for(wanted);
    if (wanted == role::mask) sought.name = detail::mask_field_name(described);
    if (detail::is_still(described, sought.name) || detail::is_raster(described, sought.name))
      return std::nullopt;
    const auto at = described.find(sought.name);
    return at && image && at != image && described.fields[*at] == sought ? at : std::nullopt;
  };
  target_fields found{.mask = find(role::mask),
                      .boxes = find(role::boxes),
                      .points = find(role::points),
                      .placed = find(role::placement)};
  if (found.boxes) {
    found.box_labels = find(role::box_labels);
    found.box_crowd = find(role::box_crowd);
    found.box_masks = find(role::box_masks);
    for (const field& each : described.fields) {
      if (each.shape.size() != 3 || each.shape[1] == varying || each.shape[1] == 0 ||
          each != keypoints_field(each.shape[1]) || detail::is_still(described, each.name)) {
        continue;
      }
      found.box_keypoints = described.find(each.name);
      found.joints = each.shape[1];
      found.flip_pairs = detail::stored_flip_pairs(described);
    }
  }
  found.points_are_indices = described.metadata.contains(detail::points_are_indices_key);
  if (const auto fill = described.metadata.find(detail::mask_fill_key);
      fill != described.metadata.end()) {
    found.mask_fill = detail::parse_number<std::uint16_t>(fill->second);
  }
  return found;
}

MILLRACE_INLINE record_targets target_fields::read(const record_view& record) const {
  record_targets found;
  if (mask) found.mask = record[*mask].image();
  if (boxes) found.boxes = record[*boxes].elements<float>();
  if (box_labels) found.box_labels = record[*box_labels].elements<std::int64_t>();
  if (box_crowd) found.box_crowd = record[*box_crowd].elements<std::uint8_t>();
  if (points) found.points = record[*points].elements<float>();
  const auto check_count = [&](std::size_t count, const char* what) {
    if (count == found.boxes.size() / 4) return;
    detail::fail(errc::corrupt, "it has ", found.boxes.size() / 4, " boxes but ", count, what);
  };
  if (box_labels) check_count(found.box_labels.size(), " box labels");
  if (box_crowd) check_count(found.box_crowd.size(), " crowd flags");
  if (box_masks) found.box_masks = record[*box_masks].bytes();
  if (box_keypoints) {
    const std::span<const float> rows = record[*box_keypoints].elements<float>();
    found.box_keypoints = {reinterpret_cast<const joint*>(rows.data()), rows.size() / 3};
    check_count(found.box_keypoints.size() / joints, " sets of keypoints");
  }
  if (!placed) return found;
  const std::span<const double> numbers = record[*placed].elements<double>();
  const auto is_side = [](double side) { return side >= 1 && side <= UINT32_MAX; };
  if (numbers.size() == 8 && is_side(numbers[0]) && is_side(numbers[1])) {
    found.placed = {{static_cast<std::size_t>(numbers[0]), static_cast<std::size_t>(numbers[1])},
                    {numbers[2], numbers[3]},
                    {numbers[4], numbers[5]},
                    {numbers[6], numbers[7]}};
  }
  return found;
}

MILLRACE_INLINE image_size
record_targets::decode_box_masks(std::vector<instance_mask>& into) const {
  if (!box_masks) {
    into.clear();
    return {};
  }
  const image_size size = decode_instance_masks(*box_masks, into);
  if (into.size() == boxes.size() / 4) return size;
  detail::fail(errc::corrupt, "it has ", boxes.size() / 4, " boxes but ", into.size(),
               " instance masks");
}

MILLRACE_INLINE void decode_mask(const stored_image& stored, index_mask& into,
                                 const decode_options& options) {
  if (stored.encoding != image_encoding::raw) return decode_mask(stored.bytes, into, options);
  const image_size size{stored.width, stored.height};
  if (!detail::mill::is_sound(stored)) {
    detail::fail(errc::corrupt, stored.bytes.size(), " bytes are not a raw mask of ", size);
  }
  detail::take_indices(reinterpret_cast<const std::uint8_t*>(stored.bytes.data()), size,
                       stored.channels, into);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_TARGETS_IPP
