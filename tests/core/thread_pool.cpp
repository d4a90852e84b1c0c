#include "millrace/core/thread_pool.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <ctime>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/machine.hpp"
#include "support/allocations.hpp"
#include "support/test.hpp"

namespace {

static_assert(mr::executor<mr::serial> && mr::executor<mr::thread_pool> && !mr::executor<int>);

bool visits_each_index_once(const mr::thread_pool& pool, std::size_t count) {
  std::vector<std::atomic<int>> visits(count);
  pool.parallel_for(count, [&](std::size_t index) { ++visits[index]; });
  return std::all_of(visits.begin(), visits.end(), [](const auto& times) { return times == 1; });
}

// True only if all of the pool's threads are inside a task at the same moment.
bool runs_all_threads_at_once(const mr::thread_pool& pool) {
  std::atomic<std::size_t> arrived{0};
  std::atomic<bool> met{true};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{30};
  pool.parallel_for(pool.concurrency(), [&](std::size_t) {
    ++arrived;
    while (arrived < pool.concurrency() && met) {
      if (std::chrono::steady_clock::now() > deadline) met = false;
      std::this_thread::yield();
    }
  });
  return met;
}

}  // namespace

TEST_CASE("a pool calls each index once, for any count and number of threads") {
  for (const std::size_t threads : {1U, 2U, 7U, 64U}) {
    const mr::thread_pool pool{threads};
    CHECK(pool.concurrency() == threads);
    for (const std::size_t count : {0U, 1U, 2U, 63U, 1000U}) {
      CHECK(visits_each_index_once(pool, count));
    }
    CHECK(runs_all_threads_at_once(pool));
  }
}

TEST_CASE("default handles share one pool of the available cores") {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const std::vector<mr::thread_pool> handles(20);
  for (const auto& handle : handles) {
    handle.parallel_for(50, [&](std::size_t) {
      std::this_thread::sleep_for(std::chrono::microseconds{20});
      const std::scoped_lock lock{mutex};
      threads.insert(std::this_thread::get_id());
    });
  }
  CHECK(handles[0].concurrency() == mr::available_cores());
  CHECK(threads.size() <= mr::available_cores());
}

TEST_CASE("the failure of the lowest index reaches the caller, and the pool lives on") {
  const mr::thread_pool pool{4};
  const auto fail_from_37 = [](std::size_t index, auto... /*worker*/) {
    if (index >= 37) mr::detail::fail(mr::errc::io, "task ", index, ".");
  };
  for (int round = 0; round < 20; ++round) {
    test::check_error(mr::errc::io, {"task 37."}, [&] { pool.parallel_for(500, fail_from_37); });
    test::check_error(mr::errc::io, {"task 37."},
                      [&] { mr::detail::for_each_index(pool, 500, fail_from_37); });
  }
  CHECK(visits_each_index_once(pool, 100));
}

TEST_CASE("nested use stays on the task's thread, in the same pool or another") {
  const mr::thread_pool outer{3};
  for (const mr::thread_pool& inner : {outer, mr::thread_pool{3}}) {
    std::atomic<int> on_own_thread{0};
    outer.parallel_for(10, [&](std::size_t) {
      const auto own = std::this_thread::get_id();
      inner.parallel_for(10, [&](std::size_t) {
        if (std::this_thread::get_id() == own) ++on_own_thread;
      });
    });
    CHECK(on_own_thread == 100);
  }
}

TEST_CASE("many threads can use one pool at once") {
  const mr::thread_pool pool{3};
  std::atomic<int> right{0};
  {
    std::vector<std::jthread> callers(6);
    for (auto& caller : callers) {
      caller = std::jthread{[&] {
        for (int round = 0; round < 100; ++round) right += visits_each_index_once(pool, 40) ? 1 : 0;
      }};
    }
  }
  CHECK(right == 600);
}

TEST_CASE("calls with one worker number never overlap") {
  std::array<std::atomic<int>, 4> inside{};
  std::atomic<int> overlaps{0};
  mr::detail::for_each_index(mr::thread_pool{4}, 2000, [&](std::size_t, std::size_t worker) {
    if (++inside.at(worker) != 1) ++overlaps;
    std::this_thread::yield();
    --inside.at(worker);
  });
  CHECK(overlaps == 0);
}

TEST_CASE("an idle pool burns no CPU") {
  const mr::thread_pool pool{4};
  REQUIRE(runs_all_threads_at_once(pool));
  std::this_thread::sleep_for(std::chrono::milliseconds{50});
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds{300});
  CHECK(std::clock() - before < CLOCKS_PER_SEC / 50);
}

TEST_CASE("a running pool allocates nothing") {
  const mr::thread_pool pool{3};
  REQUIRE(runs_all_threads_at_once(pool));
  CHECK(test::allocations_during(
            [&] { mr::detail::for_each_index(pool, 100, [](std::size_t, std::size_t) {}); }) == 0);
}

TEST_CASE("a forked child can use and destroy a pool that its parent was using") {
  if (test::under_thread_sanitizer) return test::skip("ThreadSanitizer forbids threads after fork");
  auto pool = std::make_unique<mr::thread_pool>(3);
  REQUIRE(runs_all_threads_at_once(*pool));
  CHECK(test::succeeds_in_child([&] { return runs_all_threads_at_once(*pool); }));
  CHECK(test::succeeds_in_child([&] {
    pool.reset();
    return true;
  }));
  CHECK(runs_all_threads_at_once(*pool));
}

TEST_CASE("an absurd thread count is refused") {
  test::check_error(mr::errc::invalid_argument, {"8192"},
                    [] { static_cast<void>(mr::thread_pool{std::size_t{1} << 40U}); });
}
