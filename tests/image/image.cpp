#include "image/samples.hpp"
#include "millrace/image/detail/crc32.hpp"

TEST_CASE("a view reaches its pixels through its pitch, and refuses what lies outside") {
  std::vector<std::uint8_t> memory(100);
  const mr::mutable_image_view view{memory.data(), {4, 5}, mr::channel_order::bgra, 20};
  CHECK(view.at(2, 3) == &memory[68]);
  CHECK(view.part({1, 2, 3, 3}).at(1, 1) == &memory[68]);
  CHECK(view.row(1).size() == 16);
  test::check_error(mr::errc::invalid_argument, {"4x3 at (1, 2)", "4x5"}, [&] {
    return view.part({1, 2, 4, 3});
  });
  test::check_error(mr::errc::invalid_argument, {"pitch of 11", "12 bytes"}, [&] {
    return mr::image_view{memory.data(), {4, 5}, mr::channel_order::rgb, 11};
  });
}

TEST_CASE("a copy of an image has its own pixels") {
  mr::image original = test::noise_image({5, 4});
  const mr::image copy = original;
  CHECK(test::same_pixels(copy, original));
  original.values()[0] ^= 1U;
  CHECK_FALSE(test::same_pixels(copy, original));
}

TEST_CASE("Pillow reads back the PNG that we write") {
  if (test::pillow::missing()) return;
  const test::pillow python;
  const mr::image wide = test::noise_image({30000, 2});  // A row outgrows a deflate block.
  const mr::image grey = test::noise_image({7, 9}, mr::channel_order::gray);
  mr::write_png(python / "wide.png", wide);
  mr::write_png(python / "grey.png", grey);
  python.run(R"(
for name in ['wide', 'grey']:
    Image.open(f'{name}.png').verify()
    give(name, Image.open(f'{name}.png'))
)");
  CHECK(test::same_pixels(python.take("wide"), wide));
  CHECK(test::same_pixels(python.take("grey"), grey));
}

TEST_CASE("CRC-32 gives the standard check value, whole or in pieces") {
  using mr::detail::crc32;
  CHECK(crc32(test::as_bytes("123456789")) == 0xCBF43926U);
  CHECK(crc32(test::as_bytes("456789"), crc32(test::as_bytes("123"))) == 0xCBF43926U);
}
