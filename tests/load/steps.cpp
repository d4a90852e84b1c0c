// The steps beside plain references. bench/load/steps_agreement.py has them beside torchvision.
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <set>
#include <vector>

#include "millrace/load/transforms.hpp"
#include "support/images.hpp"

namespace {

mr::image result_of(const mr::any_transform& step, const mr::image& source,
                    std::uint64_t seed = 0) {
  mr::canvas picture;
  picture.open(source, source.channels());
  mr::random_stream random{seed, 0};
  step(picture, random);
  return picture.to_image();
}

/// Checks on awkward sizes, in grey and colour and on each instruction set, that each level is
/// within `tolerance` of `expected(source, x, y, channel)`, and that all sets give the same bits.
template <class Expected>
void check_levels(const mr::any_transform& step, double tolerance, const Expected& expected) {
  INFO(step.describe());
  for (const mr::image_size size : {mr::image_size{1}, {2, 5}, {37, 23}, {70, 4}}) {
    for (const auto order : {mr::channel_order::gray, mr::channel_order::rgb}) {
      mr::image source = test::noise_image(size, order);
      for (std::uint8_t& level : source.values())
        level = static_cast<std::uint8_t>(level * 5 / 8 + 30);
      const mr::image first = result_of(step, source);
      double worst = 0;
      for (std::size_t at = 0; at < first.values().size(); ++at) {
        const std::size_t pixel = at / source.channels();
        const double wanted =
            expected(mr::image_view{source}, static_cast<int>(pixel % size.width),
                     static_cast<int>(pixel / size.width), at % source.channels());
        worst = std::max(worst, std::abs(first.values()[at] - wanted));
      }
      CHECK(worst <= tolerance);
      test::on_each_isa([&] { CHECK(test::same_pixels(result_of(step, source), first)); });
    }
  }
}

/// `outside` for a pixel that the image lacks.
double level_in(const mr::image_view& source, int x, int y, std::size_t channel,
                double outside = 0) {
  const auto column = static_cast<std::size_t>(x);
  const auto row = static_cast<std::size_t>(y);
  return column < source.width() && row < source.height() ? source.at(column, row)[channel]
                                                          : outside;
}

std::multiset<int> levels_of(const mr::image_view& source, std::size_t channel) {
  std::multiset<int> all;
  for (std::size_t at = 0; at < source.size().area(); ++at) {
    all.insert(source.data()[at * source.channels() + channel]);
  }
  return all;
}

}  // namespace

TEST_CASE("invert, solarize and posterize change each level by itself") {
  const auto by_level = [](auto change) {
    return [=](const auto&... place) { return change(static_cast<int>(level_in(place...))); };
  };
  check_levels(mr::invert{}, 0, by_level([](int level) { return 255 - level; }));
  check_levels(mr::solarize{100}, 0, by_level([](int v) { return v >= 100 ? 255 - v : v; }));
  check_levels(mr::solarize{100.5}, 0, by_level([](int v) { return v > 100 ? 255 - v : v; }));
  for (const int bits : {0, 3, 8}) {
    check_levels(mr::posterize{bits}, 0, by_level([=](int v) { return v - v % (256 >> bits); }));
  }
}

TEST_CASE("autocontrast and equalize go by each channel's own histogram") {
  check_levels(mr::autocontrast{}, 0, [](const auto& source, int x, int y, std::size_t channel) {
    const auto all = levels_of(source, channel);
    const double level = level_in(source, x, y, channel);
    const int spread = *all.rbegin() - *all.begin();
    return spread == 0 ? level : std::floor((level - *all.begin()) * 255 / spread);
  });
  check_levels(mr::equalize{}, 0, [](const auto& source, int x, int y, std::size_t channel) {
    const auto all = levels_of(source, channel);
    const auto level = static_cast<int>(level_in(source, x, y, channel));
    const auto step = static_cast<int>(all.size() - all.count(*all.rbegin())) / 255;
    const auto below = static_cast<int>(std::distance(all.begin(), all.lower_bound(level)));
    return step == 0 ? level : std::min((below + step / 2) / step, 255);
  });
}

