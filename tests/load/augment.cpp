#include "millrace/load/augment.hpp"

#include <atomic>

#include "load/loader_fixtures.hpp"
#include "load/painted.hpp"
#include "millrace/dataset/prepare.hpp"
#include "millrace/dataset/roles.hpp"
#include "millrace/load/preview.hpp"
#include "millrace/record/concatenated.hpp"

namespace {

const mr::pipeline augment_steps{mr::random_resized_crop{5, 4}, mr::random_flip{},
                                 mr::normalize::imagenet(), mr::mixup{}};

}  // namespace

TEST_CASE("augmenting once gives the live epochs bit for bit, and then repeats its copies") {
  const test::scratch_folder folder;
  const test::pattern_source data{70, 20, 15};
  const auto stored = mr::augment(data, augment_steps, {.copies = 3, .seed = 8},
                                  mr::content_cache{{.folder = folder.path()}});
  const mr::loader_options options{.batch_size = 9, .seed = 8, .rank = 1, .world = 2};
  const mr::loader live{data, augment_steps, options};
  const mr::loader replayed{stored, augment_steps.finishing_part(), options};
  CHECK(replayed.samples() == 70);
  for (std::uint64_t epoch = 0; epoch < 3; ++epoch) {
    CHECK(test::drain(replayed.epoch(epoch)) == test::drain(live.epoch(epoch)));
    CHECK(std::ranges::equal(replayed.epoch(epoch).next()->geometry,
                             live.epoch(epoch).next()->geometry));
  }
  const mr::loader in_order{stored, mr::pipeline{}, {}, mr::sequential{}};
  CHECK(test::drain(in_order.epoch(4)) == test::drain(in_order.epoch(1)));
  CHECK(test::drain(in_order.epoch(4)) != test::drain(in_order.epoch(2)));

  const auto& metadata = stored.schema().metadata;
  CHECK(metadata.at("millrace.augment.copies") == "3");
  CHECK(metadata.at("millrace.augment.seed") == "8");
  CHECK(metadata.at("millrace.augment.source") == data.identity().hex());
}

TEST_CASE("augmented copies have the channels that the live steps give") {
  const test::scratch_folder folder;
  const mr::content_cache cache{{.folder = folder.path()}};
  const test::pattern_source data{5};
  for (const std::size_t decoded : {1U, 3U}) {
    const mr::pipeline grey{mr::grayscale{4 - decoded}};
    const mr::loader_options options{.decoding = {.channels = decoded}};
    const auto stored = mr::augment(data, grey, {.decoding = options.decoding}, cache);
    CHECK(test::drain(mr::loader{stored, mr::pipeline{}, options}.epoch(0)) ==
          test::drain(mr::loader{data, grey, options}.epoch(0)));
  }
}

TEST_CASE("an augmented file's other images load as before, and its pixels are not converted") {
  const test::scratch_folder folder;
  const mr::content_cache cache{{.folder = folder / "cache"}};
  mr::record_writer writer{folder / "in.mill",
                           {{mr::field::image("image"), mr::field::image("depth")}}};
  const mr::stored_image picture{mr::detail::bytes_of_text("P5 1 1 255 A")};
  writer.add({picture, picture});
  writer.finish();
  const auto stored = mr::augment(mr::record_reader{folder / "in.mill"}, mr::pipeline{}, {}, cache);
  CHECK(test::drain(mr::loader{stored, mr::pipeline{}, {.image_field = "depth"}}.epoch(0)).pixels ==
        std::vector<float>(3, 'A'));
  test::check_error(mr::errc::invalid_argument, {"augmented"},
                    [&] { mr::prepare(stored, {.decoding = {.channels = 1}}, cache); });
}

TEST_CASE("the image that is chosen is augmented, loads by default, and alone has the crops") {
  const test::scratch_folder folder;
  const mr::content_cache cache{{.folder = folder / "cache"}};
  mr::record_writer writer{folder / "in.mill",
                           {{mr::field::image("image"), mr::field::image("depth")}}};
  writer.add({mr::stored_image{mr::detail::bytes_of_text("P5 3 1 255 ABC")},
              mr::stored_image{mr::detail::bytes_of_text("P5 3 1 255 XYZ")}});
  writer.finish();
  const mr::with_roles data{mr::record_reader{folder / "in.mill"}, {.still = {"image", "depth"}}};
  const auto first_batch = [&](const std::string& augmented, const std::string& loaded) {
    const auto stored =
        mr::augment(data, mr::pipeline{mr::center_crop{1}}, {.image_field = augmented}, cache);
    return *mr::loader{stored, mr::pipeline{}, {.image_field = loaded}}.epoch(0).next();
  };
  CHECK(first_batch("", "").images(0, 0, 0, 0) == 'B');

  const auto cropped = first_batch("depth", "");
  CHECK(cropped.images(0, 0, 0, 0) == 'Y');
  CHECK(cropped.geometry[0] == mr::crop_geometry{{3, 1}, {1, 1}, 1, 0, 1, 1});

  const auto untouched = first_batch("depth", "image");
  CHECK(untouched.images(0, 0, 0, 0) == 'A');
  CHECK(untouched.geometry[0] == mr::crop_geometry{{3, 1}, {3, 1}, 0, 0, 3, 1});

  test::check_error(mr::errc::not_found, {"mask", "depth"}, [&] { first_batch("mask", ""); });
}

