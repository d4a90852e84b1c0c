#include "millrace/load/pipeline.hpp"

#include <optional>
#include <set>
#include <vector>

#include "millrace/core/hash.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/image/image_file.hpp"
#include "millrace/load/transforms.hpp"
#include "support/allocations.hpp"
#include "support/images.hpp"

namespace {

/// A transform from outside the library: it inverts a random corner.
struct invert_corner {
  void operator()(mr::canvas& picture, mr::random_stream& random) const {
    const mr::mutable_image_view pixels = picture.pixels();
    for (std::uint8_t& value : pixels.row(0).first(1 + random.below(6))) value ^= 0xFFU;
  }
  [[nodiscard]] std::string describe() const { return "invert_corner 1"; }
};

static_assert(mr::transform<invert_corner> && mr::transform<mr::resize> && !mr::transform<int>);

auto training_steps() {
  return mr::pipeline{mr::random_resized_crop{40, 24},
                      mr::random_flip{},
                      mr::color_jitter{{0.4, 0.4, 0.4, 0.1}},
                      invert_corner{},
                      mr::random_crop{40, 24, {.padding = 3, .fill = {9, 8, 7}}},
                      mr::normalize::imagenet()};
}

template <class Pipeline>
auto frame_values(const Pipeline& steps, const mr::image_view& frame, std::uint64_t seed,
                  mr::layout layout = mr::layout::chw) {
  std::vector<typename Pipeline::value_type> out(40 * 24 * 3);
  steps(frame, out, {.layout = layout, .random = mr::random_stream{seed}});
  return out;
}

}  // namespace

TEST_CASE("fused pipelines give the bits of torchvision's steps, done one by one in Pillow") {
  if (test::pillow::missing()) return;
  const mr::image source = test::noise_image({91, 60});
  const auto normalize = mr::normalize::imagenet();
  const mr::pipeline train{mr::random_resized_crop{32}, mr::random_flip{}, normalize};
  const mr::pipeline pad{mr::random_crop{32, {.padding = 20}}, mr::random_flip{}, normalize};
  const mr::pipeline evaluate{mr::resize{37}, mr::center_crop{32}, normalize};

  std::string script = R"(
source = take('source')
results = open('results', 'wb')
def finish(image):
    mean, stddev = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
    values = (np.asarray(image, np.float32) / np.float32(255) - mean) / stddev
    results.write(values.transpose(2, 0, 1).tobytes())
def crop(left, top, width, height, flipped):
    image = resize(source.crop((left, top, left + width, top + height)), (32, 32))
    finish(image.transpose(Image.FLIP_LEFT_RIGHT) if flipped else image)
finish(resize(source, (56, 37)).crop((12, 2, 44, 34)))
)";
  mr::tensor<float, 3> out = mr::tensor<float, 3>::from_shape({3, 32, 32});
  std::string results;
  const auto keep = [&] {
    results.append(reinterpret_cast<const char*>(out.data()), out.size() * 4);
  };
  evaluate(source, out);
  keep();
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const mr::frame_options options{.random = mr::random_stream{seed}};
    const auto box = seed % 2 == 0 ? train(source, out, options) : pad(source, out, options);
    keep();
    script += mr::detail::concat("crop(", box.left, ", ", box.top, ", ", box.width, ", ",
                                 box.height, ", ", box.flipped_horizontally, ")\n");
  }
  const test::pillow python;
  python.give("source", source);
  python.run(script + "results.close()");
  CHECK((results == test::read(python / "results")));
}

TEST_CASE("a frame gives the same values in any channel order, pitch, layout and instruction set") {
  const auto steps = training_steps();
  const mr::image plain = test::noise_image({70, 50});
  const auto expected = frame_values(steps, plain, 1);
  const auto interleaved = frame_values(steps, plain, 1, mr::layout::hwc);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    REQUIRE(interleaved[i] == expected[i % 3 * 40 * 24 + i / 3]);
  }
  using enum mr::channel_order;
  for (const auto order : {bgr, rgba, bgra}) {
    mr::image wider = test::noise_image({75, 50}, order);
    for (std::size_t i = 0; i < plain.size().area(); ++i) {
      std::uint8_t* pixel = wider.view().at(i % 70, i / 70);
      std::copy_n(&plain.values()[3 * i], 3, pixel);
      if (order != rgba) std::swap(pixel[0], pixel[2]);
    }
    const mr::image_view frame = wider.view().part({0, 0, 70, 50});
    test::on_each_isa([&] { CHECK((frame_values(steps, frame, 1) == expected)); });
  }
}

// The tests above show the values right. This one shows them the same on every platform, and fails
// if they change: then raise pixel_algorithm_version, or caches would serve the old ones.
TEST_CASE("the pixels belong to their algorithm version") {
  mr::hasher all;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const auto values = frame_values(training_steps(), test::noise_image({123, 77}), seed);
    all.update(std::as_bytes(std::span{values}));
  }
  CHECK(mr::detail::pixel_algorithm_version == 3);
  CHECK(all.result().hex() == "f503168311af3d9965512e95f1782d84");
}

