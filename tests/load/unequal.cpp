// Batches whose images differ in size.
#include <map>

#include "load/loader_fixtures.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/load/aspect_grouped.hpp"
#include "millrace/load/preview.hpp"
#include "millrace/load/survey.hpp"

namespace {

/// Images of `pattern`, each with a size of its own, a mask, and a box and a point in its corner.
struct unequal_source {
  std::size_t samples = 0;
  static inline const mr::schema described{
      {mr::field::image("image"), mr::field::integer("label"), mr::field_for(mr::role::mask),
       mr::field_for(mr::role::boxes), mr::field_for(mr::role::points)}};

  static mr::image_size size_of(std::size_t index) {
    return {4 + index * 7 % 11, 3 + index * 5 % 13};
  }
  static std::uint8_t mask_at(std::size_t index, std::size_t y, std::size_t x) {
    return test::pattern(index, y, x, 3) % 20;
  }

  [[nodiscard]] std::size_t size() const { return samples; }
  [[nodiscard]] const mr::schema& schema() const { return described; }
  [[nodiscard]] mr::digest identity() const { return {samples, 1}; }

  mr::record_view read(std::size_t index, mr::read_buffer& buffer) const {
    static constexpr std::array<float, 4> corner{0, 0, 2, 3};
    const auto [width, height] = size_of(index);
    const auto values = buffer.start(5);
    const auto pixels = buffer.allocate(width * height * 3);
    const auto mask = buffer.allocate(width * height);
    for (std::size_t at = 0; at < pixels.size(); ++at) {
      pixels[at] = std::byte{test::pattern(index, at / 3 / width, at / 3 % width, at % 3)};
      mask[at / 3] = std::byte{mask_at(index, at / 3 / width, at / 3 % width)};
    }
    values[0] = mr::stored_image{pixels, mr::image_encoding::raw, width, height, 3};
    values[1] = index % 10;
    values[2] = mr::stored_image{mask, mr::image_encoding::raw, width, height, 1};
    values[3] = mr::boxes_value(corner);
    values[4] = mr::points_value(std::span{corner}.last(2));
    return {described, values};
  }
};

/// Checks a sample that was mirrored, and then padded to `padded`.
void check_mirrored_sample(const mr::batch<std::uint8_t>& batch, std::size_t sample,
                           mr::image_size padded) {
  const auto index = static_cast<std::size_t>(batch.indices(sample));
  const auto [width, height] = unequal_source::size_of(index);
  CHECK(std::cmp_equal(batch.sizes(sample, 0), height));
  CHECK(std::cmp_equal(batch.sizes(sample, 1), width));
  CHECK(batch.boxes(sample, 3) == static_cast<float>(width));
  CHECK(batch.points(sample, 1) == static_cast<float>(width - 2));
  const auto image = batch.image(sample);
  const auto mask = batch.mask(sample);
  const bool is_chw = batch.layout == mr::layout::chw;
  REQUIRE(mask.shape() == std::array{padded.height, padded.width});
  REQUIRE(image.shape() == (is_chw ? std::array<std::size_t, 3>{3, padded.height, padded.width}
                                   : std::array<std::size_t, 3>{padded.height, padded.width, 3}));
  std::size_t wrong = 0;
  for (std::size_t at = 0; at < image.size(); ++at) {
    const std::size_t y = at / 3 / padded.width;
    const std::size_t x = at / 3 % padded.width;
    const bool inside = y < height && x < width;
    const std::uint8_t found = is_chw ? image(at % 3, y, x) : image(y, x, at % 3);
    if (found != (inside ? test::pattern(index, y, width - 1 - x, at % 3) : 0)) ++wrong;
    if (mask(y, x) != (inside ? unequal_source::mask_at(index, y, width - 1 - x) : 255)) ++wrong;
  }
  CHECK(wrong == 0);
}

}  // namespace

TEST_CASE("a ragged batch has each image and its targets at their own size") {
  for (const mr::layout layout : {mr::layout::chw, mr::layout::hwc}) {
    const mr::loader loader{unequal_source{45},
                            mr::pipeline{mr::random_flip{1}},
                            {.batch_size = 4, .layout = layout, .collate = mr::collation::ragged}};
    for (const auto& batch : loader.epoch(0)) {
      CHECK(batch.images.size() + batch.masks.size() == 0);
      for (std::size_t sample = 0; sample < batch.size(); ++sample) {
        const auto index = static_cast<std::size_t>(batch.indices(sample));
        check_mirrored_sample(batch, sample, unequal_source::size_of(index));
      }
    }
  }
}

TEST_CASE("a padded batch is as large as its largest images, with zeros and the masks' fill") {
  for (const auto& [layout, multiple] : {std::pair{mr::layout::chw, 1U}, {mr::layout::hwc, 4U}}) {
    const mr::loader loader{unequal_source{45},
                            mr::pipeline{mr::random_flip{1}},
                            {.batch_size = 4,
                             .layout = layout,
                             .collate = mr::collation::padded,
                             .size_multiple = multiple}};
    for (const auto& batch : loader.epoch(0)) {
      mr::image_size padded;
      for (const std::int64_t index : batch.indices) {
        const mr::image_size own = unequal_source::size_of(static_cast<std::size_t>(index));
        while (padded.width < own.width) padded.width += multiple;
        while (padded.height < own.height) padded.height += multiple;
      }
      REQUIRE(batch.masks.shape() == std::array{batch.size(), padded.height, padded.width});
      REQUIRE(batch.images.size() == 3 * batch.masks.size());
      for (std::size_t sample = 0; sample < batch.size(); ++sample) {
        CHECK(batch.image(sample).data() == batch.images.data() + sample * 3 * padded.area());
        check_mirrored_sample(batch, sample, padded);
      }
      CHECK(mr::preview(batch).size().width > padded.width);
    }
  }
}

