#include <chrono>
#include <thread>

#include "millrace/core/os/direct_read.hpp"
#include "record/samples.hpp"
#include "record/system_calls.hpp"

namespace {

/// Evicts the file. Reports a skip where that is not possible, as on tmpfs.
bool cannot_evict(const fs::path& path) {
  if (mr::evict(path).resident_bytes == 0) return false;
  test::skip("the temporary folder's files stay in RAM");
  return true;
}

}  // namespace

TEST_CASE("warming and evicting a file moves it, and not its identical copy") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "a.mill", 50, 100'000);
  const fs::path copy = test::write_blobs(folder / "b.mill", 50, 100'000);
  if (cannot_evict(path) || cannot_evict(copy)) return;

  std::uint64_t done = 0;
  const mr::residency warmed =
      mr::warm(path, {.progress = [&](const mr::progress& step) { done = step.done; }});
  CHECK(warmed.bytes == fs::file_size(path));
  CHECK(warmed.resident_bytes == warmed.bytes);
  CHECK(done == warmed.bytes);
  CHECK(mr::residency_of(copy).share() == 0);
  CHECK(mr::evict(path).share() == 0);
  CHECK((test::read(path) == test::read(copy)));
}

TEST_CASE("residency copes with an empty file, names a missing one, and can be stopped") {
  const test::scratch_folder folder;
  test::write(folder / "empty", "");
  test::write(folder / "full", "x");
  CHECK(mr::warm(folder / "empty").share() == 1);
  test::check_error(mr::errc::not_found, {"absent"}, [&] { mr::evict(folder / "absent"); });
  std::stop_source stop;
  stop.request_stop();
  test::check_error(mr::errc::cancelled, {},
                    [&] { mr::warm(folder / "full", {.stop = stop.get_token()}); });
}

TEST_CASE("a cold file of another user is not taken for a warm one") {
  if (::geteuid() != 0) return test::skip("only root can make another user's file");
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 200, 100'000);
  fs::permissions(folder.path(), fs::perms{0755});
  fs::permissions(path, fs::perms{0644});
  if (cannot_evict(path)) return;
  CHECK(test::succeeds_in_child([&] {
    constexpr uid_t nobody = 65534;
    return ::setuid(nobody) == 0 && mr::residency_of(path).share() < 0.1 &&
           mr::warm(path).share() > 0.9;
  }));
}

TEST_CASE("announced records come into RAM without being read, and others do not") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 640, 100'000);
  test::with_each_storage([&](const auto& storage) {
    if (cannot_evict(path)) return;
    const mr::record_reader reader{path, {}, storage};
    const auto resident = [&] { return mr::residency_of(path).resident_bytes; };
    const std::uint64_t before = resident();
    reader.prefetch(test::run_of(270, 100));
    for (int wait = 0; wait < 1000 && resident() < before + 9'900'000; ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    CHECK(resident() >= before + 9'900'000);
    CHECK(resident() <= before + 15'000'000);
  });
}

TEST_CASE("a direct read gives a cold file's bytes and leaves it cold") {
  using mr::detail::direct_outcome;
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 1000, 1000);
  const std::string tail = test::read(path).substr(8192);
  const mr::detail::direct_buffer memory{2U << 20U};
  const auto read_tail = [&] {
    return mr::detail::read_directly(mr::detail::file{path}, 8192, {memory.data(), 2U << 20U},
                                     tail.size());
  };
  const direct_outcome when_warm = read_tail();
  if (cannot_evict(path)) return;
  const direct_outcome when_cold = read_tail();
  if (when_cold == direct_outcome::refused) return test::skip("there are no direct reads here");
  CHECK(when_cold == direct_outcome::done);
  CHECK(when_warm == direct_outcome::already_in_ram);
  CHECK(std::ranges::equal(std::span{memory.data(), tail.size()}, mr::detail::bytes_of_text(tail)));
  CHECK(mr::residency_of(path).share() < 0.1);
}

TEST_CASE("streamed reads a cold file rightly, also when its direct reads fail") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 3000, 10'001);
  for (const bool stutter : {false, true}) {
    if (cannot_evict(path)) return;
    test::system_calls calls;
    calls.stutter = stutter;  // Direct reads of such lengths are refused.
    CHECK(mr::verify(mr::record_reader{path, {}, mr::streamed{8U << 20U}}, {}, mr::thread_pool{3})
              .ok());
  }
}

TEST_CASE("a window that is larger than the budget is soon read through the page cache") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 400, 100'000);
  if (cannot_evict(path)) return;
  const mr::record_reader reader{path, {}, mr::streamed{8U << 20U}};
  mr::read_buffer buffer;
  reader.prefetch(test::run_of(0, 400));
  for (std::size_t i = 0; i < 400; i += 20) CHECK(test::is_blob(reader.read(i, buffer), i));
  CHECK(mr::residency_of(path).share() > 0.5);
}

TEST_CASE("a probe that the disk answers at once does not count as a page in RAM") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 10, 10'000);
  if (cannot_evict(path)) return;
  const mr::detail::file opened{path};
  test::system_calls calls;
  calls.instant_disk = true;
  CHECK(mr::detail::sample_resident_pages(opened, 1) == 0);
  CHECK(mr::detail::sample_resident_pages(opened, 1) == 1);
}

TEST_CASE("a probe that gives no bytes does not count as a page in RAM") {
  const test::scratch_folder folder;
  const mr::detail::file opened{test::write_blobs(folder / "data.mill", 10, 10'000)};
  test::system_calls calls;
  calls.empty_probes = true;
  CHECK(mr::detail::sample_resident_pages(opened, 1) == 0);
}
