// The bytes of one record: a head with a cell for each field, then the values' contents.
#ifndef MILLRACE_RECORD_DETAIL_MILL_RECORD_HPP
#define MILLRACE_RECORD_DETAIL_MILL_RECORD_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/error.hpp"
#include "millrace/record/detail/mill/format.hpp"
#include "millrace/record/field_value.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail::mill {

constexpr std::size_t padded(std::size_t length) noexcept {
  return (length + alignment - 1) & ~(alignment - 1);
}

/// The bytes of a record's head, with its padding.
inline std::size_t head_size(const std::vector<field>& described) noexcept {
  std::size_t size = 0;
  for (const field& each : described) {
    if (each.kind == field_kind::array) {
      size +=
          8 * static_cast<std::size_t>(std::count(each.shape.begin(), each.shape.end(), varying));
    } else {
      size += each.kind == field_kind::image ? sizeof(image_cell) : 8;
    }
  }
  return padded(size);
}

/// Whether the format can hold the image: a raw one must fill its dimensions exactly.
inline bool is_sound(const stored_image& picture) noexcept {
  constexpr std::size_t most = std::numeric_limits<std::uint32_t>::max();
  if (picture.width > most || picture.height > most || picture.channels > 4) return false;
  if (picture.encoding != image_encoding::raw) return picture.encoding == image_encoding::encoded;
  std::size_t length = 0;
  return !__builtin_mul_overflow(picture.width * picture.height, picture.channels, &length) &&
         length != 0 && length == picture.bytes.size();
}

/// Why `value` cannot be stored in the field `wanted`; empty if it can.
inline std::string misfit(const field& wanted, const field_value& value) {
  const auto allows = [](std::size_t rule, std::size_t extent) {
    return rule == varying || rule == extent;
  };
  if (value.kind() != wanted.kind ||
      (wanted.kind == field_kind::array &&
       (value.element() != wanted.element ||
        !std::equal(wanted.shape.begin(), wanted.shape.end(), value.shape().begin(),
                    value.shape().end(), allows)))) {
    return concat("takes ", wanted.type_name(), ", not ", value.type_name());
  }
  if (wanted.kind == field_kind::image && !is_sound(value.image())) {
    const stored_image picture = value.image();
    return concat("cannot hold an image of ", picture.width, "x", picture.height, " with ",
                  picture.channels, " channels in ", picture.bytes.size(),
                  " bytes; raw pixels have 1 to 4 channels of one byte, and no gaps");
  }
  return {};
}

/// Writes the cells of values that fit their fields. The padding of `head` is left as it is.
inline void encode_head(const std::vector<field>& described, std::span<const field_value> values,
                        std::byte* head) {
  const auto put_cell = [&](const auto& cell) {
    store_unaligned(head, cell);
    head += sizeof cell;
  };
  const auto narrow = [](auto number) { return static_cast<std::uint32_t>(number); };
  for (std::size_t i = 0; i < values.size(); ++i) {
    const field_value& value = values[i];
    switch (value.kind()) {
      case field_kind::integer: put_cell(value.integer()); break;
      case field_kind::real: put_cell(value.real()); break;
      case field_kind::bytes:
      case field_kind::text: put_cell(value.bytes().size()); break;
      case field_kind::array:
        for (std::size_t axis = 0; axis < value.shape().size(); ++axis) {
          if (described[i].shape[axis] == varying) put_cell(value.shape()[axis]);
        }
        break;
      case field_kind::image: {
        const stored_image picture = value.image();
        put_cell(image_cell{picture.bytes.size(), narrow(picture.height), narrow(picture.width),
                            narrow(picture.channels), narrow(picture.encoding)});
      }
    }
  }
}

/// Finds the values in a record. Whatever its bytes, they lie inside it and agree with their sizes.
class record_parser {
 public:
  /// `record` is at least `head` bytes long, and both are multiples of the alignment.
  record_parser(std::span<const std::byte> record, std::size_t head) noexcept
      : cell_{record.data()}, rest_{record.subspan(head)} {}

  /// False if the record breaks the format.
  bool parse(const std::vector<field>& described, std::span<field_value> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      switch (described[i].kind) {
        case field_kind::integer: set(values[i], cell<std::int64_t>()); break;
        case field_kind::real: set(values[i], cell<double>()); break;
        case field_kind::bytes: set(values[i], contents(cell<std::uint64_t>())); break;
        case field_kind::text: set(values[i], text()); break;
        case field_kind::array: values[i] = array(described[i]); break;
        case field_kind::image: set(values[i], image()); break;
      }
    }
    return sound_ && rest_.empty();
  }

 private:
  // In place, since copying a value that was only just stored stalls the CPU.
  template <class Contents>
  static void set(field_value& value, const Contents& given) {
    std::construct_at(&value, given);
  }

  template <class Cell>
  Cell cell() noexcept {
    cell_ += sizeof(Cell);
    return load_unaligned<Cell>(cell_ - sizeof(Cell));
  }

  std::span<const std::byte> contents(std::uint64_t length) noexcept {
    if (length > rest_.size()) {
      sound_ = false;
      return {};
    }
    const auto found = rest_.first(length);
    rest_ = rest_.subspan(padded(length));
    return found;
  }

  std::string_view text() noexcept {
    const auto found = contents(cell<std::uint64_t>());
    return {reinterpret_cast<const char*>(found.data()), found.size()};
  }

  field_value array(const field& described) {
    std::array<std::size_t, max_array_rank> shape{};
    const std::size_t rank = described.shape.size();
    std::size_t length = size_of(described.element);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::size_t rule = described.shape[axis];
      shape[axis] = rule == varying ? cell<std::uint64_t>() : rule;
      if (__builtin_mul_overflow(length, shape[axis], &length)) sound_ = false;
    }
    const auto found = contents(length);
    if (!sound_) return {};
    return field_value::array(described.element, {shape.data(), rank}, found);
  }

  stored_image image() noexcept {
    const auto found = cell<image_cell>();
    const stored_image picture{contents(found.length), static_cast<image_encoding>(found.encoding),
                               found.width, found.height, found.channels};
    if (found.encoding != static_cast<std::uint32_t>(picture.encoding) || !is_sound(picture)) {
      sound_ = false;
    }
    return picture;
  }

  const std::byte* cell_;
  std::span<const std::byte> rest_;
  bool sound_ = true;
};

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_RECORD_HPP
