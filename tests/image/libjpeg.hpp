// libjpeg alone, as the writer of JPEGs of every kind and the reference for reading them.
#ifndef MILLRACE_TESTS_IMAGE_LIBJPEG_HPP
#define MILLRACE_TESTS_IMAGE_LIBJPEG_HPP

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// clang-format off
#include <cstdio>  // jpeglib.h uses FILE without declaring it.
#include <jpeglib.h>
// clang-format on

#include "millrace/core/random.hpp"
#include "millrace/image/decoder.hpp"

namespace test {

/// Any colour space and sampling that libjpeg writes.
inline void choose_components(jpeg_compress_struct& state, millrace::random_stream& random) {
  constexpr std::array stored{JCS_GRAYSCALE, JCS_RGB, JCS_CMYK, JCS_YCCK, JCS_YCbCr};
  const J_COLOR_SPACE space = stored[std::min<std::size_t>(random.below(12), 4)];
  const bool inks = space == JCS_CMYK || space == JCS_YCCK;
  state.input_components = inks ? 4 : 3;
  state.in_color_space = inks ? JCS_CMYK : JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_colorspace(&state, space);
  const auto factor = [&] {
    return static_cast<int>(1 + random.below(random.below(3) == 0 ? 4 : 2));
  };
  for (int blocks = 11; blocks > 10;) {
    const int across = factor();
    const int down = factor();
    const int finest = random.below(8) == 0 ? state.num_components - 1 : 0;
    blocks = 0;
    for (int i = 0; i < state.num_components; ++i) {
      const auto part_of = [&](int most) {
        const int some = random.below(4) == 0 ? factor() : 1;
        return i == finest || most % some != 0 ? most : some;
      };
      blocks += (state.comp_info[i].h_samp_factor = part_of(across)) *
                (state.comp_info[i].v_samp_factor = part_of(down));
    }
  }
}

/// A progression with any bands and any number of steps, or a sequential scan for each component.
inline std::vector<jpeg_scan_info> random_scans(int components, millrace::random_stream& random) {
  std::vector<jpeg_scan_info> scans;
  const auto add_band = [&](int component, int first, int last, int steps) {
    for (int low = steps; low >= 0; --low)
      scans.push_back({1, {component}, first, last, low == steps ? 0 : low + 1, low});
  };
  const auto below = [&](int bound) {
    return static_cast<int>(random.below(static_cast<std::size_t>(bound)));
  };
  const bool sequential = below(3) == 0;
  for (int component = 0; component < components; ++component) {
    add_band(component, 0, sequential ? 63 : 0, sequential ? 0 : below(3));
    for (int first = sequential ? 64 : 1, bands = 0; first < 64; ++bands) {
      const int last = bands == 2 || below(2) == 0 ? 63 : first + below(64 - first);
      add_band(component, first, last, below(4));
      first = last + 1;
    }
  }
  return scans;
}

/// Noise of any strength, from flat blocks to full ones with the longest codes, written with any
/// quality, components, scans, restart interval and Huffman tables.
inline std::string random_jpeg(millrace::random_stream& random, std::size_t longest_side) {
  const auto up_to = [&](std::size_t most) { return static_cast<int>(1 + random.below(most)); };
  jpeg_error_mgr errors{};
  jpeg_compress_struct state{};
  state.err = jpeg_std_error(&errors);
  errors.output_message = [](j_common_ptr) {};
  jpeg_create_compress(&state);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&state, &bytes, &size);

  state.image_width = static_cast<JDIMENSION>(up_to(longest_side));
  state.image_height = static_cast<JDIMENSION>(up_to(longest_side));
  choose_components(state, random);
  jpeg_set_quality(&state, up_to(3) == 1 ? 100 : up_to(100), FALSE);
  state.optimize_coding = up_to(2) == 1 ? TRUE : FALSE;
  state.restart_interval = up_to(3) == 1 ? static_cast<unsigned>(up_to(20)) : 0;
  const std::vector<jpeg_scan_info> scans = random_scans(state.num_components, random);
  if (const int kind = up_to(4); kind == 1) {
    jpeg_simple_progression(&state);
  } else if (kind == 2) {
    state.scan_info = scans.data();
    state.num_scans = static_cast<int>(scans.size());
  }

  jpeg_start_compress(&state, TRUE);
  const std::size_t levels = std::size_t{1} << random.below(9);
  std::vector<JSAMPLE> row(state.image_width * static_cast<std::size_t>(state.input_components));
  while (state.next_scanline < state.image_height) {
    const std::size_t floor = state.next_scanline / 12 * 77 % (257 - levels);
    for (JSAMPLE& value : row) value = static_cast<JSAMPLE>(floor + random.below(levels));
    JSAMPROW rows = row.data();
    jpeg_write_scanlines(&state, &rows, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  const std::unique_ptr<unsigned char, void (*)(void*)> owned{bytes, std::free};
  return {bytes, bytes + size};
}

/// A decompressor that has read a file's header. It throws `refusal` for an error.
struct libjpeg_reader {
  struct refusal {};

  explicit libjpeg_reader(std::span<const std::byte> file) {
    state.err = jpeg_std_error(&errors);
    errors.error_exit = [](j_common_ptr) { throw refusal{}; };
    errors.output_message = [](j_common_ptr) {};
    jpeg_create_decompress(&state);
    jpeg_mem_src(&state, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(&state, TRUE);
  }

  jpeg_error_mgr errors{};
  jpeg_decompress_struct state{};
  std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner{
      &state, jpeg_destroy_decompress};
};

/// The whole image as grey, or as RGB and an unused byte.
inline millrace::image read_by_libjpeg(std::span<const std::byte> file, std::size_t shrink) {
  libjpeg_reader reader{file};
  jpeg_decompress_struct& state = reader.state;
  state.scale_denom = static_cast<unsigned>(shrink);
  state.do_block_smoothing = FALSE;  // It applies only to a progressive file that lacks scans.
  if (state.num_components == 3) state.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&state);
  millrace::image pixels{
      {state.output_width, state.output_height},
      state.num_components == 1 ? millrace::channel_order::gray : millrace::channel_order::rgba};
  while (state.output_scanline < state.output_height) {
    JSAMPROW row = pixels.view().at(0, state.output_scanline);
    jpeg_read_scanlines(&state, &row, 1);
  }
  const std::span values = pixels.values();
  for (std::size_t i = 0; state.num_components == 4 && i < values.size(); ++i) {
    // As Pillow converts it: black, less the share of it that the ink takes.
    const int black = values[i | 3U];
    if (i % 4 != 3)
      values[i] = static_cast<std::uint8_t>(black - ((255 - values[i]) * black + 127) / 255);
  }
  return pixels;
}

/// Whether the pixels that were asked for are those of the whole image.
inline bool agrees(const millrace::decoded_region& found, const millrace::rectangle& asked,
                   const millrace::image_view& whole) {
  const millrace::rectangle block = millrace::detail::shrunk(asked, found.shrink);
  for (std::size_t y = block.top; y < block.bottom(); ++y) {
    const std::uint8_t* expected = whole.at(block.left, y);
    if (!std::equal(expected, expected + block.width * whole.channels(),
                    found.pixels.at(block.left - found.left, y - found.top))) {
      return false;
    }
  }
  return true;
}

}  // namespace test

#endif  // MILLRACE_TESTS_IMAGE_LIBJPEG_HPP
