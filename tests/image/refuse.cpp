#include <optional>

#include "image/samples.hpp"
#include "millrace/image/detail/formats/png_writer.hpp"
#include "support/guarded.hpp"

TEST_CASE("a file that is no readable image is refused by its name and by what it really is") {
  if (test::samples_missing()) return;
  using namespace std::string_literals;
  std::string twelve_bit = test::sample("grey.jpg");
  twelve_bit[twelve_bit.find("\xFF\xC0") + 4] = 12;
  std::string run_length = test::sample("P.bmp");
  run_length[30] = 1;
  const std::vector<std::pair<std::string, std::string_view>> files{
#ifndef MILLRACE_WITH_WEBP
      {"RIFF\x24\0\0\0WEBPVP8 "s,
       "WebP image, which Millrace decodes when built with MILLRACE_WITH_WEBP"},
#endif
#ifndef MILLRACE_WITH_TIFF
      {test::sample("tiff.bad"),
       "TIFF image, which Millrace decodes when built with MILLRACE_WITH_TIFF"},
#endif
      {"\0\0\0\030ftypheic\0\0\0\0mif1heic"s, "HEIC"},
      {"\0\0\0\034ftypavif\0\0\0\0avifmif1"s, "AVIF"},
      {"\0\0\0\034ftypmif1\0\0\0\0mif1avif"s, "AVIF"},
      {twelve_bit, "12-bit JPEG"},
      {run_length, "compressed BMP"},
      {test::sample("P.bmp").replace(28, 1, "\x02"), "BMP of 2 bits"},
      {"\n<!DOCTYPE HTML><title>404</title>", "HTML page"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {"BMW cars, sorted by the year in which they were made\n", "text"},
      {"P6 is a road in the north\n", "damaged"},
      {"\1\2\3", "unknown format"},
      {"", "empty"}};
  const test::scratch_folder folder;
  for (const auto& codec : test::decoders()) {
    for (const auto& [contents, kind] : files) {
      test::write(folder / "photo.jpg", contents);
      const bool broken = kind == "empty" || kind == "damaged";
      test::check_error(broken ? mr::errc::corrupt : mr::errc::unsupported, {"photo.jpg", kind},
                        [&] { return mr::read_image(folder / "photo.jpg", {}, codec); });
    }
  }
}

TEST_CASE("a PNG with any bit of its chunks flipped is an error") {
  if (test::samples_missing()) return;
  const std::string file = test::sample("deep.png");
  for (std::size_t bit = 64; bit < (file.size() - 12) * 8; ++bit) {
    std::string flipped = file;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ 1 << bit % 8);
    INFO("bit ", bit);
    test::check_error(mr::errc::corrupt, {"the PNG is "}, [&] { test::some_decoder{}(flipped); });
  }
}

TEST_CASE("a PNG, BMP, GIF or PNM that is cut short is an error") {
  if (test::samples_missing()) return;
  for (const char* name : {"P.png", "RGB.bmp", "1.bmp", "transparent.gif", "white_1023.pnm"}) {
    const std::string file = test::sample(name);
    for (std::size_t length = 18; length < file.size() - 3; length += 7) {
      INFO(name, " cut to ", length);
      test::check_error(mr::errc::corrupt, {"cut short"},
                        [&] { test::some_decoder{}(file.substr(0, length)); });
    }
  }
}

TEST_CASE("a header that claims 60000x60000 is refused on opening, with the limit named") {
  if (test::samples_missing()) return;
  std::string jpeg = test::sample("grey.jpg");
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xEA\x60\xEA\x60");
  std::string bmp = test::sample("RGB.bmp");
  bmp.replace(18, 2, "\x60\xEA").replace(22, 2, "\x60\xEA");
  mr::canvas picture;
  for (const auto& codec : test::decoders()) {
    for (const std::string& file :
         {jpeg, bmp, test::sample("huge.bad"), std::string{"P6 60000 60000 255\n"},
          std::string{"GIF89a\x60\xEA\x60\xEA"}}) {
      test::check_error(mr::errc::limit_exceeded, {"60000x60000", "268435456", "max_pixels"},
                        [&] { picture.open(test::as_bytes(file), codec); });
    }
    CHECK_NOTHROW(codec(test::sample("grey.jpg"), {.max_pixels = 3975}));
    test::check_error(mr::errc::limit_exceeded, {"75x53", "3974"},
                      [&] { codec(test::sample("grey.jpg"), {.max_pixels = 3974}); });
  }
}

