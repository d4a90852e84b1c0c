// A tensor whose values are known before the network runs, such as weights or a shape.
#ifndef MILLRACE_NET_DETAIL_CONSTANT_HPP
#define MILLRACE_NET_DETAIL_CONSTANT_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "millrace/core/shape.hpp"
#include "millrace/net/port.hpp"

namespace millrace::inline v1::detail {

using dims = std::vector<std::size_t>;
using integer_list = std::vector<std::int64_t>;

constexpr bool is_byte(element_kind kind) noexcept {
  return kind == element_kind::uint8 || kind == element_kind::int8;
}

/// A boolean is stored as the float 0 or 1, so that it needs no kernels of its own.
constexpr std::size_t element_bytes(element_kind kind) noexcept {
  if (is_byte(kind)) return 1;
  return kind == element_kind::integer ? sizeof(std::int64_t) : sizeof(float);
}

/// Row-major, in `floats`, `integers` or `bytes`.
struct constant {
  constant(dims sizes, element_kind holds)
      : shape{std::move(sizes)},
        kind{holds},
        floats(element_bytes(kind) == sizeof(float) ? element_count(shape) : 0),
        integers(kind == element_kind::integer ? element_count(shape) : 0),
        bytes(is_byte(kind) ? element_count(shape) : 0) {}
  constant(dims sizes, std::vector<float> values)
      : shape{std::move(sizes)}, kind{element_kind::real}, floats{std::move(values)} {}
  constant(dims sizes, integer_list values)
      : shape{std::move(sizes)}, kind{element_kind::integer}, integers{std::move(values)} {}

  [[nodiscard]] const void* data() const noexcept {
    if (is_byte(kind)) return bytes.data();
    return kind == element_kind::integer ? static_cast<const void*>(integers.data())
                                         : floats.data();
  }
  [[nodiscard]] void* data() noexcept {
    if (is_byte(kind)) return bytes.data();
    return kind == element_kind::integer ? static_cast<void*>(integers.data()) : floats.data();
  }

  dims shape;
  element_kind kind;
  std::vector<float> floats;
  integer_list integers;
  std::vector<std::uint8_t> bytes;
};

using shared_constant = std::shared_ptr<const constant>;

/// A dimension of 0 counts as 1, so that an empty tensor's other dimensions are bounded too.
inline void require_size_within(const dims& shape, std::size_t max_bytes,
                                element_kind kind = element_kind::real) {
  // Some passes are quadratic in the rank, which the model file controls.
  constexpr std::size_t max_rank = 64;
  if (shape.size() > max_rank)
    fail(errc::limit_exceeded, "a tensor of ", shape.size(), " dimensions is past the limit of ",
         max_rank);
  std::size_t bytes = element_bytes(kind);
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::size_t>(extent, 1), &bytes) ||
        bytes > max_bytes) {
      fail(errc::limit_exceeded, "a tensor of shape ", shape_text(shape), " is past the limit of ",
           max_bytes, " bytes (max_tensor_bytes)");
    }
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_CONSTANT_HPP
