#include <cmath>
#include <map>
#include <set>

#include "millrace/dataset/roles.hpp"
#include "painted.hpp"
#include "painted_instances.hpp"
#include "support/images.hpp"

namespace {

using test::painted_source;

/// One to four random steps and a last resize. All keep white apart from black. `loose` is set if a
/// box may outgrow its shape, as the box around a turned box does.
mr::dynamic_pipeline<> random_pipeline(mr::random_stream random, bool& loose) {
  const auto kind = [&] { return random.chance(0.5) ? mr::filter::nearest : mr::filter::bilinear; };
  mr::dynamic_pipeline<> steps;
  loose = false;
  bool tiled = false;
  for (std::size_t left = 1 + random.below(4); left > 0; --left) {
    const std::size_t pick = random.below(15);
    loose = loose || pick < 2;
    switch (pick) {
      case 0: steps.add(mr::random_rotation{180, {random.chance(0.5), {}, kind()}}); break;
      case 1:
        steps.add(mr::random_affine{
            {{-30, 30}, {0.2, 0.2}, {0.8, 1.3}, {-15, 15}, {-15, 15}, {}, kind()}});
        break;
      case 2: steps.add(mr::random_resized_crop{64, {.min_scale = 0.5, .filter = kind()}}); break;
      case 3: steps.add(mr::random_crop{{70, 56}, {.padding = 6, .pad_if_needed = true}}); break;
      case 4: steps.add(mr::scale_jitter{72, {{0.8, 1.4}}}); break;
      case 5: steps.add(mr::one_of{mr::random_flip{1}, mr::random_vertical_flip{1}}); break;
      case 6: steps.add(mr::color_jitter{{0.1, 0.1, 0.5, 0.2}}); break;
      case 7: steps.add(mr::random_apply{0.5, mr::gaussian_blur{{{0.1, 0.6}}}}); break;
      case 8: steps.add(mr::resize::pad_to_fit({80, 60})); break;
      case 9: steps.add(mr::letterbox{{84, 70}, {kind(), 0, true, random.chance(0.5), 16}}); break;
      case 10: steps.add(mr::random_shortest_size{{56, 64, 72}, {90, kind()}}); break;
      case 11:
        steps.add(mr::random_zoom_out{{0, {1, 1.5}, 0.9}}).add(mr::sanitize_bounding_boxes{});
        break;
      case 12: steps.add(mr::center_crop{81, 52}); break;
      case 13: steps.add(mr::random_photometric_distort{{.contrast = {0.9, 1.1}}}); break;
      default:
        if (!std::exchange(tiled, true)) steps.add(mr::mosaic{90, {.probability = 0.8, .fill = 0}});
    }
  }
  return steps.add(mr::resize{64, 56});
}

/// One sample of a batch of `painted_source`.
struct painted_sample {
  const mr::batch<std::uint8_t>& batch;
  std::size_t sample;
  static constexpr int width = 64;
  static constexpr int height = 56;

  [[nodiscard]] int index(int x, int y) const {
    return batch.masks(sample, std::clamp(y, 0, height - 1), std::clamp(x, 0, width - 1));
  }

  /// Whether any pixel within `reach` of a place has an index that `wanted` accepts.
  template <class Wanted>
  [[nodiscard]] bool has_near(double x, double y, int reach, const Wanted& wanted) const {
    for (int at = 0; at < (2 * reach + 1) * (2 * reach + 1); ++at) {
      if (wanted(index(static_cast<int>(x) + at % (2 * reach + 1) - reach,
                       static_cast<int>(y) + at / (2 * reach + 1) - reach))) {
        return true;
      }
    }
    return false;
  }

  /// Whether a box of `label` reaches within `slack` of a pixel's middle.
  [[nodiscard]] bool is_boxed(int x, int y, int label, double slack) const {
    for (std::size_t row = 0; row < batch.boxes.shape(0); ++row) {
      const float* const box = &batch.boxes(row, 0);
      if (box[0] == static_cast<float>(sample) && batch.box_labels(row) == label &&
          x + 0.5 > box[1] - slack && y + 0.5 > box[2] - slack && x + 0.5 < box[3] + slack &&
          y + 0.5 < box[4] + slack) {
        return true;
      }
    }
    return false;
  }

