#include "image/samples.hpp"
#ifdef TEST_TURBO
#include "millrace/turbo_encoder.hpp"
#endif

namespace {

template <class Check>
void for_each_encoder(const Check& check) {
  check(mr::stb_encoder{});
#ifdef TEST_TURBO
  check(mr::turbo_encoder{});
#endif
}

}  // namespace

TEST_CASE("an encoder loses less at a higher quality, and writes more") {
  const mr::image photo = mr::resize{97, 61}(mr::read_image(test::cat_photo()));
  for_each_encoder([&](const auto& codec) {
    const std::vector<std::byte> coarse = codec.encode(photo, 30);
    const std::vector<std::byte> fine = codec.encode(photo, 95);
    CHECK(2 * coarse.size() < fine.size());
    CHECK(test::difference(mr::decode_image(fine), photo).mean < 3);
    CHECK(test::difference(mr::decode_image(coarse), photo).mean > 3);
  });
}

TEST_CASE("an encoder reads any channel order and row pitch") {
  using enum mr::channel_order;
  for_each_encoder([&](const auto& codec) {
    for (const mr::channel_order order : {gray, rgb, bgr, rgba, bgra}) {
      const mr::image whole = test::noise_image({40, 30}, order);
      const mr::image_view part = whole.view().part({3, 2, 21, 17});
      mr::canvas plain;
      plain.open(part, order == gray ? 1 : 3);
      CHECK(codec.encode(part, 80) == codec.encode(plain.to_image(), 80));
    }
  });
}

TEST_CASE("an encoder refuses what a JPEG cannot be") {
  for_each_encoder([&](const auto& codec) {
    const mr::image strip = test::noise_image({65501, 1}, mr::channel_order::gray);
    test::check_error(mr::errc::limit_exceeded, {"65500"}, [&] { return codec.encode(strip, 90); });
    const mr::image_view widest = strip.view().part({0, 0, 65500, 1});
    CHECK(mr::decode_image(codec.encode(widest, 90)).size() == widest.size());
    for (const int quality : {0, 101}) {
      test::check_error(mr::errc::invalid_argument, {"1 to 100"},
                        [&] { return codec.encode(widest, quality); });
    }
  });
}

TEST_CASE("Pillow reads a compressed mask of 8 or 16 bits as it was given") {
  if (test::pillow::missing()) return;
  const test::pillow folder;
  for (const std::size_t bits : {8U, 16U}) {
    mr::index_mask mask{.size = {200, 100}, .bits = bits};
    for (std::size_t at = 0; at < mask.size.area(); ++at)
      mask.values.push_back(static_cast<std::uint16_t>(at % 200 / 50 * (bits == 8 ? 85 : 21000)));
    const std::vector<std::byte> file = mr::compress_mask(mask);
    CHECK(20 * file.size() < mask.size.area());
    test::write(folder / mr::detail::concat(bits, ".png"), mr::detail::characters_of(file));
    CHECK(mr::read_mask(folder / mr::detail::concat(bits, ".png")) == mask);
  }
  folder.run(R"(
for name, step in (('8.png', 85), ('16.png', 21000)):
    assert (np.asarray(Image.open(name)) == np.arange(200) // 50 * step).all()
)");
}
