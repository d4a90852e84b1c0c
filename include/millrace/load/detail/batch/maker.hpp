// Fills a batch: reads, decodes and transforms each sample, then collates and mixes them.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_MAKER_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_MAKER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/load/detail/batch/half.hpp"
#include "millrace/load/detail/batch/mixing.hpp"
#include "millrace/load/detail/batch/mosaic.hpp"
#include "millrace/load/detail/batch/opener.hpp"
#include "millrace/load/detail/batch/storage.hpp"
#include "millrace/load/detail/batch/substitutes.hpp"
#include "millrace/load/detail/epoch/plan.hpp"
#include "millrace/load/detail/launchers.hpp"
#include "millrace/load/detail/loader_core.hpp"
#include "millrace/load/detail/sample_set.hpp"
#include "millrace/load/detail/stopwatch.hpp"

namespace millrace::inline v1::detail {

/// One worker's scratch memory and timings.
struct alignas(cache_line) workspace {
  open_sample own;
  open_sample other;                   ///< One of a mosaic's three other samples.
  canvas view;                         ///< One of several views of `own`.
  std::vector<std::size_t> announced;  ///< For the `lookahead`.
  scratch_buffer floats;               ///< One image, before it becomes half floats.
  stopwatch clock;
  loader_times times;
};

inline loader_options validated(loader_options options) {
  if (options.batch_size == 0) fail(errc::invalid_argument, "the batch size must be at least 1");
  check_rank(options.rank, options.world);
  if (options.world > (std::size_t{1} << 24U)) {
    fail(errc::limit_exceeded, "a world has at most 2^24 ranks, not ", options.world);
  }
  if (options.decoding.channels != 1 && options.decoding.channels != 3) {
    fail(errc::invalid_argument, "a batch has 1 or 3 channels, not ", options.decoding.channels);
  }
  if (options.repeats == 0 || options.repeats > 65536) {
    fail(errc::invalid_argument, "`repeats` must be from 1 to 65536, not ", options.repeats);
  }
  if (options.float_type != element_type::float32 && !is_half(options.float_type)) {
    fail(errc::invalid_argument, "a batch's floats are float32, float16 or bfloat16, not ",
         to_string(options.float_type));
  }
  if (options.size_multiple == 0 || options.size_multiple > 65536) {
    fail(errc::invalid_argument, "`size_multiple` must be from 1 to 65536, not ",
         options.size_multiple);
  }
  if (options.size_multiple != 1 && options.collate != collation::padded) {
    fail(errc::invalid_argument, "`size_multiple` is only for padded batches");
  }
  if (options.memory != nullptr && options.collate != collation::stacked) {
    fail(errc::invalid_argument, "`memory` is only for stacked batches: the size of others is ",
         "known only to the worker threads, which never call it");
  }
  return options;
}

/// The loader's data, pipelines and options, and the work on one sample. Safe from many threads.
class batch_maker {
 public:
  batch_maker(const any_source& data, loader_parts parts, loader_options options)
      : options_{validated(std::move(options))},
        parts_{std::move(parts)},
        samples_{data},
        opener_{samples_, parts_.codec, options_},
        label_field_{choose_label(data.schema(), options_.label_field)},
        fingerprint_{hash(bytes_of_value(data.fingerprint()), samples_.size()).high,
                     hash(parts_.order.describe(), options_.repeats - 1).low} {
    if (parts_.views.empty()) fail(errc::invalid_argument, "a multi_view needs at least one view");
    for (const runtime_pipeline& steps : parts_.views) check(steps);
  }
  batch_maker(const batch_maker&) = delete;
  batch_maker& operator=(const batch_maker&) = delete;
  ~batch_maker() = default;

  [[nodiscard]] const loader_options& options() const noexcept { return options_; }
  [[nodiscard]] executor_ref threads() const noexcept { return parts_.threads; }
  [[nodiscard]] const sample_set& samples() const noexcept { return samples_; }

  [[nodiscard]] loader_state state(std::uint64_t epoch, std::size_t consumed) const noexcept {
    return {options_.seed, epoch, consumed, fingerprint_};
  }

  [[nodiscard]] epoch_plan plan(std::uint64_t epoch, std::size_t start) const {
    const epoch_key key{samples_.size(), options_.seed, epoch / options_.repeats,
                        samples_.data().stored_bytes() / samples_.copies()};
    return {with_repeats(parts_.order.arrange(key), options_.repeats, epoch % options_.repeats),
            epoch, start, options_};
  }

