// Policies written outside the library, where they cross from one component into another. Each
// component's own tests have a model of its policies alone.
#include <algorithm>
#include <atomic>
#include <functional>
#include <vector>

#include "load/loader_fixtures.hpp"
#include "millrace/dataset.hpp"
#include "millrace/formats.hpp"

namespace {

using index_run = std::vector<std::size_t>;

/// A format that the library cannot read: a width, a height, and one level for every pixel.
struct flat_decoder {
  static mr::image_info probe(std::span<const std::byte> bytes) {
    if (bytes.size() != 3) throw mr::error{mr::errc::corrupt, "it is no flat image"};
    return {{std::to_integer<std::size_t>(bytes[0]), std::to_integer<std::size_t>(bytes[1])}};
  }
  static mr::decoded_region decode(std::span<const std::byte> bytes,
                                   const mr::decode_request& /*request*/, mr::image& scratch) {
    scratch.reset(probe(bytes).size, mr::channel_order::gray);
    std::ranges::fill(scratch.values(), std::to_integer<std::uint8_t>(bytes[2]));
    return {scratch};
  }
  static std::string describe() { return "flat 1"; }
};

/// Has no template, and names nothing of Millrace's.
struct plain_executor {
  std::atomic<int>* calls;

  static std::size_t concurrency() { return 2; }
  void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) const {
    ++*calls;
    while (count-- > 0) task(count);
  }
};

/// Files that hold other bytes on the disk than they give: each has its bits inverted.
struct inverted_storage {
  struct file {
    std::string stored;

    std::uint64_t size() const { return stored.size(); }
    std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                    mr::read_buffer& buffer) const {
      const auto bytes = buffer.allocate(length);
      std::ranges::transform(std::as_bytes(std::span{stored}).subspan(offset, length),
                             bytes.begin(), std::bit_not{});
      return bytes;
    }
    static void prefetch(std::uint64_t /*offset*/, std::size_t /*length*/) {}
  };

  static file open(const fs::path& path) { return {test::read(path)}; }
};

/// Last to first, with both of a sequence's optional members.
struct windowed_backwards {
  struct sequence {
    std::size_t samples;

    std::size_t size() const { return samples; }
    std::size_t operator[](std::size_t position) const { return samples - 1 - position; }
    static std::size_t occurrence(std::size_t position) { return 100 + position; }
    static std::size_t window() { return 4; }
  };

  static sequence arrange(const mr::epoch_key& key) { return {key.samples}; }
  static std::string describe() { return "backwards 1"; }
};

/// A source with the optional members that the loader calls.
struct attentive_source : test::pattern_source {
  std::vector<index_run>* announced;

  void prefetch(std::span<const std::size_t> next) const {
    announced->emplace_back(next.begin(), next.end());
  }
  static std::string record_name(std::size_t index) { return "row " + std::to_string(index); }
};

}  // namespace

TEST_CASE("a user's decoder and executor take a format of their own through prepare to batches") {
  const test::scratch_folder folder;
  test::write(folder / "a", "\x04\x03\x10");
  test::write(folder / "b", "\x02\x05\x20");
  test::write(folder / "c", "too long");
  const mr::image_list files{.root = folder.path(), .names = {"a", "b", "c"}};
  const mr::content_cache cache{{.folder = folder / "cache"}};
  std::atomic<int> calls = 0;

  const auto data = mr::prepare(files, {.on_bad = mr::on_bad_image::skip}, cache,
                                plain_executor{&calls}, flat_decoder{});
  CHECK(calls.exchange(0) > 0);
  CHECK(data.report().skipped == std::vector<mr::bad_file>{{"c", "it is no flat image"}});

  const mr::loader loader{data,           mr::pipeline{mr::center_crop{1}}, {},
                          flat_decoder{}, plain_executor{&calls},           mr::sequential{}};
  const auto batch = *loader.epoch(0).next();
  CHECK(std::ranges::equal(batch.images.storage(), std::array{16, 16, 16, 32, 32, 32}));
  CHECK(calls > 0);
}

TEST_CASE("a user's storage supplies the records of another library's format") {
  const test::scratch_folder folder;
  // IDX: unsigned bytes, 3 dimensions; one image of 1 by 2.
  test::write(folder / "one", std::string{0, 0, 8, 3, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 2, 5, 6});
  const mr::dataset data = mr::open_dataset(folder / "one", {}, inverted_storage{});
  mr::read_buffer buffer;
  CHECK(std::ranges::equal(data.read(0, buffer)["image"].image().bytes,
                           std::array{~std::byte{5}, ~std::byte{6}}));
}

TEST_CASE("a user's order sets the windows that a user's source hears of, and the draws") {
  std::vector<index_run> announced;
  std::vector<std::uint64_t> draws;
  const auto note_draw = [&](mr::canvas& /*picture*/, mr::random_stream& random) {
    draws.push_back(random.next());
  };
  const mr::loader loader{attentive_source{{8}, &announced},
                          mr::pipeline{note_draw},
                          {.batch_size = 2, .seed = 3},
                          windowed_backwards{},
                          mr::serial{}};
  CHECK(test::drain(loader.epoch(0)).indices == test::numbers{7, 6, 5, 4, 3, 2, 1, 0});
  CHECK(announced == std::vector<index_run>{{4, 5, 6, 7}, {0, 1, 2, 3}});
  REQUIRE(!draws.empty());
  CHECK(draws.back() == mr::sample_random(3, 0, 0, 107).next());
}

TEST_CASE("the loader's errors name a record as a user's source does") {
  std::vector<index_run> announced;
  const mr::loader loader{attentive_source{{1}, &announced}, mr::pipeline{mr::random_crop{99}}};
  test::check_error(mr::errc::invalid_argument, {"row 0"}, [&] { return loader.epoch(0).next(); });
}
