// The Order policy, which says which sample comes at each position of an epoch, and its plain
// models. windowed.hpp, weighted.hpp and aspect_grouped.hpp have the others.
#ifndef MILLRACE_LOAD_ORDER_HPP
#define MILLRACE_LOAD_ORDER_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/hash.hpp"
#include "millrace/core/random.hpp"
#include "millrace/load/detail/order/permutation.hpp"

namespace millrace::inline v1 {

/// All that an epoch's order may depend on, besides the order's own options.
struct epoch_key {
  std::size_t samples = 0;  ///< In the dataset.
  std::uint64_t seed = 0;
  std::uint64_t epoch = 0;
  std::uint64_t bytes = 0;  ///< About how large the dataset is; 0 if that is unknown.
};

/// `arrange(key)` returns an epoch's sample indices, for all ranks together, as anything with
/// `size()` and `[]`, such as a `std::vector`. It may refer to the order, and is read from many
/// threads. `describe()` gives the order's kind and options as text, for checking saved states.
///
/// The sequence may also have:
/// - `occurrence(position)`: how many draws of that position's sample are numbered before it, so
///   that repeats are augmented differently. Without it, the loader counts them at each epoch.
/// - `window()`: how many positions are best read from storage together.
template <class Order>
concept order = std::copy_constructible<Order> && requires(const Order& policy, epoch_key key) {
  { policy.arrange(key).size() } -> std::convertible_to<std::size_t>;
  { policy.arrange(key)[std::size_t{}] } -> std::convertible_to<std::size_t>;
  { policy.describe() } -> std::convertible_to<std::string>;
};

namespace detail {

/// Keeps the random streams of the loader's parts unrelated.
enum class draw_purpose : std::uint8_t {
  order = 1,
  block,
  stratum,
  sample,
  mixup,
  substitute,
  view
};

template <class... Words>
random_stream draws_for(draw_purpose purpose, std::uint64_t seed, std::uint64_t epoch,
                        Words... words) noexcept {
  return random_stream{seed, static_cast<unsigned>(purpose), epoch, words...};
}

/// The base of sequences that hold no sample twice.
struct without_repeats {
  static constexpr std::size_t occurrence(std::size_t /*position*/) noexcept { return 0; }
};

}  // namespace detail

/// The draws that a loader gives to the transforms of one sample. `occurrence` counts the sample's
/// earlier appearances in the epoch. With it, a pipeline on its own makes the loader's pixels.
inline random_stream sample_random(std::uint64_t seed, std::uint64_t epoch, std::size_t sample,
                                   std::size_t occurrence = 0) noexcept {
  return detail::draws_for(detail::draw_purpose::sample, seed, epoch, sample, occurrence);
}

/// The same for view number `view` of a `multi_view`. The first has the sample's own stream.
inline random_stream view_random(random_stream of_sample, std::size_t view) noexcept {
  if (view == 0) return of_sample;
  return detail::draws_for(detail::draw_purpose::view, of_sample.next(), view);
}

/// Every sample once, as stored.
struct sequential {
  struct sequence : detail::without_repeats {
    std::size_t samples;
    [[nodiscard]] std::size_t size() const noexcept { return samples; }
    std::size_t operator[](std::size_t position) const noexcept { return position; }
  };

  static sequence arrange(const epoch_key& key) noexcept { return {{}, key.samples}; }
  static std::string describe() { return "sequential"; }
};

/// Every sample once, in a new random order each epoch. Takes constant time and memory to start.
struct shuffled {
  struct sequence : detail::permutation, detail::without_repeats {};

  static sequence arrange(const epoch_key& key) noexcept {
    return {{key.samples, detail::draws_for(detail::draw_purpose::order, key.seed, key.epoch)}, {}};
  }
  static std::string describe() { return "shuffled"; }
};

/// The given samples in the given order, every epoch. Samples may repeat or be left out.
class index_list {
 public:
  explicit index_list(std::vector<std::size_t> indices) : indices_{std::move(indices)} {}

  [[nodiscard]] std::span<const std::size_t> arrange(const epoch_key& /*key*/) const noexcept {
    return indices_;
  }
  [[nodiscard]] std::string describe() const {
    return "index_list(" + hash(std::as_bytes(std::span{indices_})).hex() + ")";
  }

 private:
  std::vector<std::size_t> indices_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_ORDER_HPP
