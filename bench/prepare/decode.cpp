// Whole JPEGs through the default decoder and through libjpeg-turbo, for decode.py to call. Each
// returns four bytes a pixel, valid until its next call, and sets the pitch of the rows.
// clang-format off
#include <cstdio>  // jpeglib.h uses FILE without declaring it.
#include <jpeglib.h>
// clang-format on

#include <millrace/image.hpp>
#include <vector>

namespace mr = millrace;

extern "C" const std::uint8_t* by_millrace(const std::byte* file, std::size_t size,
                                           std::size_t* pitch) {
  static mr::image scratch;
  const mr::builtin_decoder codec;
  const auto [width, height] = codec.probe({file, size}).size;
  const mr::image_view pixels = codec.decode({file, size}, {{0, 0, width, height}}, scratch).pixels;
  *pitch = pixels.pitch();
  return pixels.data();
}

extern "C" const std::uint8_t* by_libjpeg(const unsigned char* file, std::size_t size,
                                          std::size_t* pitch) {
  static mr::image scratch;
  static std::vector<JSAMPROW> rows;
  static jpeg_error_mgr errors;
  static jpeg_decompress_struct state;
  if (state.err == nullptr) {
    state.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&state);
  }
  jpeg_mem_src(&state, file, size);
  jpeg_read_header(&state, TRUE);
  state.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&state);
  const mr::mutable_image_view pixels = scratch.reset(
      {mr::detail::round_up(state.output_width, 32), state.output_height}, mr::channel_order::rgba);
  rows.resize(pixels.height());
  for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = pixels.at(0, y);
  while (state.output_scanline < state.output_height) {
    jpeg_read_scanlines(&state, &rows[state.output_scanline],
                        state.output_height - state.output_scanline);
  }
  jpeg_finish_decompress(&state);
  *pitch = pixels.pitch();
  return pixels.data();
}
