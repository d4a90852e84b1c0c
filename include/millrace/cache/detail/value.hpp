// The values that a cache keeps as their bytes.
#ifndef MILLRACE_CACHE_DETAIL_VALUE_HPP
#define MILLRACE_CACHE_DETAIL_VALUE_HPP

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

/// Its bytes are all there is to it. A pointer in a member cannot be seen from here.
template <class T>
concept plain_value =
    std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::ranges::borrowed_range<T>;

template <class T>
concept plain_sequence = std::ranges::contiguous_range<T> && std::ranges::sized_range<T> &&
                         plain_value<std::ranges::range_value_t<T>>;

template <class T>
concept cached_value =
    std::default_initializable<T> &&
    (plain_value<T> || (plain_sequence<T> && requires(T& value) { value.resize(std::size_t{}); }));

template <class Value>
auto elements_of(Value& value) noexcept {
  if constexpr (plain_sequence<Value>) {
    return std::span{std::ranges::data(value), std::ranges::size(value)};
  } else {
    return std::span{&value, 1};
  }
}

/// The value that has the bytes `kept`, if there are any, for the computation called `name`.
template <cached_value Value>
std::optional<Value> value_from(std::optional<std::vector<std::byte>> kept, std::string_view name) {
  if constexpr (std::same_as<Value, std::vector<std::byte>>) {
    return kept;
  } else {
    if (!kept) return std::nullopt;
    Value value{};
    if constexpr (!plain_value<Value>) value.resize(kept->size() / sizeof(value[0]));
    const auto bytes = std::as_writable_bytes(elements_of(value));
    if (bytes.size() != kept->size()) {
      fail(errc::mismatch, "the ", kept->size(), " bytes kept for ", name,
           " are of another type than is asked for: raise the key's version");
    }
    std::ranges::copy(*kept, bytes.begin());
    return value;
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_VALUE_HPP
