// Opens a batch, brings each sample into it, and finishes it.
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
#include "millrace/dataset/detail/open_stored.hpp"
#include "millrace/load/detail/batch/blend.hpp"
#include "millrace/load/detail/batch/seek_memory.hpp"
#include "millrace/load/detail/batch/storage.hpp"
#include "millrace/load/detail/batch/substitutes.hpp"
#include "millrace/load/detail/epoch/plan.hpp"
#include "millrace/load/detail/launchers.hpp"
#include "millrace/load/detail/loader_core.hpp"
#include "millrace/load/detail/sample_set.hpp"
#include "millrace/load/detail/stopwatch.hpp"

namespace millrace::inline v1::detail {

/// One worker's scratch memory and account of time.
struct alignas(cache_line) workspace {
  read_buffer record;
  canvas picture;
  stopwatch clock;
  loader_times times;
};

/// Takes a mapping's page faults now, so that a slow disk is counted as reading, not decoding.
inline void touch_pages(std::span<const std::byte> bytes) noexcept {
  for (std::size_t at = 0; at < bytes.size(); at += 4096) {
    [[maybe_unused]] const std::byte touched = *static_cast<const volatile std::byte*>(&bytes[at]);
  }
}

inline loader_options validated(loader_options options) {
  if (options.batch_size == 0) fail(errc::invalid_argument, "the batch size must be at least 1");
  check_rank(options.rank, options.world);
  if (options.world > (std::size_t{1} << 24U)) {
    fail(errc::limit_exceeded, "a world has at most 2^24 ranks, not ", options.world);
  }
  if (options.decoding.channels != 1 && options.decoding.channels != 3) {
    fail(errc::invalid_argument, "a batch has 1 or 3 channels, not ", options.decoding.channels);
  }
  return options;
}

/// All that a loader knows but its threads. Safe from many threads.
class batch_maker {
 public:
  batch_maker(const any_source& data, loader_parts parts, loader_options options)
      : options_{validated(std::move(options))},
        parts_{std::move(parts)},
        samples_{data},
        image_field_{samples_.image_field(options_.image_field)},
        label_field_{choose_label(data.schema(), options_.label_field)},
        stored_geometry_{parts_.steps.transforms.empty() ? samples_.geometry_field(image_field_)
                                                         : std::nullopt},
        keeps_channels_{samples_.was_augmented(image_field_, options_.decoding.channels)},
        fingerprint_{hash(bytes_of_value(data.fingerprint()), samples_.size()).high,
                     hash(parts_.order.describe()).low},
        seek_indexes_{
            parts_.codec.is_builtin() && options_.epochs != 1 ? options_.max_seek_index_bytes : 0} {
    if (!image_field_ && !parts_.steps.empty()) {
      fail(errc::mismatch, "there are transforms, but no image for them: the fields are ",
           data.schema().summary());
    }
  }

  [[nodiscard]] const loader_options& options() const noexcept { return options_; }
  [[nodiscard]] executor_ref threads() const noexcept { return parts_.threads; }
  [[nodiscard]] const sample_set& samples() const noexcept { return samples_; }

  [[nodiscard]] loader_state state(std::uint64_t epoch, std::size_t consumed) const noexcept {
    return {options_.seed, epoch, consumed, fingerprint_};
  }

  [[nodiscard]] epoch_plan plan(std::uint64_t epoch, std::size_t start) const {
    const epoch_key key{samples_.size(), options_.seed, epoch,
                        samples_.data().stored_bytes() / samples_.copies()};
    return {parts_.order.arrange(key), epoch, start, options_};
  }

  [[nodiscard]] std::size_t prefetch_depth() const {
    if (options_.batches_ahead != 0) return options_.batches_ahead;
    return std::max<std::size_t>(3, ceil_div(2 * threads().concurrency(), options_.batch_size));
  }

  [[nodiscard]] lease<std::vector<workspace>> borrow_workspaces() const {
    return workspaces_.borrow(std::max<std::size_t>(threads().concurrency(), 1));
  }