  /// Whether all pixels of one index have one level, but for those beside another index.
  [[nodiscard]] bool is_flat_under_its_mask() const {
    std::map<int, std::set<int>> levels;
    for (int at = 0; at < width * height; ++at) {
      const int x = at % width;
      const int y = at / width;
      const int own = index(x, y);
      const bool is_inner = std::min({x, y, width - 1 - x, height - 1 - y}) > 1;
      if (!is_inner || own == 255 || has_near(x, y, 2, [&](int other) { return other != own; }))
        continue;
      levels[own].insert(batch.images(sample, 0, y, x));
    }
    return std::ranges::all_of(levels, [](const auto& each) { return each.second.size() == 1; });
  }

  /// Pixels whose paint is not beside the mask's shape, or the reverse, or that lie in no box.
  [[nodiscard]] int strays() const {
    const auto is_shape = [](int value) { return value != 0 && value != 255; };
    int found = 0;
    for (int at = 0; at < width * height; ++at) {
      const int x = at % width;
      const int y = at / width;
      const int level = batch.images(sample, 0, y, x);
      const auto agrees = [&](int value) { return is_shape(value) == (level > 110); };
      // Slivers at an edge or a seam may be smoothed away, or be left with no mask.
      const bool is_clear = level < 30 || level > 190;
      if (is_clear && !agrees(index(x, y)) && !has_near(x, y, 1, agrees)) ++found;
      if (is_shape(index(x, y)) && !is_boxed(x, y, index(x, y), 1.5)) ++found;
    }
    return found;
  }
};

}  // namespace

TEST_CASE("under any pipeline a painted shape, its mask, its box and its point stay together") {
  std::size_t boxes = 0;
  std::size_t points = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    bool loose = false;
    const auto steps = random_pipeline(mr::random_stream{seed, 1}, loose);
    INFO("seed ", seed, ": ", steps.describe());
    const mr::weighted order{std::vector<double>(12, 1), 6};
    const mr::loader loader{painted_source{},
                            steps,
                            {.seed = seed, .targets = {.min_box_side = 0}},
                            order,
                            mr::serial{}};
    const auto batch = loader.epoch(0).next().value();
    for (std::size_t sample = 0; sample < batch.size(); ++sample) {
      CHECK(painted_sample{batch, sample}.strays() == 0);
    }
    for (std::size_t row = 0; row < batch.boxes.shape(0); ++row) {
      const float* const box = &batch.boxes(row, 0);
      CHECK((0 <= box[1] && box[1] <= box[3] && box[3] <= 64));
      CHECK((0 <= box[2] && box[2] <= box[4] && box[4] <= 56));
      if (loose || std::min(box[3] - box[1], box[4] - box[2]) < 4) continue;
      const painted_sample one{batch, static_cast<std::size_t>(box[0])};
      const auto is_own = [&](int index) { return index == batch.box_labels(row); };
      // Each resize rounds a mask's edge by half a pixel, which later ones enlarge.
      CHECK(one.has_near(box[1] + 0.5, box[2] + 0.5, 2, is_own));
      CHECK(one.has_near(box[3] - 0.5, box[4] - 0.5, 2, is_own));
      ++boxes;
    }
    for (std::size_t row = 0; row < batch.points.shape(0); ++row) {
      const float* const spot = &batch.points(row, 0);
      if (spot[3] == 0) continue;
      const painted_sample one{batch, static_cast<std::size_t>(spot[0])};
      CHECK(one.has_near(spot[1], spot[2], 1, [](int index) { return index % 255 != 0; }));
      ++points;
    }
  }
  CHECK(boxes > 500);
  CHECK(points > 700);
}

TEST_CASE("under any pipeline a painted shape stays together with its rasters, at any scale") {
  std::size_t painted = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    bool loose = false;
    const auto steps = random_pipeline(mr::random_stream{seed, 1}, loose);
    INFO("seed ", seed, ": ", steps.describe());
    const mr::loader loader{
        test::painted_rasters{}, steps, {.batch_size = 3, .seed = seed}, mr::serial{}};
    const auto batch = loader.epoch(0).next().value();
    const auto strays_in = [&](const auto& planes, std::size_t scale) {
      REQUIRE(planes.shape() == std::array<std::size_t, 4>{3, 1, 56 * scale, 64 * scale});
      int found = 0;
      for (std::size_t at = 0; at < planes.size(); ++at) {
        const auto value = static_cast<float>(planes.data()[at]);
        const std::size_t x = at % planes.shape(3) / scale;
        const std::size_t y = at / planes.shape(3) % planes.shape(2) / scale;
        const painted_sample one{batch, at / (planes.size() / 3)};
        const auto agrees = [&](int index) { return (index % 255 != 0) == (value > 500); };
        const bool is_clear = value < 100 || value > 900;
        if (is_clear && !agrees(one.index(static_cast<int>(x), static_cast<int>(y))) &&
            !one.has_near(static_cast<double>(x), static_cast<double>(y), 1, agrees)) {
          ++found;
        }
        painted += value > 900 ? 1 : 0;
      }
      return found;
    };
    CHECK(strays_in(batch.raster<std::uint16_t>("fine").images, 2) == 0);
    CHECK(strays_in(batch.raster<float>("same").images, 1) == 0);
  }
  CHECK(painted > 100'000);
}

