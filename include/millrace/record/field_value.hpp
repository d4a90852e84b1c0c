// The value of one field of one record, as read from a source or given to a writer.
#ifndef MILLRACE_RECORD_FIELD_VALUE_HPP
#define MILLRACE_RECORD_FIELD_VALUE_HPP

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>

#include "millrace/core/error.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1 {

/// The numbers are those of the file format.
enum class image_encoding : std::uint8_t {
  raw =
      1,  ///< 8-bit pixels, row by row with no gaps, channels interleaved: grey or RGB, then alpha.
  encoded,  ///< A whole image file, such as a JPEG, whose format is told by its content.
};

/// An image as a dataset holds it. An encoded one's dimensions are 0 where they are not known.
struct stored_image {
  std::span<const std::byte> bytes = {};
  image_encoding encoding = image_encoding::encoded;
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t channels = 0;
  /// What `make_seek_index` gave for `bytes`, or nothing. It only saves time, and is no part of the
  /// value: digests and comparisons leave it out.
  std::span<const std::byte> seek_index = {};
};

/// A number, or a view of memory that it does not own. Asking for another kind than it holds is
/// `errc::mismatch`.
class field_value {
 public:
  /// No bytes.
  field_value() = default;

  template <std::integral Integer>
  field_value(Integer number)
      : kind_{field_kind::integer}, number_{static_cast<std::int64_t>(number)} {
    if (std::unsigned_integral<Integer> && number_ < 0) {
      detail::fail(errc::invalid_argument, number, " does not fit a signed 64-bit integer field");
    }
  }
  field_value(double number) noexcept
      : kind_{field_kind::real}, number_{std::bit_cast<std::int64_t>(number)} {}

  template <std::convertible_to<std::span<const std::byte>> Bytes>
  field_value(const Bytes& contents) noexcept : bytes_{contents} {}

  template <std::convertible_to<std::string_view> Text>
  field_value(const Text& contents) noexcept
      : kind_{field_kind::text}, bytes_{std::as_bytes(std::span{std::string_view{contents}})} {}

  field_value(const stored_image& picture) noexcept
      : kind_{field_kind::image},
        encoding_{picture.encoding},
        rank_{3},
        bytes_{picture.bytes},
        seek_index_{picture.seek_index},
        shape_{picture.height, picture.width, picture.channels} {}

  /// An array from its elements' bytes, in row-major order; `errc::mismatch` unless they fill
  /// `shape` exactly.
  static field_value array(element_type element, std::span<const std::size_t> shape,
                           std::span<const std::byte> contents);

  /// An array of one dimension, from a vector, a span or the like.
  template <std::ranges::contiguous_range Range>
    requires array_element<std::ranges::range_value_t<Range>>
  static field_value array(const Range& values) {
    const std::size_t count = std::ranges::size(values);
    return array(element_type_of<std::ranges::range_value_t<Range>>, {&count, 1},
                 std::as_bytes(std::span{std::ranges::data(values), count}));
  }

  [[nodiscard]] field_kind kind() const noexcept { return kind_; }

  [[nodiscard]] std::int64_t integer() const {
    expect(field_kind::integer);
    return number_;
  }

  [[nodiscard]] double real() const {
    expect(field_kind::real);
    return std::bit_cast<double>(number_);
  }

  [[nodiscard]] std::string_view text() const {
    expect(field_kind::text);
    return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()};
  }

  [[nodiscard]] stored_image image() const {
    expect(field_kind::image);
    return {bytes_, encoding_, shape_[1], shape_[0], shape_[2], seek_index_};
  }

  /// An array's elements in row-major order. See also `as_tensor`.
  template <array_element T>
  [[nodiscard]] std::span<const T> elements() const {
    if (kind_ != field_kind::array || element_ != element_type_of<T>) {
      refuse(detail::concat("an array of ", to_string(element_type_of<T>)));
    }
    if (reinterpret_cast<std::uintptr_t>(bytes_.data()) % alignof(T) != 0) {
      detail::fail(errc::unsupported, "an array of ", type_name(),
                   " is not aligned in memory; copy it from bytes()");
    }
    return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

  /// The contents of any kind of value. A number has none.
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return bytes_; }
  [[nodiscard]] element_type element() const noexcept { return element_; }

  /// An array's extents, or an image's height, width and channels. It points into this object.
  [[nodiscard]] std::span<const std::size_t> shape() const noexcept {
    return {shape_.data(), rank_};
  }

  /// This value, over `copy`, which holds the same `bytes()`. An image loses its seek index.
  [[nodiscard]] field_value over(std::span<const std::byte> copy) const noexcept {
    field_value moved = *this;
    moved.bytes_ = copy;
    moved.seek_index_ = {};
    return moved;
  }

  /// As `field::type_name`.
  [[nodiscard]] std::string type_name() const;

  /// Compares contents. Reals are compared bit by bit.
  friend bool operator==(const field_value& a, const field_value& b) noexcept;

 private:
  void expect(field_kind wanted) const {
    if (kind_ != wanted) refuse(to_string(wanted));
  }

  [[noreturn, gnu::cold]] void refuse(std::string_view wanted) const;

  field_kind kind_ = field_kind::bytes;
  element_type element_ = element_type::uint8;
  image_encoding encoding_ = image_encoding::raw;
  std::uint8_t rank_ = 0;
  std::int64_t number_ = 0;
  std::span<const std::byte> bytes_;
  std::span<const std::byte> seek_index_;
  std::array<std::size_t, max_array_rank> shape_{};
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_FIELD_VALUE_HPP
