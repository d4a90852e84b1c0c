// The costly measurements of one model on its samples, kept in the content cache.
#ifndef MILLRACE_COMPRESS_DETAIL_STATISTICS_HPP
#define MILLRACE_COMPRESS_DETAIL_STATISTICS_HPP

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/cache/content_cache.hpp"
#include "millrace/compress/detail/augment.hpp"
#include "millrace/compress/detail/covariance.hpp"
#include "millrace/net/detail/quantize/search.hpp"

namespace millrace::inline v1::detail {

/// Hashes lists with their lengths, so that no two sequences of them give the same bytes.
class list_hasher {
 public:
  template <class... Lists>
  void add(const Lists&... lists) {
    ((state_.update(bytes_of_value(lists.size())), state_.update(std::as_bytes(std::span{lists}))),
     ...);
  }

  void add(const constant* known) {
    if (known == nullptr) return add(std::string{});
    add(known->shape, known->floats, known->integers, known->bytes);
  }

  [[nodiscard]] digest result() const noexcept { return state_.result(); }

 private:
  hasher state_;
};

inline digest digest_of(const dataflow& flow) {
  list_hasher all;
  all.add(flow.input_values, flow.output_values);
  for (const shared_constant& known : flow.constants) all.add(known.get());
  for (const node& each : flow.nodes) {
    all.add(each.kind, each.inputs, each.outputs, std::span{&each.opset, 1});
    for (const attribute& setting : each.attributes) {
      all.add(setting.name, setting.integers, setting.numbers, setting.text);
      all.add(setting.tensor.get());
      for (const std::string& text : setting.texts) all.add(text);
    }
  }
  return all.result();
}

inline digest digest_of(sample_span samples) {
  list_hasher all;
  for (const calibration_sample& sample : samples) {
    for (const network_input& input : sample.inputs) all.add(input.shape(), input.bytes());
  }
  return all.result();
}

class cached_statistics {
 public:
  /// `wanted` lists the layers whose covariances may be asked for, in order.
  cached_statistics(const plan_search& search, std::vector<std::size_t> wanted, any_cache cache,
                    const sample_runner& runner)
      : seen_{search.seen()},
        samples_{search.samples().fitting},
        wanted_{std::move(wanted)},
        cache_{std::move(cache)},
        runner_{runner},
        key_{cache_key{"compress"}
                 .add("model", digest_of(seen_.flow()))
                 .add("fitting samples", digest_of(samples_))
                 .add("probing samples", digest_of(search.samples().probing))
                 .add("instruction set", to_string(active_isa()))} {}

  [[nodiscard]] std::vector<double> remembered(const std::string& name,
                                               plan_search::measurement measure) const {
    return cache_.get_or_compute(key_for(name), measure, runner_.stop);
  }

  /// Valid until the next call.
  [[nodiscard]] const patch_covariance& covariance(std::size_t layer) {
    if (!in_memory_.contains(layer)) {
      in_memory_.clear();
      if (auto found = cache_.find<std::vector<float>>(covariance_key(layer))) {
        in_memory_[layer] = {seen_.sizes(layer).columns(), *std::move(found)};
      } else {
        gather_from(layer);
      }
    }
    return in_memory_.at(layer);
  }

 private:
  /// Fewer patches for each weight of a row overfit; more take longer for little gain.
  static constexpr std::size_t patches_per_column = 16;
  static constexpr std::size_t least_patches = 16384;
  /// The sums of one pass over the samples take 1.5 GiB at most.
  static constexpr std::size_t most_sums = std::size_t{3} << 27U;

  [[nodiscard]] cache_key key_for(const std::string& name) const {
    return cache_key{key_}.add("statistic", name);
  }

  [[nodiscard]] cache_key covariance_key(std::size_t layer) const {
    return key_for(concat("covariance of layer ", layer));
  }

  [[nodiscard]] std::size_t patches_wanted(std::size_t layer) const {
    return std::max(patches_per_column * seen_.sizes(layer).columns(), least_patches);
  }

  /// Small maps need many views for their patches. Past eight of each sample, little is new.
  [[nodiscard]] std::size_t views_wanted() const {
    if (!can_augment(samples_[0])) return samples_.size();
    return seen_.calls_for(6e12, samples_.size(), 8 * samples_.size());
  }

  /// One pass gathers `first`, and as many of the layers after it as fit.
  void gather_from(std::size_t first) {
    const std::size_t views = views_wanted();
    std::map<std::size_t, covariance_gatherer> gatherers;
    tap_set taps;
    std::size_t sums = 0;
    for (const std::size_t index : wanted_) {
      if (index < first) continue;
      const graph_layer& layer = seen_.layers()[index];
      sums += layer.geometry().columns() * layer.geometry().columns();
      if (sums > most_sums && index != first) break;
      const auto made = gatherers.try_emplace(index, layer, seen_.record(index).input,
                                              ceil_div(patches_wanted(index), views), runner_);
      taps.add(layer.input, layer.axis(), layer.subject.name, std::ref(made.first->second));
    }
    const auto network = runner_.compile(taps.added_to(seen_.flow()));
    runner_.for_each("gathering statistics", views, [&](std::size_t number) {
      const std::vector<network_input> inputs = view_of(samples_, number);
      network_call{*network, inputs, runner_.threads}.run();
    });
    while (!gatherers.empty()) {
      runner_.check_stop();
      auto done = gatherers.extract(gatherers.begin());
      in_memory_[done.key()] = std::move(done.mapped()).finish();
      cache_.put(covariance_key(done.key()), in_memory_[done.key()].packed);
    }
  }

  const calibration& seen_;
  sample_span samples_;
  std::vector<std::size_t> wanted_;
  any_cache cache_;
  const sample_runner& runner_;
  cache_key key_;
  std::map<std::size_t, patch_covariance> in_memory_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COMPRESS_DETAIL_STATISTICS_HPP
