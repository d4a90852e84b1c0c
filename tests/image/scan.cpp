#include "image/libjpeg.hpp"
#include "image/samples.hpp"
#include "millrace/image/detail/stb/private_copy.hpp"

namespace {

mr::image read_by_stb(const std::string& file, bool grey) {
  int width = 0;
  int height = 0;
  const std::unique_ptr<std::uint8_t, void (*)(void*)> pixels{
      mr::detail::stb::stbi_load_from_memory(reinterpret_cast<const std::uint8_t*>(file.data()),
                                             static_cast<int>(file.size()), &width, &height,
                                             nullptr, grey ? 1 : 4),
      std::free};
  REQUIRE(pixels != nullptr);
  mr::image whole{{static_cast<std::size_t>(width), static_cast<std::size_t>(height)},
                  grey ? mr::channel_order::gray : mr::channel_order::rgba};
  std::copy_n(pixels.get(), whole.values().size(), whole.values().begin());
  return whole;
}

/// Where the data of a file's only scan start.
std::size_t scan_start(const std::string& file) {
  const std::size_t header = file.rfind("\xFF\xDA");
  return header + 2 + static_cast<unsigned char>(file[header + 3]);
}

}  // namespace

TEST_CASE("any crop of a sequential JPEG has the pixels of libjpeg's and stb's own decoding") {
  mr::random_stream random{7};
  mr::image scratch;
  for (int trial = 0; trial < 400; ++trial) {
    const std::string file = test::random_jpeg(random, 100);
    const auto bytes = test::as_bytes(file);
    const mr::rectangle block = test::random_block(mr::stb_decoder{}.probe(bytes).size, random);
    const std::size_t shrink = std::size_t{1} << random.below(4);
    INFO("trial ", trial, ", ", block, ", shrunk by ", shrink);
    CHECK(test::agrees(mr::turbo_decoder{}.decode(bytes, {block, shrink}, scratch), block,
                       test::read_by_libjpeg(bytes, shrink)));
    const mr::decoded_region found = mr::stb_decoder{}.decode(bytes, {block}, scratch);
    CHECK(test::agrees(found, block, read_by_stb(file, found.pixels.channels() == 1)));
  }
}

TEST_CASE("a bad Huffman code or table, or a wrong restart marker, is an error in both decoders") {
  if (test::samples_missing()) return;
  using namespace std::string_literals;
  const std::string plain = test::sample("sampled_2x2.jpg");
  const std::size_t dc_table = plain.find("\xFF\xC4") + 5;
  std::string restarts = test::sample("restarts.jpg");
  restarts[restarts.find("\xFF\xD1", scan_start(restarts)) + 1] = '\xD2';
  const std::vector<std::pair<std::string, std::string_view>> files{
      {std::string{plain}.insert(scan_start(plain), "\xFF\0\xFF\0"s), "bad Huffman code"},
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
