// The definitions behind raster.hpp, but for those that decode.
#ifndef MILLRACE_IMAGE_RASTER_IPP
#define MILLRACE_IMAGE_RASTER_IPP

#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/npy_file.hpp"
#include "millrace/image/detail/raster/rows.hpp"
#include "millrace/image/raster.hpp"
#include "millrace/record/detail/numpy_type.hpp"

namespace millrace::inline v1 {

namespace detail {

/// Has `write_row(channel, y, out)` write each row of `values` as `element`, and lays them out.
template <class WriteRow>
void write_rows(const raster_view& values, element_type element, void* destination, layout order,
                const WriteRow& write_row) {
  auto* out = static_cast<std::byte*>(destination);
  const std::size_t bytes = size_of(element);
  const std::size_t row_bytes = values.size.width * bytes;
  if (order == layout::chw || values.channels == 1) {
    for (std::size_t channel = 0; channel < values.channels; ++channel) {
      for (std::size_t y = 0; y < values.size.height; ++y, out += row_bytes)
        write_row(channel, y, out);
    }
    return;
  }
  thread_scratch<raster_view> memory;
  std::byte* const rows = memory.reserve(values.channels * row_bytes);
  for (std::size_t y = 0; y < values.size.height; ++y) {
    for (std::size_t channel = 0; channel < values.channels; ++channel)
      write_row(channel, y, rows + channel * row_bytes);
    for (std::size_t x = 0; x < values.size.width; ++x, out += values.channels * bytes)
      take_values(element, rows + x * bytes, static_cast<std::ptrdiff_t>(row_bytes),
                  values.channels, out);
  }
}

MILLRACE_INLINE void write_scaled(const raster_view& values,
                                  std::span<const band_statistics> statistics, float factor,
                                  float* out, layout order) {
  write_rows(values, element_type::float32, out, order,
             [&](std::size_t channel, std::size_t y, std::byte* row) {
               read_reals(values, channel, y, reinterpret_cast<float*>(row),
                          {.scales = true,
                           .factor = factor,
                           .statistics = statistics[channel % statistics.size()]});
             });
}

}  // namespace detail

MILLRACE_INLINE void raster::reset(element_type element, image_size size, std::size_t channels) {
  constexpr std::size_t most = std::size_t{1} << 30U;
  const std::size_t count =
      detail::checked_product({channels, size.width, size.height}, "the raster");
  if (count > most) {
    detail::fail(errc::limit_exceeded, "a raster of ", channels, " channels of ", size,
                 " is over the limit of ", most, " values");
  }
  view_ = raster_view::of(memory_.reserve(count * size_of(element)), element, size, channels);
}

MILLRACE_INLINE void write_raster(const raster_view& values, void* out, layout order) {
  detail::write_rows(values, values.element, out, order,
                     [&](std::size_t channel, std::size_t y, std::byte* row) {
                       detail::copy_raster_row(values, channel, y, row);
                     });
}

MILLRACE_INLINE std::vector<std::byte> encode_raster(const raster_view& values) {
  const std::string preamble =
      detail::npy_preamble(detail::numpy_code(values.element),
                           std::array{values.channels, values.size.height, values.size.width});
  std::vector<std::byte> file(preamble.size() + values.bytes());
  std::memcpy(file.data(), preamble.data(), preamble.size());
  write_raster(values, file.data() + preamble.size());
  return file;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_RASTER_IPP
