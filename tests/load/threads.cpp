// The loader's threads: same results, no leaks, no hangs, and a true account of time.
#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

#include "load/loader_fixtures.hpp"
#include "millrace/load/windowed.hpp"
#include "support/meeting.hpp"

namespace {

using namespace std::chrono_literals;

// An executor written outside the library, with a new thread for each task.
struct thread_per_task {
  static std::size_t concurrency() { return 3; }
  template <class Task>
  static void parallel_for(std::size_t count, const Task& task) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (std::size_t index = 0; index < count; ++index) threads.emplace_back(task, index);
  }
};

template <class Condition>
bool soon(const Condition& met) {
  for (int tries = 0; tries < 30'000 && !met(); ++tries) std::this_thread::sleep_for(1ms);
  return met();
}

// Stands for slow decoding.
struct slow_step {
  void operator()(mr::canvas& /*picture*/, mr::random_stream& /*random*/) const {
    std::this_thread::sleep_for(2ms);
  }
};

// A Storage that calls `on_read` before each read.
struct observed_storage {
  struct file : mr::detail::mapped_file {
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a policy is bound statically.
    std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                    mr::read_buffer& buffer) const {
      on_read();
      return mapped_file::read(offset, length, buffer);
    }
    std::function<void()> on_read;
  };

  [[nodiscard]] file open(const fs::path& path) const { return {mr::mapped::open(path), on_read}; }
  std::function<void()> on_read;
};

struct observed_announcements : test::pattern_source {
  std::function<void(std::span<const std::size_t>)> prefetch;
};

}  // namespace

TEST_CASE("batches are the same for any threads, executor and prefetch depth") {
  const auto epoch_with = [](const auto& threads, std::size_t prefetch) {
    const mr::pipeline steps{mr::random_resized_crop{5}, mr::random_flip{}, mr::mixup{}};
    return test::drain(mr::loader{
        test::pattern_source{333}, steps, {.batch_size = 17, .batches_ahead = prefetch}, threads}
                           .epoch(1));
  };
  const test::seen alone = epoch_with(mr::serial{}, 1);
  CHECK(test::sorted(alone.indices) == test::up_to(333));
  for (const std::size_t threads : {1U, 2U, 5U, 32U}) {
    CHECK(epoch_with(mr::thread_pool{threads}, threads % 5) == alone);
  }
  CHECK(epoch_with(thread_per_task{}, SIZE_MAX) == alone);
}

TEST_CASE("all threads work at once, also after they have run out of work") {
  std::atomic<int> inside{0};
  std::atomic<bool> met{true};
  const auto meet = [&](std::size_t index) {
    if (index < 30) return;
    ++inside;
    if (!soon([&] { return inside >= 3; })) met = false;
  };
  const mr::loader loader{test::pattern_source{.samples = 33, .on_read = meet},
                          mr::pipeline{},
                          {.batch_size = 3, .batches_ahead = 1},
                          mr::sequential{},
                          mr::thread_pool{3}};
  for ([[maybe_unused]] const auto& batch : loader.epoch(0)) std::this_thread::sleep_for(2ms);
  CHECK(met);
}

TEST_CASE("64 threads wait for storage at once, at any batch size") {
  const test::scratch_folder folder;
  const fs::path path = test::write_records(folder / "a.mill", test::pattern_source{600, 2, 2});
  for (const std::size_t batch_size : {1U, 8U, 64U, 256U}) {
    test::meeting readers{64};
    const auto on_read = [&, caller = std::this_thread::get_id()] {
      if (std::this_thread::get_id() != caller) readers.attend();
    };
    const mr::loader loader{mr::record_reader{path, {}, observed_storage{on_read}},
                            mr::pipeline{},
                            {.batch_size = batch_size},
                            mr::thread_pool{64}};
    CHECK(test::sorted(test::drain(loader.epoch(0)).indices) == test::up_to(600));
    CHECK(readers.was_full());
  }
}

TEST_CASE("threads announce each record once, and keep a block in one announcement") {
  std::mutex mutex;
  test::numbers announced;
  std::size_t runs = 0;
  const auto note = [&](std::span<const std::size_t> indices) {
    const std::scoped_lock lock{mutex};
    announced.insert(announced.end(), indices.begin(), indices.end());
    for (std::size_t at = 0; at < indices.size(); ++at) {
      if (at == 0 || indices[at] != indices[at - 1] + 1) ++runs;
    }
  };
  const mr::loader loader{observed_announcements{{800, 1, 1}, note},
                          mr::pipeline{},
                          {.batch_size = 16},
                          mr::windowed{.lanes = 4, .block = 20},
                          mr::thread_pool{16}};
  test::drain(loader.epoch(0));
  CHECK(test::sorted(announced) == test::up_to(800));
  CHECK(runs <= 800 / 20 + 1);  // One block may wrap around the dataset's end.
}

TEST_CASE("a stalled read does not keep idle threads from batches that are opened later") {
  std::atomic<std::size_t> reads{0};
  test::meeting both{2};
  const auto on_read = [&](std::size_t index) {
    ++reads;
    if (index == 2 || index == 3) both.attend();
  };
  const mr::loader loader{test::pattern_source{.samples = 4, .on_read = on_read},
                          mr::pipeline{},
                          {.batch_size = 1, .batches_ahead = 2},
                          mr::sequential{},
                          mr::thread_pool{3}};
  auto epoch = loader.epoch(0);
  CHECK(soon([&] { return reads == 1 + 3; }));
  std::this_thread::sleep_for(10ms);  // Lets the other threads run out of work.
  test::drain(std::move(epoch));
  CHECK(both.was_full());
}

