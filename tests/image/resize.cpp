#include "image/samples.hpp"
#include "support/guarded.hpp"

TEST_CASE("every filter gives exactly Pillow's pixels, on every instruction set") {
  if (test::pillow::missing()) return;
  std::vector<std::pair<mr::image_size, mr::image_size>> shapes{{1, 9},
                                                                {9, 1},
                                                                {64, 32},
                                                                {32, 64},
                                                                {{500, 375}, 224},
                                                                {{3000, 40}, {7, 40}},
                                                                {{40, 3000}, {40, 2}}};
  mr::random_stream random{3};
  const auto side = [&] { return 1 + random.below(std::size_t{4} << random.below(7)); };
  while (shapes.size() < 80) shapes.push_back({{side(), side() % 97 + 1}, {side(), side()}});

  const test::pillow python;
  std::string script;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const auto [from, to] = shapes[i];
    const auto order = i % 3 == 0 ? mr::channel_order::gray : mr::channel_order::rgb;
    python.give(std::to_string(i), test::noise_image(from, order, i));
    script += mr::detail::concat("for kind in ['bilinear', 'bicubic', 'nearest']: give(f'", i,
                                 "{kind}', resize(take(", i, "), (", to.width, ", ", to.height,
                                 "), Image.Resampling[kind.upper()]))\n");
  }
  python.run(script);

  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const mr::image source = python.take(std::to_string(i));
    const mr::image_size to = shapes[i].second;
    for (const auto kind : {mr::filter::bilinear, mr::filter::bicubic, mr::filter::nearest}) {
      INFO(source.size(), " to ", to, ", ", std::string{to_string(kind)});
      const mr::image expected = python.take(mr::detail::concat(i, to_string(kind)));
      const auto step = mr::resize::exact(to, {.filter = kind});
      test::on_each_isa([&] { CHECK(test::difference(step(source), expected).largest == 0); });
    }
  }
}

TEST_CASE("shrinking is antialiased: stripes of one pixel become an even grey") {
  mr::image stripes{{330, 3}, mr::channel_order::gray};
  for (std::size_t i = 0; i < 990; ++i) stripes.values()[i] = i % 2 == 0 ? 0 : 255;
  const mr::image small = mr::resize{30, 1}(stripes);
  CHECK(std::ranges::min(small.values()) >= 124);
  CHECK(std::ranges::max(small.values()) <= 131);
}

TEST_CASE("each way to fit gives its size") {
  const mr::image wide = test::noise_image({50, 33});
  const mr::image tall = test::noise_image({33, 50});
  using size = mr::image_size;
  CHECK(mr::resize{20}(wide).size() == size{30, 20});
  CHECK(mr::resize{20}(tall).size() == size{20, 30});
  CHECK(mr::resize{20, 70}(wide).size() == size{20, 70});
  CHECK(mr::resize::shorter_side(66)(wide).size() == size{100, 66});
  CHECK(mr::resize::longer_side(20)(wide).size() == size{20, 13});
  CHECK(mr::resize::longer_side(20)(tall).size() == size{13, 20});
  CHECK(mr::resize::longer_side(5)(test::noise_image({100, 1})).size() == size{5, 1});
  CHECK(mr::resize::shorter_side(34, {.enlarge = false})(wide).size() == wide.size());
  CHECK(mr::resize::longer_side(51, {.enlarge = false})(tall).size() == tall.size());
  CHECK(mr::resize::longer_side(25, {.enlarge = false})(wide).size() == size{25, 16});
  CHECK(mr::resize::crop_to_fit(40, {.enlarge = false})(wide).size() == size{40});
  test::check_error(mr::errc::invalid_argument, {"resize", "0x5"}, [] { return mr::resize{0, 5}; });
}

TEST_CASE("cropping to fit keeps the middle, and padding to fit fills around it") {
  const mr::image wide = test::noise_image({80, 40});
  CHECK(test::same_pixels(mr::resize::crop_to_fit(20)(wide),
                          mr::resize{40, 20}(wide).view().part({10, 0, 20, 20})));
  const mr::image padded = mr::resize::pad_to_fit(20, {.fill = {1, 2, 3}})(wide);
  CHECK(test::same_pixels(padded.view().part({0, 5, 20, 10}), mr::resize{20, 10}(wide)));
  for (const std::size_t y : {0U, 4U, 15U, 19U}) {
    CHECK(std::ranges::equal(std::span{padded.view().at(7, y), 3}, std::array{1, 2, 3}));
  }
}

TEST_CASE("nothing is read or written outside the source and the output") {
  mr::random_stream random{4};
  mr::canvas picture;
  test::on_each_isa([&] {
    for (int trial = 0; trial < 300; ++trial) {
      const auto guard = trial % 2 == 0 ? test::guard::after : test::guard::before;
      const auto order = static_cast<mr::channel_order>(random.below(5));
      const mr::image_size from{1 + random.below(70), 1 + random.below(9)};
      const test::guarded<std::uint8_t> source{from.area() * channel_count(order), guard};
      std::ranges::fill(source.values(), 77);
      picture.open({source.data(), from, order});
      if (random.chance(0.5)) picture.flip_horizontally();
      if (random.chance(0.7)) {
        picture.resize({1 + random.below(70), 1 + random.below(9)},
                       static_cast<mr::filter>(random.below(3)));
      }
      const test::guarded<std::uint8_t> out{picture.size().area() * 3, guard};
      picture.write(out.data(), random.chance(0.5) ? mr::layout::chw : mr::layout::hwc);
      CHECK(std::ranges::count(out.values(), 77) == std::ssize(out.values()));
    }
  });
}
