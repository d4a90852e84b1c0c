#include "millrace/load/transforms.hpp"
#include "millrace/load/detail/transforms/adjust.hpp"
#include "millrace/load/detail/transforms/portable_math.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "support/images.hpp"

namespace {

/// Leaves `picture` as `step` makes it of `source`, with the draws of `seed`.
template <class Step>
mr::canvas& after_step(const Step& step, const mr::image& source, std::uint64_t seed,
                       mr::canvas& picture) {
  picture.open(source, source.channels());
  mr::pipeline{step}.apply(picture, mr::random_stream{seed, 0});
  return picture;
}

/// Checks that `hits` of `trials` are within 4.5 standard deviations of a binomial's mean.
void check_share(std::ptrdiff_t hits, int trials, double probability) {
  const double expected = trials * probability;
  CHECK(std::abs(static_cast<double>(hits) - expected) <
        4.5 * std::sqrt(expected * (1 - probability)));
}

}  // namespace

TEST_CASE("center_crop takes torchvision's block, whose odd margins round to even") {
  const mr::image source = test::noise_image(9);
  const std::array<std::size_t, 9> starts{4, 4, 3, 2, 2, 2, 1, 0, 0};
  mr::canvas picture;
  for (std::size_t side = 1; side <= 9; ++side) {
    const std::size_t start = starts[side - 1];
    CHECK(test::same_pixels(after_step(mr::center_crop{side}, source, 0, picture).pixels(),
                            source.view().part({start, start, side, side})));
  }
}

TEST_CASE("a crop larger than the image is an error, unless it may pad") {
  const mr::image source = test::noise_image({20, 30});
  mr::canvas picture;
  const mr::crop_geometry centred =
      after_step(mr::center_crop{23, 24}, source, 0, picture).geometry();
  CHECK(centred.map({0, 0}) == mr::point{1, -3});
  CHECK(centred.output == mr::image_size{23, 24});
  test::check_error(mr::errc::invalid_argument, {"random_crop", "24x24", "larger", "22x32"}, [&] {
    after_step(mr::random_crop{24, {.padding = 1}}, source, 0, picture);
  });
  const mr::random_crop padding{24, {.pad_if_needed = true}};
  CHECK(after_step(padding, source, 0, picture).size() == mr::image_size{24});
}

TEST_CASE("settings that cannot be right are refused when a transform is made") {
  constexpr auto invalid = mr::errc::invalid_argument;
  test::check_error(invalid, {"center_crop", "0x0"}, [] { return mr::center_crop{0}; });
  test::check_error(invalid, {"random_flip", "1.5"}, [] { return mr::random_flip{1.5}; });
  test::check_error(invalid, {"cutout", "nan"}, [] { return mr::cutout{4, {.probability = NAN}}; });
  test::check_error(invalid, {"min_scale"}, [] {
    return mr::random_resized_crop{8, {.min_scale = 2}};
  });
  test::check_error(invalid, {"min_ratio"}, [] {
    return mr::random_resized_crop{8, {.min_ratio = 0}};
  });
  test::check_error(invalid, {"hue", "0.6"}, [] { return mr::color_jitter{{.hue = 0.6}}; });
  test::check_error(invalid, {"-1"}, [] { return mr::color_jitter{{.contrast = -1}}; });
  test::check_error(invalid, {"grayscale", "2"}, [] { return mr::grayscale{2}; });
  test::check_error(invalid, {"stddev"}, [] { return mr::normalize{0, {1, 0, 1}}; });
}