  [[nodiscard]] std::size_t prefetch_depth() const {
    if (options_.batches_ahead != 0) return options_.batches_ahead;
    // Four samples a thread ride out a slow sample, or a caller that is late to take a batch.
    return std::max<std::size_t>(3, ceil_div(4 * threads().concurrency(), options_.batch_size));
  }

  [[nodiscard]] lease<std::vector<workspace>> borrow_workspaces() const {
    return workspaces_.borrow(std::max<std::size_t>(threads().concurrency(), 1));
  }

  /// A pool of batches large enough for `plan`. The first call probes the images' shape.
  [[nodiscard]] batch_pool pool_for(const epoch_plan& plan, workspace& space) const {
    const std::size_t capacity = std::min(options_.batch_size, plan.whole().size);
    const std::scoped_lock lock{pool_mutex_};
    if (pool_.format && pool_.format->capacity >= capacity) return pool_;
    batch_format format = pool_.format ? *pool_.format : probe_format(plan, space);
    format.capacity = capacity;
    return pool_ = {std::make_shared<const batch_format>(std::move(format))};
  }

  [[nodiscard]] lease<batch_storage> open_batch(const epoch_plan& plan, std::size_t number,
                                                const batch_pool& pool) const {
    lease<batch_storage> opened = pool.borrow();
    opened->fields.clear();
    opened->substitutions.clear();
    opened->size = plan.size_of(number);
    opened->padding = plan.padding_of(number);
    opened->state = state(plan.epoch(), plan.consumed_after(number));
    return opened;
  }

  /// Loads the plan's `number`th sample into position `sample` of a batch.
  void load(const epoch_plan& plan, std::size_t number, batch_storage& into, std::size_t sample,
            workspace& space) const {
    const draw wanted = plan[number];
    const auto use = [&](draw drawn) {
      try {
        load_draw(plan, drawn, into, sample, space);
      } catch (const error&) {
        samples_.data().check_unchanged({&into.records[sample], 1});  // A rewritten file is fatal.
        throw;
      }
    };
    if (options_.on_bad == on_bad_record::fail) return use(wanted);
    if (std::optional<std::string> problem = with_substitutes(plan, wanted, options_, use)) {
      const std::scoped_lock lock{into.substitutions_mutex};
      into.substitutions.push_back({sample, wanted.index, std::move(*problem)});
    }
  }

  /// Collates the samples, and applies MixUp or CutMix, once every sample is loaded.
  void finish(const epoch_plan& plan, std::size_t number, batch_storage& filled,
              workspace& space) const {
    const std::span records{filled.records.data(), filled.size};
    std::sort(records.begin(), records.end());
    samples_.data().check_unchanged(records);
    std::ranges::sort(filled.substitutions, {}, &substitution::sample);
    if (!filled.format->image_field) return;
    for (std::size_t view = 0; view < filled.views.size(); ++view) {
      filled.views[view].collate(filled.size);
      filled.rasters[view].collate(filled.views[view].contents(filled.size));
    }
    space.times.decoding += space.clock.lap();
    const mixup_or_cutmix* const mixer = parts_.views.front().mixing_step();
    if (mixer == nullptr) return;
    filled.mixed = true;
    filled.mix_weight = mix_images(*mixer, filled.views.front(), filled.size,
                                   draws_for(draw_purpose::mixup, options_.seed, plan.epoch(),
                                             plan.position(plan.first_of(number))));
    if (const std::int64_t* labels = filled.labels()) {
      std::rotate_copy(labels, labels + filled.size - 1, labels + filled.size,
                       filled.mixed_labels());
    }
    space.times.decoding += space.clock.lap();
  }

