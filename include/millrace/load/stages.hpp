// A loader's policies behind one interface, so that the rest of it is compiled only once.
#ifndef MILLRACE_LOAD_STAGES_HPP
#define MILLRACE_LOAD_STAGES_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include "millrace/core/executor.hpp"
#include "millrace/dataset/open_stored.hpp"
#include "millrace/load/epoch_plan.hpp"
#include "millrace/load/pipeline.hpp"
#include "millrace/record/field_value.hpp"

namespace millrace::inline v1::detail {

/// Called once for each sample or batch, never for a pixel.
class stages {
 public:
  virtual ~stages() = default;

  [[nodiscard]] virtual global_order arrange_epoch(const epoch_key& key) const = 0;
  [[nodiscard]] virtual digest order_identity() const = 0;
  [[nodiscard]] virtual executor_ref threads() const = 0;
  [[nodiscard]] virtual std::size_t value_bytes() const = 0;

  /// Whether the pipeline has a step of this kind that is switched on.
  [[nodiscard]] virtual bool has(step_kind kind) const = 0;

  /// Opens `picture` on `work` and applies the steps, after which `work` knows its size.
  virtual void transform(const stored_image& picture, read_buffer& buffer,
                         const decode_options& options, random_stream random,
                         canvas& work) const = 0;
  virtual void write(canvas& work, std::byte* out, layout arrangement) const = 0;

  /// The weight, if the pipeline has a mixup that is switched on.
  virtual std::optional<float> mix(std::byte* images, std::size_t count, std::size_t values,
                                   random_stream random) const = 0;
};

template <class Pipeline>
inline constexpr bool loader_can_run = false;

template <class... Steps>
inline constexpr bool loader_can_run<pipeline<Steps...>> =
    step_list<Steps...>::count(step_kind::on_batch) <= 1;

template <class Pipeline, class Order, class Decoder, class Executor>
class stages_of final : public stages {
  static_assert(loader_can_run<Pipeline>,
                "millrace::loader: its second argument must be a millrace::pipeline, with at most "
                "one mixup");

 public:
  using value_type = typename Pipeline::value_type;

  stages_of(Pipeline steps, Order order_policy, Decoder decoder_policy, Executor workers)
      : pipeline_{std::move(steps)},
        order_{std::move(order_policy)},
        decoder_{std::move(decoder_policy)},
        executor_{std::move(workers)} {}

  [[nodiscard]] global_order arrange_epoch(const epoch_key& key) const override {
    return detail::arrange(order_, key);
  }
  [[nodiscard]] digest order_identity() const override {
    return hash(std::string{order_.describe()});
  }
  [[nodiscard]] executor_ref threads() const override { return executor_; }
  [[nodiscard]] std::size_t value_bytes() const override { return sizeof(value_type); }

  [[nodiscard]] bool has(step_kind kind) const override {
    bool found = false;
    pipeline_.for_each_step(
        [&]<class Step>(const Step&) { found = found || kind_of_step<Step> == kind; });
    return found;
  }

  void transform(const stored_image& picture, read_buffer& buffer, const decode_options& options,
                 random_stream random, canvas& work) const override {
    open_stored(work, picture, buffer, decoder_, options);
    pipeline_.apply(work, random);
  }

  void write(canvas& work, std::byte* out, layout arrangement) const override {
    pipeline_.write(work, reinterpret_cast<value_type*>(out), arrangement);
  }

  std::optional<float> mix(std::byte* images, std::size_t count, std::size_t values,
                           random_stream random) const override {
    std::optional<float> weight;
    pipeline_.for_each_step([&]<class Step>(const Step& step) {
      if constexpr (kind_of_step<Step> == step_kind::on_batch) {
        weight = step.mix(reinterpret_cast<value_type*>(images), count, values, random);
      }
    });
    return weight;
  }

 private:
  Pipeline pipeline_;
  Order order_;
  Decoder decoder_;
  Executor executor_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_STAGES_HPP