  /// Batches that fit `plan`. The first call reads its first sample, to learn the images' shape.
  [[nodiscard]] batch_pool pool_for(const epoch_plan& plan, workspace& space) const {
    const std::size_t capacity = std::min(options_.batch_size, plan.whole().size);
    const std::scoped_lock lock{pool_mutex_};
    if (pool_.format && pool_.format->capacity >= capacity) return pool_;
    batch_format format = pool_.format ? *pool_.format : learn_format(plan, space);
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

  /// Loads the plan's `number`th sample into place `sample` of a batch.
  void load(const epoch_plan& plan, std::size_t number, batch_storage& into, std::size_t sample,
            workspace& space) const {
    const draw wanted = plan[number];
    const auto use = [&](draw drawn) {
      try {
        load_draw(plan.epoch(), drawn, into, sample, space);
      } catch (const error&) {
        samples_.data().check_unchanged({&into.records[sample], 1});  // That is no bad record.
        throw;
      }
    };
    if (options_.on_bad == on_bad_record::fail) return use(wanted);
    if (std::optional<std::string> problem = with_substitutes(plan, wanted, options_, use)) {
      const std::scoped_lock lock{into.substitutions_mutex};
      into.substitutions.push_back({sample, wanted.index, std::move(*problem)});
    }
  }

  /// Does what needs all of a batch's samples.
  void finish(const epoch_plan& plan, std::size_t number, batch_storage& filled,
              workspace& space) const {
    const std::span records{filled.records.data(), filled.size};
    std::sort(records.begin(), records.end());
    samples_.data().check_unchanged(records);
    std::ranges::sort(filled.substitutions, {}, &substitution::sample);
    if (!parts_.steps.mixer) return;
    const auto mix = [&](auto* images) {
      return mix_images(images, filled.size, filled.format->image_values(),
                        parts_.steps.mixer->alpha(),
                        draws_for(draw_purpose::mixup, options_.seed, plan.epoch(),
                                  plan.position(plan.first_of(number))));
    };
    filled.mixed = true;
    filled.mix_weight = parts_.steps.normalizer
                            ? mix(reinterpret_cast<float*>(filled.image(0)))
                            : mix(reinterpret_cast<std::uint8_t*>(filled.image(0)));
    if (const std::int64_t* labels = filled.labels()) {
      std::rotate_copy(labels, labels + filled.size - 1, labels + filled.size,
                       filled.mixed_labels());
    }
    space.times.decoding += space.clock.lap();
  }

 private:
  /// All but the capacity. The images' shape is that of the plan's first sample. If that is
  /// bad another serves, and it is for its batch to report.
  batch_format learn_format(const epoch_plan& plan, workspace& space) const {
    batch_format format{.data = samples_.data(),
                        .image_field = image_field_,
                        .label_field = label_field_,
                        .memory = options_.memory,
                        .layout = options_.layout,
                        .value_bytes = parts_.steps.value_bytes()};
    if (!image_field_) return format;
    with_substitutes(plan, plan[0], options_, [&](draw drawn) {
      format.first_record = samples_.record_of(drawn.index, plan.epoch());
      const record_view record = samples_.data().read(format.first_record, space.record);
      naming(format.first_record,
             [&] { transform(record, format.first_record, plan.epoch(), drawn, space); });
      format.size = space.picture.size();
      format.channels = space.picture.channels();
    });
    return format;
  }

  void load_draw(std::uint64_t epoch, draw drawn, batch_storage& into, std::size_t sample,
                 workspace& space) const {
    const std::size_t number = into.records[sample] = samples_.record_of(drawn.index, epoch);
    const record_view record = samples_.data().read(number, space.record);
    naming(number, [&] {
      into.indices[sample] = static_cast<std::int64_t>(drawn.index);
      into.fields.store(sample, record);
      if (image_field_) touch_pages(record[*image_field_].bytes());
      space.times.reading += space.clock.lap();
      if (!image_field_) return;
      transform(record, number, epoch, drawn, space);
      write(record, into, sample, space);
      space.times.decoding += space.clock.lap();
    });
  }

  /// Adds the record's name to errors, which give only their cause.
  template <class Action>
  void naming(std::size_t record, const Action& action) const {
    try {
      action();
    } catch (const error& failure) {
      fail(failure.code(), samples_.data().record_name(record), ": ", failure.what());
    }
  }

  void transform(const record_view& record, std::size_t number, std::uint64_t epoch, draw drawn,
                 workspace& space) const {
    const stored_image stored = record[*image_field_].image();
    decode_options decoding = options_.decoding;
    if (keeps_channels_) decoding.channels = stored.channels;
    open_stored(space.picture, stored, space.record, parts_.codec, decoding);
    if (stored.encoding == image_encoding::encoded && stored.seek_index.empty()) {
      space.picture.use_seek_index(seek_indexes_.index_of(number, stored.bytes));
    }
    random_stream random = sample_random(options_.seed, epoch, drawn.index, drawn.occurrence);
    for (const auto& step : parts_.steps.transforms) step(space.picture, random);
  }

  void write(const record_view& record, batch_storage& into, std::size_t sample,
             workspace& space) const {
    const batch_format& format = *into.format;
    const image_size size = space.picture.size();
    if (size != format.size || space.picture.channels() != format.channels) {
      fail(errc::mismatch, "its image comes out as ", size, " with ", space.picture.channels(),
           " channels, but that of ", samples_.data().record_name(format.first_record), " as ",
           format.size, " with ", format.channels,
           "; a batch needs images of one size, so add a crop");
    }
    into.geometry[sample] =
        stored_geometry_ ? geometry_from(record[*stored_geometry_]) : space.picture.geometry();
    parts_.steps.write(space.picture, into.image(sample), options_.layout);
  }

  loader_options options_;
  loader_parts parts_;
  sample_set samples_;
  std::optional<std::size_t> image_field_;
  std::optional<std::size_t> label_field_;
  std::optional<std::size_t> stored_geometry_;  // Set if it still describes the images.
  // Set for images that `augment` made: its steps may have changed how many channels they have.
  bool keeps_channels_;
  digest fingerprint_;  // The high half is the dataset's, and the low half the order's.
  seek_memory<> seek_indexes_;
  recycler<std::vector<workspace>> workspaces_;
  mutable std::mutex pool_mutex_;
  mutable batch_pool pool_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_MAKER_HPP