TEST_CASE(
    "under any pipeline an instance's mask and keypoints stay on its paint, left on the left") {
  std::size_t whole_poses = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    bool loose = false;
    const auto steps = random_pipeline(mr::random_stream{seed, 1}, loose);
    INFO("seed ", seed, ": ", steps.describe());
    const mr::loader loader{test::painted_instances{},
                            steps,
                            {.batch_size = 2, .seed = seed, .targets = {.min_box_side = 0}},
                            mr::serial{}};
    auto epoch = loader.epoch(0);
    for (int turn = 0; turn < 2; ++turn) {  // The masks of the second batch may be drawn ahead.
      const auto batch = epoch.next().value();
      const auto found = batch.targets(1);
      const painted_sample one{batch, 1};
      int strays = 0;
      for (int at = 0; at < 64 * 56; ++at) {
        const int index = one.index(at % 64, at / 64);
        bool is_covered = false;
        for (std::size_t row = 0; row < found.labels.size(); ++row) {
          if (found.masks(row, at / 64, at % 64) == 0) continue;
          is_covered = true;
          strays += found.labels(row) != index ? 1 : 0;
        }
        strays +=
            index % 255 != 0 && !is_covered && one.is_boxed(at % 64, at / 64, index, 0) ? 1 : 0;
      }
      CHECK(strays == 0);
      for (std::size_t row = 0; row < found.labels.size(); ++row) {
        std::vector<mr::point> seen;
        for (std::size_t joint = 0; joint < 3; ++joint) {
          if (found.keypoints(row, joint, 2) == 0) continue;
          const mr::point at = seen.emplace_back(
              mr::point{found.keypoints(row, joint, 0), found.keypoints(row, joint, 1)});
          CHECK(one.has_near(at.x, at.y, 1, [&](int index) { return index == found.labels(row); }));
        }
        if (seen.size() < 3) continue;
        CHECK((seen[1].x - seen[0].x) * (seen[2].y - seen[0].y) <
              (seen[1].y - seen[0].y) * (seen[2].x - seen[0].x));
        ++whole_poses;
      }
    }
  }
  CHECK(whole_poses > 200);
}

TEST_CASE(
    "instance masks come back from their runs and their bytes, and damaged bytes are refused") {
  const mr::image noise = test::noise_image({131, 9}, mr::channel_order::gray);
  std::vector<std::uint8_t> pixels(noise.size().area());
  for (std::size_t at = 0; at < pixels.size(); ++at)
    pixels[at] = at > 900 || noise.values()[at] > 252 ? 1 : 0;
  test::on_each_isa([&] {
    const std::vector<mr::instance_mask> masks{mr::mask_from_pixels(pixels, noise.size()),
                                               {noise.size()}};
    std::vector<std::uint8_t> drawn(pixels.size(), 7);
    mr::draw_mask(masks[0], drawn.data(), noise.size());
    CHECK(drawn == pixels);
    const std::vector<std::byte> bytes = mr::encode_instance_masks(masks, noise.size());
    std::vector<mr::instance_mask> decoded;
    CHECK(mr::decode_instance_masks(bytes, decoded) == noise.size());
    CHECK(decoded == masks);
    test::check_error(mr::errc::corrupt, {"cut short"}, [&] {
      mr::decode_instance_masks(std::span{bytes}.first(bytes.size() - 2), decoded);
    });
  });
}

