// Plans epochs, and opens and finishes their batches.
#ifndef MILLRACE_LOAD_BATCH_MAKER_HPP
#define MILLRACE_LOAD_BATCH_MAKER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/load/batch_storage.hpp"
#include "millrace/load/epoch_plan.hpp"
#include "millrace/load/ranks.hpp"
#include "millrace/load/sample_reader.hpp"
#include "millrace/load/stages.hpp"

namespace millrace::inline v1::detail {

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
  batch_maker(const any_source& data, std::unique_ptr<const detail::stages> policies,
              loader_options options)
      : options_{validated(std::move(options))},
        stages_{std::move(policies)},
        samples_{data},
        reader_{samples_, *stages_, options_},
        fingerprint_{hash(bytes_of_value(samples_.data().fingerprint()), samples_.size()).high,
                     stages_->order_identity().low} {}

  [[nodiscard]] const loader_options& options() const noexcept { return options_; }
  [[nodiscard]] const detail::stages& stages() const noexcept { return *stages_; }
  [[nodiscard]] const sample_set& samples() const noexcept { return samples_; }

  [[nodiscard]] loader_state state(std::uint64_t epoch, std::size_t consumed) const noexcept {
    return {options_.seed, epoch, consumed, fingerprint_};
  }

  void check(const loader_state& saved) const {
    const auto refuse = [](const auto&... cause) {
      fail(errc::mismatch, "cannot resume: the state was saved with ", cause...);
    };
    if (saved.fingerprint.high != fingerprint_.high) refuse("another dataset");
    if (saved.fingerprint.low != fingerprint_.low) refuse("another order, or other options for it");
    if (saved.seed != options_.seed) refuse("seed ", saved.seed, ", not ", options_.seed);
  }

  [[nodiscard]] epoch_plan plan(std::uint64_t epoch, std::size_t start) const {
    const epoch_key key{samples_.size(), options_.seed, epoch,
                        samples_.data().stored_bytes() / samples_.copies()};
    return {stages_->arrange_epoch(key), epoch, start, options_};
  }

  [[nodiscard]] std::size_t prefetch_depth() const {
    if (options_.batches_ahead != 0) return options_.batches_ahead;
    return std::max<std::size_t>(
        3, ceil_div(2 * stages_->threads().concurrency(), options_.batch_size));
  }

  [[nodiscard]] recycler<std::vector<workspace>>::lease borrow_workspaces() const {
    return workspaces_.borrow(std::max<std::size_t>(stages_->threads().concurrency(), 1));
  }

  /// Batches that fit `plan`. The first call reads its first sample, to learn the images' shape.
  [[nodiscard]] batch_pool pool_for(const epoch_plan& plan, workspace& space) const {
    const std::size_t capacity = std::min(options_.batch_size, plan.whole().size);
    const std::scoped_lock lock{pool_mutex_};
    if (pool_.format && pool_.format->capacity >= capacity) return pool_;
    batch_format format = pool_.format ? *pool_.format : reader_.learn_format(plan, space);
    format.capacity = capacity;
    return pool_ = {std::make_shared<const batch_format>(std::move(format))};
  }

  [[nodiscard]] batch_lease open_batch(const epoch_plan& plan, std::size_t number,
                                       const batch_pool& pool) const {
    batch_lease opened = pool.borrow();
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
    reader_.load(plan, plan[number], into, sample, space);
  }

  /// Does what needs all of a batch's samples.
  void finish(const epoch_plan& plan, std::size_t number, batch_storage& filled,
              workspace& space) const {
    std::ranges::sort(filled.substitutions, {}, &substitution::sample);
    if (!filled.format->image_field) return;
    const std::optional<float> weight =
        stages_->mix(filled.image(0), filled.size, filled.format->image_values(),
                     draws_for(draw_purpose::mixup, options_.seed, plan.epoch(),
                               plan.position(plan.first_of(number))));
    filled.mixed = weight.has_value();
    filled.mix_weight = weight.value_or(1);
    if (const std::int64_t* labels = filled.labels(); filled.mixed && labels != nullptr) {
      std::rotate_copy(labels, labels + filled.size - 1, labels + filled.size,
                       filled.mixed_labels());
    }
    space.times.decoding += space.clock.lap();
  }

 private:
  loader_options options_;
  std::unique_ptr<const detail::stages> stages_;
  sample_set samples_;
  sample_reader reader_;
  digest fingerprint_;  // The high half is the dataset's, and the low half the order's.
  recycler<std::vector<workspace>> workspaces_;
  mutable std::mutex pool_mutex_;
  mutable batch_pool pool_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_BATCH_MAKER_HPP
