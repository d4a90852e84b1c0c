// What Millrace itself reads of an image file: its format, header, EXIF data and structure, and the
// pixels of a PNM. Nothing here reaches stb_image.
#include "millrace/core/detail/text.hpp"
#include "millrace/image/detail/formats/bmp.hpp"
#include "millrace/image/detail/formats/gif.hpp"
#include "millrace/image/detail/formats/png_parts.hpp"
#include "millrace/image/detail/formats/pnm.hpp"
#include "millrace/image/detail/jpeg/frame_reader.hpp"
#include "millrace/image/detail/limits.hpp"
#include "millrace/image/stb_decoder.hpp"
#include "png_chunk.hpp"
#include "target.hpp"

namespace fuzz {
namespace {

using namespace std::string_literals;
namespace detail = mr::detail;

std::string segment(char code, const std::string& data) {
  return std::string{'\xFF', code} + big(static_cast<std::uint16_t>(data.size() + 2)) + data;
}

inputs image_seeds() {
  const std::string big_exif = "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0"s;
  const std::string little_exif = "II*\0\x08\0\0\0\x01\0\x12\x01\x04\0\x01\0\0\0\x03\0\0\0"s;
  const std::string frame = "\x08\0\x02\0\x03\x01\x01\x11\0"s;
  const std::string start = "\xFF\xD8" + segment('\xDB', '\0' + std::string(64, '\1'));
  const auto scan = [](const std::string& band) {
    return segment('\xDA', "\x01\x01\0"s + band) + "data\xFF\0\xFF\xD0"s;
  };
  return {start + segment('\xE1', "Exif\0\0"s + big_exif) + segment('\xC0', frame) +
              scan("\0\x3F\0"s) + "\xFF\xD9",
          start + segment('\xC2', frame) + scan("\0\0\0"s) + scan("\x01\x3F\0"s),
          std::string{detail::png::signature} + chunk("IHDR", big(3U) + big(2U) + "\x08\0\0\0\0"s) +
              chunk("eXIf", little_exif) + chunk("IEND", ""),
          "BM" + little(std::array{58, 0, 54, 40, 1, -1, 0x180001}) + std::string(28, '\0'),
          "BM" + little(std::array{30, 0, 26, 12, 0x10001, 0x180001, 0}),
          "GIF89a\x01\0\x01\0\x80\0\0rgbrgb!\xF9\x01x\0,\0\0\0\0\x01\0\x01\0\0\x02\x02L\x01\0;"s,
          "P5 2 1 255\nab",
          "P6\n# comment\n1 1\n1000\nrrggbb"};
}

void check_structure(std::span<const std::byte> bytes, mr::image_size size) {
  using enum detail::image_format;
  switch (detail::sniff_format(bytes)) {
    case jpeg: {
      detail::jpeg::frame frame;
      detail::jpeg::frame_reader::read(bytes, frame);
      break;
    }
    case png: detail::png::read_parts(bytes); break;
    case bmp:
      require(detail::bmp::read_header(detail::bmp::plain_file(bytes)).size == size,
              "a plain BMP has its size");
      break;
    case gif:
      require(detail::gif::read_first_frame(bytes).place.inside(size),
              "a GIF's first frame is on its screen");
      break;
    case pnm: {
      mr::image pixels;
      require(mr::image{detail::pnm::decode(bytes, UINT16_MAX, pixels).pixels}.size() == size,
              "a PNM has its size");
      break;
    }
    case webp:
    case tiff: break;  // Their own libraries read their structure.
    case other: require(false, "a file of no known format is refused");
  }
}

void run_image(std::string_view input) {
  const std::span<const std::byte> bytes = detail::bytes_of_text(input);
  const auto is_orientation = [](int code) { return code >= 1 && code <= 8; };
  try {
    require(is_orientation(detail::exif_orientation(bytes).value_or(1)),
            "EXIF data give an orientation");
  } catch (const mr::error&) {
    require(false, "broken EXIF data are no error");
  }
  const mr::image_info info = mr::stb_decoder{}.probe(bytes);
  require(is_orientation(info.orientation), "an image has an orientation");
  if (info.size.empty()) return;
  detail::check_pixels(info.size, mr::decode_options{}.max_pixels);
  check_structure(bytes, info.size);
}

const bool added = add("image", {image_seeds, run_image});

}  // namespace
}  // namespace fuzz