TEST_CASE("the loader works ahead of the caller, by a bounded amount and into the next epoch") {
  std::atomic<std::size_t> reads{0};
  const mr::loader loader{test::pattern_source{.samples = 100, .on_read = [&](auto) { ++reads; }},
                          mr::pipeline{},
                          {.batch_size = 10, .epochs = 2, .batches_ahead = 2}};
  const auto settles_at = [&](std::size_t expected) {
    soon([&] { return reads >= expected; });
    std::this_thread::sleep_for(20ms);
    return reads == expected;
  };
  auto first = loader.epoch(0);
  first.next();
  CHECK(settles_at(1 + 30));  // One read learns the images' shape.
  while (first.next()) continue;
  CHECK(settles_at(1 + 100 + 30));
  const test::seen second = test::drain(loader.epoch(1));
  CHECK(settles_at(1 + 200));
  CHECK(second == test::drain(mr::loader{test::pattern_source{100}}.epoch(1)));
}

TEST_CASE("two epochs of one loader can run at once, while the caller uses the same pool") {
  const mr::thread_pool pool;
  const mr::loader loader{test::pattern_source{200}, mr::pipeline{}, {.batch_size = 4}};
  test::seen beside;
  std::jthread other{[&] { beside = test::drain(loader.epoch(3)); }};
  test::seen here;
  std::atomic<std::size_t> steps{0};
  for (const auto& batch : loader.epoch(3)) {
    pool.parallel_for(batch.size(), [&](std::size_t) { ++steps; });
    here.add(batch);
  }
  other.join();
  CHECK(here == beside);
  CHECK(steps == 200);
}

TEST_CASE("leaving a loop early, a thousand times, leaks no threads and no memory") {
  const mr::loader loader{test::pattern_source{5000, 16, 16}, mr::pipeline{}, {.batch_size = 8}};
  const auto leave_early = [&](std::uint64_t times) {
    for (std::uint64_t epoch = 0; epoch < times; ++epoch) {
      for (const auto& batch : loader.epoch(epoch)) {
        if (batch.state.consumed > epoch % 3 * 8) break;
      }
    }
  };
  leave_early(20);
  const std::size_t threads = test::process_figure("status", "Threads:");
  const std::size_t kib = test::process_figure("status", "RssAnon:");
  leave_early(1000);
  CHECK(soon([&] { return test::process_figure("status", "Threads:") <= threads; }));
  if (test::memory_is_measurable) CHECK(test::process_figure("status", "RssAnon:") < kib + 1024);
}

TEST_CASE("fifty epochs reuse the same few buffers") {
  const mr::loader loader{test::pattern_source{64},
                          mr::pipeline{},
                          {.batch_size = 8, .epochs = 50, .batches_ahead = 2}};
  std::set<const void*> buffers;
  for (std::uint64_t epoch = 0; epoch < 50; ++epoch) {
    for (const auto& batch : loader.epoch(epoch)) buffers.insert(batch.images.data());
  }
  CHECK(buffers.size() <= 4);
}

TEST_CASE("a child forked in mid-epoch finishes that epoch and starts another") {
  if (test::under_thread_sanitizer) return test::skip("ThreadSanitizer forbids threads after fork");
  const mr::loader loader{test::pattern_source{400}, mr::pipeline{}, {.batch_size = 8}};
  const test::seen rest = test::drain(loader.epoch(0, 8));
  const test::seen next = test::drain(loader.epoch(1));
  for (int trial = 0; trial < 10; ++trial) {
    auto epoch = loader.epoch(0);
    epoch.next();
    CHECK(test::succeeds_in_child([&] {
      return test::drain(std::move(epoch)) == rest && test::drain(loader.epoch(1)) == next;
    }));
    CHECK(test::drain(std::move(epoch)) == rest);
  }
}

TEST_CASE("the loader says whether time went to reading, decoding or the consumer") {
  const auto pause = [](std::size_t) { std::this_thread::sleep_for(2ms); };
  const mr::loader slow_disk{test::pattern_source{.samples = 100, .on_read = pause}};
  test::drain(slow_disk.epoch(0));
  CHECK(slow_disk.times().reading >= 0.2);
  CHECK(slow_disk.times().bottleneck() == "reading");

  const mr::loader slow_steps{test::pattern_source{100}, mr::pipeline{slow_step{}}};
  test::drain(slow_steps.epoch(0));
  CHECK(slow_steps.times().decoding >= 0.2);
  CHECK(slow_steps.times().bottleneck() == "decoding");

  const mr::loader quick{test::pattern_source{100}, mr::pipeline{}, {.batch_size = 10}};
  auto epoch = quick.epoch(0);
  std::this_thread::sleep_for(100ms);
  while (epoch.next()) std::this_thread::sleep_for(30ms);
  CHECK(quick.times().consumer >= 0.3);
  CHECK(mr::detail::concat(quick.times()).starts_with("bottleneck: consumer"));
}
