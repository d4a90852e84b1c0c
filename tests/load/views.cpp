#include <atomic>
#include <chrono>
#include <future>
#include <map>

#include "millrace/dataset.hpp"
#include "painted.hpp"

namespace {

struct tallying_decoder {
  std::atomic<int>* decodes;
  mr::builtin_decoder inner = {};

  [[nodiscard]] mr::image_info probe(std::span<const std::byte> bytes) const {
    return inner.probe(bytes);
  }
  mr::decoded_region decode(std::span<const std::byte> bytes, const mr::decode_request& request,
                            mr::image& scratch) const {
    ++*decodes;
    return inner.decode(bytes, request, scratch);
  }
  [[nodiscard]] static std::string describe() { return "tallying"; }
};

}  // namespace

TEST_CASE("each view is what its pipeline makes of the photo, which is decoded once") {
  const mr::image_folder photos{test::source_dir() / "examples/data"};
  const mr::pipeline large{mr::random_resized_crop{32}, mr::gaussian_blur{}};
  const mr::pipeline small{mr::random_resized_crop{12, 8}, mr::grayscale{}};
  std::atomic<int> decodes{0};
  const mr::loader loader{mr::image_files{photos},
                          mr::multi_view{large}.add(small, 2),
                          {.seed = 9},
                          tallying_decoder{&decodes}};
  const auto batch = loader.epoch(0).next().value();
  CHECK(decodes == 6 + 1);  // The loader first tries one sample, to learn the shapes.
  REQUIRE(batch.views() == 3);
  CHECK(batch.view(2).images.shape() == std::array<std::size_t, 4>{6, 1, 8, 12});
  CHECK(batch.view(1).images != batch.view(2).images);
  for (std::size_t at = 0; at < 18; ++at) {
    const auto index = static_cast<std::size_t>(batch.indices(at / 3));
    const mr::batch_view<std::uint8_t> view = batch.view(at % 3);
    std::vector<std::uint8_t> alone(view.images.size() / 6);
    const mr::dynamic_pipeline<> steps = at % 3 == 0 ? mr::dynamic_pipeline{large} : small;
    const auto random = mr::view_random(mr::sample_random(9, 0, index), at % 3);
    CHECK(steps(mr::read_image(photos.root / photos.names[index]), alone, {.random = random}) ==
          view.geometry[at / 3]);
    CHECK(std::equal(alone.begin(), alone.end(), &view.images(at / 3, 0, 0, 0)));
  }
  CHECK_THROWS_AS(static_cast<void>(batch.view(3)), mr::error);
}

TEST_CASE("views and their targets are the same for any threads and ranks, and on resuming") {
  const mr::pipeline turned{mr::random_resized_crop{20}, mr::trivial_augment_wide{}};
  const mr::multi_view views{turned, mr::pipeline{mr::mosaic{30}}, turned};
  using by_sample = std::map<std::int64_t, std::vector<std::vector<double>>>;
  const auto take = [](by_sample& all, mr::epoch_range<std::uint8_t> epoch) {
    for (const auto& batch : epoch) {
      for (std::size_t view = 0; view < 3; ++view) {
        all[batch.indices(0)].push_back(test::numbers_in(batch.view(view)));
      }
    }
  };
  const mr::loader whole{test::painted_source{}, views, {.batch_size = 1}, mr::serial{}};
  by_sample expected;
  take(expected, whole.epoch(1));

  by_sample found;
  auto begun = whole.epoch(1);
  begun.next();
  const mr::loader_state saved = begun.next()->state;
  for (std::size_t rank = 0; rank < 2; ++rank) {
    const mr::loader_options options{.batch_size = 1, .rank = rank, .world = 2};
    take(found,
         mr::loader{test::painted_source{}, views, options, mr::thread_pool{3}}.resume(saved));
  }
  CHECK(found.size() == 10);
  for (const auto& [index, numbers] : found) CHECK(numbers == expected.at(index));
}

TEST_CASE("views that cannot be loaded are refused") {
  const auto refused = [](std::string_view word, const mr::multi_view<>& views) {
    test::check_error(mr::errc::invalid_argument, {word}, [&] {
      return mr::loader{test::pattern_source{4}, views};
    });
  };
  refused("at least one view", {});
  refused("several views", mr::multi_view<>{}.add(mr::pipeline{mr::mixup{}}, 2));
}

TEST_CASE("wait_for says whether the next batch is there") {
  using namespace std::chrono_literals;
  std::promise<void> gate;
  const std::shared_future<void> opened = gate.get_future();
  const test::pattern_source data{.samples = 2, .on_read = [&](std::size_t index) {
                                    if (index == 1) opened.wait();
                                  }};
  const mr::loader loader{data, mr::pipeline{}, {}, mr::sequential{}};
  CHECK(loader.batches() == 1);
  auto epoch = loader.epoch(0);
  CHECK_FALSE(epoch.wait_for(20ms));
  gate.set_value();
  CHECK(epoch.wait_for(60s));
  CHECK(epoch.next());
  CHECK(epoch.wait_for(0s));
  CHECK(loader.times().waiting >= 0.02);
}