TEST_CASE("random_resized_crop has torchvision's distribution") {
  constexpr int trials = 10'000;
  const mr::image source{{500, 375}};
  mr::canvas picture;
  std::map<std::string, std::vector<double>> draws;
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    const auto box = after_step(mr::random_resized_crop{224}, source, seed, picture).geometry();
    draws["area"].push_back(box.width * box.height / (500 * 375));
    draws["ratio"].push_back(box.width / box.height);
    draws["left"].push_back(box.left);
    draws["top"].push_back(box.top);
  }
  // The 10%, 30%, 50%, 70% and 90% points of 200,000 draws of torchvision 0.29's get_params.
  const std::map<std::string, std::array<double, 5>> quantiles{
      {"area", {0.1485, 0.2858, 0.4225, 0.5584, 0.7374}},
      {"ratio", {0.8107, 0.9297, 1.0472, 1.1621, 1.2764}},
      {"left", {16, 52, 93, 146, 226}},
      {"top", {3, 16, 36, 67, 129}}};
  for (const auto& [name, points] : quantiles) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double point = points[i];
      const double share = 0.1 + 0.2 * static_cast<double>(i);
      const auto& values = draws[name];
      CHECK(std::ranges::count_if(values, [&](double x) { return x < point; }) <
            (share + 0.015) * trials);
      CHECK(std::ranges::count_if(values, [&](double x) { return x <= point; }) >
            (share - 0.015) * trials);
    }
  }
}

TEST_CASE("random_resized_crop falls back on torchvision's central block") {
  const mr::random_resized_crop step{8, {.min_scale = 0.9}};
  mr::canvas picture;
  const auto wide = after_step(step, mr::image{{1000, 10}}, 0, picture).geometry();
  CHECK(std::array{wide.left, wide.top, wide.width, wide.height} == std::array{493., 0., 13., 10.});
  const auto tall = after_step(step, mr::image{{10, 1000}}, 0, picture).geometry();
  CHECK(std::array{tall.left, tall.top, tall.width, tall.height} == std::array{0., 493., 10., 13.});
}

TEST_CASE("random_crop takes every place in the padded image equally often") {
  constexpr int trials = 20'000;
  const mr::image source{32};
  mr::canvas picture;
  std::map<std::pair<double, double>, int> places;
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    const auto box =
        after_step(mr::random_crop{32, {.padding = 4}}, source, seed, picture).geometry();
    ++places[{box.left, box.top}];
  }
  REQUIRE(places.size() == 81);
  CHECK(places.begin()->first == std::pair{-4., -4.});
  for (const auto& [place, hits] : places) check_share(hits, trials, 1.0 / 81);
}

TEST_CASE("flips and random_grayscale happen independently, as often as asked") {
  constexpr int trials = 10'000;
  const mr::pipeline steps{mr::random_flip{}, mr::random_vertical_flip{0.2},
                           mr::random_grayscale{}};
  const mr::image source = test::noise_image(1);
  std::array<int, 4> hits{};
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    std::array<std::uint8_t, 3> out{};
    const auto box = steps(source, out, {.random = mr::random_stream{seed, 0}});
    hits[0] += box.flipped_horizontally ? 1 : 0;
    hits[1] += box.flipped_vertically ? 1 : 0;
    hits[2] += box.flipped_horizontally && box.flipped_vertically ? 1 : 0;
    hits[3] += out[0] == out[1] && out[1] == out[2] ? 1 : 0;
  }
  check_share(hits[0], trials, 0.5);
  check_share(hits[1], trials, 0.2);
  check_share(hits[2], trials, 0.1);
  check_share(hits[3], trials, 0.1);
}

TEST_CASE("cutout paints a block around a uniformly random pixel, clipped at the edges") {
  constexpr int trials = 10'000;
  mr::image source{10, mr::channel_order::gray};
  std::ranges::fill(source.values(), 9);
  const mr::cutout step{{4, 3}, {.probability = 0.5, .fill = 1}};
  mr::canvas picture;
  std::array<int, 100> painted{};
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    const std::uint8_t* values = after_step(step, source, seed, picture).pixels().data();
    for (std::size_t i = 0; i < painted.size(); ++i) painted[i] += values[i] == 1 ? 1 : 0;
  }
  // Of the 100 centres, 4x3 reach a pixel in the middle, and fewer reach a corner.
  check_share(painted[55], trials, 0.5 * 12 / 100);
  check_share(painted[0], trials, 0.5 * 6 / 100);
  check_share(painted[99], trials, 0.5 * 4 / 100);
}

