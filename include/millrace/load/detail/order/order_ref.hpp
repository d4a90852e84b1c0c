// Type erasure for the Order policy, which is the loader's sampler.
#ifndef MILLRACE_LOAD_DETAIL_ORDER_ORDER_REF_HPP
#define MILLRACE_LOAD_DETAIL_ORDER_ORDER_REF_HPP

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/error.hpp"
#include "millrace/load/order.hpp"

namespace millrace::inline v1::detail {

/// One appearance of a sample in an epoch. `occurrence` counts its repeats, to seed each apart.
struct draw {
  std::size_t index = 0;
  std::size_t occurrence = 0;
};

/// An epoch's order over all ranks. Each `window` positions are best read together; 0 if none are.
struct global_order {
  std::size_t size = 0;
  std::size_t window = 0;
  std::function<draw(std::size_t position)> at = {};
  std::size_t window_offset = 0;  ///< How far into a window position 0 is.
};

/// Part number `part` of the `repeats` equal parts of `once` with each draw repeated in a row.
inline global_order with_repeats(global_order once, std::size_t repeats, std::size_t part) {
  if (repeats == 1) return once;
  const std::size_t first = checked_product({part, once.size}, "an epoch with repeats");
  const std::size_t window = once.window * repeats;
  auto at = [drawn_once = std::move(once.at), repeats, first](std::size_t position) {
    const draw drawn = drawn_once((first + position) / repeats);
    return draw{drawn.index, drawn.occurrence * repeats + (first + position) % repeats};
  };
  return {once.size, window, std::move(at), window != 0 ? first % window : 0};
}

inline std::size_t checked_index(std::size_t index, std::size_t position, std::size_t samples) {
  if (index >= samples) {
    fail(errc::invalid_argument, "position ", position, " of the order names sample ", index,
         ", but the dataset has ", samples, " samples");
  }
  return index;
}

/// The order of one epoch. The result may refer to `policy`.
template <order Order>
global_order arrange(const Order& policy, const epoch_key& key) {
  auto sequence = policy.arrange(key);
  global_order result{.size = sequence.size()};
  if constexpr (requires { sequence.window(); }) {
    result.window = std::min<std::size_t>(sequence.window(), result.size);
  }

  if constexpr (requires { sequence.occurrence(std::size_t{}); }) {
    result.at = [kept = std::move(sequence), samples = key.samples](std::size_t position) {
      return draw{checked_index(kept[position], position, samples), kept.occurrence(position)};
    };
  } else {
    std::vector<std::size_t> seen(key.samples);
    std::vector<draw> draws(result.size);
    for (std::size_t position = 0; position < draws.size(); ++position) {
      const auto index = static_cast<std::size_t>(sequence[position]);
      draws[position] = {index, seen[checked_index(index, position, key.samples)]++};
    }
    result.at = [kept = std::move(draws)](std::size_t position) { return kept[position]; };
  }
  return result;
}

#ifdef MILLRACE_COMPILED_ONCE
extern template global_order arrange(const shuffled&, const epoch_key&);
#endif

/// A non-owning reference to any Order.
class order_ref {
 public:
  template <class Order>
    requires(!std::same_as<Order, order_ref> && order<Order>)
  order_ref(const Order& policy)
      : policy_{std::addressof(policy)},
        description_{policy.describe()},
        arrange_{[](const void* erased, const epoch_key& key) {
          return detail::arrange(*static_cast<const Order*>(erased), key);
        }} {}

  [[nodiscard]] global_order arrange(const epoch_key& key) const { return arrange_(policy_, key); }
  [[nodiscard]] const std::string& describe() const noexcept { return description_; }

 private:
  const void* policy_;
  std::string description_;
  global_order (*arrange_)(const void*, const epoch_key&);
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_ORDER_ORDER_REF_HPP
