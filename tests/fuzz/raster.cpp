// A .npy or a TIFF as a raster, and then a few operations on what was read.
#include "millrace/core/detail/npy_file.hpp"
#include "millrace/image.hpp"
#include "millrace/image/detail/formats/npy.hpp"
#include "target.hpp"

namespace fuzz {
namespace {

/// One uncompressed page of 3x2 pixels, each of two samples.
[[maybe_unused]] std::string banded_tiff(std::uint32_t bits, std::uint32_t format) {
  const std::uint32_t bytes = 2 * ((6 * bits + 7) / 8);
  const std::vector<std::array<std::uint32_t, 2>> tags{{256, 3}, {257, 2},     {258, bits},
                                                       {262, 1}, {273, 8},     {274, 6},
                                                       {277, 2}, {279, bytes}, {339, format}};
  std::string file = std::string{"II*\0", 4} + little(8 + bytes) + std::string(bytes, '\1') +
                     little(static_cast<std::uint16_t>(tags.size()));
  for (const auto& [tag, value] : tags) file += little(std::array{tag | 3U << 16U, 1U, value});
  return file + little(0U);
}

inputs raster_seeds() {
  const auto npy = [](const char* type, const std::vector<std::size_t>& shape, std::size_t bytes) {
    return mr::detail::npy_preamble(type, shape) + std::string(bytes, '\0');
  };
  inputs seeds{npy("<u2", {2, 5, 6}, 120), npy("<f8", {5, 6, 1}, 240), npy("|u1", {3, 4}, 12)};
#ifdef MILLRACE_WITH_TIFF
  seeds.insert(seeds.end(),
               {banded_tiff(16, 1), banded_tiff(12, 1), banded_tiff(32, 3), banded_tiff(16, 2)});
#endif
  return seeds;
}

void run_raster(std::string_view input) {
  const std::span<const std::byte> bytes = mr::detail::bytes_of_text(input);
  if (!mr::detail::is_npy(bytes) &&
      mr::detail::sniff_format(bytes) != mr::detail::image_format::tiff)
    return;
  mr::raster scratch;
  const mr::raster_view planes = mr::decode_raster(bytes, scratch, {{.max_pixels = 4096}});
  const std::vector<std::byte> file = mr::encode_raster(planes);
  mr::raster unused;
  require(mr::encode_raster(mr::decode_raster(file, unused, {.layout = mr::layout::chw})) == file,
          "an encoded raster decodes to itself");
  mr::canvas picture;
  picture.open(planes);
  picture.flip_horizontally();
  picture.resize({3, 2});
  require(picture.planes().channels == planes.channels, "a raster keeps its channels");
}

const bool added_raster = add("raster", {raster_seeds, run_raster});

}  // namespace
}  // namespace fuzz
