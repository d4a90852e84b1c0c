// The type-erased loader behind `loader` and `augment`, which is compiled once for all policies.
#ifndef MILLRACE_LOAD_DETAIL_LOADER_CORE_HPP
#define MILLRACE_LOAD_DETAIL_LOADER_CORE_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "millrace/core/executor.hpp"
#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/load/detail/batch/loaded.hpp"
#include "millrace/load/detail/order/order_ref.hpp"
#include "millrace/load/dynamic_pipeline.hpp"
#include "millrace/load/options.hpp"
#include "millrace/load/state.hpp"
#include "millrace/load/times.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1::detail {

class batch_maker;
class epoch_run;

/// A loader's policies. Each is called once for an epoch, a task or a sample, never for a pixel.
struct loader_parts {
  loader_parts(order_ref its_order, decoder_ref its_codec, executor_ref its_threads,
               std::shared_ptr<const void> their_owner);
  loader_parts(loader_parts&&) noexcept;
  loader_parts& operator=(loader_parts&&) = delete;
  ~loader_parts();

  /// Appends an empty pipeline.
  runtime_pipeline& add_view();

  std::vector<runtime_pipeline> views;
  order_ref order;
  decoder_ref codec;
  executor_ref threads;
  std::shared_ptr<const void> owner;  ///< Keeps the three policies above alive.
  bool order_is_default = false;      ///< Then a remote source is read in `windowed` order.
};

template <class Pipeline, class Order, class Decoder, class Executor>
loader_parts owned_parts(const Pipeline& steps, Order order, Decoder codec, Executor threads) {
  struct policies {
    Order order;
    Decoder codec;
    Executor threads;
  };
  const auto kept = std::make_shared<const policies>(
      policies{std::move(order), std::move(codec), std::move(threads)});
  loader_parts parts{kept->order, kept->codec, kept->threads, kept};
  if constexpr (requires { steps.views(); }) {
    for (const auto& view : steps.views()) parts.add_view() = view.runtime();
  } else {
    parts.add_view() = steps.runtime();
  }
  return parts;
}

/// An epoch whose work has begun. It must not outlive its `loader_core`.
struct started_epoch {
  std::shared_ptr<epoch_run> run;
  std::size_t batches = 0;
  std::size_t samples = 0;
};

/// The state that all epochs of a loader share. Safe from many threads.
class loader_core {
 public:
  static std::shared_ptr<loader_core> make(const any_source& data, loader_parts parts,
                                           const loader_options& options);

  loader_core(const any_source& data, loader_parts parts, loader_options options);

  [[nodiscard]] std::size_t samples() const noexcept;

  [[nodiscard]] std::size_t batches(std::uint64_t epoch) const;

  [[nodiscard]] std::size_t consumed_after(std::uint64_t epoch, std::size_t batches) const;

  [[nodiscard]] loader_state state_at(std::uint64_t epoch) const noexcept;

  /// Refuses the state of another dataset, order or seed.
  void check(const loader_state& saved) const;

  started_epoch start(std::uint64_t epoch, std::size_t consumed);

  /// The next batch of `run`, or null after the last.
  lease<batch_storage> next(epoch_run& run);

  /// Whether `next` would return at once, after waiting up to `seconds` for that.
  static bool wait_for(epoch_run& run, double seconds);

  [[nodiscard]] loader_times times() const;

 private:
  void count(const loader_times& more);

  std::shared_ptr<epoch_run> exchange_begun(std::shared_ptr<epoch_run> run);

  void begin_early(std::uint64_t epoch) noexcept;

  std::shared_ptr<const batch_maker> maker_;
  mutable std::mutex mutex_;
  loader_times times_;
  std::shared_ptr<epoch_run> begun_;  // The next epoch, if it was begun early.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_LOADER_CORE_HPP
