// Proves that a file holds the very pixels that a caller handed over, so that it can stand for
// them.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_SAME_PIXELS_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_SAME_PIXELS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/dataset/detail/open_stored.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/image/builtin_decoder.hpp"
#include "millrace/image/detail/formats/png_mask.hpp"
#include "millrace/image/mask.hpp"

namespace millrace::inline v1::detail {

/// Whether the default decoder, with its default options, makes `given` of `file`. Grey counts as
/// three equal channels, so that a colour file never stands for its own conversion to grey.
inline bool holds_image(std::span<const std::byte> file, const stored_image& given,
                        read_buffer& buffer, canvas& picture) {
  const bool has_alpha = given.channels % 2 == 0;  // Which no decoder gives back.
  if (file.empty() || given.encoding != image_encoding::raw || has_alpha) return false;
  static constexpr builtin_decoder codec;
  bool is_same = false;
  attempt([&] {
    const image_view expected = view_of_raw(given, buffer);
    // The pixels of a 16-bit file would depend on `max_value`.
    if (codec.probe(file).is_16_bit) return;
    picture.open(file, codec, {.max_pixels = expected.size().area()});
    if (picture.size() != expected.size()) return;
    const std::uint8_t* const found = picture.pixels().data();
    const std::uint8_t* const wanted = expected.data();
    const std::size_t count = 3 * expected.size().area();
    std::size_t at = 0;
    if (given.channels == 1) {
      while (at < count && found[at] == wanted[at / 3]) ++at;
    }
    is_same = given.channels == 1 ? at == count : std::equal(found, found + count, wanted);
  });
  return is_same;
}

/// Whether `file` is a mask with the indices and bits of `given`, and no orientation of its own.
inline bool holds_mask(std::span<const std::byte> file, const stored_image& given) {
  if (file.empty()) return false;
  index_mask found;
  index_mask wanted;
  const auto decode_both = [&] {
    millrace::decode_mask(given, wanted, {});
    millrace::decode_mask(file, found, {.max_pixels = wanted.size.area()});
  };
  return attempt(decode_both) && found == wanted && orientation_of_mask(file) == 1;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_SAME_PIXELS_HPP
