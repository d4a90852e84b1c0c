// The formats that stb decodes in one call.
#ifndef MILLRACE_IMAGE_DETAIL_STB_WHOLE_HPP
#define MILLRACE_IMAGE_DETAIL_STB_WHOLE_HPP

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/formats/bmp.hpp"
#include "millrace/image/detail/formats/gif.hpp"
#include "millrace/image/detail/formats/png_image.hpp"
#include "millrace/image/detail/formats/pnm.hpp"
#include "millrace/image/detail/stb/private_copy.hpp"

namespace millrace::inline v1::detail::stb {

template <class Level>
struct loaded {
  std::unique_ptr<Level, void (*)(void*)> pixels;
  std::size_t channels;
};

/// Decodes a whole file, whose header gave `size`, to levels of 8 or 16 bits.
template <class Level>
loaded<Level> load(std::span<const std::byte> bytes, std::string_view format, image_size size) {
  if (bytes.size() > INT_MAX)
    fail(errc::limit_exceeded, "the file is over stb_image's limit of 2 GiB");
  growth_limit = png::max_inflated_bytes(bytes.size(), size);
  int width = 0;
  int height = 0;
  int channels = 0;
  const auto* const start = reinterpret_cast<const stbi_uc*>(bytes.data());
  const auto length = static_cast<int>(bytes.size());
  std::unique_ptr<Level, void (*)(void*)> pixels{nullptr, stbi_image_free};
  if constexpr (sizeof(Level) == 1) {
    pixels.reset(stbi_load_from_memory(start, length, &width, &height, &channels, 0));
  } else {
    pixels.reset(stbi_load_16_from_memory(start, length, &width, &height, &channels, 0));
  }
  growth_limit = SIZE_MAX;

  const image_bytes file{bytes, format};
  if (pixels == nullptr) {
    const std::string_view cause = stbi_failure_reason() != nullptr ? stbi_failure_reason() : "";
    if (cause == "too large") {
      fail(errc::limit_exceeded,
           "the image is over stb_image's limits: 16777216 pixels a side, and ",
           "2 GiB of pixels, or 1 GiB for a PNG");
    }
    file.damaged(cause == "outofmem" ? "it holds more data than its pixels need, or memory ran out"
                                     : cause);
  }
  if (size != image_size{static_cast<std::size_t>(width), static_cast<std::size_t>(height)}) {
    file.damaged("its header contradicts itself");
  }
  return {std::move(pixels), static_cast<std::size_t>(channels)};
}

/// The same, to grey, RGB or RGBA in `scratch`.
inline mutable_image_view decode_whole(std::span<const std::byte> bytes, std::string_view format,
                                       image_size size, image& scratch) {
  const auto [pixels, channels] = load<std::uint8_t>(bytes, format, size);
  const auto order = channels == 4 ? channel_order::rgba : plain_order(channels == 3 ? 3 : 1);
  const mutable_image_view out = scratch.reset(size, order);
  if (channels == 2) {
    for (std::size_t i = 0; i < size.area(); ++i) out.data()[i] = pixels.get()[2 * i];
  } else {
    std::copy_n(pixels.get(), scratch.values().size(), out.data());
  }
  return out;
}

/// A `png::level_reader::read` that decodes all of the image. Never inlined, as below.
[[gnu::noinline]] inline png::levels read_png(const png::parts& file, const rectangle& /*wanted*/,
                                              image& scratch) {
  std::vector<std::byte> plain;
  plain.reserve(file.deflated_bytes() + 12 * file.deflated.size() + 2 * png::max_palette_bytes);
  file.put_start(plain, file.size);
  if (!file.has_zlib_header) png::put_chunk(plain, "CgBI", {});
  for (const std::span<const std::byte> data : file.deflated) png::put_chunk(plain, "IDAT", data);
  png::put_chunk(plain, "IEND", {});

  const auto keep = [&](const auto& found) {
    const auto [width, height] = file.size;
    const mutable_image_view out =
        scratch.reset({width * found.channels * file.level_bytes(), height}, channel_order::gray);
    std::memcpy(out.data(), found.pixels.get(), scratch.values().size());
    return png::levels{out.data(), {0, 0, width, height}};
  };
  return file.depth == 16 ? keep(load<std::uint16_t>(plain, "PNG", file.size))
                          : keep(load<std::uint8_t>(plain, "PNG", file.size));
}

inline constexpr png::level_reader png_reader{png::own_checksum, read_png};

inline image_view decode_gif(std::span<const std::byte> bytes, image& scratch) {
  const gif::first_frame frame = gif::read_first_frame(bytes);
  const image_view drawn = decode_whole(frame.file, "GIF", frame.place.size(), scratch);
  for (std::size_t i = 0; i < drawn.size().area(); ++i) {
    if (drawn.data()[4 * i + 3] == 0) image_bytes{bytes, "GIF"}.cut_short();  // It was never drawn.
  }
  const image_size screen = gif::read_size(bytes);
  if (drawn.size() == screen) return drawn;

  const image inner{drawn};
  const mutable_image_view out = scratch.reset(screen, channel_order::rgba);
  const std::array<std::uint8_t, 4> background{frame.background.red, frame.background.green,
                                               frame.background.blue, 255};
  for (std::size_t i = 0; i < screen.area(); ++i)
    std::copy_n(background.begin(), 4, out.data() + 4 * i);
  for (std::size_t y = 0; y < frame.place.height; ++y) {
    std::copy_n(inner.view().at(0, y), 4 * frame.place.width,
                out.at(frame.place.left, frame.place.top + y));
  }
  return out;
}

/// BMP, GIF or PNM. Never inlined, so that a program keeps one copy of stb and not one for each
/// source file.
[[gnu::noinline]] inline decoded_region decode_lossless(std::span<const std::byte> bytes,
                                                        std::uint16_t max_value, image& scratch) {
  switch (sniff_format(bytes)) {
    case image_format::bmp:
      return {decode_whole(bmp::plain_file(bytes), "BMP", bmp::read_header(bytes).size, scratch)};
    case image_format::gif: return {decode_gif(bytes, scratch)};
    case image_format::pnm: return pnm::decode(bytes, max_value, scratch);
    default: refuse_format(bytes);
  }
}

}  // namespace millrace::inline v1::detail::stb

#endif  // MILLRACE_IMAGE_DETAIL_STB_WHOLE_HPP
