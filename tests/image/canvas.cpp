#include "image/samples.hpp"

namespace {

/// The canvas's operations, each done at once and pixel by pixel.
struct eager_image {
  mr::image pixels;

  template <class ColorAt>
  void redraw(mr::image_size size, std::size_t channels, const ColorAt& color_at) {
    mr::image next{size, mr::detail::plain_order(channels)};
    for (std::size_t y = 0; y < size.height; ++y) {
      for (std::size_t x = 0; x < size.width; ++x) {
        const mr::color paint = color_at(x, y);
        const std::array values{channels == 1 ? paint.luma() : paint.red, paint.green, paint.blue};
        std::copy_n(values.begin(), channels, next.view().at(x, y));
      }
    }
    pixels = std::move(next);
  }

  [[nodiscard]] mr::color at(std::size_t x, std::size_t y) const {
    const std::uint8_t* p = pixels.view().at(x, y);
    switch (pixels.order()) {
      case mr::channel_order::gray: return p[0];
      case mr::channel_order::bgr:
      case mr::channel_order::bgra: return {p[2], p[1], p[0]};
      default: return {p[0], p[1], p[2]};
    }
  }

  void set_channels(std::size_t channels) {
    redraw(pixels.size(), channels, [&](std::size_t x, std::size_t y) { return at(x, y); });
  }

  void flip(bool across) {
    const mr::image_size size = pixels.size();
    redraw(size, pixels.channels(), [&](std::size_t x, std::size_t y) {
      return across ? at(size.width - 1 - x, y) : at(x, size.height - 1 - y);
    });
  }

  void pad(const mr::margins& added, mr::color fill) {
    const mr::image_size old = pixels.size();
    redraw({old.width + added.left + added.right, old.height + added.top + added.bottom},
           pixels.channels(), [&](std::size_t x, std::size_t y) {
             const bool inside = x - added.left < old.width && y - added.top < old.height;
             return inside ? at(x - added.left, y - added.top) : fill;
           });
  }
};

void do_random_operation(mr::canvas& lazy, eager_image& plain, mr::random_stream& random) {
  switch (random.below(7)) {
    case 0: {
      const mr::rectangle block = test::random_block(lazy.size(), random);
      lazy.crop(block);
      plain.pixels = mr::image{plain.pixels.view().part(block)};
      break;
    }
    case 1: {
      const mr::margins added{random.below(9), random.below(9), random.below(9), random.below(9)};
      const mr::color fill = random.chance(0.5) ? mr::color{200, 10, 90} : mr::color{7};
      lazy.pad(added, fill);
      plain.pad(added, fill);
      break;
    }
    case 2: {
      const mr::image_size size{1 + random.below(80), 1 + random.below(40)};
      const auto kind = static_cast<mr::filter>(random.below(3));
      lazy.resize(size, kind);
      plain.pixels = mr::resize::exact(size, {.filter = kind})(plain.pixels);
      break;
    }
    case 3: lazy.flip_horizontally(); return plain.flip(true);
    case 4: lazy.flip_vertically(); return plain.flip(false);
    case 5:
      lazy.set_channels(random.chance(0.3) ? 1 : 3);
      return plain.set_channels(lazy.channels());
    default: lazy.pixels().data()[0] = plain.pixels.values()[0] = 42;
  }
}

}  // namespace

TEST_CASE("any run of operations gives the pixels of doing each at once, in either layout") {
  mr::canvas lazy;
  test::on_each_isa([&] {
    for (std::uint64_t seed = 0; seed < 1500; ++seed) {
      INFO("seed ", seed);
      mr::random_stream random{seed};
      const mr::image source = test::noise_image({3 + random.below(90), 1 + random.below(30)},
                                                 static_cast<mr::channel_order>(seed % 5), seed);
      const mr::image_view frame =
          source.view().part({0, 0, source.size().width - seed % 3, source.size().height});
      lazy.open(frame, random.chance(0.2) ? 1 : 3);
      eager_image plain{mr::image{frame}};
      plain.set_channels(lazy.channels());
      for (auto count = random.below(7); count > 0; --count)
        do_random_operation(lazy, plain, random);
      REQUIRE(test::same_pixels(lazy.to_image(), plain.pixels));

      const auto expected = plain.pixels.values();
      std::vector<std::uint8_t> planes(expected.size());
      lazy.write(planes.data(), mr::layout::chw);
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const std::size_t planar = i % lazy.channels() * lazy.size().area() + i / lazy.channels();
        if (planes[planar] != expected[i]) ++wrong;
      }
      REQUIRE(wrong == 0);
    }
  });
}

TEST_CASE("the geometry maps a point of the source to where its pixel went") {
  mr::image source{{40, 30}, mr::channel_order::gray};
  std::ranges::fill(source.values(), 0);
  *source.view().at(12, 9) = 255;
  mr::canvas picture;
  picture.open(source, 1);
  picture.flip_horizontally();
  picture.pad({5, 1, 2, 3});
  picture.crop({3, 2, 36, 20});
  picture.resize({108, 60}, mr::filter::nearest);
  picture.flip_vertically();
  picture.crop({7, 4, 100, 50});

  const mr::image_view out = picture.pixels();
  const mr::crop_geometry geometry = picture.geometry();
  CHECK(geometry.source == source.size());
  CHECK(geometry.output == out.size());
  CHECK((geometry.flipped_horizontally && geometry.flipped_vertically));
  // The pixel became a block of 3x3, whose far corner the flips made of its near one.
  const mr::point corner = geometry.map({12, 9});
  CHECK(corner.x == doctest::Approx(83));
  CHECK(corner.y == doctest::Approx(32));
  CHECK(*out.at(82, 31) == 255);
  CHECK(*out.at(80, 29) == 255);
  CHECK(*out.at(83, 31) + *out.at(82, 32) == 0);
}

TEST_CASE("changing a canvas's pixels leaves the frame that it was opened on alone") {
  const mr::image frame = test::noise_image(8);
  mr::canvas picture;
  picture.open(frame);
  picture.pixels().data()[0] ^= 1U;
  CHECK(test::same_pixels(frame, test::noise_image(8)));
}

TEST_CASE("a canvas refuses what cannot be done") {
  const mr::image frame = test::noise_image({8, 6});
  mr::canvas picture;
  constexpr auto invalid = mr::errc::invalid_argument;
  test::check_error(invalid, {"not open"}, [&] { picture.pixels(); });
  test::check_error(invalid, {"not open"}, [&] { picture.resize(4); });
  test::check_error(invalid, {"no pixels"}, [&] { picture.open(mr::image_view{}); });
  test::check_error(invalid, {"1 or 3 channels"}, [&] { picture.open(frame, 2); });
  picture.open(frame);
  test::check_error(invalid, {"4x4 at (5, 0)", "8x6"}, [&] { picture.crop({5, 0, 4, 4}); });
  test::check_error(invalid, {"0x3"}, [&] { picture.resize({0, 3}); });
  test::check_error(mr::errc::limit_exceeded, {"limit"}, [&] { picture.pad(SIZE_MAX); });
  picture.resize(60000);
  test::check_error(mr::errc::limit_exceeded, {"60000x60000"}, [&] { picture.pixels(); });
}
