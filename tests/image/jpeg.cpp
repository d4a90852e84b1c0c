#include "image/samples.hpp"

TEST_CASE("JPEGs of every sampling, scan order and colour space, CMYK too, decode as in Pillow") {
  if (test::samples_missing()) return;
  for (const auto& decode : test::decoders()) {
    for (const std::string& name : test::sample_names(".jpg")) {
      INFO(name, " with ", decode.describe());
      const std::string file = test::sample(name);
      CHECK(test::difference(decode(file), test::samples().take(name)).mean < 0.5);
      CHECK(test::difference(decode(file, {.channels = 1}), test::samples().take(name + ".grey"))
                .mean < 0.5);
    }
  }
}

TEST_CASE("a region of a JPEG has the very pixels of the whole decode") {
  if (test::samples_missing()) return;
  mr::random_stream random{1};
  mr::canvas picture;
  for (const auto& decode : test::decoders()) {
    for (const char* extension : {".jpg", ".exif"}) {
      for (const std::string& name : test::sample_names(extension)) {
        const std::string file = test::sample(name);
        const mr::image whole = decode(file);
        for (int trial = 0; trial < 100; ++trial) {
          const mr::rectangle block = test::random_block(whole.size(), random);
          INFO(name, ", ", block, " with ", decode.describe());
          picture.open(test::as_bytes(file), decode);
          picture.crop(block);
          REQUIRE(test::same_pixels(picture.pixels(), whole.view().part(block)));
        }
      }
    }
  }
}

TEST_CASE("a JPEG that is cut anywhere is an error, even if only its first pixel is wanted") {
  if (test::samples_missing()) return;
  mr::canvas picture;
  for (const auto& decode : test::decoders()) {
    for (const std::string& name : test::sample_names(".jpg")) {
      const std::string file = test::sample(name);
      for (std::size_t length = 3; length < file.size() - 2; ++length) {
        INFO(name, " cut to ", length, " of ", file.size(), " with ", decode.describe());
        test::check_error(mr::errc::corrupt, {"cut short"}, [&] {
          picture.open(test::as_bytes(file).first(length), decode);
          picture.crop({0, 0, 1, 1});
          picture.pixels();
        });
      }
    }
  }
}

TEST_CASE("verifying finds a JPEG whose data end early, although it has an end marker") {
  if (test::samples_missing()) return;
  const std::string whole = test::sample("sampled_2x2.jpg");
  const std::string holed = whole.substr(0, whole.size() - 100) + "\xFF\xD9";
  mr::canvas picture;
  for (const auto& codec : test::decoders()) {
    picture.open(test::as_bytes(whole), codec);
    CHECK_NOTHROW(picture.verify());
    picture.open(test::as_bytes(holed), codec);
    test::check_error(mr::errc::corrupt, {"cut short"}, [&] { picture.verify(); });
  }
}

TEST_CASE("a whole JPEG is read with no end marker, and with bytes after it") {
  if (test::samples_missing()) return;
  for (const auto& decode : test::decoders()) {
    for (const std::string& name : test::sample_names(".jpg")) {
      INFO(name, " with ", decode.describe());
      const std::string file = test::sample(name);
      const std::string unended = file.substr(0, file.size() - 2);
      const mr::image expected = decode(file);
      for (const std::string& variant :
           {unended, unended + "\xFF", unended + std::string(100, '\0'), file + "\xFF\xC0 junk",
            file + test::sample("grey.jpg")}) {
        CHECK(test::same_pixels(decode(variant), expected));
      }
    }
  }
}

TEST_CASE("Motion-JPEG and arithmetic coding give the right pixels, or say which decoder does") {
  if (test::samples_missing()) return;
  for (const auto& [name, kind] : {std::pair{"motion.turbo", "Motion-JPEG"},
                                   std::pair{"arithmetic.turbo", "arithmetic-coded"}}) {
    const std::string file = test::sample(name);
    for (const auto& decode : test::decoders()) {
      if (decode.turbo) {
        CHECK(test::difference(decode(file), test::samples().take(name)).mean < 0.5);
      } else {
        test::check_error(mr::errc::unsupported, {kind, "turbo_decoder"}, [&] { decode(file); });
      }
    }
  }
}
