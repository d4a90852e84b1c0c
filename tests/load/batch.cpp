// What a batch holds, and for how long.
#include <memory_resource>
#include <set>
#include <thread>

#include "load/loader_fixtures.hpp"
#include "millrace/dataset.hpp"
#include "millrace/load/weighted.hpp"
#include "millrace/load/windowed.hpp"
#include "support/allocations.hpp"

namespace {

using test::pattern_source;

static_assert(std::ranges::input_range<mr::epoch_range<float>> &&
              !std::copy_constructible<mr::batch<float>>);

// Whether an NCHW or NHWC batch holds the untransformed images of its indices.
bool holds_patterns(const mr::batch<std::uint8_t>& batch) {
  const bool planar = batch.layout == mr::layout::chw;
  for (std::size_t n = 0; n < batch.size(); ++n) {
    const auto index = static_cast<std::size_t>(batch.indices(n));
    for (std::size_t at = 0; at < 6 * 8 * 3; ++at) {
      const std::size_t y = at / 24;
      const std::size_t x = at / 3 % 8;
      const std::size_t c = at % 3;
      const std::uint8_t value = planar ? batch.images(n, c, y, x) : batch.images(n, y, x, c);
      if (value != test::pattern(index, y, x, c)) return false;
    }
    if (batch.labels(n) != batch.indices(n) % 10) return false;
  }
  return true;
}

// Record i: tokens (i, i + 1, i + 2, i + 3), a score, a caption of i letters, and i % 3 boxes.
mr::record_reader<> token_records(const fs::path& path) {
  mr::record_writer writer{
      path,
      {{mr::field::array<std::int32_t>("tokens", {4}), mr::field::real("score"),
        mr::field::text("caption"), mr::field::array<float>("boxes", {mr::varying})}}};
  for (std::int32_t i = 0; i < 50; ++i) {
    const std::vector<float> boxes(static_cast<std::size_t>(i % 3), static_cast<float>(i));
    writer.add({mr::field_value::array(std::array{i, i + 1, i + 2, i + 3}), i / 4.0,
                std::string(static_cast<std::size_t>(i), 'a'), mr::field_value::array(boxes)});
  }
  writer.finish();
  return mr::record_reader{path};
}

class tracked_memory : public std::pmr::memory_resource {
 public:
  std::set<const void*> live;
  std::set<std::thread::id> callers;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    callers.insert(std::this_thread::get_id());
    void* memory = std::pmr::new_delete_resource()->allocate(bytes, alignment);
    live.insert(memory);
    return memory;
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    live.erase(memory);
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace

TEST_CASE("batches hold each sample's pixels, label and index, in either layout") {
  for (const mr::layout layout : {mr::layout::chw, mr::layout::hwc}) {
    const mr::loader loader{
        pattern_source{23}, mr::pipeline{}, {.batch_size = 10, .layout = layout}};
    std::vector<std::size_t> sizes;
    for (const auto& batch : loader.epoch(0)) {
      const std::size_t n = sizes.emplace_back(batch.size());
      CHECK(batch.images.shape() == (layout == mr::layout::chw
                                         ? std::array<std::size_t, 4>{n, 3, 6, 8}
                                         : std::array<std::size_t, 4>{n, 6, 8, 3}));
      CHECK(holds_patterns(batch));
    }
    CHECK(sizes == std::vector<std::size_t>{10, 10, 3});
  }
}

TEST_CASE("one channel is the luma, and normalising gives floats") {
  const mr::loader grey{pattern_source{1}, mr::pipeline{}, {.decoding = {.channels = 1}}};
  const mr::loader floats{pattern_source{1}, mr::pipeline{mr::normalize::imagenet()}};
  const auto luma = *grey.epoch(0).next();
  const auto normalised = *floats.epoch(0).next();
  const auto at = [](std::size_t channel) { return test::pattern(0, 2, 5, channel); };
  CHECK(luma.images.shape() == std::array<std::size_t, 4>{1, 1, 6, 8});
  CHECK(std::abs(luma.images(0, 0, 2, 5) - (0.299 * at(0) + 0.587 * at(1) + 0.114 * at(2))) < 0.51);
  CHECK(normalised.images(0, 1, 2, 5) == doctest::Approx((at(1) / 255.0 - 0.456) / 0.224));
}

TEST_CASE("each sample's crop and flip say where its pixels came from") {
  const mr::loader loader{pattern_source{40}, mr::pipeline{mr::random_crop{4}, mr::random_flip{}}};
  const auto batch = *loader.epoch(0).next();
  std::set<bool> flips;
  for (std::size_t n = 0; n < batch.size(); ++n) {
    const mr::crop_geometry& where = batch.geometry[n];
    flips.insert(where.flipped_horizontally);
    const auto x = static_cast<std::size_t>(where.left) + (where.flipped_horizontally ? 3 : 0);
    const auto index = static_cast<std::size_t>(batch.indices(n));
    CHECK(batch.images(n, 0, 0, 0) ==
          test::pattern(index, static_cast<std::size_t>(where.top), x, 0));
  }
  CHECK(flips.size() == 2);
}

TEST_CASE("a pipeline on its own makes a loader's pixels from the sample's random stream") {
  const mr::pipeline steps{mr::random_resized_crop{5}, mr::random_flip{},
                           mr::normalize::imagenet()};
  const pattern_source data{9};
  const mr::loader loader{data, steps, {.seed = 3}, mr::index_list{{7}}};
  mr::read_buffer buffer;
  const auto* pixels =
      reinterpret_cast<const std::uint8_t*>(data.read(7, buffer)["image"].bytes().data());
  std::vector<float> alone(3 * 5 * 5);
  steps({pixels, {8, 6}}, alone, {.random = mr::sample_random(3, 2, 7)});
  CHECK(test::drain(loader.epoch(2)).pixels == alone);
}

TEST_CASE("raw images with alpha, or grey, load as RGB beside another image field") {
  const test::scratch_folder folder;
  mr::record_writer writer{folder / "r.mill",
                           {{mr::field::image("mask"), mr::field::image("image")}}};
  const auto bytes = mr::detail::bytes_of_text("abcdefgh");
  for (const std::size_t channels : {1U, 2U, 4U}) {
    const mr::stored_image raw{bytes.first(2 * channels), mr::image_encoding::raw, 2, 1, channels};
    writer.add({mr::stored_image{bytes.last(2), mr::image_encoding::raw, 2, 1, 1}, raw});
  }
  writer.finish();
  const mr::loader loader{mr::record_reader{folder / "r.mill"},
                          mr::pipeline{},
                          {.layout = mr::layout::hwc},
                          mr::sequential{}};
  const auto batch = *loader.epoch(0).next();
  CHECK(std::string(batch.images.begin(), batch.images.end()) == "aaabbbaaacccabcefg");
  CHECK(std::ranges::equal(batch.value("mask", 2).image().bytes, bytes.last(2)));
}

TEST_CASE("records with no image load, with fields of fixed and varying size") {
  const test::scratch_folder folder;
  const mr::loader loader{token_records(folder / "t.mill"), mr::pipeline{}, {.batch_size = 8}};
  test::seen all;
  for (const auto& batch : loader.epoch(0)) {
    all.add(batch);
    CHECK(batch.images.size() + batch.labels.size() == 0);
    const auto tokens = batch.field<std::int32_t, 2>("tokens");
    CHECK(tokens.shape() == std::array<std::size_t, 2>{batch.size(), 4});
    for (std::size_t n = 0; n < batch.size(); ++n) {
      const auto i = static_cast<std::size_t>(batch.indices(n));
      CHECK(tokens(n, 3) == batch.indices(n) + 3);
      CHECK(batch.field<double>("score")(n) == static_cast<double>(i) / 4);
      CHECK(batch.value("score", n).real() == static_cast<double>(i) / 4);
      CHECK(std::string{batch.value("caption", n).text()} == std::string(i, 'a'));
      CHECK(std::ranges::equal(batch.value("boxes", n).elements<float>(),
                               std::vector<float>(i % 3, static_cast<float>(i))));
    }
  }
  CHECK(test::sorted(all.indices) == test::up_to(50));

  const auto batch = *loader.epoch(0).next();
  test::check_error(mr::errc::mismatch, {"tokens", "int32[4]", "float32"},
                    [&] { (void)batch.field<float, 2>("tokens"); });
  test::check_error(mr::errc::mismatch, {"boxes", "value("},
                    [&] { (void)batch.field<float, 2>("boxes"); });
  test::check_error(mr::errc::not_found, {"colour"}, [&] { (void)batch.value("colour", 0); });
  test::check_error(mr::errc::mismatch, {"no image", "tokens"}, [&] {
    mr::loader{token_records(folder / "t.mill"), mr::pipeline{mr::random_flip{}}};
  });
}

TEST_CASE("a batch keeps its contents while it is held, even after its loader has gone") {
  std::vector<mr::batch<std::uint8_t>> held;
  {
    const mr::loader loader{pattern_source{200}, mr::pipeline{}, {.batch_size = 4}};
    for (auto& batch : loader.epoch(0)) held.push_back(std::move(batch));
    test::drain(loader.epoch(1));
  }
  held.erase(held.begin());  // Assigns each batch to the one before it.
  test::seen all;
  for (const auto& batch : held) {
    CHECK(holds_patterns(batch));
    all.add(batch);
  }
  CHECK(std::set(all.indices.begin(), all.indices.end()).size() == 196);
}

TEST_CASE("batches can be released on another thread") {
  const mr::loader loader{pattern_source{300}, mr::pipeline{}, {.batch_size = 4}};
  std::atomic<int> right{0};
  std::jthread upload;
  for (auto& batch : loader.epoch(0)) {
    upload =
        std::jthread{[&right, kept = std::move(batch)] { right += holds_patterns(kept) ? 1 : 0; }};
  }
  upload.join();
  CHECK(right == 75);
}

TEST_CASE("buffers come from the caller's memory, on the caller's thread, and all go back") {
  tracked_memory memory;
  {
    const mr::loader loader{
        pattern_source{99}, mr::pipeline{}, {.batch_size = 4, .memory = &memory}};
    std::set<const void*> used;
    for (const auto& batch : loader.epoch(0)) {
      CHECK(memory.live.contains(batch.images.data()));
      CHECK(memory.live.contains(batch.labels.data()));
      used.insert(batch.images.data());
    }
    CHECK(used.size() <= 2 * mr::available_cores() + 4);
  }
  CHECK(memory.live.empty());
  CHECK(memory.callers == std::set{std::this_thread::get_id()});
}

TEST_CASE("in steady state a batch costs no allocation") {
  const test::scratch_folder folder;
  const auto check = [](const auto& loader) {
    test::drain(loader.epoch(0));
    auto epoch = loader.epoch(1);
    for (int batch = 0; batch < 10; ++batch) epoch.next();
    CHECK(test::allocations_during([&] {
            while (epoch.next()) continue;
          }) == 0);
  };
  // One worker, since a second may happen to get its first sample, and its scratch, at any time.
  const mr::record_reader images{test::write_records(folder / "i.mill", pattern_source{800})};
  check(mr::loader{images,
                   mr::pipeline{mr::random_crop{6, {.padding = 2}}, mr::random_flip{},
                                mr::normalize::imagenet(), mr::mixup{}},
                   {.batch_size = 8},
                   mr::windowed{},
                   mr::serial{}});
  check(mr::loader{token_records(folder / "t.mill"),
                   mr::pipeline{},
                   {.batch_size = 10},
                   mr::weighted{std::vector<double>(50, 1.0), 900},
                   mr::serial{}});
}

TEST_CASE("an integer becomes the label only if it is named like one") {
  const test::scratch_folder folder;
  for (const auto& [name, labels] : {std::pair{"width", 0U}, std::pair{"target", 1U}}) {
    mr::record_writer writer{folder / name, {{mr::field::integer(name)}}};
    writer.add({640});
    writer.finish();
    const mr::loader loader{mr::record_reader{folder / name}};
    std::vector<std::size_t> counts;
    for (const auto& batch : loader.epoch(0)) counts.push_back(batch.labels.size());
    CHECK(counts == std::vector<std::size_t>{labels});
  }
}

TEST_CASE(
    "a pipeline put together at run time gives the batches of the same one fixed at compile time") {
  const test::scratch_folder folder;
  const mr::any_source data =
      mr::prepare(mr::image_folder{test::source_dir() / "examples/data"},
                  {.resize = mr::resize{40}}, mr::content_cache{{.folder = folder.path()}});
  const mr::loader_options options{.batch_size = 4, .seed = 3};
  const mr::loader fixed{data,
                         mr::pipeline{mr::random_resized_crop{24}, mr::random_flip{},
                                      mr::normalize::imagenet(), mr::mixup{}},
                         options};

  mr::dynamic_pipeline<float> steps;
  steps.add(mr::random_resized_crop{24}).add(mr::random_flip{});
  steps.add(mr::normalize::imagenet()).add(mr::mixup{});
  auto built = mr::loader{data, steps, options}.epoch(0);

  CHECK(built.batches() == 2);
  for (const auto& expected : fixed.epoch(0)) {
    const auto batch = built.next();
    REQUIRE(batch);
    CHECK(std::equal(batch->images.begin(), batch->images.end(), expected.images.begin(),
                     expected.images.end()));
    CHECK(batch->state == expected.state);
  }
}