TEST_CASE("an augmented file that is written from docs/format.md loads") {
  const test::scratch_folder folder;
  mr::record_writer writer{folder / "a.mill",
                           {.fields = {mr::field::image("image"), mr::field::image("view"),
                                       mr::field::array<double>("millrace.augment.geometry", {10})},
                            .metadata = {{"millrace.augment.copies", "2"},
                                         {"millrace.augment.samples", "1"},
                                         {"millrace.augment.image_field", "view"},
                                         {"millrace.augment.channels", "3"}}}};
  const auto grey = [](std::string_view pixel) {
    return mr::stored_image{mr::detail::bytes_of_text(pixel), mr::image_encoding::raw, 1, 1, 1};
  };
  const std::array<double, 10> crop{9, 8, 1, 1, 2, 3, 4, 5, 1, 0};
  for (const char* copy : {"A", "B"})
    writer.add({grey("-"), grey(copy), mr::field_value::array(crop)});
  writer.finish();

  const mr::loader loader{mr::record_reader{folder / "a.mill"}, mr::pipeline{}, {}};
  CHECK(test::drain(loader.epoch(2)).pixels == std::vector<float>{'A'});
  CHECK(test::drain(loader.epoch(3)).pixels == std::vector<float>{'B'});
  CHECK(loader.epoch(0).next()->geometry[0] ==
        mr::crop_geometry{{9, 8}, {1, 1}, 2, 3, 4, 5, true, false});
}

TEST_CASE("augmenting again reads nothing, unless something that shapes the copies has changed") {
  const test::scratch_folder folder;
  const mr::content_cache cache{{.folder = folder / "cache"}};
  std::atomic<int> reads{0};
  const test::pattern_source data{.samples = 9, .on_read = [&](std::size_t) { ++reads; }};
  const mr::pipeline crop{mr::random_crop{4}};
  const auto first = mr::augment(data, crop, {.copies = 2}, cache);
  CHECK(!first.reused());

  reads = 0;
  const auto again = mr::augment(data, mr::pipeline{mr::random_crop{4}, mr::normalize{0, 1}},
                                 {.copies = 2, .output = folder / "out.mill"}, cache,
                                 mr::builtin_decoder{}, mr::serial{});
  CHECK((again.reused() && reads == 0));
  CHECK(test::read(folder / "out.mill") == test::read(first.path()));

  CHECK(!mr::augment(data, crop, {.copies = 3}, cache).reused());
  CHECK(!mr::augment(data, crop, {.copies = 2, .seed = 1}, cache).reused());
  CHECK(!mr::augment(data, crop, {.copies = 2, .decoding = {.channels = 1}}, cache).reused());
  CHECK(!mr::augment(data, mr::pipeline{mr::random_crop{5}}, {.copies = 2}, cache).reused());
  CHECK(!mr::augment(test::pattern_source{9, 9}, crop, {.copies = 2}, cache).reused());
}

TEST_CASE("augmenting that is cancelled or cannot work leaves no file") {
  const test::scratch_folder folder;
  const mr::content_cache cache{{.folder = folder / "cache"}};
  const mr::pipeline crop{mr::random_crop{4}};
  const test::pattern_source data{200};
  std::stop_source stop;
  test::check_error(mr::errc::cancelled, {"augmenting"}, [&] {
    mr::augment(data, crop,
                {.output = folder / "out.mill",
                 .progress = [&](auto&) { stop.request_stop(); },
                 .stop = stop.get_token()},
                cache);
  });
  test::check_error(mr::errc::invalid_argument, {"1 copy"},
                    [&] { mr::augment(data, crop, {.copies = 0}, cache); });
  CHECK(!fs::exists(folder / "out.mill"));
  CHECK(cache.entries().empty());

  const auto stored = mr::augment(data, crop, {.copies = 2}, cache);
  test::check_error(mr::errc::invalid_argument, {"already augmented"},
                    [&] { mr::augment(stored, crop, {}, cache); });
  test::check_error(mr::errc::mismatch, {"whole and alone"}, [&] {
    mr::loader{mr::concatenated{std::vector{stored, stored}}};
  });
}

TEST_CASE("a preview shows the batch's own pixels in a grid, for any type and layout") {
  const test::pattern_source data{5};
  const auto check = [](const mr::image& sheet) {
    REQUIRE(sheet.size() == mr::image_size{2 + 3 * 10, 2 + 2 * 8});
    CHECK(*sheet.view().at(2, 2) == test::pattern(0, 0, 0, 0));
    CHECK(sheet.view().at(12 + 7, 10 + 3)[2] == test::pattern(4, 3, 7, 2));
    CHECK(*sheet.view().at(25, 12) == 255);
  };
  check(mr::preview(*mr::loader{data, mr::pipeline{}, {.layout = mr::layout::hwc}, mr::sequential{}}
                         .epoch(0)
                         .next()));
  check(mr::preview(*mr::loader{data, mr::pipeline{mr::normalize::imagenet()}, {}, mr::sequential{}}
                         .epoch(0)
                         .next()));
}

TEST_CASE("points that are indices are cached apart, and stay indices in the stored file") {
  const test::scratch_folder folder;
  const mr::content_cache cache{{.folder = folder.path()}};
  const mr::pipeline flip{mr::center_crop{50}, mr::random_flip{1}};
  const auto first_x = [&](bool indices, const mr::dynamic_pipeline<>& later) {
    const auto stored = mr::augment(test::painted_source{}, flip,
                                    {.targets = {.points_are_indices = indices}}, cache);
    return mr::loader{stored, later, {}, mr::sequential{}}.epoch(0).next()->points(0, 1);
  };
  CHECK(first_x(true, {}) == first_x(false, {}) - 1);
  CHECK(first_x(true, flip) == first_x(false, flip));
}
