// The definitions behind load.hpp, but for those of the transforms.
#ifndef MILLRACE_LOAD_LOAD_IPP
#define MILLRACE_LOAD_LOAD_IPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <numeric>
#include <ostream>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/os/machine.hpp"
#include "millrace/load/aspect_grouped.ipp"
#include "millrace/load/detail/augmenter.hpp"
#include "millrace/load/detail/epoch/run.hpp"
#include "millrace/load/detail/launchers.hpp"
#include "millrace/load/detail/loader_core.hpp"
#include "millrace/load/preview.ipp"
#include "millrace/load/ranks.hpp"
#include "millrace/load/saver.ipp"
#include "millrace/load/soft_labels.ipp"
#include "millrace/load/state.hpp"
#include "millrace/load/survey.ipp"
#include "millrace/load/times.hpp"
#include "millrace/load/weighted.hpp"
#include "millrace/load/windowed.hpp"

namespace millrace::inline v1 {

namespace detail {

MILLRACE_INLINE batch_contents contents_of(batch_storage& storage) noexcept {
  return {.size = storage.size,
          .views = storage.views.size(),
          .layout = storage.format->rules.layout,
          .labels = storage.labels(),
          .indices = storage.indices.data(),
          .mixed_labels = storage.mixed ? storage.mixed_labels() : nullptr,
          .mix_weight = storage.mix_weight,
          .padding = storage.padding,
          .substitutions = storage.substitutions,
          .state = storage.state};
}

MILLRACE_INLINE view_contents contents_of(batch_storage& storage, std::size_t view) {
  check_index(view, storage.views.size(), "the batch's views");
  view_contents found = storage.views[view].contents(storage.size);
  found.storage = &storage;
  found.number = view;
  return found;
}

MILLRACE_INLINE instance_contents instances_of(const view_contents& view, std::size_t sample) {
  batch_storage& storage = *view.storage;
  const schema& described = storage.format->data.schema();
  check_index(sample, storage.size, "the batch");
  if (!storage.format->targets.boxes) {
    fail(errc::mismatch, "no boxes follow the images: the fields are ", described.summary());
  }
  const std::scoped_lock lock{storage.instances_mutex};
  instance_contents found = storage.views[view.number].instances(sample, described);
  const std::optional<std::size_t> id = described.find("image_id");
  found.image_id = id ? storage.fields.value(*id, sample) : field_value{storage.indices[sample]};
  return found;
}

MILLRACE_INLINE view_contents raster_contents_of(batch_storage& storage, std::string_view name,
                                                 std::size_t view) {
  check_index(view, storage.views.size(), "the batch's views");
  const std::vector<raster_field>& fields = storage.format->rasters.further;
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (fields[at].role.field == name) return storage.rasters[view].contents(at, storage.size);
  }
  fail(errc::not_found, "no raster called \"", name, "\" follows the batch's images");
}

MILLRACE_INLINE view_contents checked_element(const view_contents& view, element_type wanted) {
  if (can_view_as(view.element, wanted)) return view;
  fail(errc::mismatch, "the images are ", to_string(view.element), ", not ", to_string(wanted));
}

MILLRACE_INLINE std::byte* stacked_field(const batch_storage& storage, std::string_view name,
                                         element_type element, std::span<std::size_t> shape) {
  const schema& described = storage.format->data.schema();
  const std::size_t position = described.index_of(name);
  const field& wanted = described.fields[position];
  storage.fields.check_is_kept(position);
  const auto stacked = stacked_element(wanted);
  if (stacked != element || wanted.shape.size() + 1 != shape.size()) {
    fail(errc::mismatch, "field \"", name, "\" is ", wanted.type_name(),
         ", which does not stack into a tensor of ", to_string(element), " and rank ", shape.size(),
         stacked ? "" : "; read it with value(name, sample)");
  }
  shape[0] = storage.size;
  std::copy(wanted.shape.begin(), wanted.shape.end(), shape.begin() + 1);
  return storage.fields.rows(position);
}

MILLRACE_INLINE field_value field_of_sample(const batch_storage& storage, std::string_view name,
                                            std::size_t sample) {
  check_index(sample, storage.size, "the batch");
  return storage.fields.value(storage.format->data.schema().index_of(name), sample);
}

MILLRACE_INLINE loader_parts::loader_parts(order_ref its_order, decoder_ref its_codec,
                                           executor_ref its_threads,
                                           std::shared_ptr<const void> their_owner)
    : order{std::move(its_order)},
      codec{its_codec},
      threads{its_threads},
      owner{std::move(their_owner)} {}

MILLRACE_INLINE loader_parts::loader_parts(loader_parts&&) noexcept = default;
MILLRACE_INLINE loader_parts::~loader_parts() = default;

MILLRACE_INLINE runtime_pipeline& loader_parts::add_view() { return views.emplace_back(); }

MILLRACE_INLINE std::shared_ptr<loader_core> loader_core::make(const any_source& data,
                                                               loader_parts parts,
                                                               const loader_options& options) {
  if (parts.order_is_default && data.is_remote()) {
    static constexpr windowed large_reads;
    parts.order = large_reads;
  }
  return std::make_shared<loader_core>(data, std::move(parts), options);
}

MILLRACE_INLINE loader_core::loader_core(const any_source& data, loader_parts parts,
                                         loader_options options)
    : maker_{std::make_shared<const batch_maker>(data, std::move(parts), std::move(options))} {}

MILLRACE_INLINE std::size_t loader_core::samples() const noexcept {
  return maker_->samples().size();
}

MILLRACE_INLINE std::size_t loader_core::batches(std::uint64_t epoch) const {
  return maker_->plan(epoch, 0).batches();
}

MILLRACE_INLINE std::size_t loader_core::consumed_after(std::uint64_t epoch,
                                                        std::size_t batches) const {
  if (batches == 0) return 0;
  const epoch_plan plan = maker_->plan(epoch, 0);
  return batches <= plan.batches() ? plan.consumed_after(batches - 1) : plan.whole().size;
}

MILLRACE_INLINE loader_state loader_core::state_at(std::uint64_t epoch) const noexcept {
  return maker_->state(epoch, 0);
}

MILLRACE_INLINE void loader_core::check(const loader_state& saved) const {
  const auto refuse = [](const auto&... cause) {
    fail(errc::mismatch, "cannot resume: the state was saved with ", cause...);
  };
  const loader_state own = state_at(0);
  if (saved.fingerprint.high != own.fingerprint.high) refuse("another dataset");
  if (saved.fingerprint.low != own.fingerprint.low)
    refuse("another order, or other options for it");
  if (saved.seed != own.seed) refuse("seed ", saved.seed, ", not ", own.seed);
}

MILLRACE_INLINE started_epoch loader_core::start(std::uint64_t epoch, std::size_t consumed) {
  std::shared_ptr<epoch_run> run = exchange_begun(nullptr);
  if (!run || run->plan().epoch() != epoch || consumed != 0) {
    run.reset();  // First, so that its buffers serve the new one.
    run = std::make_shared<epoch_run>(*maker_, epoch, consumed);
  }
  return {run, run->plan().batches(), run->plan().size()};
}

MILLRACE_INLINE lease<batch_storage> loader_core::next(epoch_run& run) {
  if (run.finished()) {
    count({.consumer = run.consumer_time()});
    return nullptr;
  }
  prefetcher::outcome taken = run.take();
  count(taken.times);
  if (taken.failure) std::rethrow_exception(taken.failure);
  if (run.finished()) begin_early(run.plan().epoch() + 1);
  return std::move(taken.batch);
}

MILLRACE_INLINE bool loader_core::wait_for(epoch_run& run, double seconds) {
  return run.finished() || run.wait_for(seconds);
}

MILLRACE_INLINE loader_times loader_core::times() const {
  const std::scoped_lock lock{mutex_};
  return times_;
}

MILLRACE_INLINE void loader_core::count(const loader_times& more) {
  const std::scoped_lock lock{mutex_};
  times_ += more;
}

MILLRACE_INLINE std::shared_ptr<epoch_run> loader_core::exchange_begun(
    std::shared_ptr<epoch_run> run) {
  const std::scoped_lock lock{mutex_};
  return std::exchange(begun_, std::move(run));
}

MILLRACE_INLINE void loader_core::begin_early(std::uint64_t epoch) noexcept {
  if (epoch >= maker_->options().epochs) return;
  try {
    exchange_begun(std::make_shared<epoch_run>(*maker_, epoch, 0));
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // It belongs to the next epoch, and will come again when that is asked for.
  }
}

#ifdef MILLRACE_COMPILED_ONCE
template global_order arrange(const shuffled&, const epoch_key&);
#endif

MILLRACE_INLINE augmented_dataset augment_records(const any_source& data,
                                                  const std::string& steps_text, loader_parts parts,
                                                  encoder_ref compressor,
                                                  const augment_options& options,
                                                  const any_cache& cache) {
  const augmenter job{data, steps_text, parts.codec.describe(), compressor, parts.threads, options};
  const auto live = loader_core::make(data, std::move(parts),
                                      {.seed = options.seed,
                                       .layout = layout::hwc,
                                       .decoding = options.decoding,
                                       .epochs = options.copies,
                                       .image_field = options.image_field,
                                       .targets = options.targets});
  return job.run(
      [&](std::uint64_t number) {
        return epoch_range<std::uint8_t>{live, number, 0};
      },
      cache);
}

}  // namespace detail