TEST_CASE("after one frame, others of its size take no allocation, whatever is drawn") {
  const auto steps = training_steps();
  const mr::pipeline grey{mr::random_resized_crop{40, 24, {.min_scale = 0.001}}};
  const mr::image frame = test::noise_image({300, 200}, mr::channel_order::bgra);
  std::vector<float> out(std::size_t{40} * 24 * 3);
  std::vector<std::uint8_t> grey_out(std::size_t{40} * 24);
  const auto run = [&](std::uint64_t seed) {
    steps(frame, out, {.random = mr::random_stream{seed}});
    grey(frame, grey_out, {.channels = 1, .random = mr::random_stream{seed}});
  };
  run(0);
  CHECK(test::allocations_during([&] {
          for (std::uint64_t seed = 1; seed < 500; ++seed) run(seed);
        }) == 0);
}

TEST_CASE("a JPEG's bytes give the pixels and boxes of its decoded frame, with no allocation") {
  const std::string photo = test::read(test::source_dir() / "examples/data/everyday/cat.jpg");
  const auto file = std::as_bytes(std::span{photo});
  const mr::image frame = mr::decode_image(file);
  const auto steps = training_steps();
  std::vector<float> found(std::size_t{40} * 24 * 3);
  std::vector<float> expected(found.size());
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const mr::frame_options options{.random = mr::random_stream{seed},
                                    .decoding = {.scaled_decoding = false}};
    mr::annotations of_file{.boxes = {{20, 30, 300, 250, 7}}};
    mr::annotations of_frame = of_file;
    steps(file, found, of_file, options);
    steps(frame, expected, of_frame, options);
    CHECK(found == expected);
    CHECK(of_file.boxes == of_frame.boxes);
    CHECK(test::allocations_during([&] { steps(file, found, options); }) == 0);
  }
}

TEST_CASE("a pipeline asks the decoder only for the region and the scale that it keeps") {
  struct watched_decoder {
    mr::builtin_decoder real;
    mutable mr::decode_request asked;

    mr::image_info probe(std::span<const std::byte> bytes) const { return real.probe(bytes); }
    std::string describe() const { return real.describe(); }
    mr::decoded_region decode(std::span<const std::byte> bytes, const mr::decode_request& request,
                              mr::image& scratch) const {
      asked = request;
      return real.decode(bytes, request, scratch);
    }
  };
  const watched_decoder codec{};
  const std::string photo = test::read(test::source_dir() / "examples/frames/trousers.jpg");
  const auto file = std::as_bytes(std::span{photo});  // 640x480.
  std::vector<std::uint8_t> out(std::size_t{30} * 30);
  mr::pipeline{mr::center_crop{30}}(file, out, {.channels = 1}, codec);
  CHECK(codec.asked.region == mr::rectangle{305, 225, 30, 30});
  CHECK(codec.asked.max_shrink == 1);
  mr::pipeline{mr::resize{30, 30}}(file, out, {.decoding = {.channels = 1}}, codec);
  CHECK(codec.asked.max_shrink == 8);
}

TEST_CASE("an output of the wrong size, or three means for one channel, is an error") {
  const mr::image frame = test::noise_image(4);
  std::vector<float> out(16);
  const mr::pipeline steps{mr::normalize::imagenet()};
  test::check_error(mr::errc::mismatch, {"16 values", "4x4x3"}, [&] { steps(frame, out); });
  test::check_error(mr::errc::mismatch, {"3 channels", "has 1"},
                    [&] { steps(frame, out, {.channels = 1}); });

  const mr::image grey = test::noise_image(4, mr::channel_order::gray);
  mr::pipeline{mr::normalize{0.5F, 0.25F}}(grey, out, {.channels = 1});
  CHECK(out[5] == doctest::Approx((grey.values()[5] / 255.0 - 0.5) * 4));
}

TEST_CASE("normalising rounds as plain division does, for any numbers, width and channel order") {
  using enum mr::channel_order;
  mr::random_stream random{5};
  const auto draw = [&] { return static_cast<float>(1 + random.below(999)) / 999; };
  test::on_each_isa([&] {
    for (std::size_t trial = 0; trial < 120; ++trial) {
      // The reciprocal of the first overflows, so that vectors must give way to the table.
      const mr::per_channel stddev{trial % 7 == 0 ? 1e-39F : draw(), draw(), draw()};
      const mr::normalize step{{draw(), 0, draw()}, stddev};
      const mr::image frame = test::noise_image({1 + random.below(70), 9},
                                                std::array{gray, rgb, bgr, rgba}[trial % 4], trial);
      const mr::layout layout = random.chance(0.5) ? mr::layout::chw : mr::layout::hwc;
      const mr::random_flip flip{random.chance(0.5) ? 1.0 : 0.0};
      const std::size_t area = frame.size().area();
      std::vector<std::uint8_t> levels(3 * area);
      std::vector<float> found(levels.size());
      mr::pipeline{flip}(frame, levels, {.layout = layout});
      mr::pipeline{flip, step}(frame, found, {.layout = layout});
      std::vector<float> expected(levels.size());
      for (std::size_t i = 0; i < levels.size(); ++i) {
        const std::size_t channel = layout == mr::layout::chw ? i / area : i % 3;
        expected[i] = (static_cast<float>(levels[i]) / 255 - step.mean().values[channel]) /
                      stddev.values[channel];
      }
      CHECK(bool{found == expected});
    }
  });
}

