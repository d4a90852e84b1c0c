#include <numeric>
#include "image/libjpeg.hpp"
#include "image/samples.hpp"
#include "millrace/image/detail/jpeg/color.hpp"

namespace {

/// Where the data of a file's only scan start.
std::size_t scan_start(const std::string& file) {
  const std::size_t header = file.rfind("\xFF\xDA");
  return header + 2 + static_cast<unsigned char>(file[header + 3]);
}

}  // namespace

TEST_CASE("any crop of any JPEG at any scale has libjpeg's pixels, with or without a seek index") {
  mr::image scratch;
  std::uint64_t seed = 0;
  test::on_each_isa([&] {
    mr::random_stream random{++seed};
    int indexed = 0;
    for (int trial = 0; trial < 300; ++trial) {
      const std::string file = test::random_jpeg(random, trial % 3 == 0 ? 20 : 200);
      const auto bytes = test::as_bytes(file);
      const std::vector<std::byte> index = mr::make_seek_index(bytes);
      indexed += index.empty() ? 0 : 1;
      const mr::image_size size = mr::builtin_decoder{}.probe(bytes).size;
      const std::size_t shrink = std::size_t{1} << (trial % 2 == 0 ? 0 : 1 + random.below(3));
      const mr::image expected = test::read_by_libjpeg(bytes, shrink);
      for (const mr::rectangle& block :
           {mr::rectangle{0, 0, size.width, size.height}, test::random_block(size, random)}) {
        INFO("trial ", trial, ", ", block, " of ", size, ", shrunk by ", shrink);
        const auto agrees = [&](const auto& codec, std::span<const std::byte> given) {
          return test::agrees(codec.decode(bytes, {block, shrink, false, given}, scratch), block,
                              expected);
        };
        CHECK(agrees(mr::builtin_decoder{}, {}));
        CHECK(agrees(mr::builtin_decoder{}, index));
        CHECK(agrees(mr::turbo_decoder{}, {}));
      }
    }
    CHECK(indexed > 30);
  });
}

TEST_CASE("every YCbCr colour becomes the RGB of JFIF's formulas") {
  std::array<std::array<std::uint8_t, 256>, 3> planes{};
  std::iota(planes[2].begin(), planes[2].end(), 0);
  const std::array<const std::uint8_t*, 3> rows{planes[0].data(), planes[1].data(),
                                                planes[2].data()};
  std::array<std::uint8_t, 4 * 256> found{};
  test::on_each_isa([&] {
    int wrong = 0;
    for (const int luma : {0, 128, 255}) {
      for (int cb = -128; cb < 128; ++cb) {
        planes[0].fill(static_cast<std::uint8_t>(luma));
        planes[1].fill(static_cast<std::uint8_t>(cb + 128));
        mr::detail::jpeg::join_components(mr::detail::jpeg::color_space::ycbcr, rows, 256,
                                          found.data());
        const std::uint8_t* pixel = found.data();
        for (int cr = -128; cr < 128; ++cr, ++pixel) {
          for (const int sum : {91881 * cr, -22554 * cb - 46802 * cr, 116130 * cb}) {
            wrong += *pixel++ == std::clamp(luma + ((sum + 32768) >> 16), 0, 255) ? 0 : 1;
          }
        }
      }
    }
    CHECK(wrong == 0);
  });
}

TEST_CASE("a bad Huffman code or table, or a wrong restart marker, is an error in every decoder") {
  if (test::samples_missing()) return;
  using namespace std::string_literals;
  const std::string plain = test::sample("sampled_2x2.jpg");
  const std::size_t dc_table = plain.find("\xFF\xC4") + 5;
  std::string restarts = test::sample("restarts.jpg");
  restarts[restarts.find("\xFF\xD1", scan_start(restarts)) + 1] = '\xD2';
  const std::vector<std::pair<std::string, std::string_view>> files{
      {std::string{plain}.insert(scan_start(plain), "\xFF\0\xFF\0"s), "Huffman code"},
      {std::string{plain}.replace(dc_table, 3, "\3\1\2"), "damaged"},
      {std::string{plain}.replace(dc_table + 16, 1, "\x10"), "Huffman table"},
      {restarts, "restart marker"}};
  for (const auto& decode : test::decoders()) {
    for (const auto& [file, cause] : files) {
      INFO(cause, " with ", decode.describe());
      const mr::image before = decode(plain);
      test::check_error(mr::errc::corrupt, {cause}, [&, &damaged = file] { decode(damaged); });
      CHECK(test::same_pixels(decode(plain), before));
    }
  }
}

TEST_CASE("padding before a restart marker is passed over, and other bytes there are damage") {
  if (test::samples_missing()) return;
  const std::string file = test::sample("restarts.jpg");
  const std::size_t marker = file.find("\xFF\xD1", scan_start(file));
  for (const auto& decode : test::decoders()) {
    for (const std::string& padding : {std::string{"\xFF\xFF"}, std::string(30, '\0')}) {
      CHECK(test::same_pixels(decode(std::string{file}.insert(marker, padding)), decode(file)));
    }
    test::check_error(mr::errc::corrupt, {"left over"}, [&] {
      decode(std::string{file}.insert(marker, "more junk than one refill takes"));
    });
  }
}

TEST_CASE("a fill byte before a stuffed 0xFF changes no pixel") {
  mr::random_stream random{3};
  std::string file;
  std::size_t stuffed = std::string::npos;
  while (stuffed == std::string::npos) {
    file = test::random_jpeg(random, 100);
    stuffed = file.find(std::string_view{"\xFF\0", 2}, scan_start(file));
  }
  for (const auto& decode : test::decoders()) {
    CHECK(test::same_pixels(decode(std::string{file}.insert(stuffed, "\xFF")), decode(file)));
  }
}
