// The loader: records in, batches out.
#ifndef MILLRACE_LOAD_LOADER_HPP
#define MILLRACE_LOAD_LOADER_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "millrace/core/policy.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/image/builtin_decoder.hpp"
#include "millrace/load/detail/loader_core.hpp"
#include "millrace/load/epoch.hpp"
#include "millrace/load/options.hpp"
#include "millrace/load/order.hpp"
#include "millrace/load/pipeline.hpp"
#include "millrace/load/state.hpp"
#include "millrace/load/times.hpp"
#include "millrace/record/source.hpp"

namespace millrace::inline v1 {
namespace detail {

template <class Policy>
struct is_order : std::bool_constant<order<Policy>> {};

/// A type that is no pipeline gives uint8, so that `loader` reaches its `static_assert`.
template <class Pipeline>
using loaded_value =
    typename std::conditional_t<loader_can_run<Pipeline>, Pipeline, pipeline<>>::value_type;

}  // namespace detail

/// A `loader` whose batches hold `T`, whatever its source, pipeline and policies.
template <class T>
class any_loader {
 public:
  // No move operations: a moved-from loader stays usable.
  any_loader(const any_loader&) = default;
  any_loader& operator=(const any_loader&) = default;
  ~any_loader() = default;

  /// The samples in the dataset.
  [[nodiscard]] std::size_t samples() const noexcept { return core_->samples(); }

  /// How many batches this rank has in a whole epoch. It starts no work.
  [[nodiscard]] std::size_t batches(std::uint64_t number = 0) const {
    return core_->batches(number);
  }

  /// The samples that all ranks together have had once each has taken `batches` of a whole epoch.
  /// Give it to `epoch` to skip those batches. It starts no work.
  [[nodiscard]] std::size_t consumed_after(std::uint64_t number, std::size_t batches) const {
    return core_->consumed_after(number, batches);
  }

  /// This rank's batches of an epoch, after the `consumed` samples that all ranks together have
  /// had. Those are not read.
  [[nodiscard]] epoch_range<T> epoch(std::uint64_t number, std::size_t consumed = 0) const {
    return {core_, number, consumed};
  }

  /// The rest of `saved.epoch`. A state of another dataset, order or seed is `errc::mismatch`.
  [[nodiscard]] epoch_range<T> resume(const loader_state& saved) const {
    core_->check(saved);
    return epoch(saved.epoch, saved.consumed);
  }

  /// The state before an epoch's first batch. Each batch carries the state after it.
  [[nodiscard]] loader_state state_at(std::uint64_t epoch_number) const noexcept {
    return core_->state_at(epoch_number);
  }

  /// Summed over all batches taken so far.
  [[nodiscard]] loader_times times() const { return core_->times(); }

 protected:
  explicit any_loader(std::shared_ptr<detail::loader_core> core) : core_{std::move(core)} {}

 private:
  std::shared_ptr<detail::loader_core> core_;
};

/// Reads, decodes and transforms on the executor's threads while the caller computes. Its batches
/// depend on the data, the pipeline, the order and the options, and never on threads or timing.
/// It keeps its source alive, and starts no work until an epoch is asked for. Copies share all.
template <class Source, class Pipeline = pipeline<>, order Order = shuffled,
          decoder Decoder = builtin_decoder, executor Executor = thread_pool>
class loader : public any_loader<detail::loaded_value<Pipeline>> {
  static_assert(source<Source>,
                "millrace::loader: its first argument must be a source, with const size(), "
                "schema(), read(index, buffer) and identity()");
  static_assert(detail::loader_can_run<Pipeline>,
                "millrace::loader: its second argument must be a millrace::pipeline, a "
                "dynamic_pipeline or a multi_view");

 public:
  using source_type = Source;
  using pipeline_type = Pipeline;
  using order_type = Order;
  using decoder_type = Decoder;
  using executor_type = Executor;
  using value_type = detail::loaded_value<Pipeline>;  ///< `float` if it normalises, else uint8.

  /// `policies` are an Order, a Decoder and an Executor, each optional, in any order. With no
  /// Order it is `shuffled`, or `windowed` for a remote source.
  template <class... Policies>
  explicit loader(Source data, const Pipeline& steps = {}, const loader_options& options = {},
                  const Policies&... policies)
      : any_loader<value_type>{
            detail::loader_core::make(std::move(data), parts_of(steps, policies...), options)} {
    static_assert(detail::policies_fit<Policies...>::template among<Order, Decoder, Executor>,
                  "millrace::loader: after the options come at most one order, one decoder and "
                  "one executor");
  }

 private:
  template <class... Policies>
  static detail::loader_parts parts_of(const Pipeline& steps, const Policies&... policies) {
    detail::loader_parts parts = detail::owned_parts(
        steps, detail::policy_among<Order>(policies...), detail::policy_among<Decoder>(policies...),
        detail::policy_among<Executor>(policies...));
    parts.order_is_default = std::is_same_v<Order, shuffled> && (!order<Policies> && ...);
    return parts;
  }
};

template <class Source, class Pipeline, class First, class... Rest>
loader(Source, Pipeline, loader_options, First, Rest...)
    -> loader<Source, Pipeline, detail::first_policy<detail::is_order, shuffled, First, Rest...>,
              detail::first_policy<detail::is_decoder, builtin_decoder, First, Rest...>,
              detail::first_policy<detail::is_executor, thread_pool, First, Rest...>>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_LOADER_HPP
