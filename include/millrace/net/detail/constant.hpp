// A tensor whose values are known before the network runs: weights, or the numbers of a shape.
#ifndef MILLRACE_NET_DETAIL_CONSTANT_HPP
#define MILLRACE_NET_DETAIL_CONSTANT_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "millrace/core/shape.hpp"

namespace millrace::inline v1::detail {

using dims = std::vector<std::size_t>;

/// Holds `integers` if it is `integer`, and otherwise `floats`.
struct constant {
  constant(dims sizes, bool holds_integers)
      : shape{std::move(sizes)},
        integer{holds_integers},
        floats(integer ? 0 : element_count(shape)),
        integers(integer ? element_count(shape) : 0) {}
  constant(dims sizes, std::vector<float> values)
      : shape{std::move(sizes)}, integer{false}, floats{std::move(values)} {}
  constant(dims sizes, std::vector<std::int64_t> values)
      : shape{std::move(sizes)}, integer{true}, integers{std::move(values)} {}

  [[nodiscard]] const void* data() const noexcept {
    return integer ? static_cast<const void*>(integers.data()) : floats.data();
  }
  [[nodiscard]] void* data() noexcept {
    return integer ? static_cast<void*>(integers.data()) : floats.data();
  }

  dims shape;
  bool integer;
  std::vector<float> floats;
  std::vector<std::int64_t> integers;
};

using shared_constant = std::shared_ptr<const constant>;

inline constant scalar(float value) { return {{}, std::vector{value}}; }

inline constant integer_list(std::vector<std::int64_t> values) {
  dims shape{values.size()};
  return {std::move(shape), std::move(values)};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_CONSTANT_HPP