TEST_CASE("steps that change levels, repeat shapes or drop boxes keep targets on the paint") {
  using enum mr::padding_mode;
  // Each has no box for a mirrored shape, or may darken or invert, so it is checked against its
  // mask.
  const std::vector<mr::any_transform> steps{mr::pad{{9, 7, 5, 3}, reflect},
                                             mr::pad{{3, 5, 7, 9}, symmetric},
                                             mr::random_crop{70, {8, 0, true, edge}},
                                             mr::random_iou_crop{},
                                             mr::aug_mix{},
                                             mr::auto_augment{mr::auto_augment_policy::svhn}};
  for (const mr::any_transform& step : steps) {
    std::size_t boxes = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      INFO("seed ", seed, ": ", step.describe());
      mr::dynamic_pipeline<> whole;
      whole.add(step).add(mr::resize{64, 56, {.filter = mr::filter::nearest}});
      const auto batch =
          mr::loader{painted_source{}, whole, {.seed = seed}, mr::serial{}}.epoch(0).next().value();
      for (std::size_t sample = 0; sample < batch.size(); ++sample) {
        CHECK(painted_sample{batch, sample}.is_flat_under_its_mask());
      }
      for (std::size_t row = 0; row < batch.boxes.shape(0); ++row, ++boxes) {
        const float* const box = &batch.boxes(row, 0);
        const painted_sample one{batch, static_cast<std::size_t>(box[0])};
        CHECK(one.has_near((box[1] + box[3]) / 2, (box[2] + box[4]) / 2, 2,
                           [&](int index) { return index == batch.box_labels(row); }));
      }
      for (std::size_t row = 0; row < batch.points.shape(0); ++row) {
        const float* const spot = &batch.points(row, 0);
        const painted_sample one{batch, static_cast<std::size_t>(spot[0])};
        CHECK((spot[3] == 0 ||
               one.has_near(spot[1], spot[2], 1, [](int index) { return index % 255 != 0; })));
      }
    }
    CHECK(boxes > 90);
  }
}

TEST_CASE(
    "on one frame, boxes are clipped, kept in order and dropped, and points keep their place") {
  const mr::image frame = test::noise_image({8, 4});
  mr::annotations given{
      .mask = {.size = {8, 4}, .values = std::vector<std::uint16_t>(32), .bits = 16},
      .boxes = {{0, 0, 2, 4, 1}, {1, 1, 5, 3, 2, true}, {6, 4, 3, 0, 3}, {0, 0, 2.25, 4, 4}},
      .points = {{1, 1}, {3, 2}}};
  std::iota(given.mask.values.begin(), given.mask.values.end(), std::uint16_t{300});
  const mr::pipeline steps{mr::center_crop{4},
                           [](mr::canvas& picture) {
                             picture.pad({2, 0, 0, 0});
                           },
                           mr::random_flip{1}};
  std::vector<std::uint8_t> out(3 * 6 * 4);

  mr::annotations moved = given;
  steps(frame, out, moved);
  CHECK(moved.boxes == std::vector<mr::object_box>{{1, 1, 4, 3, 2, true, 0.75}, {0, 0, 3, 4, 3}});
  CHECK(moved.points == std::vector<mr::keypoint>{{0, 0, false}, {3, 2}});
  REQUIRE(moved.mask.size == mr::image_size{6, 4});
  CHECK(std::ranges::equal(std::span{moved.mask.values}.subspan(6, 6),
                           std::array{313, 312, 311, 310, 65535, 65535}));

  moved = given;
  steps(frame, out, moved, {.targets = {.mask_fill = 7, .min_box_visible = 0.8}});
  CHECK(moved.boxes.size() == 1);
  CHECK(moved.mask.values.back() == 7);
  test::check_error(mr::errc::mismatch, {"mask is 6x4", "image is 8x4"},
                    [&] { steps(frame, out, moved); });
}

TEST_CASE("a mask is resized as an image is by nearest") {
  const mr::image frame = test::noise_image({53, 31}, mr::channel_order::gray);
  for (const std::size_t side : {5U, 16U, 17U, 19U, 24U, 33U, 106U, 131U}) {
    test::on_each_isa([&] {
      mr::annotations moved{{frame.size(), {frame.values().begin(), frame.values().end()}}};
      std::vector<std::uint8_t> out(side * side);
      mr::pipeline{mr::random_flip{},
                   mr::random_resized_crop{side, {.filter = mr::filter::nearest}}}(
          frame, out, moved, {.channels = 1, .random = mr::random_stream{side, 0}});
      CHECK(std::ranges::equal(moved.mask.values, out));
    });
  }
}

