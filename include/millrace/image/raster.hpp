// Rasters: planar images of uint8, uint16 or float32, with any number of channels.
#ifndef MILLRACE_IMAGE_RASTER_HPP
#define MILLRACE_IMAGE_RASTER_HPP

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/filter.hpp"
#include "millrace/image/image.hpp"
#include "millrace/record/element_type.hpp"

namespace millrace::inline v1 {

/// A raster in memory that it does not own. Its values are aligned for their type.
struct raster_view {
  const std::byte* data = nullptr;  ///< The lowest address of the first channel's top row.
  element_type element = element_type::uint8;  ///< uint8, uint16 or float32.
  image_size size = {};
  std::size_t channels = 0;
  std::ptrdiff_t row_step = 0;  ///< In bytes, as is `plane_step`.
  std::size_t plane_step = 0;
  bool mirrored = false;  ///< Each row is stored from right to left.

  /// Of channels x height x width values with no gaps.
  static raster_view of(const void* values, element_type element, image_size size,
                        std::size_t channels) noexcept {
    const std::size_t row_bytes = size.width * size_of(element);
    return {static_cast<const std::byte*>(values),
            element,
            size,
            channels,
            static_cast<std::ptrdiff_t>(row_bytes),
            row_bytes * size.height};
  }

  [[nodiscard]] const std::byte* row(std::size_t channel, std::size_t y) const noexcept {
    return data + channel * plane_step + static_cast<std::ptrdiff_t>(y) * row_step;
  }

  /// The bytes of its values, without gaps.
  [[nodiscard]] std::size_t bytes() const noexcept {
    return channels * size.area() * size_of(element);
  }
};

/// Owns channels x height x width values, and keeps its memory from one raster to the next.
class raster {
 public:
  /// The values are then unspecified. `errc::limit_exceeded` for more than 2^30 of them.
  void reset(element_type element, image_size size, std::size_t channels);

  [[nodiscard]] const raster_view& view() const noexcept { return view_; }
  [[nodiscard]] std::byte* row(std::size_t channel, std::size_t y) noexcept {
    return const_cast<std::byte*>(view_.row(channel, y));
  }

 private:
  detail::scratch_buffer memory_;
  raster_view view_;
};

/// How a raster follows an image.
struct raster_options {
  /// For every resize and warp, in place of the step's own. `nearest` invents no values, which
  /// suits sparse depth.
  std::optional<millrace::filter> filter = {};
  /// It comes out at the image's size. By default it keeps its scale to the image.
  bool at_image_size = false;

  friend bool operator==(const raster_options&, const raster_options&) = default;
};

struct raster_decoding {
  decode_options decoding = {};  ///< Its `max_pixels` and `apply_orientation` count.
  /// Of an array with three axes. By default its shape must show it: see docs/rasters.md.
  std::optional<millrace::layout> layout = {};
  image_size image = {};  ///< The size of the image that it belongs to, if that is known.
};

/// The upright, unscaled values of a .npy, a PNG or a TIFF, or the levels of any other image file.
/// Types other than uint8 and uint16 become float32. The result lies in `bytes` or in `scratch`.
raster_view decode_raster(std::span<const std::byte> bytes, raster& scratch,
                          const raster_decoding& options = {});

/// A .npy file of channels x height x width.
std::vector<std::byte> encode_raster(const raster_view& values);

/// Writes `values.bytes()`, with no gaps.
void write_raster(const raster_view& values, void* out, layout order = layout::chw);

namespace detail {

struct band_statistics {
  float mean = 0;
  float stddev = 1;
};

/// Writes `(value * factor - mean) / stddev`, rounded after each operation. There are statistics
/// for each channel, or one for all.
void write_scaled(const raster_view& values, std::span<const band_statistics> statistics,
                  float factor, float* out, layout order);

/// The same as `decode_raster` for the row-major elements of an array with two or three axes.
raster_view raster_of_array(std::span<const std::byte> bytes, element_type element,
                            std::span<const std::size_t> shape, raster& scratch,
                            const raster_decoding& options);

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_RASTER_HPP
