// An image file's bytes with their decoder, seen upright.
#ifndef MILLRACE_IMAGE_DETAIL_ENCODED_IMAGE_HPP
#define MILLRACE_IMAGE_DETAIL_ENCODED_IMAGE_HPP

#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/error.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/image/detail/orientation.hpp"
#include "millrace/image/detail/value_range.hpp"

namespace millrace::inline v1::detail {

/// Pixels, and where they lie in the upright image at its full size.
struct placed_pixels {
  image_view pixels;
  point origin;  ///< Of the first pixel. A mirrored, shrunk image may start outside the full one.
  std::size_t shrink = 1;
};

/// Refers to the bytes and to the decoder.
class encoded_image {
 public:
  encoded_image(std::span<const std::byte> bytes, decoder_ref codec, bool apply_orientation)
      : bytes_{bytes},
        info_{codec.probe(bytes)},
        way_{turn::of(apply_orientation ? info_.orientation : 1)},
        codec_{codec} {
    if (info_.size.empty()) fail(errc::corrupt, "the image has no pixels: it is ", info_.size);
  }

  [[nodiscard]] image_size size() const noexcept { return way_.upright(info_.size); }

  void use_seek_index(std::span<const std::byte> index) noexcept { seek_index_ = index; }

  /// Pixels that cover `region` of the upright image, in `scratch`, `turned` or the file's bytes.
  placed_pixels decode(const rectangle& region, std::size_t max_shrink,
                       const decode_options& options, image& scratch, image& turned) const {
    check_max_value(options.max_value);
    const decoded_region found =
        decode_stored({way_.stored(region, size()), max_shrink, options.check_all, seek_index_,
                       options.max_value.value_or(UINT16_MAX)},
                      scratch);
    check_value_range(found.peak, options.max_value);
    const auto place = [&](std::size_t start, std::size_t count, std::size_t whole, bool mirrored) {
      return mirrored
                 ? static_cast<double>(whole) - static_cast<double>((start + count) * found.shrink)
                 : static_cast<double>(start * found.shrink);
    };
    const image_view pixels = way_.any() ? turn_upright(found.pixels, way_, turned) : found.pixels;
    const std::size_t left = way_.transposed ? found.top : found.left;
    const std::size_t top = way_.transposed ? found.left : found.top;
    return {pixels,
            {place(left, pixels.width(), size().width, way_.mirrored_x),
             place(top, pixels.height(), size().height, way_.mirrored_y)},
            found.shrink};
  }

  /// Decodes all of it, as small as the decoder likes, for the errors alone.
  void verify(image& scratch) const {
    decode_stored({{0, 0, info_.size.width, info_.size.height}, 8}, scratch);
  }

 private:
  /// Holds the decoder to its contract, and trims whatever it returned beyond the request.
  decoded_region decode_stored(const decode_request& request, image& scratch) const {
    const decoded_region found = codec_.decode(bytes_, request, scratch);
    if (found.shrink == 0 || found.shrink > request.max_shrink) {
      fail(errc::mismatch, "the decoder shrank the image by ", found.shrink, ", but at most ",
           request.max_shrink, " was allowed");
    }
    const rectangle wanted = shrunk(request.region, found.shrink);
    const rectangle within{wanted.left - found.left, wanted.top - found.top, wanted.width,
                           wanted.height};
    if (!within.inside(found.pixels.size())) {
      fail(errc::mismatch, "the decoder returned ",
           rectangle{found.left, found.top, found.pixels.width(), found.pixels.height()},
           ", which does not cover ", wanted);
    }
    return {found.pixels.part(within), wanted.left, wanted.top, found.shrink, found.peak};
  }

  std::span<const std::byte> bytes_;
  std::span<const std::byte> seek_index_;
  image_info info_;
  turn way_;
  decoder_ref codec_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_ENCODED_IMAGE_HPP
