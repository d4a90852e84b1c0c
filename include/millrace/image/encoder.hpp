// The Encoder policy: what turns pixels into the bytes of a JPEG file.
#ifndef MILLRACE_IMAGE_ENCODER_HPP
#define MILLRACE_IMAGE_ENCODER_HPP

#include <concepts>
#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include "millrace/image/image.hpp"

namespace millrace::inline v1 {

/// - `encode` gives a whole JPEG file, at a `quality` from 1 to 100 on libjpeg's scale. Millrace
///   passes it grey or RGB pixels.
/// - `describe` goes into cache keys, and must change whenever the bytes might.
///
/// Both are called from many threads at once. Their errors give the cause, and the caller adds the
/// name of the file or record.
template <class Encoder>
concept encoder = requires(const Encoder& codec, const image_view& pixels, int quality) {
  { codec.encode(pixels, quality) } -> std::same_as<std::vector<std::byte>>;
  { codec.describe() } -> std::convertible_to<std::string>;
};

namespace detail {

template <class Policy>
struct is_encoder : std::bool_constant<encoder<Policy>> {};

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_ENCODER_HPP
