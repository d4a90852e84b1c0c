// Applies the recipe to records' images, and carries their targets and rasters.
// Any further image is kept as it is.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_RECORD_CONVERTER_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_RECORD_CONVERTER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/cache/detail/pack_store.hpp"
#include "millrace/dataset/detail/augmented_names.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/detail/mask_probe.hpp"
#include "millrace/dataset/detail/prepare/same_pixels.hpp"
#include "millrace/dataset/detail/prepare/target_carrier.hpp"
#include "millrace/dataset/detail/prepare/verdict.hpp"
#include "millrace/dataset/detail/unassigned_images.hpp"

namespace millrace::inline v1::detail {

/// A record during conversion, and the memory that its values point into.
struct converted_record {
  read_buffer buffer;
  std::vector<field_value> values;
  std::span<const std::byte> image_file;  ///< What `sample_stream::file_of` gave, if anything.
  std::span<const std::byte> mask_file;
  image_result image;
  mask_result mask;
  carried_objects objects;
  std::vector<std::vector<std::byte>> rasters;  ///< The further ones' files, and then the image's.
  std::array<double, 8> placed{};
  std::optional<std::string> failure;
  std::uint64_t bytes_read = 0;
  bool was_decoded = false;
};

/// A dataset's targets were drawn on the upright image. A caller's are yet to be checked.
enum class record_origin { dataset, caller };

template <class... OnUse>
class record_converter {
 public:
  // More would even out the threads' loads, and hold more whole images in memory.
  static constexpr std::size_t records_per_thread = 16;

  record_converter(const schema& described, record_origin origin, const prepare_options& options,
                   const cache_store& store, const decoder_ref& codec,
                   const encoder_ref& compressor)
      : schema_{described},
        image_field_{choose_image(described, options.image_field)},
        rasters_{raster_fields::of(described, image_field_)},
        options_{&options},
        codec_{codec},
        unassigned_{described, image_field_},
        recipe_{options, codec, compressor, store, rasters_},
        carrier_{options, recipe_,
                 origin == record_origin::dataset ? drawn_on::upright : drawn_on::automatic,
                 target_fields::of(described, image_field_).mask_fill} {
    if (image_field_ != choose_image(described, {})) rasters_.further.clear();
    store_as_files(schema_, rasters_);
    if (!recipe_.keeps_originals()) check_pixels_may_change();
    if (recipe_.stores_jpeg() && image_field_) jpeg_store::check_is_no_mask(schema_, *image_field_);
    const bool may_move = recipe_.may_resize() || !options.decoding.apply_orientation ||
                          options.drawn_on != drawn_on::automatic;
    // Targets follow the main image alone, or converting each image in turn would move them twice.
    if (image_field_ != choose_image(described, {}) ||
        !(may_move || origin == record_origin::caller))
      return;
    given_ = target_fields::of(described, image_field_);
    placement_field_ = given_.placed;
    if (const field added = field_for(role::placement);
        recipe_.may_resize() && !described.find(added.name)) {
      placement_field_ = schema_.fields.size();
      schema_.fields.push_back(added);
    }
  }

  /// The schema of the converted records.
  [[nodiscard]] const schema& described() const noexcept { return schema_; }
  [[nodiscard]] const recipe& steps() const noexcept { return recipe_; }

  /// The key of the converted dataset, but for its records.
  [[nodiscard]] cache_key key() const {
    cache_key all = recipe_.dataset_key()
                        .add("fields", schema_.summary())
                        .add("image field", image_field_ ? schema_.fields[*image_field_].name : "");
    if (has_masks()) all.add("mask fill", carrier_.padding.setting());
    if (!unassigned_.empty()) all.add("fields without roles", "checked");
    return all;
  }

  /// The fields whose pixels a file may stand for: the image and its mask.
  [[nodiscard]] std::optional<std::size_t> image_field() const noexcept { return image_field_; }
  [[nodiscard]] std::optional<std::size_t> mask_field() const noexcept { return given_.mask; }

  /// Whether `probe` should see more records before any is converted.
  [[nodiscard]] bool wants_masks() const {
    return given_.mask && recipe_.may_resize() && !options_->mask_fill && probe_.wants_more();
  }

  /// For records that can be read only once: infers the mask fill from the first of them.
  void probe(const converted_record& record) {
    if (record.failure || !given_.mask || !wants_masks()) return;
    probe_.add([&] { return record.values[*given_.mask].image(); });
    carrier_.padding.assume(probe_.values());
  }

  /// Converts `record.values` in place. Encoded images' results are kept in any `results`.
  void convert(converted_record& record, canvas& picture, pack_store* results = nullptr) {
    record.bytes_read = 0;
    record.was_decoded = false;
    const bool stands_for_pixels = take_files(record, picture);
    for (const field_value& value : record.values) record.bytes_read += value.bytes().size();
    if (!image_field_) return;
    record.rasters.resize(rasters_.further.size() + 1);
    if (rasters_.image)
      hold_as_file(*rasters_.image, record.values[*image_field_], record.rasters.back());
    const stored_image original = record.values[*image_field_].image();
    const bool is_raw = original.encoding == image_encoding::raw;
    if (is_raw && recipe_.keeps_originals()) {
      const image_size size{original.width, original.height};
      record.image.start({image_placement::whole(size), size}, {}, 0);
      return carry_targets(record);
    }
    if (is_raw) results = nullptr;
    const digest content = results != nullptr ? hash(original.bytes) : digest{};
    const pack_store::location* where = results != nullptr ? results->find(content) : nullptr;
    if (where == nullptr || where->row.note > options_->decoding.max_pixels ||
        !results->read(*where, record.image.bytes)) {
      const std::size_t pixels = recipe_.apply(original, record.buffer, picture, record.image);
      if (results != nullptr) attempt([&] { results->add(content, pixels, record.image.bytes); });
      record.was_decoded = true;
    }
    if (stands_for_pixels) record.image.forget_orientation();
    peaks_.add(record.image.frame().peak);
    record.values[*image_field_] = recipe_.stored(record.image, original);
    carry_targets(record);
  }