TEST_CASE("gaussian_blur is a Gaussian over the mirrored image") {
  const auto reflected = [](int place, std::size_t extent) {
    const int last = static_cast<int>(extent) - 1;
    while (last > 0 && (place < 0 || place > last)) place = place < 0 ? -place : 2 * last - place;
    return std::min(std::abs(place), last);
  };
  for (const double sigma : {0.1, 0.8, 2.0, 30.0}) {
    check_levels(mr::gaussian_blur{{{sigma, sigma}, {23, 9}}}, 0.7,
                 [&](const auto& source, int x, int y, std::size_t channel) {
                   double sum = 0;
                   double weights = 0;
                   for (int tap = 0; tap < 23 * 9; ++tap) {
                     const int across = tap % 23 - 11;
                     const int down = tap / 23 - 4;
                     const double weight =
                         std::exp(-(across * across + down * down) / (2 * sigma * sigma));
                     sum += weight * level_in(source, reflected(x + across, source.width()),
                                              reflected(y + down, source.height()), channel);
                     weights += weight;
                   }
                   return sum / weights;
                 });
  }
}

TEST_CASE("sharpness moves inner pixels away from the mean around them") {
  for (const double factor : {0.0, 0.5, 1.75}) {
    check_levels(mr::sharpness{factor}, 0, [=](const auto& source, int x, int y, std::size_t c) {
      const double own = level_in(source, x, y, c);
      double sum = 4 * own;
      for (int tap = 0; tap < 9; ++tap) {
        sum += level_in(source, x + tap % 3 - 1, y + tap / 3 - 1, c, std::nan(""));
      }
      const double smooth = std::round(sum / 13);
      return std::isnan(sum) ? own
                             : std::floor(std::clamp(smooth + (own - smooth) * factor, 0.0, 255.0));
    });
  }
}

TEST_CASE("affine turns clockwise about the middle, scales, and then shifts") {
  const auto origin = [](const mr::image_view& source, int x, int y) {
    const double angle = 25 * std::numbers::pi / 180;
    const mr::point middle{static_cast<double>(source.width()) / 2 - 0.5,
                           static_cast<double>(source.height()) / 2 - 0.5};
    const double across = (x - middle.x - 3) / 1.3;
    const double down = (y - middle.y + 1) / 1.3;
    return mr::point{middle.x + across * std::cos(angle) + down * std::sin(angle),
                     middle.y - across * std::sin(angle) + down * std::cos(angle)};
  };
  mr::affine_options options{.degrees = 25, .translate = {3, -1}, .scale = 1.3, .fill = 90};
  check_levels(mr::affine{options}, 0, [&](const auto& source, int x, int y, std::size_t channel) {
    const mr::point from = origin(source, x, y);
    return level_in(source, static_cast<int>(std::lround(from.x)),
                    static_cast<int>(std::lround(from.y)), channel, 90);
  });
  options.filter = mr::filter::bilinear;
  check_levels(mr::affine{options}, 0.7, [&](const auto& source, int x, int y, std::size_t c) {
    const mr::point from = origin(source, x, y);
    double sum = 0;
    double inside = 0;
    for (int tap = 0; tap < 4; ++tap) {
      const int column = static_cast<int>(std::floor(from.x)) + tap % 2;
      const int row = static_cast<int>(std::floor(from.y)) + tap / 2;
      const double weight = (1 - std::abs(column - from.x)) * (1 - std::abs(row - from.y));
      sum += weight * level_in(source, column, row, c);
      inside += level_in(source, column, row, c, -1) < 0 ? 0 : weight;
    }
    return 90 + (sum - 90) * inside;  // As torchvision fades to the fill.
  });
}

