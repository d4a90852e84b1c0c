// Turns an image list's masks and annotations into record values. Resized masks are cached.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_LIST_TARGETS_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_LIST_TARGETS_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millrace/cache/detail/pack_store.hpp"
#include "millrace/dataset/detail/instance_metadata.hpp"
#include "millrace/dataset/detail/prepare/panoptic_masks.hpp"
#include "millrace/dataset/detail/prepare/source_files.hpp"
#include "millrace/dataset/detail/prepare/target_carrier.hpp"
#include "millrace/dataset/roles.hpp"

namespace millrace::inline v1::detail {

/// The memory behind one record's target values.
struct target_buffers {
  std::vector<std::byte> mask_file;
  mask_result mask;
  carried_objects objects;
  std::array<double, 8> placed{};
  std::optional<std::string> fault;
};

class list_targets {
 public:
  list_targets(const image_list& images, source_files& files, const recipe& steps,
               const prepare_options& options, const cache_store& store)
      : images_{&images},
        files_{&files},
        options_{&options},
        annotated_{images},
        is_placed_{steps.may_resize()},
        carrier_{options, steps, drawn_on::automatic},
        packs_{store, "masks", hash("masks with their values", steps.id().low)} {}

  /// Whether the list has targets, any of which could make its image bad.
  [[nodiscard]] bool any() const {
    return !images_->masks.empty() || !images_->annotations.empty();
  }
  [[nodiscard]] std::uint64_t published_bytes() const noexcept { return packs_.published_bytes(); }

  [[nodiscard]] cache_key add_to(cache_key key) const {
    if (has_masks()) key.add("mask fill", carrier_.padding.setting());
    if (annotated_.box_masks) key.add("instance masks", true);
    if (fields_.joints != 0) key.add("keypoints", fields_.joints);
    if (fields_.flip_pairs) key.add("flip pairs", flip_pairs_text(*fields_.flip_pairs));
    if (const auto& ids = images_->class_ids; ids != counting_from_zero(ids.size())) {
      key.add("class ids", digest_of_values<std::int64_t>(ids));
    }
    return key;
  }

  /// Whether the last pass must be repeated, since it assumed a wrong orientation or mask fill.
  bool reconsider() {
    const bool is_misaligned = carrier_.alignment.reconsider();
    return carrier_.padding.reconsider() || is_misaligned;
  }

  /// Call once all samples are fetched.
  void finish(record_writer& writer) const {
    carrier_.alignment.check_settled();
    if (has_masks()) carrier_.padding.record(writer);
  }

  void add_fields(schema& described) {
    const auto add = [&](bool wanted, role part) {
      if (wanted) described.fields.push_back(field_for(part));
    };
    add(has_masks(), role::mask);
    add(annotated_.boxes, role::boxes);
    add(annotated_.boxes, role::box_labels);
    add(annotated_.crowd, role::box_crowd);
    add(annotated_.box_masks, role::box_masks);
    if (images_->joints != 0) described.fields.push_back(keypoints_field(images_->joints));
    add(annotated_.points, role::points);
    add(is_placed_, role::placement);
    assign_roles(described, {.flip_pairs = images_->flip_pairs, .class_ids = images_->class_ids});
    fields_ = target_fields::of(described, described.find("image"));
  }

  void add_values(const target_buffers& made, image_size size,
                  std::vector<field_value>& values) const {
    if (has_masks()) values.emplace_back(made.mask.stored({made.mask_file}, size));
    if (annotated_.boxes) {
      values.push_back(boxes_value(made.objects.boxes));
      values.push_back(field_value::array(made.objects.labels));
    }
    if (annotated_.crowd) values.push_back(field_value::array(made.objects.crowd));
    if (annotated_.box_masks) values.emplace_back(made.objects.box_masks);
    if (images_->joints != 0)
      values.push_back(keypoints_value(made.objects.keypoints, images_->joints));
    if (annotated_.points) values.push_back(points_value(made.objects.points));
    if (is_placed_) values.push_back(field_value::array(made.placed));
  }

  /// Call before the first `fetch` of a build.
  void refresh() {
    if (!images_->masks.empty()) packs_.refresh();
  }