TEST_CASE("a step that is switched off leaves the pixels and the description of one without it") {
  const mr::image frame = test::noise_image(60);
  const mr::random_crop crop{40, 24};
  const mr::pipeline off{std::optional<mr::random_flip>{}, std::optional{crop}};
  const mr::pipeline on{std::optional{mr::random_flip{}}, std::optional{crop}};
  CHECK((frame_values(off, frame, 3) == frame_values(mr::pipeline{crop}, frame, 3)));
  CHECK((frame_values(on, frame, 3) ==
         frame_values(mr::pipeline{mr::random_flip{}, crop}, frame, 3)));
  CHECK(off.describe() == crop.describe());
  CHECK(on.describe() == "random_flip(0.5), " + crop.describe());
}

TEST_CASE("the uint8 part and then the rest give the bits of the whole") {
  const auto steps = training_steps();
  const mr::image frame = test::noise_image(60);
  const auto stored = frame_values(steps.uint8_part(), frame, 4, mr::layout::hwc);
  CHECK((frame_values(steps.finishing_part(), {stored.data(), {40, 24}}, 99) ==
         frame_values(steps, frame, 4)));
  CHECK(steps.uint8_part().describe() + ", " + steps.finishing_part().describe() ==
        steps.describe());
}

TEST_CASE("every setting shows in the description") {
  std::vector<std::string> texts;
  const auto add = [&](const auto&... steps) { (texts.push_back(steps.describe()), ...); };
  constexpr auto bicubic = mr::filter::bicubic;
  add(mr::resize{8}, mr::resize{9}, mr::resize{8, 8}, mr::resize{8, {.filter = bicubic}},
      mr::resize{8, {.enlarge = false}}, mr::resize::longer_side(8), mr::resize::crop_to_fit(8),
      mr::resize::pad_to_fit(8), mr::resize::pad_to_fit(8, {.fill = 1}));
  add(mr::center_crop{8, 9}, mr::center_crop{9, 8}, mr::random_crop{8}, mr::random_crop{9},
      mr::random_crop{8, {.padding = {0, 0, 0, 1}}}, mr::random_crop{8, {.fill = {0, 0, 1}}},
      mr::random_crop{8, {.pad_if_needed = true}});
  using crop = mr::random_resized_crop;
  add(crop{8}, crop{9}, crop{8, {.min_scale = 0.080000001}}, crop{8, {.max_scale = 0.9}},
      crop{8, {.min_ratio = 1}}, crop{8, {.max_ratio = 1}}, crop{8, {.filter = bicubic}});
  add(mr::random_flip{}, mr::random_flip{1}, mr::random_vertical_flip{},
      mr::random_vertical_flip{1}, mr::grayscale{}, mr::grayscale{3}, mr::random_grayscale{},
      mr::random_grayscale{1});
  using jitter = mr::color_jitter;
  add(jitter{{.brightness = 0.1}}, jitter{{.contrast = 0.1}}, jitter{{.saturation = 0.1}},
      jitter{{.hue = 0.1}}, jitter{mr::color_jitter_options{}});
  add(mr::cutout{8}, mr::cutout{9}, mr::cutout{8, {.probability = 0.5}}, mr::cutout{8, {.fill = 1}},
      mr::normalize{0, 1}, mr::normalize{{0, 0, 1}, 1}, mr::normalize{0, 2});
  std::ranges::sort(texts);
  CHECK((std::ranges::adjacent_find(texts) == texts.end()));
}

TEST_CASE("a pipeline that is given no stream draws anew at each call") {
  mr::image frame{{300, 300}};
  std::ranges::fill(frame.values(), 0);
  const mr::pipeline steps{mr::random_crop{1}};
  const mr::frame_options options{.layout = mr::layout::hwc};
  std::array<std::uint8_t, 3> out{};
  std::set<double> lefts;
  for (int call = 0; call < 20; ++call) lefts.insert(steps(frame, out, options).left);
  CHECK(lefts.size() > 5);
}

TEST_CASE("normalize refuses figures for levels from 0 to 255, with the cure") {
  test::check_error(mr::errc::invalid_argument, {"123.675", "divide both by 255"}, [] {
    return mr::normalize{{123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}};
  });
  test::check_error(mr::errc::invalid_argument, {"divide both by 255"}, [] {
    return mr::normalize{0, 255};
  });
}
