// Brings one sample into a batch: its record, image and fields, or else those of a substitute.
#ifndef MILLRACE_LOAD_SAMPLE_READER_HPP
#define MILLRACE_LOAD_SAMPLE_READER_HPP

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/dataset/field_choice.hpp"
#include "millrace/load/batch_storage.hpp"
#include "millrace/load/epoch_plan.hpp"
#include "millrace/load/sample_set.hpp"
#include "millrace/load/stages.hpp"
#include "millrace/load/times.hpp"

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

class sample_reader {
 public:
  /// The arguments must outlive it.
  sample_reader(const sample_set& samples, const stages& policies, const loader_options& options)
      : samples_{samples},
        stages_{policies},
        options_{options},
        image_field_{samples.image_field(options.image_field)},
        label_field_{choose_label(samples.data().schema(), options.label_field)},
        stored_geometry_{policies.has(step_kind::on_pixels) ? std::nullopt
                                                            : samples.geometry_field(image_field_)},
        keeps_channels_{samples.was_augmented(image_field_, options.decoding.channels)} {
    if (!image_field_ &&
        (policies.has(step_kind::on_pixels) || policies.has(step_kind::to_floats) ||
         policies.has(step_kind::on_batch))) {
      fail(errc::mismatch, "there are transforms, but no image for them: the fields are ",
           samples.data().schema().summary());
    }
  }

  /// All but the capacity. The images' shape is that of the plan's first sample. If that is
  /// bad another serves, and it is for its batch to report.
  batch_format learn_format(const epoch_plan& plan, workspace& space) const {
    batch_format format{.data = samples_.data(),
                        .image_field = image_field_,
                        .label_field = label_field_,
                        .memory = options_.memory,
                        .layout = options_.layout,
                        .value_bytes = stages_.value_bytes()};
    if (!image_field_) return format;
    with_substitutes(plan, plan[0], on_bad_record::substitute, [&](draw drawn) {
      format.first_record = samples_.record_of(drawn.index, plan.epoch());
      const record_view record = samples_.data().read(format.first_record, space.record);
      naming(format.first_record, [&] { transform(record, plan, drawn, space); });
      format.size = space.picture.size();
      format.channels = space.picture.channels();
    });
    return format;
  }

  void load(const epoch_plan& plan, draw wanted, batch_storage& into, std::size_t sample,
            workspace& space) const {
    std::optional<std::string> problem =
        with_substitutes(plan, wanted, options_.on_bad, [&](draw drawn) {
          const std::size_t number = samples_.record_of(drawn.index, plan.epoch());
          const record_view record = samples_.data().read(number, space.record);
          naming(number, [&] {
            into.indices[sample] = static_cast<std::int64_t>(drawn.index);
            into.fields.store(sample, record);
            if (image_field_) touch_pages(record[*image_field_].bytes());
            space.times.reading += space.clock.lap();
            if (!image_field_) return;
            transform(record, plan, drawn, space);
            write(record, into, sample, space);
            space.times.decoding += space.clock.lap();
          });
        });
    if (!problem) return;
    const std::scoped_lock lock{into.substitutions_mutex};
    into.substitutions.push_back({sample, wanted.index, std::move(*problem)});
  }

 private:
  // With half of the records bad, this many draws in a row fail once in four billion times.
  static constexpr std::size_t most_substitutes = 32;

  /// Calls `use` with `wanted` and, if that is bad and `on_bad` allows, with other draws until
  /// one is good. They come from the epoch's order, so a sample that it leaves out stays out.
  /// Returns what was wrong with `wanted`, if anything.
  template <class Use>
  std::optional<std::string> with_substitutes(const epoch_plan& plan, draw wanted,
                                              on_bad_record on_bad, const Use& use) const {
    std::optional<std::string> problem;
    draw drawn = wanted;
    for (std::size_t tries = 0;; ++tries) {
      try {
        use(drawn);
        return problem;
      } catch (const error& failure) {
        const errc code = failure.code();
        const bool is_bad_record =
            code == errc::corrupt || code == errc::unsupported || code == errc::limit_exceeded;
        if (on_bad == on_bad_record::fail || !is_bad_record) throw;
        if (!problem) problem = failure.what();
        if (tries == most_substitutes) {
          if (options_.on_bad == on_bad_record::fail) fail(code, *problem);
          fail(code, *problem, "; the ", tries, " substitutes tried for it are bad too");
        }
      }
      auto random = draws_for(draw_purpose::substitute, options_.seed, plan.epoch(), wanted.index,
                              wanted.occurrence, tries);
      drawn = plan.whole().at(random.below(plan.whole().size));
    }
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

  void transform(const record_view& record, const epoch_plan& plan, draw drawn,
                 workspace& space) const {
    const stored_image picture = record[*image_field_].image();
    decode_options decoding = options_.decoding;
    if (keeps_channels_) decoding.channels = picture.channels;
    stages_.transform(picture, space.record, decoding,
                      sample_random(options_.seed, plan.epoch(), drawn.index, drawn.occurrence),
                      space.picture);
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
    stages_.write(space.picture, into.image(sample), options_.layout);
  }

  const sample_set& samples_;
  const stages& stages_;
  const loader_options& options_;
  std::optional<std::size_t> image_field_;
  std::optional<std::size_t> label_field_;
  std::optional<std::size_t> stored_geometry_;  // Set if it still describes the images.
  bool keeps_channels_;  // They were decoded as asked by `augment`, whose steps had the last word.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_SAMPLE_READER_HPP
