// Masks in PNG files. The input's parts are the header's data, the rows with their filter bytes,
// and further chunks, each its name and data. The file is made of those, with right checksums.
#include "millrace/image/mask.hpp"

#include "millrace/cache/detail/folder.hpp"
#include "millrace/image/detail/formats/png.hpp"
#include "png_chunk.hpp"

namespace fuzz {
namespace {

inputs mask_seeds() {
  using namespace std::string_literals;
  const auto header = [](char depth, char color_type, char interlace = 0) {
    return big(2U) + big(2U) + std::string{depth, color_type, 0, 0, interlace};
  };
  return {joined({header(8, 0), "\0ab\1cd"s}), joined({header(8, 0, 1), "\0a\0b\0cd"s}),
          joined({header(16, 4), "\0abxxcdxx\2abxxcdxx"s}),
          joined({header(8, 2), "\0aaabbb\4cccddd"s}),
          joined({header(2, 3), "\0\x60\0\x10"s, "PLTErgbrgbrgb", "tRNS\1",
                  "eXIfMM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0"s})};
}

/// A zlib stream of one stored block.
std::string stored_stream(std::string_view bytes) {
  bytes = bytes.substr(0, UINT16_MAX);
  constexpr std::uint32_t adler_modulus = 65521;
  std::uint32_t low = 1;
  std::uint32_t high = 0;
  for (const char byte : bytes) {
    low = (low + static_cast<std::uint8_t>(byte)) % adler_modulus;
    high = (high + low) % adler_modulus;
  }
  const auto size = static_cast<std::uint16_t>(bytes.size());
  return "\x78\x01\x01" + little(size) + little(static_cast<std::uint16_t>(~size)) +
         std::string{bytes} + big(high << 16U | low);
}

void run_mask(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  std::string file = std::string{mr::detail::png::signature} + chunk("IHDR", std::string{parts[0]});
  for (std::size_t at = 2; at < parts.size(); ++at) {
    if (parts[at].size() < 4) continue;
    file += chunk(std::string{parts[at].substr(0, 4)}, std::string{parts[at].substr(4)});
  }
  file += chunk("IDAT", stored_stream(parts.size() > 1 ? parts[1] : "")) + chunk("IEND", "");

  mr::index_mask mask;
  mr::decode_mask(mr::detail::bytes_of_text(file), mask, {.max_pixels = 1 << 16});
  require(!mask.size.empty() && mask.values.size() == mask.size.area(), "each pixel has an index");
  for (const std::uint16_t index : mask.values) {
    require(index <= mask.ignored(), "an index fits the mask's bits");
  }
  for (const std::vector<std::byte>& written : {mr::encode_mask(mask), mr::compress_mask(mask)}) {
    mr::index_mask back;
    require(!mr::detail::failure_of([&] { mr::decode_mask(written, back); }) && back == mask,
            "a mask that is written comes back");
  }
}

const bool mask_added = add("mask", {mask_seeds, run_mask});

}  // namespace
}  // namespace fuzz
