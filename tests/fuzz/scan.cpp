// The Huffman data of a sequential JPEG, through both decoders. The input is the file, and its
// checksum picks a crop. What `turbo_decoder` accepts must have libjpeg's own pixels.
#include "image/libjpeg.hpp"
#include "millrace/image/detail/crc32.hpp"
#include "millrace/turbo_decoder.hpp"
#include "target.hpp"

namespace fuzz {
namespace {

inputs scan_seeds() {
  mr::random_stream random{1};
  inputs seeds(24);
  for (std::string& seed : seeds) seed = test::random_jpeg(random, 36);
  return seeds;
}

void run_scan(std::string_view input) {
  const std::span<const std::byte> bytes = mr::detail::bytes_of_text(input);
  if (mr::detail::sniff_format(bytes) != mr::detail::image_format::jpeg) return;
  const mr::detail::jpeg::header header = mr::detail::jpeg::read_header(bytes);
  const mr::image_size size = header.info.size;
  if (header.progressive || header.arithmetic || size.area() > 10'000) return;

  mr::random_stream random{mr::detail::crc32(bytes)};
  const mr::rectangle whole{0, 0, size.width, size.height};
  mr::rectangle crop{random.below(size.width), random.below(size.height), 0, 0};
  crop.width = 1 + random.below(size.width - crop.left);
  crop.height = 1 + random.below(size.height - crop.top);
  mr::image all;
  mr::image part;
  try {
    const mr::image_view expected = mr::stb_decoder{}.decode(bytes, {whole}, all).pixels;
    require(test::agrees(mr::stb_decoder{}.decode(bytes, {crop}, part), crop, expected),
            "a crop is part of the whole");
  } catch (const mr::error& refusal) {
    require(*refusal.what() != '\0', "an error has a message");
  }

  const std::size_t shrink = std::size_t{1} << random.below(4);
  const mr::decoded_region found = mr::turbo_decoder{}.decode(bytes, {crop, shrink}, part);
  // There libjpeg's fast path starts again, and keeps coefficients from its first try.
  if (input.find(std::string_view{"\xFF\xFF\0", 3}) != std::string_view::npos) return;
  require(test::agrees(found, crop, test::read_by_libjpeg(bytes, shrink)),
          "a crop has libjpeg's pixels");
}

const bool added = add("scan", {scan_seeds, run_scan});

}  // namespace
}  // namespace fuzz