  /// Fills `into`, or sets `into.fault`. Returns false if the mask's file changed meanwhile.
  bool fetch(std::size_t index, const image_result& picture, target_buffers& into) {
    const image_frame frame = picture.frame();
    into.placed = frame.stored_placement(image_placement::whole(frame.placed.original));
    image_size mask_size;
    std::optional<annotation> with_segments;
    if (!images_->masks.empty()) {
      const digest expected = files_->content_of(files_->mask_of(index));
      const auto cause = failure_of([&] {
        if (has_masks()) return fetch_mask(files_->mask_of(index), picture, into);
        with_segments = fetch_segments(index, into.mask_file);
      });
      if (files_->content_of(files_->mask_of(index)) != expected) return false;
      if (cause) into.fault = concat("its mask ", images_->masks[index], ": ", *cause);
      if (!cause && has_masks()) mask_size = into.mask.facts().drawn;
    }
    if (images_->annotations.empty()) return true;
    const auto cause = failure_of([&] {
      check_labels(images_->annotations[index]);
      into.objects = carrier_.carry(with_segments ? *with_segments : images_->annotations[index],
                                    fields_, picture, mask_size);
    });
    if (cause) into.fault = into.fault ? concat(*into.fault, "; ", *cause) : *cause;
    return true;
  }

  /// Publishes the masks so far in the cache. A failure is ignored, since they can be recomputed.
  void keep() {
    attempt([&] { packs_.publish(); });
  }

 private:
  [[nodiscard]] bool has_masks() const {
    return !images_->masks.empty() && !images_->masks_are_panoptic;
  }

  /// An image's annotation, with the masks from its panoptic PNG, which is read into `file`.
  annotation fetch_segments(std::size_t index, std::vector<std::byte>& file) {
    annotation objects = images_->annotations.empty() ? annotation{} : images_->annotations[index];
    files_->read(files_->mask_of(index), file);
    objects.segmentations =
        panoptic_masks(file, objects.segment_ids, options_->decoding.max_pixels);
    return objects;
  }

  void fetch_mask(std::size_t file, const image_result& picture, target_buffers& into) {
    const digest key = hasher{}
                           .update(bytes_of_value(files_->content_of(file)))
                           .update(picture.geometry())
                           .update(bytes_of_value(options_->drawn_on))
                           .update(bytes_of_value(carrier_.alignment.assumed()))
                           .update(bytes_of_value(carrier_.padding.fill_of_pass()))
                           .result();
    const pack_store::location* where = packs_.find(key);
    if (where != nullptr && packs_.read(*where, into.mask.bytes)) {
      const mask_result::head facts = into.mask.facts();
      // A cached mask still counts as evidence for the dataset's orientation and fill.
      carrier_.alignment.judge(picture.frame(), facts.drawn);
      carrier_.padding.note(facts.values, facts.is_padded);
      if (facts.stored_as == mask_result::form::original) files_->read(file, into.mask_file);
      return;
    }
    const digest expected = files_->content_of(file);
    files_->read(file, into.mask_file);
    if (files_->content_of(file) != expected) return;
    carrier_.carry(stored_image{into.mask_file}, picture, into.mask);
    attempt([&] { packs_.add(key, 0, into.mask.bytes); });
  }

  void check_labels(const annotation& objects) const {
    if (objects.labels.size() != objects.boxes.size() / 4) {
      fail(errc::corrupt, "it has ", objects.boxes.size() / 4, " boxes but ", objects.labels.size(),
           " box labels");
    }
    const std::size_t classes = images_->classes.size();
    for (const std::int64_t label : objects.labels) {
      if (classes == 0 || static_cast<std::size_t>(label) < classes) continue;
      fail(errc::corrupt, "its box label ", label, " is outside the list of ", classes, " classes");
    }
  }

  const image_list* images_;
  source_files* files_;
  const prepare_options* options_;
  annotated_with annotated_;
  target_fields fields_;
  bool is_placed_;
  target_carrier carrier_;
  pack_store packs_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_LIST_TARGETS_HPP