MILLRACE_INLINE batch_targets::batch_targets(const detail::view_contents& all)
    : masks{as_tensor(all.masks, all.mask_shape)},
      boxes{as_tensor(all.boxes, {all.box_count, 5})},
      box_labels{as_tensor(all.box_labels, {all.box_labels != nullptr ? all.box_count : 0})},
      box_crowd{as_tensor(all.box_crowd, {all.box_crowd != nullptr ? all.box_count : 0})},
      points{as_tensor(all.points, {all.point_count, 4})},
      geometry{all.geometry} {}

MILLRACE_INLINE batch_targets::batch_targets(const batch_targets&) = default;
MILLRACE_INLINE batch_targets::~batch_targets() = default;

MILLRACE_INLINE std::string loader_state::to_string() const {
  return detail::concat("millrace-loader-state ", version, " seed=", seed, " epoch=", epoch,
                        " consumed=", consumed, " fingerprint=", fingerprint.hex());
}

MILLRACE_INLINE loader_state loader_state::parse(std::string_view text) {
  detail::text_cursor cursor{text.substr(0, text.find_last_not_of(" \t\r\n") + 1)};
  cursor.expect("millrace-loader-state ");
  const std::uint64_t found = cursor.number();
  if (cursor.matched() && found > version) {
    detail::fail(errc::unsupported, "the loader state has version ", found,
                 ", and this release reads version ", version, ": use a newer Millrace");
  }
  loader_state state;
  cursor.expect(" seed=");
  state.seed = cursor.number();
  cursor.expect(" epoch=");
  state.epoch = cursor.number();
  cursor.expect(" consumed=");
  state.consumed = cursor.number();
  cursor.expect(" fingerprint=");
  state.fingerprint = {cursor.hex_word(), cursor.hex_word()};
  if (!cursor.finished() || found != version) {
    detail::fail(errc::corrupt, "not a loader state, or a damaged one: \"", text.substr(0, 160),
                 '"');
  }
  return state;
}

