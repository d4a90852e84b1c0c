// RGB pixels of a PNG through the default decoder and through libspng, for png.py to call. Each
// fills `out` with `box` (left, top, width, height), and returns whether it could.
#include <spng.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <millrace/image.hpp>
#include <vector>

namespace mr = millrace;

extern "C" bool by_millrace(const std::byte* file, std::size_t size, const std::size_t* box,
                            std::uint8_t* out) {
  static const mr::builtin_decoder codec;
  static mr::canvas picture;
  picture.open({file, size}, codec);
  picture.crop({box[0], box[1], box[2], box[3]});
  picture.write(out, mr::layout::hwc);
  return true;
}

/// It goes row by row, so that it too stops after a crop.
extern "C" bool by_libspng(const std::byte* file, std::size_t size, const std::size_t* box,
                           std::uint8_t* out) {
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> state{spng_ctx_new(0), spng_ctx_free};
  spng_ihdr header{};
  if (spng_set_png_buffer(state.get(), file, size) != 0 ||
      spng_get_ihdr(state.get(), &header) != 0 ||
      spng_decode_image(state.get(), nullptr, 0, SPNG_FMT_RGB8, SPNG_DECODE_PROGRESSIVE) != 0) {
    return false;
  }
  std::vector<std::uint8_t> row(std::size_t{3} * header.width);
  for (std::size_t y = 0; y < box[1] + box[3]; ++y) {
    const int status = spng_decode_row(state.get(), row.data(), row.size());
    if (status != 0 && status != SPNG_EOI) return false;
    if (y >= box[1]) out = std::copy_n(&row[3 * box[0]], 3 * box[2], out);
  }
  return true;
}