TEST_CASE("geometry starts at the original file, through prepare, augment and a warp") {
  const test::scratch_folder folder;
  const mr::content_cache cache{{.folder = folder.path()}};
  const auto prepared =
      mr::prepare(painted_source{}, {.resize = mr::resize::pad_to_fit(40)}, cache);
  const mr::pipeline steps{mr::random_flip{}, mr::random_rotation{20}, mr::resize{60, 50}};
  const auto stored = mr::augment(prepared, steps, {}, cache);
  const auto check = [](const mr::batch<std::uint8_t>& batch) {
    for (std::size_t sample = 0; sample < batch.size(); ++sample) {
      const auto index = static_cast<std::size_t>(batch.indices(sample));
      const mr::rectangle block = painted_source::block_of(index);
      const mr::point middle{static_cast<double>(block.left + block.right()) / 2,
                             static_cast<double>(block.top + block.bottom()) / 2};
      const mr::point found{batch.points(sample, 1), batch.points(sample, 2)};
      const mr::crop_geometry& way = batch.geometry[sample];
      const auto apart = [](mr::point a, mr::point b) { return std::hypot(a.x - b.x, a.y - b.y); };
      CHECK(way.source == painted_source::size_of(index));
      CHECK(apart(way.map(middle), found) < 1e-3);
      CHECK(apart(way.matrix().inverse().map(found), middle) < 1e-3);
      CHECK(batch.masks(sample, static_cast<int>(found.y), static_cast<int>(found.x)) == index + 1);
    }
  };
  check(*mr::loader{prepared}.epoch(0).next());
  check(*mr::loader{prepared, steps}.epoch(0).next());
  check(*mr::loader{stored, mr::pipeline{mr::random_vertical_flip{}}}.epoch(0).next());
}

TEST_CASE("augmenting once stores the targets that augmenting live gives") {
  const test::scratch_folder folder;
  const mr::content_cache cache{{.folder = folder.path()}};
  const mr::pipeline steps{mr::random_resized_crop{24}, mr::random_apply{0.1, mr::rand_augment{}},
                           mr::random_crop{24, {.padding = 3}}, mr::normalize{0, 1},
                           mr::random_erasing{}};
  for (const std::uint16_t fill : {std::uint16_t{255}, std::uint16_t{1000}}) {
    const mr::loader_options options{.seed = 4, .targets = {.mask_fill = fill}};
    const auto stored = mr::augment(painted_source{}, steps,
                                    {.copies = 3, .seed = 4, .targets = options.targets}, cache);
    CHECK_FALSE(stored.reused());
    for (std::uint64_t epoch = 0; epoch < 3; ++epoch) {
      const auto live = mr::loader{painted_source{}, steps, options}.epoch(epoch).next();
      const auto once = mr::loader{stored, steps.finishing_part(), options}.epoch(epoch).next();
      CHECK(test::numbers_in(*live) == test::numbers_in(*once));
    }
  }
  const auto unmoved = mr::augment(painted_source{}, steps, {.targets = {.follow = false}}, cache);
  const auto batch = mr::loader{unmoved}.epoch(0).next().value();
  CHECK(batch.masks.size() + batch.boxes.size() + batch.points.size() == 0);
}

TEST_CASE("a mask of another size is a bad record, also if it is the first") {
  const mr::pipeline steps{mr::center_crop{40}};
  const auto first = [&](const painted_source& data, const mr::loader_options& options = {}) {
    return mr::loader{data, steps, options, mr::sequential{}}.epoch(0).next().value();
  };
  test::check_error(mr::errc::corrupt, {"record 1", "mask: it is 67x29", "image is 67x59"},
                    [&] { first({.mask_shrink = 2}); });
  CHECK(first({.mask_shrink = 2}, {.on_bad = mr::on_bad_record::substitute}).substitutions.size() ==
        6);
  CHECK(first({.mask_shrink = 2}, {.targets = {.follow = false}}).boxes.size() == 0);
  const painted_source small_masks{.mask_shrink = 2, .shrinks_all = true};
  test::check_error(mr::errc::corrupt, {"record 0", "`still=mask`"}, [&] { first(small_masks); });
  const mr::with_roles unmoved{small_masks, {.still = {"mask"}}};
  const auto batch = mr::loader{unmoved, steps, {}, mr::sequential{}}.epoch(0).next().value();
  CHECK(batch.masks.size() == 0);
  CHECK(batch.value("mask", 0).image().height == 25);
}

