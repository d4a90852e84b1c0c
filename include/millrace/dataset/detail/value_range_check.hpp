// Judges the range of a dataset's 16-bit images as a whole, so that a dark frame is no error.
#ifndef MILLRACE_DATASET_DETAIL_VALUE_RANGE_CHECK_HPP
#define MILLRACE_DATASET_DETAIL_VALUE_RANGE_CHECK_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/image/detail/value_range.hpp"
#include "millrace/image/image_file.hpp"
#include "millrace/record/any_source.hpp"
#include "millrace/record/detail/read_interrupt.hpp"

namespace millrace::inline v1::detail {

/// In the metadata, with the value "1", if `prepare` has accepted dark 16-bit images as they are.
inline constexpr const char* full_range_key = "millrace.full_range";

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
  if (options.max_value || data.schema().metadata.contains(full_range_key)) return;
  std::vector<std::size_t> probed(std::min<std::size_t>(data.size(), 20));
  for (std::size_t i = 0; i < probed.size(); ++i) probed[i] = i * data.size() / probed.size();
  data.prefetch(probed);
  read_buffer buffer;
  image scratch;
  range_vote vote;
  for (const std::size_t index : probed) {
    try {
      const record_view record = data.read(index, buffer);
      const stored_image stored = record[image_field].image();
      if (stored.encoding == image_encoding::raw) continue;
      const auto [size, orientation, is_16_bit] = codec.probe(stored.bytes);
      if (!is_16_bit || size.area() > options.max_pixels) continue;
      vote.add(codec.decode(stored.bytes, {{0, 0, size.width, size.height}}, scratch).peak);
    } catch (const error& failure) {
      // A bad record is reported when its turn comes.
      if (was_interrupted(failure, data.is_remote())) throw;
    }
  }
  vote.check("pack or prepare the data with");
}

/// Decodes the image `file` that a record of `data` has in `field`. If the main image is narrow,
/// the dataset decides whether that is an error. Other fields, such as depth maps, are not judged.
inline image decode_field(const any_source& data, std::size_t field,
                          std::span<const std::byte> file, const decoder_ref& codec) {
  const peak_watcher watcher{codec};
  image pixels = decode_image(file, {.max_value = UINT16_MAX}, watcher);
  if (is_narrow_peak(watcher.peak) && field == choose_image(data.schema(), {}))
    check_dataset_range(data, field, codec, {});
  return pixels;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_VALUE_RANGE_CHECK_HPP