TEST_CASE("a PNG past the limit on a side is too large, not damaged") {
  mr::image strip{{(1U << 24U) + 1, 1}, mr::channel_order::gray};
  std::ranges::fill(strip.values(), 0);
  const std::vector<std::byte> file = mr::detail::png::encoder::encode(strip);
  test::check_error(mr::errc::limit_exceeded, {"16777216 pixels a side"},
                    [&] { return mr::decode_image(file); });
}

#ifdef TEST_TURBO
TEST_CASE("an arithmetic-coded JPEG with a bad code is an error, not made-up pixels") {
  if (test::samples_missing()) return;
  std::string file = test::sample("arithmetic.turbo");
  file.resize(file.find("\xFF\xDA") + 14);
  for (int i = 0; i < 100; ++i) file.append("\xFF\0", 2);
  test::check_error(mr::errc::corrupt, {"bad arithmetic code"},
                    [&] { test::some_decoder{test::some_decoder::turbo}(file + "\xFF\xD9"); });
}
#endif

TEST_CASE("a small PNG cannot inflate far beyond its pixels") {
  if (test::samples_missing()) return;
  test::check_error(mr::errc::corrupt, {"more data than its pixels need"},
                    [] { test::some_decoder{}(test::sample("bomb.bad")); });
}

TEST_CASE("a file with damaged bytes gives an error or repeatable pixels, and is not overrun") {
  if (test::samples_missing()) return;
  mr::random_stream random{2};
  for (const char* extension : {".jpg", ".turbo", ".bmp", ".gif", ".pnm"}) {
    for (const std::string& name : test::sample_names(extension)) {
      const std::string file = test::sample(name);
      const test::guarded<char> copy{file.size(), test::guard::after};
      for (int trial = 0; trial < 100; ++trial) {
        std::copy(file.begin(), file.end(), copy.data());
        const std::size_t reach = std::min<std::size_t>(file.size(), 16U << random.below(10));
        copy.data()[random.below(reach)] = static_cast<char>(random.next());
        for (const auto& decode : test::decoders()) {
          INFO(name, ", trial ", trial, " with ", decode.describe());
          std::optional<mr::image> first;
          try {
            first = decode({copy.data(), file.size()}, {.max_pixels = 100'000});
          } catch (const mr::error& failure) {
            const std::string message = failure.what();
            INFO(message);
            // The byte may have made it another format or variant, or a far larger image.
            switch (failure.code()) {
              case mr::errc::unsupported: CHECK(message.starts_with("the file is ")); break;
              case mr::errc::limit_exceeded:
                CHECK(message.find("over the limit of 100000") != std::string::npos);
                break;
              default:
                CHECK(failure.code() == mr::errc::corrupt);
                CHECK((message.find(" is damaged: ") != std::string::npos ||
                       message.find(" is cut short") != std::string::npos ||
                       message.starts_with("the image has no pixels")));
            }
            continue;
          }
          decode(test::sample("cmyk.jpg"));  // Leaves other bytes in the memory that is reused.
          CHECK(test::same_pixels(decode({copy.data(), file.size()}), *first));
        }
      }
    }
  }
}

TEST_CASE("a 12-bit scan in a 16-bit file is refused until its white is given") {
  using namespace std::string_literals;
  const std::string scan = "P5 3 1 65535\n\x00\x00\x08\x00\x0F\xFF"s;  // 0, 2048 and 4095.
  const auto levels = [&](std::optional<std::uint16_t> white) {
    const mr::image grey =
        mr::decode_image(std::as_bytes(std::span{scan}), {.channels = 1, .max_value = white});
    return std::vector<int>(grey.values().begin(), grey.values().end());
  };
  test::check_error(mr::errc::mismatch, {"no value over 4095", "max_value"}, [&] { levels({}); });
  test::check_error(mr::errc::mismatch, {"the value 4095", "1023"}, [&] { levels(1023); });
  test::check_error(mr::errc::invalid_argument, {"max_value"}, [&] { levels(0); });
  CHECK(levels(4095) == std::vector{0, 128, 255});
  CHECK(levels(65535) == std::vector{0, 8, 16});
}
