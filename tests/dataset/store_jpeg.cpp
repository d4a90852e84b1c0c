#include "dataset/photos.hpp"
#include "support/images.hpp"

namespace {

/// Writes every image at a quality of 1.
struct coarsest_encoder {
  [[nodiscard]] std::vector<std::byte> encode(const mr::image_view& pixels, int) const {
    return mr::stb_encoder{}.encode(pixels, 1);
  }
  [[nodiscard]] std::string describe() const { return "coarsest"; }
};

struct jpeg_fixture : photo_fixture {
  jpeg_fixture() {
    root = folder / "jpegs";
    test::write(root / "a.jpg", mr::detail::characters_of(jpeg));
    options = {.store = mr::store_as::jpeg};
  }

  static std::vector<std::byte> first_image(const mr::any_source& data) {
    mr::read_buffer buffer;
    const mr::stored_image stored = data.read(0, buffer)["image"].image();
    const std::vector<std::byte> index = mr::make_seek_index(stored.bytes);
    CHECK_FALSE(index.empty());
    CHECK(std::ranges::equal(stored.seek_index, index));
    return {stored.bytes.begin(), stored.bytes.end()};
  }

  std::vector<std::byte> jpeg = mr::stb_encoder{}.encode(test::noise_image({320, 240}), 95);
};

}  // namespace

TEST_CASE_FIXTURE(jpeg_fixture, "a JPEG that no option changes keeps its bytes") {
  SUBCASE("with no option") {}
  SUBCASE("under the size") { options.resize = mr::resize::longer_side(500, {.enlarge = false}); }
  SUBCASE("at the size") { options.resize = mr::resize::pad_to_fit({320, 240}); }
  SUBCASE("with no orientation to ignore") { options.decoding.apply_orientation = false; }
  CHECK(first_image(run()) == jpeg);
  CHECK(run().report().source_bytes == jpeg.size());
  test::write(root / "b.jpg", mr::detail::characters_of(jpeg));
  CHECK(first_image(run()) == jpeg);  // From its result in the cache.
}

TEST_CASE_FIXTURE(jpeg_fixture, "a changed image is the encoder's JPEG of its raw pixels") {
  SUBCASE("resized") { options.resize = mr::resize::longer_side(200); }
  SUBCASE("padded") { options.resize = mr::resize::pad_to_fit({320, 320}); }
  SUBCASE("in grey") { options.decoding.channels = 1; }
  SUBCASE("by a step") {
    options.steps = {{mr::cache_key{"dot"}, [](mr::canvas& on) { *on.pixels().data() = 0; }}};
  }
  mr::canvas picture;
  const mr::builtin_decoder codec;
  picture.open(jpeg, codec, options.decoding);
  if (options.resize) (*options.resize)(picture);
  for (const mr::preprocessing_step& step : options.steps) step.apply(picture);
  const mr::image pixels = picture.to_image();

  CHECK(first_image(run()) == mr::stb_encoder{}.encode(pixels, 90));
  options.quality = 70;
  CHECK(first_image(run()) == mr::stb_encoder{}.encode(pixels, 70));
  CHECK(decoded() == 0);
  const auto coarse = mr::prepare(mr::image_folder{root}, options, cache, coarsest_encoder{});
  mr::read_buffer buffer;
  CHECK(std::ranges::equal(coarse.read(0, buffer)["image"].bytes(),
                           mr::stb_encoder{}.encode(pixels, 1)));
}

TEST_CASE_FIXTURE(jpeg_fixture, "a JPEG is checked to its end before it is kept") {
  test::write(root / "a.jpg", mr::detail::characters_of(std::span{jpeg}.first(jpeg.size() - 900)));
  test::check_error(mr::errc::corrupt, {"a.jpg", "cut short"}, [&] { return run(); });
}

TEST_CASE_FIXTURE(jpeg_fixture, "a quality is from 1 to 100, and only for JPEG") {
  options.quality = 0;
  test::check_error(mr::errc::invalid_argument, {"1 to 100"}, [&] { return run(); });
  options = {.quality = 80};
  test::check_error(mr::errc::invalid_argument, {"`store=jpeg`"}, [&] { return run(); });
}
