// With MILLRACE_WITH_PNG the default decoder is libpng, and stb_image is its peer.
#include "image/samples.hpp"
#include "millrace/image/detail/formats/png_mask.hpp"
#include "millrace/image/detail/formats/png_writer.hpp"
#include "millrace/image/detail/stb/whole.hpp"

namespace {

template <class Check>
void for_each_png(const fs::path& extension, const Check& check) {
  if (test::pillow::missing()) return;
  static const auto folder = [] {
    auto made = std::make_unique<test::pillow>();
    made->run(test::read(test::source_dir() / "tests/image/make_pngs.py"));
    return made;
  }();
  std::size_t count = 0;
  for (const auto& entry : fs::directory_iterator{folder->path()}) {
    if (entry.path().extension() != extension) continue;
    INFO(entry.path().filename());
    check(test::as_bytes(test::read(entry.path())));
    ++count;
  }
  CHECK(count > 10);
}

}  // namespace

TEST_CASE("a PNG of any layout has stb_image's pixels, whole or cropped") {
  const mr::builtin_decoder codec;
  mr::canvas picture;
  for_each_png(".png", [&](std::span<const std::byte> file) {
    const mr::decode_options options{.max_value = 65535};
    const mr::image expected = mr::decode_image(file, options, mr::stb_decoder{});
    CHECK(test::same_pixels(mr::decode_image(file, options), expected));
    mr::random_stream random{file.size()};
    for (int trial = 0; trial < 5; ++trial) {
      const mr::rectangle block = test::random_block(expected.size(), random);
      picture.open(file, codec, options);
      picture.crop(block);
      CHECK(test::same_pixels(picture.to_image(), expected.view().part(block)));
    }
  });
}

TEST_CASE("a PNG of any layout gives the mask or the refusal that stb_image gives") {
  for_each_png(".png", [](std::span<const std::byte> file) {
    const auto outcome = [](const auto& decode) {
      std::pair<mr::index_mask, std::string> found;
      try {
        decode(found.first);
      } catch (const mr::error& failure) {
        found.second = failure.what();
      }
      return found;
    };
    const auto by_stb = outcome([&](mr::index_mask& into) {
      mr::detail::png::decode_mask(file, into, {}, mr::detail::stb::png_reader);
    });
    CHECK(outcome([&](mr::index_mask& into) { mr::decode_mask(file, into); }) == by_stb);
  });
}

TEST_CASE("a damaged PNG with right checksums is refused whole, and in a crop that checks all") {
  mr::canvas picture;
  for_each_png(".bad", [&](std::span<const std::byte> file) {
    for (const auto& codec : test::decoders()) {
      test::check_error(mr::errc::corrupt, {"the PNG is damaged"},
                        [&] { return mr::decode_image(file, {}, codec); });
      test::check_error(mr::errc::corrupt, {"the PNG is damaged"}, [&] {
        picture.open(file, codec, {.check_all = true});
        picture.crop({0, 0, 1, 1});
        return picture.to_image();
      });
    }
  });
}

#ifdef MILLRACE_WITH_PNG
TEST_CASE("a PNG's crop is decoded without the rows below it") {
  const mr::image tall = test::noise_image({100, 2000});
  std::vector<std::byte> file = mr::detail::png::encoder::encode(tall);
  // Without the chunks of its last rows, it is whole only as far as checksums can tell.
  const std::size_t row_chunk_bytes = 12 + 5 + 1 + 5 + tall.view().row_bytes();
  const auto rows_end = file.end() - 12 - (12 + 9);
  file.erase(rows_end - static_cast<std::ptrdiff_t>(500 * row_chunk_bytes), rows_end);
  const mr::builtin_decoder codec;
  const mr::rectangle block{10, 20, 30, 40};
  mr::canvas picture;
  picture.open(file, codec);
  picture.crop(block);
  CHECK(test::same_pixels(picture.to_image(), tall.view().part(block)));
  test::check_error(mr::errc::corrupt, {"too little data"}, [&] { return mr::decode_image(file); });
}
#endif