TEST_CASE("a quarter turn that expands is an exact turn to the left") {
  const mr::image source = test::noise_image({7, 4});
  const mr::image turned =
      result_of(mr::random_rotation{mr::interval{90, 90}, {.expand = true}}, source);
  REQUIRE(turned.size() == mr::image_size{4, 7});
  for (std::size_t at = 0; at < 28; ++at) {
    CHECK(*turned.view().at(at / 7, 6 - at % 7) == *source.view().at(at % 7, at / 7));
  }
}

TEST_CASE("scale_jitter fits the target times its scale") {
  const mr::image source = test::noise_image({49, 30});
  CHECK(result_of(mr::scale_jitter{64, {{1, 1}}}, source).size() == mr::image_size{64, 39});
  CHECK(result_of(mr::scale_jitter{{200, 20}, {{1.5, 1.5}}}, source).size() == source.size());
  CHECK(result_of(mr::scale_jitter{1, {{0.1, 0.1}}}, source).size() == mr::image_size{1});
}

TEST_CASE("random_erasing blanks one block, in levels before normalize and in its units after") {
  mr::image white{{40, 30}};
  std::ranges::fill(white.values(), std::uint8_t{255});
  const mr::random_erasing erase{{.probability = 1, .scale = {0.25, 0.25}, .ratio = {0.75, 0.75}}};
  const mr::normalize scale{0.5, 0.25};
  std::vector<float> out(40 * 30 * 3);
  for (const mr::layout order : {mr::layout::chw, mr::layout::hwc}) {
    mr::pipeline{erase, scale}(white, out, {.layout = order});
    CHECK(std::ranges::count(out, -2.0F) == 3 * 20 * 15);
    mr::pipeline{scale, erase}(white, out, {.layout = order});
    CHECK(std::ranges::count(out, 0.0F) == 3 * 20 * 15);
    mr::pipeline{mr::to_float{}, erase, scale}(white, out, {.layout = order});
    CHECK(std::ranges::count(out, -2.0F) == 3 * 20 * 15);
  }
  const mr::random_erasing noise{{1, {0.25, 0.25}, {0.75, 0.75}, 0, true}};
  mr::pipeline{mr::normalize{0, 0.01F}, noise}(white, out, {.random = mr::random_stream{1}});
  std::erase_if(out, [](float value) { return value > 50; });
  CHECK(out.size() == 900);
  CHECK(std::abs(std::accumulate(out.begin(), out.end(), 0.0)) / 900 < 0.15);
  CHECK(std::abs(std::inner_product(out.begin(), out.end(), out.begin(), 0.0) / 900 - 1) < 0.2);
}

TEST_CASE("erasing's noise is the stream's draws by row, channel and column, in any layout") {
  const mr::random_erasing noise{{1, {0.25, 0.25}, {1, 1}, 0, true}};
  constexpr std::size_t side = 38;  // The block's side is then 19, which fills no whole vectors.
  for (const std::size_t channels : {1U, 3U}) {
    mr::random_stream for_levels{5, 0};
    for_levels.skip(3);  // The chance, the area and the ratio.
    const std::size_t top = for_levels.below(20);
    const std::size_t left = for_levels.below(20);
    mr::random_stream for_floats = for_levels;
    const mr::image source = test::noise_image(side, mr::detail::plain_order(channels));
    mr::image levels = source;
    std::vector<float> planes(side * side * channels);
    std::vector<float> pixels = planes;
    for (std::size_t at = 0; at < channels * 19 * 19; ++at) {
      const std::size_t pixel = (top + at / 19 / channels) * side + left + at % 19;
      const std::size_t channel = at / 19 % channels;
      levels.values()[pixel * channels + channel] = static_cast<std::uint8_t>(for_levels.next());
      int sum = -6 * 1023;
      for (const std::uint64_t bits : {for_floats.next(), for_floats.next()}) {
        for (unsigned shift = 0; shift < 60; shift += 10)
          sum += static_cast<int>(bits >> shift & 1023U);
      }
      planes[channel * side * side + pixel] = pixels[pixel * channels + channel] =
          static_cast<float>(sum) / 1024;
    }
    test::on_each_isa([&] {
      CHECK(test::same_pixels(result_of(noise, source, 5), levels));
      for (const mr::layout order : {mr::layout::chw, mr::layout::hwc}) {
        std::vector<float> out(planes.size());
        mr::random_stream random{5, 0};
        noise.erase(out.data(), side, channels, order, random);
        CHECK(out == (order == mr::layout::chw ? planes : pixels));
        CHECK(random.next() == mr::random_stream{for_floats}.next());
      }
    });
  }
}

