// One input of a call of a network.
#ifndef MILLRACE_NET_NETWORK_INPUT_HPP
#define MILLRACE_NET_NETWORK_INPUT_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/operands.hpp"
#include "millrace/core/detail/contiguous.hpp"
#include "millrace/net/port.hpp"

namespace millrace::inline v1 {

namespace detail {

template <class Values>
concept tensor_of_8_bits = tensor_of<Values, std::uint8_t> || tensor_of<Values, std::int8_t>;

}  // namespace detail

/// Any xtensor expression of `float` or `std::int64_t`, converted to the input's kind if need be,
/// or of uint8 or int8 for an 8-bit input. It refers to the expression's memory, or evaluates an
/// expression that has none.
class network_input {
 public:
  template <class Values>
    requires tensor_of<Values, float> || tensor_of<Values, std::int64_t> ||
                 detail::tensor_of_8_bits<Values>
  network_input(const Values& values)
      : shape_(values.shape().begin(), values.shape().end()),
        data_{detail::row_major_data(values)},
        kind_{tensor_of<Values, float>          ? element_kind::real
              : tensor_of<Values, std::uint8_t> ? element_kind::uint8
              : tensor_of<Values, std::int8_t>  ? element_kind::int8
                                                : element_kind::integer} {
    bytes_ = values.size() * sizeof(typename Values::value_type);
    if (data_ == nullptr && bytes_ != 0) evaluate(values);
  }

  /// A copy of `count` samples from `first` on. Indices wrap around, to fill the last batch of a
  /// model whose batch size is fixed.
  [[nodiscard]] network_input samples(std::size_t first, std::size_t count) const {
    if (shape_.empty() || shape_[0] == 0) detail::fail(errc::mismatch, "the input has no samples");
    const std::size_t size = bytes_ / shape_[0];
    std::vector<std::byte> values(count * size);
    for (std::size_t i = 0; i < count; ++i)
      std::copy_n(bytes().data() + (first + i) % shape_[0] * size, size, values.data() + i * size);
    network_input some = holding(std::move(values));
    some.shape_[0] = count;
    return some;
  }

  /// A copy that owns its memory.
  [[nodiscard]] network_input copy() const {
    return holding(std::vector(bytes().begin(), bytes().end()));
  }

  [[nodiscard]] element_kind kind() const noexcept { return kind_; }
  [[nodiscard]] std::span<const std::size_t> shape() const noexcept {
    return {shape_.data(), shape_.size()};
  }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return {static_cast<const std::byte*>(data_), bytes_};
  }

 private:
  [[nodiscard]] network_input holding(std::vector<std::byte> values) const {
    const auto owner = std::make_shared<const std::vector<std::byte>>(std::move(values));
    network_input made = *this;
    made.data_ = owner->data();
    made.bytes_ = owner->size();
    made.owner_ = owner;
    return made;
  }

  // If this is inlined, g++ 16 falsely warns of a copy past the end of a small tensor.
  template <class Values>
  [[gnu::noinline]] void evaluate(const Values& values) {
    using element = std::remove_cv_t<typename Values::value_type>;
    const auto evaluated = std::make_shared<const detail::contiguous<element>>(values);
    data_ = evaluated->data();
    owner_ = evaluated;
  }

  xt::svector<std::size_t, 8> shape_;
  const void* data_;
  std::size_t bytes_ = 0;
  element_kind kind_;
  std::shared_ptr<const void> owner_;
};

/// All inputs of a call, in braces or in a vector. It refers to them without copying.
struct network_inputs {
  network_inputs(const std::initializer_list<network_input>& listed) noexcept
      : all{listed.begin(), listed.size()} {}
  network_inputs(const std::vector<network_input>& listed) noexcept : all{listed} {}

  std::span<const network_input> all;
};

namespace detail {

template <class Given>
constexpr bool check_network_tensor() {
  if constexpr (tensor_of<Given, std::int64_t>) {
    return true;
  } else {
    return check_float_tensors<Given>();
  }
}

template <class Given>
constexpr bool check_network_input() {
  if constexpr (tensor_of_8_bits<Given>) {
    return true;
  } else {
    return check_network_tensor<Given>();
  }
}

template <class... Given>
constexpr bool check_network_tensors() {
  return (check_network_tensor<Given>() && ...);
}

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_NETWORK_INPUT_HPP
