// The Decoder policy: what turns the bytes of an image file into pixels.
#ifndef MILLRACE_IMAGE_DECODER_HPP
#define MILLRACE_IMAGE_DECODER_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/geometry.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1 {

/// What a file's header says.
struct image_info {
  image_size size;         ///< As stored, before any turning.
  int orientation = 1;     ///< EXIF's code. Any but 2 to 8 means upright.
  bool is_16_bit = false;  ///< Its samples have 16 bits, and it does not say which value is white.
};

/// The least that the caller needs. A decoder is free to ignore it and return the whole image.
struct decode_request {
  rectangle region;            ///< In stored pixels at full size.
  std::size_t max_shrink = 1;  ///< The image may be made smaller by up to this factor.
  bool check_all = false;      ///< Damage outside the region must be noticed too.
  /// What `make_seek_index` gave for the file, if that was kept. Any other bytes are ignored.
  std::span<const std::byte> seek_index = {};
  std::uint16_t max_value = UINT16_MAX;  ///< The value of white, if `image_info::is_16_bit`.
};

/// Pixels that cover a request, in any channel order.
struct decoded_region {
  image_view pixels;
  std::size_t left = 0;  ///< Where `pixels` lie in the shrunk image.
  std::size_t top = 0;
  std::size_t shrink = 1;  ///< Each pixel stands for a square of this many stored pixels a side.
  std::uint16_t peak = 0;  ///< The largest colour value in the whole file, if it `is_16_bit`.
};

/// - `probe` reads the header alone.
/// - `decode` returns a view into `scratch` or into `bytes`. It is called only after `probe` has
///   accepted the same bytes and their size has passed the pixel limit.
/// - `describe` goes into cache keys, and must change whenever the pixels might.
///
/// All three are called from many threads at once. Their errors give the cause, and the caller adds
/// the name of the file or record.
template <class Decoder>
concept decoder = requires(const Decoder& codec, std::span<const std::byte> bytes,
                           const decode_request& request, image& scratch) {
  { codec.probe(bytes) } -> std::same_as<image_info>;
  { codec.decode(bytes, request, scratch) } -> std::same_as<decoded_region>;
  { codec.describe() } -> std::convertible_to<std::string>;
};

struct decode_options {
  std::size_t channels = 3;  ///< 3 for RGB or 1 for grey, whatever the file has.
  /// Larger images are refused before memory is taken.
  std::size_t max_pixels = std::size_t{1} << 28U;
  bool apply_orientation = true;  ///< Turn the image upright, as its EXIF data say.
  /// Let the decoder shrink an image that is to be resized, down to twice the target size.
  bool scaled_decoding = true;
  /// Notice damage outside a crop too, which takes longer. `prepare` always does.
  bool check_all = false;
  /// The value of white in 16-bit files, such as 4095 for 12-bit scans. A larger value is an error.
  /// Without it white is 65535, and data that seem to have 14 bits or fewer are refused.
  std::optional<std::uint16_t> max_value = {};
};

namespace detail {

template <class Policy>
struct is_decoder : std::bool_constant<decoder<Policy>> {};

/// The pixels of a shrunk image that cover `region` of the full one.
constexpr rectangle shrunk(const rectangle& region, std::size_t shrink) noexcept {
  const std::size_t left = region.left / shrink;
  const std::size_t top = region.top / shrink;
  return {left, top, ceil_div(region.right(), shrink) - left,
          ceil_div(region.bottom(), shrink) - top};
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_DECODER_HPP
