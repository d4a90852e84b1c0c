// Judges the range of a dataset's 16-bit images as a whole, so that a dark frame is no error.
#ifndef MILLRACE_DATASET_DETAIL_VALUE_RANGE_CHECK_HPP
#define MILLRACE_DATASET_DETAIL_VALUE_RANGE_CHECK_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/image/detail/value_range.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1::detail {

/// A decoder that notes the `decoded_region::peak` of what it decodes.
struct peak_watcher {
  decoder_ref codec;
  mutable std::uint16_t peak = 0;

  [[nodiscard]] image_info probe(std::span<const std::byte> bytes) const {
    return codec.probe(bytes);
  }
  decoded_region decode(std::span<const std::byte> bytes, const decode_request& request,
                        image& scratch) const {
    const decoded_region found = codec.decode(bytes, request, scratch);
    peak = found.peak;
    return found;
  }
  [[nodiscard]] std::string describe() const { return codec.describe(); }
};

/// For readers that, unlike `prepare`, do not see all of a dataset first: a few records, evenly
/// spread, stand for the rest. Only 16-bit images are decoded.
inline void check_dataset_range(const any_source& data, std::size_t image_field,
                                const decoder_ref& codec, const decode_options& options) {
  if (options.max_value) return;
  const std::size_t count = std::min<std::size_t>(data.size(), 9);
  read_buffer buffer;
  image scratch;
  range_vote vote;
  for (std::size_t i = 0; i < count; ++i) {
    try {
      const record_view record = data.read(i * data.size() / count, buffer);
      const stored_image stored = record[image_field].image();
      if (stored.encoding == image_encoding::raw) continue;
      const auto [size, orientation, is_16_bit] = codec.probe(stored.bytes);
      if (!is_16_bit || size.area() > options.max_pixels) continue;
      vote.add(codec.decode(stored.bytes, {{0, 0, size.width, size.height}}, scratch).peak);
    } catch (const error&) {
      continue;  // A bad record is reported when its turn comes.
    }
  }
  vote.check("pack or prepare the data with");
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_VALUE_RANGE_CHECK_HPP