TEST_CASE("colour adjustments are within 1 level of Pillow and colorsys, and grayscale is exact") {
  if (test::pillow::missing()) return;
  const test::pillow python;
  const mr::image source = test::noise_image({67, 31});
  python.give("source", source);
  python.run(R"(
import colorsys
from PIL import ImageEnhance as E
source = take('source')
give('grey', source.convert('L'))
give('grey3', source.convert('L').convert('RGB'))
for amount in [0, 0.37, 0.9, 1, 1.61]:
    for name, kind in [('brightness', E.Brightness), ('contrast', E.Contrast), ('saturation', E.Color)]:
        give(f'{name}{amount}', kind(source).enhance(amount))
    give(f'greycontrast{amount}', E.Contrast(source.convert('L')).enhance(amount))
    hsv = [colorsys.rgb_to_hsv(*pixel) for pixel in np.asarray(source).reshape(-1, 3) / 255]
    rgb = np.array([colorsys.hsv_to_rgb((h - amount) % 1, s, v) for h, s, v in hsv])
    give(f'hue{amount}', Image.fromarray((rgb * 255).round().astype(np.uint8).reshape(31, 67, 3)))
)");
  mr::canvas picture;
  const mr::image grey = after_step(mr::grayscale{}, source, 0, picture).to_image();
  CHECK(test::same_pixels(grey, python.take("grey")));
  CHECK(test::same_pixels(after_step(mr::grayscale{3}, source, 0, picture).pixels(),
                          python.take("grey3")));

  test::on_each_isa([&] {
    for (const double amount : {0.0, 0.37, 0.9, 1.0, 1.61}) {
      const auto check = [&](const char* name, auto adjust, mr::image pixels, double by) {
        INFO(std::string{name}, " ", amount);
        adjust(pixels.view(), by);
        const auto apart = test::difference(pixels, python.take(mr::detail::concat(name, amount)));
        CHECK(apart.largest <= 1);
        CHECK(apart.mean < 0.15);
      };
      check("brightness", mr::detail::adjust_brightness, source, amount);
      check("contrast", mr::detail::adjust_contrast, source, amount);
      check("greycontrast", mr::detail::adjust_contrast, grey, amount);
      check("saturation", mr::detail::adjust_saturation, source, amount);
      check("hue", mr::detail::adjust_hue, source, -amount);
    }
  });
}

TEST_CASE("color_jitter draws each amount uniformly from its range") {
  constexpr int trials = 4000;
  mr::image source{{2, 1}};
  std::ranges::copy(std::array<std::uint8_t, 6>{50, 150, 100, 0, 0, 0}, source.values().begin());
  struct effect {
    mr::color_jitter_options options;
    std::size_t channel;
    int low;  // The range of that channel of the first pixel, whose luma is 114.
    int high;
  };
  mr::canvas picture;
  for (const effect& expected :
       {effect{{.brightness = 0.4}, 1, 90, 210}, effect{{.contrast = 2}, 0, 36, 57},
        effect{{.saturation = 0.5}, 0, 18, 82}, effect{{.hue = 1.0 / 12}, 2, 50, 150}}) {
    std::vector<int> levels;
    for (std::uint64_t seed = 0; seed < trials; ++seed) {
      const auto pixels =
          after_step(mr::color_jitter{expected.options}, source, seed, picture).pixels();
      levels.push_back(pixels.data()[expected.channel]);
    }
    std::ranges::sort(levels);
    const double range = expected.high - expected.low;
    for (std::size_t rank = 0; rank < trials; rank += 333) {
      const double level = expected.low + range * static_cast<double>(rank) / trials;
      CHECK(std::abs(levels[rank] - level) < 1 + 0.03 * range);
    }
  }
}

TEST_CASE("the portable logarithm and exponential agree with the C library's") {
  for (int step = -300; step <= 300; ++step) {
    const double x = step / 37.0;
    CHECK(std::abs(mr::detail::portable_exp(x) / std::exp(x) - 1) < 1e-14);
    CHECK(std::abs(mr::detail::portable_log(std::exp(x)) - x) < 1e-14);
  }
}
