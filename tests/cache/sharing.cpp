#include <csignal>
#include <future>
#include <thread>

#include "cache/fixture.hpp"

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(cache_fixture, "those who want a key wait for one computation, however slow") {
  cache = mr::content_cache{{.folder = folder / "cache", .patience = 500ms}};
  std::vector<std::future<std::vector<std::byte>>> results(8);
  for (auto& result : results) {
    result = std::async(std::launch::async, [&] {
      return cache.get_or_compute(mr::cache_key{"slow"}, [&] {
        std::this_thread::sleep_for(800ms);
        return bytes(std::to_string(++computed));
      });
    });
  }
  for (auto& result : results) CHECK(result.get() == bytes("1"));
}

TEST_CASE_FIXTURE(cache_fixture,
                  "a frozen process delays others a little, a killed one not at all") {
  const pid_t child = ::fork();
  if (child == 0) {
    cache.get_or_compute_file(mr::cache_key{"f"}, [](const fs::path& path) {
      test::write(path, "half");
      ::raise(SIGSTOP);
    });
    ::_exit(0);
  }
  REQUIRE(::waitpid(child, nullptr, WUNTRACED) == child);

  std::stop_source stop;
  stop.request_stop();
  test::check_error(mr::errc::cancelled, {"waiting"},
                    [&] { cache.get_or_compute_file(mr::cache_key{"f"}, {}, stop.get_token()); });
  cache = mr::content_cache{{.folder = folder / "cache", .patience = 50ms}};
  CHECK(test::read(get_file(mr::cache_key{"f"}, "whole")) == "whole");
  cache.clear();
  CHECK(litter() == 1);  // Its owner lives.

  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  cache = mr::content_cache{{.folder = folder / "cache", .patience = 1h}};
  CHECK(test::read(get_file(mr::cache_key{"f"}, "again")) == "again");
  CHECK(litter() == 0);
}

TEST_CASE_FIXTURE(cache_fixture, "without locks the results are right, and only old litter goes") {
  fs::create_directories(own_folder() / "locks");  // A folder cannot be opened for locking.
  test::write(own_folder() / ".millrace-tmp-1", "in use");
  test::write(own_folder() / ".millrace-tmp-2", "dead");
  fs::last_write_time(own_folder() / ".millrace-tmp-2", fs::file_time_type::clock::now() - 25h);

  std::vector<std::future<std::string>> results(4);
  for (auto& result : results) {
    result =
        std::async(std::launch::async, [&] { return test::read(get_file(mr::cache_key{"f"})); });
  }
  for (auto& result : results) CHECK(result.get() == "value");
  CHECK(cache.find_file(mr::cache_key{"f"}));
  CHECK(fs::exists(own_folder() / ".millrace-tmp-1"));
  CHECK(litter() == 1);
}