TEST_CASE("ragged batches are the same for any threads and ranks, and on resuming") {
  using by_index = std::map<std::int64_t, std::vector<float>>;
  const auto loader_with = [](std::size_t rank, std::size_t world, std::size_t threads) {
    return mr::loader{
        unequal_source{41},
        mr::pipeline{mr::random_flip{}, mr::normalize::imagenet(), mr::random_erasing{}},
        {.batch_size = 5 - world, .rank = rank, .world = world, .collate = mr::collation::ragged},
        mr::thread_pool{threads}};
  };
  const auto add = [](by_index& all, const mr::batch<float>& batch) {
    for (std::size_t sample = 0; sample < batch.size() - batch.padding; ++sample) {
      const auto image = batch.image(sample);
      CHECK(all.try_emplace(batch.indices(sample), image.begin(), image.end()).second);
    }
  };
  by_index whole;
  for (const auto& batch : loader_with(0, 1, 1).epoch(2)) add(whole, batch);
  by_index in_parts;
  const auto first = *loader_with(0, 1, 3).epoch(2).next();
  add(in_parts, first);
  for (std::size_t rank = 0; rank < 3; ++rank) {
    for (const auto& batch : loader_with(rank, 3, 5).resume(first.state)) add(in_parts, batch);
  }
  CHECK(whole.size() == 41);
  CHECK(in_parts == whole);
}

TEST_CASE("a survey gives every size and label, and names a bad record or gives it zeros") {
  const auto sizes = mr::image_sizes_of(unequal_source{200}, {}, mr::thread_pool{3});
  const auto labels = mr::labels_of(unequal_source{200}).values();
  REQUIRE(sizes.size() + labels.size() == 400);
  for (std::size_t index = 0; index < 200; ++index) {
    CHECK(sizes[index] == unequal_source::size_of(index));
    CHECK(std::cmp_equal(labels[index], index % 10));
  }
  test::check_error(mr::errc::mismatch, {"boxes", "one shape"},
                    [] { return mr::labels_of(unequal_source{1}, {.field = "boxes"}); });
  const test::pattern_source no_pixels{.samples = 2, .width = 0};
  test::check_error(mr::errc::corrupt, {"record 0"}, [&] { return mr::image_sizes_of(no_pixels); });
  CHECK(mr::image_sizes_of(no_pixels, {.on_bad = mr::on_bad_record::substitute}) ==
        std::vector<mr::image_size>(2));
}

TEST_CASE("grouping by aspect ratio gives every sample once, in batches of like shape") {
  constexpr std::array<mr::image_size, 3> shapes{{{375, 500}, {500, 500}, {640, 480}}};
  std::vector<mr::image_size> sizes(1000);
  for (std::size_t index = 0; index < sizes.size(); ++index) sizes[index] = shapes[index % 3];
  const mr::aspect_grouped order{sizes, 300};
  const auto indices_of = [&](std::uint64_t epoch, std::size_t batch_size) {
    const mr::loader loader{
        test::pattern_source{1000, 1, 1}, mr::pipeline{}, {.batch_size = batch_size}, order};
    return test::drain(loader.epoch(epoch)).indices;
  };
  const test::numbers indices = indices_of(0, 7);
  CHECK(test::sorted(indices) == test::up_to(1000));
  CHECK(indices == indices_of(0, 64));
  CHECK(indices != indices_of(2, 7));
  std::int64_t steps = 0;  // From one shape to the next.
  for (std::size_t at = 1; at < indices.size(); ++at)
    steps += std::abs(indices[at] % 3 - indices[at - 1] % 3);
  CHECK(steps == 4 * 2);  // Four pools, which meet at the same shape.
  CHECK(order.describe() != mr::aspect_grouped{sizes}.describe());
  test::check_error(mr::errc::mismatch, {"1000 images", "9 samples"},
                    [&] { return order.arrange({9}); });
}

TEST_CASE("what unequal images cannot do is refused with the cure") {
  using enum mr::collation;
  const auto check = [](mr::errc code, const char* words, const mr::loader_options& options,
                        const auto&... steps) {
    test::check_error(code, {words}, [&] {
      return mr::loader{unequal_source{9}, mr::pipeline{steps...}, options}.epoch(0).next();
    });
  };
  check(mr::errc::mismatch, "ragged or padded", {});
  check(mr::errc::invalid_argument, "add a crop", {.collate = padded}, mr::mixup{});
  check(mr::errc::invalid_argument, "only for padded", {.collate = ragged, .size_multiple = 8});
  check(mr::errc::invalid_argument, "from 1", {.collate = padded, .size_multiple = 0});
  check(mr::errc::limit_exceeded, "65536x65536", {.collate = padded, .size_multiple = 65536});
  check(mr::errc::invalid_argument, "only for stacked",
        {.memory = std::pmr::new_delete_resource(), .collate = ragged});
}

TEST_CASE("the samples consumed after some batches are those of the last one's state") {
  const mr::loader loader{
      test::pattern_source{47}, mr::pipeline{}, {.batch_size = 4, .rank = 1, .world = 3}};
  std::size_t taken = 0;
  CHECK(loader.consumed_after(1, 0) == 0);
  for (const auto& batch : loader.epoch(1))
    CHECK(loader.consumed_after(1, ++taken) == batch.state.consumed);
  CHECK(loader.consumed_after(1, SIZE_MAX) == 47);
}
