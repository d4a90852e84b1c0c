// Starting a canvas on the image of a record, whether that is raw or encoded.
#ifndef MILLRACE_DATASET_DETAIL_OPEN_STORED_HPP
#define MILLRACE_DATASET_DETAIL_OPEN_STORED_HPP

#include <cstddef>
#include <cstdint>

#include "millrace/core/error.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/record/field_value.hpp"
#include "millrace/record/record_view.hpp"

namespace millrace::inline v1::detail {

/// Grey with alpha, which no view describes, is copied into `buffer` without its alpha.
inline image_view view_of_raw(const stored_image& stored, read_buffer& buffer) {
  const image_size size{stored.width, stored.height};
  const std::size_t bytes = checked_product({size.width, size.height, stored.channels}, "an image");
  if (bytes == 0 || stored.channels > 4 || stored.bytes.size() != bytes) {
    fail(errc::corrupt, stored.bytes.size(), " bytes are not a raw image of ", size,
         " pixels with ", stored.channels, " channels");
  }
  const auto* pixels = reinterpret_cast<const std::uint8_t*>(stored.bytes.data());
  if (stored.channels != 2) {
    return {pixels, size,
            stored.channels == 4 ? channel_order::rgba : plain_order(stored.channels)};
  }
  auto* const grey = reinterpret_cast<std::uint8_t*>(buffer.allocate(size.area()).data());
  for (std::size_t at = 0; at < size.area(); ++at) grey[at] = pixels[2 * at];
  return {grey, size, channel_order::gray};
}

/// `buffer` is the one that the record was read with. A dark 16-bit frame is no error here, so the
/// caller must judge the range of the whole dataset.
inline void open_stored(canvas& picture, const stored_image& stored, read_buffer& buffer,
                        const decoder_ref& codec, decode_options options) {
  if (stored.encoding == image_encoding::raw) {
    picture.open(view_of_raw(stored, buffer), options.channels);
  } else {
    options.max_value = options.max_value.value_or(UINT16_MAX);
    picture.open(stored.bytes, codec, options);
    picture.use_seek_index(stored.seek_index);
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_OPEN_STORED_HPP
