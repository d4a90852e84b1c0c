// The bytes that a record holds for a mask that `prepare` or `augment` has moved.
#ifndef MILLRACE_DATASET_DETAIL_PACKED_MASK_HPP
#define MILLRACE_DATASET_DETAIL_PACKED_MASK_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "millrace/image/mask.hpp"
#include "millrace/record/field_value.hpp"

namespace millrace::inline v1::detail {

struct packed_mask {
  std::vector<std::byte> bytes;
  image_encoding encoding = image_encoding::raw;
};

/// Raw, or a PNG if it has 16 bits. Beside a JPEG, which either would outweigh, it is compressed.
inline packed_mask pack_mask(const index_mask& mask, bool is_beside_jpeg) {
  if (is_beside_jpeg) return {compress_mask(mask), image_encoding::encoded};
  if (mask.bits == 16) return {encode_mask(mask), image_encoding::encoded};
  std::vector<std::byte> bytes(mask.values.size());
  std::transform(mask.values.begin(), mask.values.end(), bytes.begin(),
                 [](std::uint16_t value) { return static_cast<std::byte>(value); });
  return {std::move(bytes), image_encoding::raw};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PACKED_MASK_HPP