MILLRACE_INLINE placement placement_from_environment() {
  using detail::is_set;
  using detail::number_in;
  placement found;
  std::size_t shared_cores = available_cores();
  if (is_set("RANK") && is_set("WORLD_SIZE")) {
    found = {number_in("RANK", 0), number_in("WORLD_SIZE", 1), number_in("LOCAL_RANK", 0),
             number_in("LOCAL_WORLD_SIZE", 1)};
  } else if (is_set("OMPI_COMM_WORLD_SIZE")) {
    found = {number_in("OMPI_COMM_WORLD_RANK", 0), number_in("OMPI_COMM_WORLD_SIZE", 1),
             number_in("OMPI_COMM_WORLD_LOCAL_RANK", 0),
             number_in("OMPI_COMM_WORLD_LOCAL_SIZE", 1)};
    // mpirun binds each rank to some cores, so a rank's own affinity is no longer the whole.
    shared_cores =
        std::min<std::size_t>(std::thread::hardware_concurrency(), detail::cgroup_cores());
  } else if (detail::launched_through_pmi()) {
    found = {number_in("PMI_RANK", 0), number_in("PMI_SIZE", 1), number_in("MPI_LOCALRANKID", 0),
             number_in("MPI_LOCALNRANKS", 1)};
    shared_cores =
        std::min<std::size_t>(std::thread::hardware_concurrency(), detail::cgroup_cores());
  } else if (is_set("SLURM_STEP_NUM_TASKS") && !detail::typed_at_slurm_shell()) {
    // Not SLURM_NTASKS, which a lone batch script has.
    found = {number_in("SLURM_PROCID", 0), number_in("SLURM_STEP_NUM_TASKS", 1),
             number_in("SLURM_LOCALID", 0), detail::slurm_local_tasks()};
    shared_cores = number_in("SLURM_CPUS_ON_NODE", shared_cores);
  }
  detail::check_rank(found.rank, found.world);
  found.local_world = std::max(found.local_world, found.local_rank + 1);
  found.threads = std::clamp<std::size_t>(
      shared_cores / std::max<std::size_t>(found.local_world, 1), 1, available_cores());
  return found;
}

MILLRACE_INLINE std::ostream& operator<<(std::ostream& out, const loader_times& times) {
  const auto rounded = [](double seconds) { return std::round(seconds * 1000) / 1000; };
  return out << "bottleneck: " << times.bottleneck() << " (workers read for "
             << rounded(times.reading) << " s and decoded for " << rounded(times.decoding)
             << " s; the consumer worked for " << rounded(times.consumer) << " s and waited for "
             << rounded(times.waiting) << " s)";
}

MILLRACE_INLINE weighted::weighted(std::vector<double> weights, std::size_t draws)
    : draws_{draws != 0 ? draws : weights.size()}, totals_{std::move(weights)} {
  for (std::size_t sample = 0; sample < totals_.size(); ++sample) {
    if (!std::isfinite(totals_[sample]) || totals_[sample] < 0) {
      detail::fail(errc::invalid_argument, "the weight of sample ", sample, " is ", totals_[sample],
                   ", but weights must be finite and not negative");
    }
  }
  const double largest = totals_.empty() ? 0 : *std::max_element(totals_.begin(), totals_.end());
  if (largest == 0) {
    detail::fail(errc::invalid_argument, "a weighted order needs a weight above 0");
  }
  for (double& weight : totals_) weight /= largest;  // So that their sum cannot overflow.
  std::partial_sum(totals_.begin(), totals_.end(), totals_.begin());
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_LOAD_IPP