TEST_CASE("padding repeats or mirrors the image, also further than the image is wide") {
  const mr::image row = test::noise_image({3, 1});
  using enum mr::padding_mode;
  for (const auto& [mode, sources] :
       {std::pair{edge, "0000001222"}, {reflect, "1012101210"}, {symmetric, "1221001221"}}) {
    const mr::image padded = result_of(mr::pad{{5, 1, 2, 2}, mode}, row);
    REQUIRE(padded.size() == mr::image_size{10, 4});
    for (std::size_t at = 0; at < padded.values().size(); ++at) {
      CHECK(padded.values()[at] ==
            row.values()[static_cast<std::size_t>(sources[at / 3 % 10] - '0') * 3 + at % 3]);
    }
  }
}

TEST_CASE("the steps of the reference recipes give the same bits on every instruction set") {
  for (const mr::any_transform& step : std::vector<mr::any_transform>{
           mr::aug_mix{{.severity = 9}}, mr::auto_augment{}, mr::random_photometric_distort{}}) {
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      const mr::image source =
          test::noise_image({67, 31}, mr::detail::plain_order(seed % 2 * 2 + 1));
      const mr::image first = result_of(step, source, seed);
      test::on_each_isa([&] { CHECK(test::same_pixels(result_of(step, source, seed), first)); });
    }
  }
}

TEST_CASE("random_iou_crop ends, and leaves the image, where no crop can be found") {
  const mr::image source = test::noise_image({40, 30});
  std::vector<std::uint8_t> out(source.values().size());
  mr::annotations speck{.boxes = {{10, 10, 12, 12}}};
  mr::pipeline{mr::random_iou_crop{{.min_ious = {0.9}}}}(source, out, speck);
  CHECK(speck.boxes == std::vector<mr::object_box>{{10, 10, 12, 12}});
}

TEST_CASE("random_apply and one_of run their steps as often as asked") {
  std::array<int, 4> runs{};
  const auto count = [&](std::size_t which) { return [&, which](mr::canvas&) { ++runs[which]; }; };
  const mr::random_apply some{0.25, count(0),
                              mr::one_of{{count(1), count(2), count(3)}, {3, 0, 1}}};
  mr::canvas picture;
  mr::random_stream random{5};
  for (int trial = 0; trial < 8000; ++trial) some(picture, random);
  CHECK(std::abs(runs[0] - 2000) < 170);
  CHECK(std::abs(runs[3] - 500) < 100);
  CHECK(runs[2] == 0);
  CHECK(runs[1] + runs[3] == runs[0]);
}

TEST_CASE("rand_augment picks each of its operations, in both directions, as often") {
  const mr::image source = test::noise_image(24);
  const auto bits_of = [](const mr::image& made) {
    return std::vector<std::uint8_t>(made.values().begin(), made.values().end());
  };
  std::map<std::vector<std::uint8_t>, int> seen;
  for (std::uint64_t seed = 0; seed < 1400; ++seed) {
    ++seen[bits_of(result_of(mr::rand_augment{1, 15}, source, seed))];
  }
  CHECK(seen.size() >= 22);  // Nine have two directions. Autocontrast may leave noise as it is.
  CHECK(seen.size() <= 23);
  const auto times = [&](const mr::any_transform& step) {
    return seen[bits_of(result_of(step, source))];
  };
  CHECK(std::abs(times(mr::posterize{6}) - 100) < 45);
  CHECK(std::abs(times(mr::solarize{127.5}) - 100) < 45);
  CHECK(std::abs(times(mr::affine{{.translate = {-5, 0}}}) - 50) < 32);
  CHECK(std::abs(times(mr::random_rotation{mr::interval{15, 15}}) - 50) < 32);
}

