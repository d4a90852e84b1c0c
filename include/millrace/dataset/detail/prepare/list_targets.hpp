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
#include "millrace/dataset/detail/prepare/source_files.hpp"
#include "millrace/dataset/detail/prepare/target_carrier.hpp"

namespace millrace::inline v1::detail {

/// The memory behind one record's target values.
struct target_buffers {
  std::vector<std::byte> mask_file;
  mask_result mask;
  annotation objects;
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
    if (!images_->masks.empty()) key.add("mask fill", carrier_.padding.setting());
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
    if (!images_->masks.empty()) carrier_.padding.record(writer);
  }

  void add_fields(schema& described) const {
    const auto add = [&](bool wanted, role part) {
      if (wanted) described.fields.push_back(field_for(part));
    };
    add(!images_->masks.empty(), role::mask);
    add(annotated_.boxes, role::boxes);
    add(annotated_.boxes, role::box_labels);
    add(annotated_.crowd, role::box_crowd);
    add(annotated_.points, role::points);
    add(is_placed_, role::placement);
  }

  void add_values(const target_buffers& made, image_size size,
                  std::vector<field_value>& values) const {
    if (!images_->masks.empty()) values.emplace_back(made.mask.stored({made.mask_file}, size));
    if (annotated_.boxes) {
      values.push_back(boxes_value(made.objects.boxes));
      values.push_back(field_value::array(made.objects.labels));
    }
    if (annotated_.crowd) values.push_back(field_value::array(made.objects.crowd));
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
    if (!images_->masks.empty()) {
      const digest expected = files_->content_of(files_->mask_of(index));
      const auto cause = failure_of([&] { fetch_mask(files_->mask_of(index), picture, into); });
      if (files_->content_of(files_->mask_of(index)) != expected) return false;
      if (cause) into.fault = concat("its mask ", images_->masks[index], ": ", *cause);
      if (!cause) mask_size = into.mask.facts().drawn;
    }
    if (images_->annotations.empty()) return true;
    const auto cause = failure_of([&] {
      check_labels(images_->annotations[index]);
      into.objects = carrier_.carry(images_->annotations[index], picture, mask_size);
    });
    if (cause) into.fault = into.fault ? concat(*into.fault, "; ", *cause) : *cause;
    return true;
  }

  /// Publishes the masks so far in the cache. A failure is ignored, since they can be recomputed.
  void keep() {
    attempt([&] { packs_.publish(); });
  }

 private:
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
  bool is_placed_;
  target_carrier carrier_;
  pack_store packs_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_LIST_TARGETS_HPP