 private:
  void check(const runtime_pipeline& steps) const {
    const bool several = parts_.views.size() > 1;
    if (!opener_.image_field() && (several || !steps.empty())) {
      fail(errc::mismatch, "there are transforms, but no image for them: the fields are ",
           samples_.data().schema().summary());
    }
    if (is_half(options_.float_type) && !steps.gives_floats()) {
      fail(errc::invalid_argument, "a batch of ", to_string(options_.float_type),
           " needs normalize, or to_float, which only scales");
    }
    const mixup_or_cutmix* const mixer = steps.mixing_step();
    if (mixer == nullptr) return;
    const raster_fields& rasters = opener_.rasters();
    if (!rasters.further.empty()) {
      fail(errc::invalid_argument, "mixup and cutmix would not mix the raster \"",
           rasters.further.front().role.field, "\"; use mosaic, or leave it as it is with `still`");
    }
    if (rasters.image && !steps.gives_floats()) {
      fail(errc::invalid_argument,
           "mixup and cutmix take a raster only after normalize or to_float");
    }
    if (several) fail(errc::invalid_argument, "mixup and cutmix cannot go with several views");
    if (options_.collate != collation::stacked) {
      fail(errc::invalid_argument, "mixup and cutmix need images of one size, so their batches ",
           "cannot be ragged or padded; add a crop");
    }
    const target_fields& targets = opener_.targets();
    if (mixer->cutmix_probability() > 0 && (targets.boxes || targets.points)) {
      fail(errc::invalid_argument, "cutmix would cover objects and leave their boxes and points; ",
           "use mosaic, or set targets.follow to false");
    }
  }

  /// Fills all but the capacity, with the images' shapes probed from the plan's first sample.
  /// Corrupt samples are skipped while probing; their own batch reports them.
  batch_format probe_format(const epoch_plan& plan, workspace& space) const {
    batch_format format{.data = samples_.data(),
                        .image_field = opener_.image_field(),
                        .label_field = label_field_,
                        .memory = options_.memory,
                        .rules = {options_.collate, options_.size_multiple,
                                  options_.decoding.max_pixels, options_.layout},
                        .targets = opener_.targets_with_fill(),
                        .views = std::vector<view_format>(parts_.views.size()),
                        .rasters = opener_.rasters()};
    format.raster_shapes.resize(parts_.views.size());
    if (!format.image_field) return format;
    if (format.targets.mask) format.rules.mask_fill = opener_.options_for(format.targets).mask_fill;
    const auto note = [&](std::size_t view, canvas& picture, random_stream /*random*/) {
      format.views[view] = format_of(picture, view);
      format.raster_shapes[view].clear();
      for (std::size_t at = 0; at < format.rasters.further.size(); ++at)
        format.raster_shapes[view].push_back(format_of(picture.followed_raster(at)));
    };
    with_substitutes(plan, plan[0], options_, [&](draw drawn) {
      format.first_record = samples_.record_of(drawn.index, plan.epoch());
      const record_view record = samples_.data().read(format.first_record, space.own.record);
      naming_record(samples_.data(), format.first_record, [&] {
        opener_.open(record, format.first_record, format.targets, space.own);
        make_views(plan, drawn, format.targets, space, note);
      });
    });
    return format;
  }

  void load_draw(const epoch_plan& plan, draw drawn, batch_storage& into, std::size_t sample,
                 workspace& space) const {
    const batch_format& format = *into.format;
    const std::size_t number = into.records[sample] = samples_.record_of(drawn.index, plan.epoch());
    const record_view record = samples_.data().read(number, space.own.record);
    crop_geometry opened;
    const auto write = [&](std::size_t view, canvas& picture, random_stream random) {
      opener_.check_alignment(record, opened, picture);
      check_fits(picture, format, view);
      into.views[view].store(sample, picture, [&](void* values) {
        if (!is_half(options_.float_type))
          return parts_.views[view].write(picture, values, options_.layout, random);
        const std::size_t count = picture.size().area() * picture.channels();
        auto* const floats = space.floats.reserve<float>(count);
        parts_.views[view].write(picture, floats, options_.layout, random);
        narrow_to_half(floats, count, options_.float_type, values);
      });
      into.rasters[view].store(sample, picture);
    };
    naming_record(samples_.data(), number, [&] {
      into.indices[sample] = static_cast<std::int64_t>(drawn.index);
      into.fields.store(sample, record);
      // A crop of a raster's planes reads only part of them.
      if (format.image_field && !format.rasters.image)
        touch_pages(record[*format.image_field].bytes());
      space.times.reading += space.clock.lap();
      if (!format.image_field) return;
      opener_.open(record, number, format.targets, space.own);
      opened = space.own.picture.geometry();
      make_views(plan, drawn, format.targets, space, write);
      space.times.decoding += space.clock.lap();
    });
  }

