#include <cmath>

#include "image/samples.hpp"

namespace {

mr::image crop_and_shrink(const std::string& file, const mr::rectangle& block, mr::image_size size,
                          bool scaled) {
  const test::some_decoder codec{};
  mr::canvas picture;
  picture.open(test::as_bytes(file), codec, {.scaled_decoding = scaled});
  picture.crop(block);
  picture.resize(size);
  return picture.to_image();
}

}  // namespace

TEST_CASE("scaled decoding stays above 40 dB for any crop and orientation, and can be turned off") {
  using namespace std::string_literals;
  mr::random_stream random{5};
  double worst = 100;
  int changed = 0;
  for (const auto& entry : fs::recursive_directory_iterator{test::source_dir() / "examples/data"}) {
    if (entry.path().extension() != ".jpg") continue;
    for (char orientation = 1; orientation <= 8; ++orientation) {
      const std::string exif = "\xFF\xE1\0\036Exif\0\0MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0"s +
                               orientation + "\0\0"s;
      const std::string file = test::read(entry.path()).insert(2, exif);
      const mr::image whole = test::some_decoder{}(file);
      for (const std::size_t shrink : {2U, 4U, 8U}) {
        const std::size_t left = random.below(20);
        const std::size_t top = random.below(20);
        const mr::rectangle block{left, top, whole.size().width - left, whole.size().height - top};
        const mr::image_size size{block.width / shrink / 2, block.height / shrink / 2};
        const mr::image exact = mr::resize::exact(size)(whole.view().part(block));
        CHECK(test::same_pixels(crop_and_shrink(file, block, size, false), exact));
        const auto apart = test::difference(crop_and_shrink(file, block, size, true), exact);
        worst = std::min(worst, 10 * std::log10(255 * 255 / apart.mean_square));
        changed += apart.largest > 0 ? 1 : 0;
      }
    }
  }
  CHECK(worst > 40);
  CHECK(changed == 6 * 8 * 3);
}

TEST_CASE("a window of a scaled decode has the very pixels of the whole one") {
  if (test::samples_missing()) return;
  const test::some_decoder codec{};
  mr::random_stream random{6};
  mr::canvas picture;
  for (const char* extension : {".jpg", ".exif"}) {
    for (const std::string& name : test::sample_names(extension)) {
      const std::string file = test::sample(name);
      for (int trial = 0; trial < 30; ++trial) {
        const mr::image_size size{1 + random.below(13), 1 + random.below(13)};
        const mr::rectangle block = test::random_block(size, random);
        INFO(name, ", ", block, " of ", size);
        picture.open(test::as_bytes(file), codec);
        picture.resize(size);
        const mr::image whole = picture.to_image();
        picture.crop(block);
        REQUIRE(test::same_pixels(picture.pixels(), whole.view().part(block)));
      }
    }
  }
}
