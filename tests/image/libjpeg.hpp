// libjpeg alone, as the writer of sequential JPEGs and the reference for reading them.
#ifndef MILLRACE_TESTS_IMAGE_LIBJPEG_HPP
#define MILLRACE_TESTS_IMAGE_LIBJPEG_HPP

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "millrace/core/random.hpp"
#include "millrace/image/detail/jpeg/turbo_pass.hpp"

namespace test {

/// Noise of any strength, from flat blocks to full ones with the longest codes, written with any
/// quality, sampling, restart interval and Huffman tables.
inline std::string random_jpeg(millrace::random_stream& random, std::size_t longest_side) {
  const auto up_to = [&](std::size_t most) { return static_cast<int>(1 + random.below(most)); };
  jpeg_error_mgr errors{};
  jpeg_compress_struct state{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&state, &bytes, &size);

  state.image_width = static_cast<JDIMENSION>(up_to(longest_side));
  state.image_height = static_cast<JDIMENSION>(up_to(longest_side));
  state.input_components = up_to(4) == 1 ? 1 : 3;
  state.in_color_space = state.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, up_to(3) == 1 ? 100 : up_to(100), TRUE);
  state.comp_info[0].h_samp_factor = up_to(4);
  state.comp_info[0].v_samp_factor = up_to(state.comp_info[0].h_samp_factor > 2 ? 2 : 4);
  state.optimize_coding = up_to(2) == 1 ? TRUE : FALSE;
  state.restart_interval = up_to(3) == 1 ? static_cast<unsigned>(up_to(5)) : 0;

  jpeg_start_compress(&state, TRUE);
  const std::size_t levels = std::size_t{1} << random.below(9);
  std::vector<JSAMPLE> row(state.image_width * static_cast<std::size_t>(state.input_components));
  while (state.next_scanline < state.image_height) {
    for (JSAMPLE& value : row) value = static_cast<JSAMPLE>(random.below(levels));
    JSAMPROW rows = row.data();
    jpeg_write_scanlines(&state, &rows, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  const std::unique_ptr<unsigned char, void (*)(void*)> owned{bytes, std::free};
  return {bytes, bytes + size};
}

/// The whole image, as `turbo_decoder` lays it out, through libjpeg's own Huffman decoder.
inline millrace::image read_by_libjpeg(std::span<const std::byte> file, std::size_t shrink) {
  const bool grey = millrace::detail::jpeg::read_header(file).components == 1;
  millrace::detail::turbo_pass pass;
  millrace::image pixels;
  pass.read(0, pixels.reset(pass.start(file, shrink),
                            grey ? millrace::channel_order::gray : millrace::channel_order::rgba));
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