TEST_CASE("a step's settings are checked when it is made") {
  const auto refused = [](std::string_view word, const auto& make) {
    test::check_error(mr::errc::invalid_argument, {word}, make);
  };
  refused("threshold", [] { return mr::solarize{300}; });
  refused("bits", [] { return mr::posterize{9}; });
  refused("odd", [] { return mr::gaussian_blur{{.kernel = 4}}; });
  refused("sigma", [] { return mr::gaussian_blur{{.sigma = {2, 1}}}; });
  refused("scale", [] { return mr::affine{{.scale = 0}}; });
  refused("angle", [] { return mr::random_rotation{std::nan("")}; });
  refused("bicubic", [] { return mr::random_affine{{.filter = mr::filter::bicubic}}; });
  refused("magnitude", [] { return mr::rand_augment{2, 31}; });
  refused("weights", [] { return mr::one_of{{mr::invert{}}, {1, 2}}; });
}

TEST_CASE("a size past the limit is refused when the step is made, or before any pixel is") {
  const auto refused = [](const auto& action) {
    test::check_error(mr::errc::limit_exceeded, {"268435456"}, action);
  };
  refused([] { return mr::resize{30000}; });
  refused([] { return mr::random_resized_crop{30000}; });
  refused([] { return mr::mosaic{30000}; });
  const mr::image thin = test::noise_image({1, 10000});
  std::vector<std::uint8_t> out(3 * 8 * 8);
  refused([&] { mr::pipeline{mr::resize{256}}(thin, out); });
  CHECK(mr::pipeline{mr::resize{256}, mr::center_crop{8}}(thin, out).output == mr::image_size{8});
}

TEST_CASE("a dynamic_pipeline has the values and the text of the same steps fixed") {
  const mr::pipeline fixed{mr::random_resized_crop{16}, mr::trivial_augment_wide{},
                           mr::random_apply{0.5, mr::gaussian_blur{}}, mr::normalize::imagenet(),
                           mr::random_erasing{{.probability = 1}}};
  const mr::dynamic_pipeline built{fixed};
  CHECK(built.describe() == fixed.describe());
  CHECK(built.uint8_part().describe() == fixed.uint8_part().describe());
  CHECK(built.finishing_part().describe() == fixed.finishing_part().describe());
  const mr::image source = test::noise_image(30);
  std::vector<float> first(3 * 16 * 16);
  std::vector<float> second(first.size());
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const mr::frame_options options{.random = mr::random_stream{seed, 1}};
    CHECK(fixed(source, first, options) == built(source, second, options));
    CHECK(first == second);
  }

  const auto refused = [](std::string_view word, const auto& action) {
    test::check_error(mr::errc::invalid_argument, {word}, action);
  };
  refused("invert is out of order", [&] { mr::dynamic_pipeline{built}.add(mr::invert{}); });
  refused("comes last", [] { mr::dynamic_pipeline<>{}.add(mr::cutmix{}).add(mr::mixup{}); });
  refused("needs a normalize",
          [&] { mr::dynamic_pipeline<float>{}.add(mr::resize{16})(source, first); });
  refused("need a loader", [&] { mr::dynamic_pipeline{built}.add(mr::mixup{})(source, first); });
  refused("describe()", [] { return mr::dynamic_pipeline<>{}.add([](mr::canvas&) {}).describe(); });
}