  /// Throws if a converted record's image has moved away from another of its size. That ends the
  /// job, since it is no fault of the record.
  void check_alignment(const converted_record& record) const {
    if (unassigned_.empty()) return;
    const image_frame frame = record.image.frame();
    if (frame.is_unmoved()) return;
    unassigned_.check(record.values, frame.placed.original, codec_);
  }

  /// After a pass over the records: whether it must be repeated, to pad all masks alike.
  bool reconsider() { return carrier_.padding.reconsider(); }

  /// Runs the checks that need all records, and stores the mask fill. Call before `writer.finish`.
  void settle(const std::string& origin, record_writer& writer,
              const std::vector<bad_file>& skipped) const {
    judge_images(origin, writer.size(), skipped, options_->on_bad);
    recipe_.settle_range(peaks_, schema_, writer);
    carrier_.alignment.check_settled();
    recipe_.check_step_files();
    if (has_masks()) carrier_.padding.record(writer);
  }

 private:
  [[nodiscard]] bool has_masks() const {
    return target_fields::of(schema_, image_field_).mask.has_value();
  }

  /// Puts each of the record's files in place of the pixels that it holds. Returns whether the
  /// image's did.
  bool take_files(converted_record& record, canvas& picture) const {
    if (given_.mask && holds_mask(record.mask_file, record.values[*given_.mask].image()))
      record.values[*given_.mask] = stored_image{record.mask_file};
    if (!image_field_ || rasters_.image) return false;
    field_value& value = record.values[*image_field_];
    if (!holds_image(record.image_file, value.image(), record.buffer, picture)) return false;
    value = stored_image{record.image_file};
    return true;
  }

  /// The recipe and the cache take an image's file, which an array has yet to become.
  void hold_as_file(const raster_field& field, field_value& value,
                    std::vector<std::byte>& memory) const {
    if (value.kind() == field_kind::bytes) value = stored_image{value.bytes()};
    if (value.kind() != field_kind::array) return;
    raster scratch;
    const raster_view planes = field.read(value, scratch, options_->decoding);
    memory = encode_raster(planes);
    value = stored_raster(memory, planes.size);
  }

  void check_pixels_may_change() const {
    if (schema_.find(augmented::geometry_field)) {
      fail(errc::invalid_argument,
           "the dataset is augmented, and its stored crops would no longer ",
           "fit its images; convert its source, and augment that");
    }
    if (options_->image_field.empty() && !schema_.find("image") &&
        std::ranges::count(schema_.fields, field_kind::image, &field::kind) >
            (has_masks() ? 2 : 1) + std::ssize(rasters_.further)) {
      fail(errc::mismatch, "say with `image_field` which image to work on: the fields are ",
           schema_.summary());
    }
  }

  void carry_targets(converted_record& record) {
    const image_frame frame = record.image.frame();
    std::vector<field_value>& values = record.values;
    for (std::size_t at = 0; at < rasters_.further.size(); ++at) {
      field_value& value = values[rasters_.further[at].position];
      value = carry_raster(rasters_.further[at], value, frame, *options_, record.rasters[at]);
    }
    const record_targets found = given_.read({schema_, values});
    image_size mask_size;
    if (found.mask && given_.mask) {
      if (const auto cause =
              failure_of([&] { carrier_.carry(*found.mask, record.image, record.mask); })) {
        refuse_mask(errc::corrupt, schema_.fields[*given_.mask].name, *cause);
      }
      values[*given_.mask] = record.mask.stored(*found.mask, frame.size);
      mask_size = record.mask.facts().drawn;
    }
    std::vector<instance_mask> masks;
    found.decode_box_masks(masks);
    record.objects =
        carrier_.carry({.boxes = {found.boxes.begin(), found.boxes.end()},
                        .labels = {found.box_labels.begin(), found.box_labels.end()},
                        .crowd = {found.box_crowd.begin(), found.box_crowd.end()},
                        .points = {found.points.begin(), found.points.end()},
                        .segmentations = {masks.begin(), masks.end()},
                        .keypoints = {found.box_keypoints.begin(), found.box_keypoints.end()}},
                       given_, record.image, mask_size);
    if (given_.box_masks) values[*given_.box_masks] = record.objects.box_masks;
    if (given_.box_keypoints) {
      values[*given_.box_keypoints] = keypoints_value(record.objects.keypoints, given_.joints);
    }
    if (given_.boxes) values[*given_.boxes] = boxes_value(record.objects.boxes);
    if (given_.box_labels) values[*given_.box_labels] = field_value::array(record.objects.labels);
    if (given_.box_crowd) values[*given_.box_crowd] = field_value::array(record.objects.crowd);
    if (given_.points) values[*given_.points] = points_value(record.objects.points);
    if (!placement_field_) return;
    record.placed = frame.stored_placement(
        found.placed.value_or(image_placement::whole(frame.placed.original)));
    values.resize(schema_.fields.size());
    values[*placement_field_] = field_value::array(record.placed);
  }

  schema schema_;
  std::optional<std::size_t> image_field_;
  raster_fields rasters_;
  target_fields given_;  // The targets to move. Empty if the image cannot move.
  std::optional<std::size_t> placement_field_;
  const prepare_options* options_;
  decoder_ref codec_;
  unassigned_images unassigned_;
  mask_probe probe_;
  recipe recipe_;
  range_vote peaks_;
  target_carrier carrier_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_RECORD_CONVERTER_HPP