  /// Runs each pipeline on `space.own`, and calls `use(view, canvas, the view's stream)`. A single
  /// view decodes only its crop; several views share one decode of the whole image.
  template <class Use>
  void make_views(const epoch_plan& plan, draw drawn, const target_fields& targets,
                  workspace& space, const Use& use) const {
    const auto stream = sample_random(options_.seed, plan.epoch(), drawn.index, drawn.occurrence);
    canvas& whole = space.own.picture;
    canvas& picture = parts_.views.size() == 1 ? whole : space.view;
    for (std::size_t view = 0; view < parts_.views.size(); ++view) {
      if (&picture != &whole) opener_.open_view(space.own, targets, picture);
      const random_stream random = view_random(stream, view);
      transform(parts_.views[view], picture, random, plan, targets, space);
      use(view, picture, random);
    }
  }

  void transform(const runtime_pipeline& steps, canvas& picture, random_stream random,
                 const epoch_plan& plan, const target_fields& targets, workspace& space) const {
    steps.apply(picture, random);
    if (steps.mosaic_step() == nullptr) return;
    const auto open_other = [&](draw drawn) {
      const std::size_t number = samples_.record_of(drawn.index, plan.epoch());
      const record_view record = samples_.data().read(number, space.other.record);
      naming_record(samples_.data(), number, [&] {
        opener_.open(record, number, targets, space.other);
        steps.apply(space.other.picture, random);
        // Decodes now, so that an error names this record.
        if (!space.other.picture.is_raster()) space.other.picture.pixels();
      });
      samples_.data().check_unchanged({&number, 1});
    };
    lay_out_mosaic(*steps.mosaic_step(), picture, random, [&]() -> canvas& {
      const draw wanted = plan.whole().at(random.below(plan.whole().size));
      if (options_.on_bad == on_bad_record::fail) {
        open_other(wanted);
      } else {
        with_substitutes(plan, wanted, options_, open_other);  // Reported in its own batch.
      }
      return space.other.picture;
    });
    steps.apply_after_mosaic(picture, random);
  }

  [[nodiscard]] image_size stacked_size(image_size size) const noexcept {
    return options_.collate == collation::stacked ? size : image_size{};
  }

  [[nodiscard]] view_format format_of(const raster_view& planes) const noexcept {
    return {stacked_size(planes.size), planes.channels, planes.element};
  }

  [[nodiscard]] view_format format_of(canvas& picture, std::size_t view) const {
    element_type element = picture.is_raster() ? picture.planes().element : element_type::uint8;
    if (parts_.views[view].gives_floats()) element = options_.float_type;
    return {stacked_size(picture.size()), picture.channels(), element};
  }

  void check_fits(canvas& picture, const batch_format& format, std::size_t view) const {
    const auto compare = [&](const view_format& found, const view_format& wanted,
                             const raster_field* raster) {
      if (found == wanted) return;
      const auto refuse = [&](const auto& own, const auto& first, const char* cure) {
        const std::string image =
            format.views.size() == 1 ? "its image" : concat("its view ", view);
        fail(errc::mismatch,
             raster != nullptr ? concat("its raster \"", raster->role.field, '"') : image,
             " comes out as ", own, ", but that of ",
             samples_.data().record_name(format.first_record), " as ", first, "; ", cure);
      };
      if (found.size != wanted.size) {
        refuse(found.size, wanted.size,
               raster != nullptr ? "their scales differ, so have it come out at the image's size, "
                                   "or make batches ragged or padded"
                                 : "a batch needs images of one size, so add a crop, or make "
                                   "batches ragged or padded");
      }
      if (found.channels != wanted.channels)
        refuse(concat(found.channels, " channels"), wanted.channels,
               "every image needs the same number");
      refuse(to_string(found.element), to_string(wanted.element), "all need one type");
    };
    compare(format_of(picture, view), format.views[view], nullptr);
    for (std::size_t at = 0; at < format.rasters.further.size(); ++at)
      compare(format_of(picture.followed_raster(at)), format.raster_shapes[view][at],
              &format.rasters.further[at]);
  }

  loader_options options_;
  loader_parts parts_;
  sample_set samples_;
  sample_opener opener_;
  std::optional<std::size_t> label_field_;
  digest fingerprint_;  // The high half is the dataset's, and the low half the order's.
  recycler<std::vector<workspace>> workspaces_;
  mutable std::mutex pool_mutex_;
  mutable batch_pool pool_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_MAKER_HPP
