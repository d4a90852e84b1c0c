#include "image/samples.hpp"

TEST_CASE("JPEGs of every sampling, scan order and colour space, CMYK too, decode as in Pillow") {
  if (test::samples_missing()) return;
  for (const auto& decode : test::decoders()) {
    for (const std::string& name : test::sample_names(".jpg")) {
      INFO(name, " with ", decode.describe());
      const std::string file = test::sample(name);
      const double slack = decode.kind == test::some_decoder::stb ? 0.5 : 0;
      CHECK(test::difference(decode(file), test::samples().take(name)).mean <= slack);
      CHECK(test::difference(decode(file, {.channels = 1}), test::samples().take(name + ".grey"))
                .mean <= slack);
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

TEST_CASE("arithmetic coding gives the right pixels, or says which decoder does") {
  if (test::samples_missing()) return;
  const std::string file = test::sample("arithmetic.turbo");
  for (const auto& decode : test::decoders()) {
    if (decode.kind == test::some_decoder::turbo) {
      CHECK(test::same_pixels(decode(file), test::samples().take("arithmetic.turbo")));
    } else {
      test::check_error(mr::errc::unsupported, {"arithmetic-coded", "`decoder=turbo`"},
                        [&] { decode(file); });
    }
  }
}

TEST_CASE("a progressive JPEG that lacks a scan in its middle is damaged") {
  if (test::samples_missing()) return;
  std::string file = test::sample("progressive.jpg");
  const std::size_t second = file.find("\xFF\xDA", file.find("\xFF\xDA") + 2);
  file.erase(second, file.find("\xFF\xC4", second) - second);
  for (const auto& decode : test::decoders()) {
    test::check_error(mr::errc::corrupt, {"out of order"}, [&] { decode(file); });
  }
}
