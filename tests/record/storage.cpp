#include <atomic>

#include "millrace/core/random.hpp"
#include "record/samples.hpp"
#include "record/system_calls.hpp"

namespace {

/// A user's Storage, which holds a file in a string and notes the hints that it gets.
struct in_memory {
  using hint = std::pair<std::uint64_t, std::size_t>;

  struct file {
    std::string bytes;
    std::vector<hint>* hints;

    std::uint64_t size() const { return bytes.size(); }
    std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                    mr::read_buffer&) const {
      return std::as_bytes(std::span{bytes}).subspan(offset, length);
    }
    void prefetch(std::uint64_t offset, std::size_t length) const {
      hints->emplace_back(offset, length);
    }
  };

  file open(const fs::path& path) const { return {test::read(path), hints}; }

  std::vector<hint>* hints;
};

static_assert(mr::storage<in_memory> && !mr::storage<mr::checked>);

/// Reads `run` records at each of `starts` in a mixed order, having announced them all.
template <class Source>
void read_window(const Source& data, const std::vector<std::size_t>& starts, std::size_t run) {
  for (const std::size_t start : starts) mr::prefetch(data, test::run_of(start, run));
  mr::read_buffer buffer;
  std::size_t right = 0;
  for (std::size_t step = 0; step < run; ++step) {
    for (const std::size_t start : starts) {
      const std::size_t index = start + step * 7 % run;
      right += test::is_blob(data.read(index, buffer), index) ? 1U : 0U;
    }
  }
  CHECK(right == starts.size() * run);
}

}  // namespace

TEST_CASE("a user's Storage is read through, and is told of exactly the announced ranges") {
  const test::scratch_folder folder;
  std::vector<in_memory::hint> hints;
  const mr::record_reader reader{
      test::write_blobs(folder / "data.mill", 10, 9984), {}, in_memory{&hints}};
  mr::read_buffer buffer;
  CHECK(test::is_blob(reader.read(9, buffer), 9));

  reader.prefetch(std::vector<std::size_t>{7, 2, 3, 4, 9, 10, ~0UL});
  std::erase_if(hints, [](const auto& hint) { return hint.first >= 100'064; });  // The index.
  CHECK(hints ==
        std::vector<in_memory::hint>{{70'064, 10'000}, {20'064, 30'000}, {90'064, 10'000}});
}

TEST_CASE("a Storage refuses a range that the file lacks") {
  const test::scratch_folder folder;
  test::write(folder / "five", "12345");
  test::with_each_storage([&](const auto& storage) {
    const auto file = storage.open(folder / "five");
    mr::read_buffer buffer;
    CHECK(file.read(5, 0, buffer).empty());
    for (const auto& range : {std::pair{3UL, 3UL}, std::pair{6UL, 0UL}, std::pair{2UL, ~0UL}}) {
      file.prefetch(range.first, range.second);
      test::check_error(mr::errc::corrupt, {"five", "5 bytes"},
                        [&] { file.read(range.first, range.second, buffer); });
    }
  });
}

TEST_CASE("streamed reads each announced run once, in one call, epoch after epoch") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 4000, 1000);
  const mr::record_reader reader{path, {}, mr::streamed{700'000}};
  for (int epoch = 0; epoch < 2; ++epoch) {
    const test::system_calls calls;
    for (std::size_t first = 0; first < 1000; first += 100) {
      read_window(reader, {first + 2000, first, first + 3000, first + 1000}, 100);
    }
    CHECK(calls.reads <= 40 * 4);  // For each run: its two ends, its index and its records.
    CHECK(calls.bytes_read <= fs::file_size(path) + 40 * 2 * 32);
  }
}

TEST_CASE("streamed keeps reads large through several files and a subset") {
  const test::scratch_folder folder;
  const mr::streamed storage;
  const mr::concatenated both{
      std::vector{mr::record_reader{test::write_blobs(folder / "a.mill", 256, 1000), {}, storage},
                  mr::record_reader{test::write_blobs(folder / "b.mill", 256, 1000), {}, storage}}};
  const test::system_calls calls;
  read_window(mr::any_source{mr::subset{both, test::run_of(0, 500)}}, {0}, 500);
  CHECK(calls.reads == 2 * 4);
}

TEST_CASE("streamed is right with any budget, any announcements and many threads") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 20'000, 50);
  for (const std::size_t budget : {0U, 20'000U, 300'000U, 10'000'000U}) {
    const mr::record_reader reader{path, {}, mr::streamed{budget}};
    std::vector<std::size_t> scattered = test::run_of(0, reader.size());
    std::ranges::reverse(scattered);
    if (budget > 1'000'000) reader.prefetch(scattered);  // More than it keeps track of.

    std::atomic<std::size_t> wrong{0};
    mr::thread_pool{4}.parallel_for(4, [&](std::size_t thread) {
      mr::random_stream random{budget, thread};
      mr::read_buffer buffer;
      for (int round = 0; round < 100; ++round) {
        const std::size_t first = random.below(19'000);
        reader.prefetch(test::run_of(first, random.below(1000)));
        for (int count = 0; count < 20; ++count) {
          const std::size_t index = first + random.below(1000);
          if (!test::is_blob(reader.read(index, buffer), index)) ++wrong;
        }
      }
    });
    CHECK(wrong == 0);
  }
}

TEST_CASE("a forked child can use its parent's streamed reader") {
  const test::scratch_folder folder;
  const mr::record_reader reader{
      test::write_blobs(folder / "data.mill", 100, 1000), {}, mr::streamed{}};
  read_window(reader, {0}, 50);
  CHECK(test::succeeds_in_child([&] { return mr::verify(reader, {}, mr::serial{}).ok(); }));
}