TEST_CASE("in a file that records no mask fill, the first masks settle that of all") {
  const test::scratch_folder folder;
  const auto corners = [&](const std::vector<mr::index_mask>& masks) {
    const std::array<std::byte, 1> pixel{};
    mr::record_writer writer{folder / "a.mill",
                             {{mr::field::image("image"), mr::field_for(mr::role::mask)}}};
    for (const mr::index_mask& mask : masks) {
      const std::vector<std::byte> file = mr::encode_mask(mask);
      writer.add({mr::stored_image{pixel, mr::image_encoding::raw, 1, 1, 1},
                  mr::stored_image{file, mr::image_encoding::encoded, 1, 1}});
    }
    writer.finish();
    const mr::loader loader{mr::record_reader{folder / "a.mill"},
                            mr::pipeline{mr::resize::pad_to_fit({3, 1})}};
    const auto batch = loader.epoch(0).next().value();
    return std::pair{batch.masks(0, 0, 0), batch.masks(1, 0, 0)};
  };
  const mr::index_mask narrow{1, {7}};
  const mr::index_mask wide{1, {300}, 16};
  CHECK(corners({wide, narrow}) == std::pair{65535, 65535});
  CHECK(corners({narrow, wide}) == std::pair{65535, 65535});
  test::check_error(mr::errc::mismatch, {"index 255", "mask_fill"}, [&] {
    std::vector masks(40, narrow);
    masks.push_back({1, {255}, 16});
    corners(masks);
  });
  test::check_error(mr::errc::mismatch, {"index 0", "mask_fill"}, [&] {
    std::vector masks(40, mr::index_mask{1, {255}});
    masks.push_back(narrow);
    corners(masks);
  });
}

TEST_CASE("a mosaic shows four samples, and none that the order leaves out") {
  const mr::index_list order{{0, 2, 4, 6, 8, 10}};
  const mr::pipeline steps{mr::resize{20, 20}, mr::mosaic{40, {.center = {0.5, 0.5}}}};
  const auto batch = mr::loader{painted_source{}, steps, {}, order}.epoch(0).next().value();
  REQUIRE(batch.boxes.shape(0) == 24);
  std::set<std::int64_t> labels;
  for (std::size_t row = 0; row < 24; ++row) {
    if (row % 4 == 0) CHECK(batch.box_labels(row) == batch.indices(row / 4) + 1);
    labels.insert(batch.box_labels(row));
  }
  CHECK(labels == std::set<std::int64_t>{1, 3, 5, 7, 9, 11});
  CHECK(std::count(batch.masks.begin(), batch.masks.end(), 255) == 0);
}

TEST_CASE("cutmix takes one block from the image before, and weighs the labels by its area") {
  const test::pattern_source data{.samples = 5, .width = 16, .height = 12};
  std::array<int, 2> kinds{};
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const mr::loader_options options{.seed = seed,
                                     .layout = seed % 2 == 0 ? mr::layout::chw : mr::layout::hwc};
    const auto first = [&](const auto& steps) {
      return mr::loader{data, steps, options, mr::serial{}}.epoch(0).next().value();
    };
    const auto plain = first(mr::pipeline{});
    // The share of values that are their image's own, or -1 if any is not of either image.
    const auto own_share = [&](const mr::batch<std::uint8_t>& mixed) {
      const std::size_t total = plain.images.size();
      double own = 0;
      for (std::size_t at = 0; at < total; ++at) {
        const std::uint8_t value = mixed.images.data()[at];
        own += value == plain.images.data()[at] ? 1 : 0;
        if (value != plain.images.data()[at] &&
            value != plain.images.data()[(at + total / 5 * 4) % total]) {
          return -1.0;
        }
      }
      return own / static_cast<double>(total);
    };
    const auto cut = first(mr::pipeline{mr::cutmix{}});
    CHECK(std::abs(own_share(cut) - cut.mix_weight) < 0.01);  // Some values are alike by chance.
    CHECK(cut.mixed_labels(1) == cut.labels(0));
    ++kinds[own_share(first(mr::pipeline{mr::mixup_or_cutmix{mr::mixup{5}}})) < 0 ? 0 : 1];
  }
  CHECK(std::min(kinds[0], kinds[1]) >= 10);
  test::check_error(mr::errc::invalid_argument, {"cutmix", "boxes"}, [] {
    return mr::loader{painted_source{}, mr::pipeline{mr::cutmix{}}};
  });
}
