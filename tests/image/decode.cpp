#include <map>
#include <set>

#include "image/samples.hpp"

TEST_CASE("lossless files of every colour type give Pillow's pixels in the channels asked for") {
  if (test::samples_missing()) return;
  for (const auto& decode : test::decoders()) {
    for (const char* extension : {".png", ".bmp", ".gif", ".pnm"}) {
      for (const std::string& name : test::sample_names(extension)) {
        INFO(name);
        const std::string file = test::sample(name);
        CHECK(test::same_pixels(decode(file), test::samples().take(name)));
        CHECK(
            test::same_pixels(decode(file, {.channels = 1}), test::samples().take(name + ".grey")));
      }
    }
  }
}

TEST_CASE("a PNG named .JPEG is read by its content") {
  if (test::samples_missing()) return;
  for (const auto& codec : test::decoders()) {
    CHECK(test::same_pixels(mr::read_image(test::samples() / "really_png.JPEG", {}, codec),
                            test::samples().take("really_png.JPEG")));
  }
}

TEST_CASE("EXIF orientation is applied in either byte order, and an invalid one means upright") {
  if (test::samples_missing()) return;
  for (const auto& decode : test::decoders()) {
    const mr::image stored = decode(test::sample("big_1.exif"));
    for (const std::string& name : test::sample_names(".exif")) {
      INFO(name);
      const std::string file = test::sample(name);
      CHECK(test::difference(decode(file), test::samples().take(name)).mean < 1);
      CHECK(test::same_pixels(decode(file, {.apply_orientation = false}), stored));
    }
  }
}

TEST_CASE("the shared images decode as in Pillow, or are refused by their real format") {
  if (test::missing(test::shared_data("images")) || test::pillow::missing()) return;
  const test::pillow python;
  fs::create_directory_symlink(fs::absolute(test::shared_data("images")), python / "images");
  // Pillow clips 16-bit grey, and does not read CgBI, whose picture is in the suite as well.
  python.run(R"(
from pathlib import Path
from PIL import ImageOps
for path in Path('images').glob('*/*'):
    if path.suffix in ['.png', '.jpg', '.mpo', '.bmp', '.ppm', '.pgm'] and path.stem != 'monkey12':
        image = Image.open('images/pngsuite/z06n2c08.png' if 'iphone' in path.name else path)
        if image.mode.startswith('I'):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image.info.pop('transparency', None)
        give(path.name, ImageOps.exif_transpose(image).convert('RGB'))
)");
  std::map<std::string, std::string_view> refused{{"monkey12.jpg", "12-bit JPEG"},
                                                  {"simple-rgb.webp", "WebP"},
                                                  {"testimgari.jpg", "arithmetic-coded JPEG"}};
#ifdef MILLRACE_WITH_WEBP
  refused.erase("simple-rgb.webp");
#endif
  for (const auto& codec : test::decoders()) {
    if (codec.kind == test::some_decoder::turbo) refused.erase("testimgari.jpg");
    std::size_t decoded = 0;
    for (const auto& entry : fs::recursive_directory_iterator{test::shared_data("images")}) {
      const std::string name = entry.path().filename();
      INFO(name, " with ", codec.describe());
      const auto read = [&] { return mr::read_image(entry.path(), {}, codec); };
      if (refused.contains(name)) {
        test::check_error(mr::errc::unsupported, {name, refused[name]}, read);
      } else if (fs::exists(python / (name + ".pixels"))) {
        const auto apart = test::difference(read(), python.take(name));
        CHECK(apart.mean < 1);
        if (codec.kind != test::some_decoder::stb ||
            !(name.ends_with(".jpg") || name.ends_with(".mpo"))) {
          CHECK(apart.largest <= (name == "monkey16.pgm" ? 1 : 0));
        }
        ++decoded;
      }
    }
    CHECK(decoded > 180);
  }
}

TEST_CASE("each decoder has an identity of its own") {
  std::set<std::string> names;
  for (const auto& codec : test::decoders()) names.insert(codec.describe());
  CHECK(names.size() == test::decoders().size());
}

namespace {

/// A format from outside the library: width, height and orientation, then BGR pixels.
struct tiny_decoder {
  std::size_t rows_withheld = 0;
  mutable std::vector<mr::decode_request> requests{};

  [[nodiscard]] mr::image_info probe(std::span<const std::byte> bytes) const {
    return {{std::to_integer<std::size_t>(bytes[0]), std::to_integer<std::size_t>(bytes[1])},
            std::to_integer<int>(bytes[2])};
  }
  mr::decoded_region decode(std::span<const std::byte> bytes, const mr::decode_request& request,
                            mr::image& /*scratch*/) const {
    requests.push_back(request);
    const auto [width, height] = probe(bytes).size;
    return {{reinterpret_cast<const std::uint8_t*>(&bytes[3]),
             {width, height - rows_withheld},
             mr::channel_order::bgr}};
  }
  [[nodiscard]] std::string describe() const { return "tiny 1"; }
};

static_assert(mr::decoder<tiny_decoder> && !mr::decoder<int>);

}  // namespace

TEST_CASE("a user's decoder gets orientation, channel order and a check of what it returns") {
  const std::string file{2, 1, 6, 1, 2, 3, 4, 5, 6};
  const mr::image pixels = mr::decode_image(test::as_bytes(file), {}, tiny_decoder{});
  CHECK(pixels.size() == mr::image_size{1, 2});
  CHECK(std::ranges::equal(pixels.values(), std::array{3, 2, 1, 6, 5, 4}));
  test::check_error(mr::errc::mismatch, {"decoder", "does not cover"}, [&] {
    return mr::decode_image(test::as_bytes(file), {}, tiny_decoder{.rows_withheld = 1});
  });
}

TEST_CASE("the decoder is asked once, for the crop alone, at no less than twice the target size") {
  const std::string file = std::string{120, 120, 1} + std::string(std::size_t{120} * 120 * 3, 'x');
  const auto request_for = [&](mr::image_size size, const mr::decode_options& options) {
    const tiny_decoder codec;
    mr::canvas picture;
    picture.open(test::as_bytes(file), codec, options);
    picture.flip_horizontally();
    picture.crop({10, 20, 80, 64});
    picture.resize(size);
    CHECK(codec.requests.empty());
    CHECK(picture.pixels().size() == size);
    REQUIRE(codec.requests.size() == 1);
    return codec.requests[0];
  };
  CHECK(request_for(8, {}).region == mr::rectangle{30, 20, 80, 64});
  CHECK(request_for(8, {}).max_shrink == 4);
  CHECK(request_for({8, 17}, {}).max_shrink == 1);
  CHECK(request_for(8, {.scaled_decoding = false}).max_shrink == 1);
}
