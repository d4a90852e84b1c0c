// A region of a JPEG through stb: only that region's chroma is interpolated and converted.
#ifndef MILLRACE_IMAGE_DETAIL_STB_JPEG_HPP
#define MILLRACE_IMAGE_DETAIL_STB_JPEG_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"
#include "millrace/image/detail/stb/planes.hpp"

namespace millrace::inline v1::detail::stb {

/// Part of one row of a component at full resolution, in `buffer` if it had to be interpolated.
inline const stbi_uc* upsampled_row(const stbi__jpeg& state, std::size_t index, int left, int y,
                                    int width, stbi_uc* buffer) {
  const auto& component = state.img_comp[index];
  const int across = state.img_h_max / component.h;
  const int down = state.img_v_max / component.v;
  const auto row = [&](int stored) {
    const std::ptrdiff_t inside = std::clamp(stored, 0, component.y - 1);
    return component.data + inside * component.w2 + left / across;
  };
  resample_row_func upsample = stbi__resample_row_generic;
  if (across == 1 && down == 1) upsample = resample_row_1;
  if (across == 1 && down == 2) upsample = stbi__resample_row_v_2;
  if (across == 2 && down == 1) upsample = stbi__resample_row_h_2;
  if (across == 2 && down == 2) upsample = state.resample_row_hv_2_kernel;
  return upsample(buffer, row(y / down), row(y / down + (y % 2 == 0 ? -1 : 1)),
                  (width + across - 1) / across, across);
}

/// Joins three or four rows of components into RGB and an unused byte.
inline void join_components(const stbi__jpeg& state, std::span<const stbi_uc* const> rows,
                            std::span<std::uint8_t> out) {
  const int transform = state.app14_color_transform;
  const bool is_rgb = state.jfif == 0 && (transform == 0 || (transform < 0 && state.rgb == 3));
  const bool is_ycc = rows.size() == 3 ? !is_rgb : transform > 0;
  const std::size_t width = out.size() / 4;
  if (is_ycc) {
    state.YCbCr_to_RGB_kernel(out.data(), rows[0], rows[1], rows[2], static_cast<int>(width), 4);
    if (rows.size() == 3) return;
    for (std::uint8_t& value : out) value = static_cast<std::uint8_t>(255 - value);
  }
  for (std::size_t channel = is_ycc ? 3 : 0; channel < rows.size(); ++channel) {
    for (std::size_t x = 0; x < width; ++x) out[x * 4 + channel] = rows[channel][x];
  }
  if (rows.size() == 4) jpeg::cmyk_to_rgb(out);
}

inline decoded_region decode_jpeg(std::span<const std::byte> bytes, const decode_request& request,
                                  image& scratch) {
  const rectangle& wanted = request.region;
  const jpeg::header header = jpeg::read_header(bytes);
  jpeg::check_scan_count(bytes, header);
  const image_size size = header.info.size;
  constexpr std::size_t chroma_rows = 2;
  const std::size_t bottom = std::min(wanted.bottom() + chroma_rows, size.height);
  const bool may_stop = jpeg::check_ending(bytes, header) && !request.check_all;
  rectangle region = jpeg::with_chroma_margin(wanted, size.width);
  const std::size_t top = wanted.top - std::min(wanted.top, chroma_rows);
  jpeg_planes planes;
  planes.decode(bytes, may_stop ? bottom : size.height,
                {region.left, top, region.width, bottom - top});

  const std::size_t misalignment = region.left % static_cast<std::size_t>(planes.state().img_h_max);
  region.left -= misalignment;
  region.width += misalignment;
  const auto order = header.components == 1 ? channel_order::gray : channel_order::rgba;
  const mutable_image_view out =
      scratch.reset(size, order).part({0, 0, region.width, region.height});

  thread_scratch<jpeg_planes> buffers;
  const std::size_t buffer_bytes = round_up(size.width + 4, cache_line);
  auto* buffer = buffers.reserve<stbi_uc>(4 * buffer_bytes);
  for (std::size_t y = 0; y < region.height; ++y) {
    std::array<const stbi_uc*, 4> parts{};
    for (std::size_t index = 0; index < header.components; ++index) {
      parts[index] = upsampled_row(planes.state(), index, static_cast<int>(region.left),
                                   static_cast<int>(region.top + y), static_cast<int>(region.width),
                                   buffer + index * buffer_bytes);
    }
    if (header.components == 1) {
      std::copy_n(parts[0], region.width, out.at(0, y));
    } else {
      join_components(planes.state(), {parts.data(), header.components}, out.row(y));
    }
  }
  return {out, region.left, region.top};
}

inline image_info probe_jpeg(std::span<const std::byte> bytes) {
  const jpeg::header header = jpeg::read_header(bytes);
  if (header.arithmetic) {
    fail(errc::unsupported, "the file is an arithmetic-coded JPEG, which turbo_decoder ",
         "reads and stb_decoder does not");
  }
  return header.info;
}

}  // namespace millrace::inline v1::detail::stb

#endif  // MILLRACE_IMAGE_DETAIL_STB_JPEG_HPP
