#include <chrono>
#include <csignal>
#include <thread>

#include "millrace/core/os/file.hpp"
#include "millrace/core/random.hpp"
#include "record/samples.hpp"
#include "record/system_calls.hpp"

namespace {

void write_new_file(const fs::path& path) { test::write_blobs(path, 50, 100'000); }

}  // namespace

TEST_CASE("whichever write, sync, link or rename fails, the old file or the new one is whole") {
  const test::scratch_folder folder;
  const fs::path path = folder / "data.mill";
  std::size_t changes = 0;
  {
    const test::system_calls calls;
    write_new_file(path);
    changes = calls.changes;
  }
  REQUIRE(changes >= 7);  // Three blocks, the header, a sync, the rename and the folder's sync.
  const std::string new_bytes = test::read(path);
  const std::string old_bytes = test::read(test::write_varied(path, 2));

  for (std::size_t failing = 1; failing <= changes; ++failing) {
    INFO("call ", failing);
    test::system_calls calls;
    calls.failing_change = failing;
    test::check_error(mr::errc::io, {"data.mill"}, [&] { write_new_file(path); });
    CHECK((test::read(path) == (failing == changes ? new_bytes : old_bytes)));
    CHECK(folder.entries() == 1);
  }
}

TEST_CASE("a writer whose write has failed cannot publish what is left") {
  const test::scratch_folder folder;
  mr::record_writer writer{folder / "data.mill", {.fields = {mr::field::bytes("blob")}}};
  test::system_calls calls;
  calls.failing_change = 1;
  test::check_error(mr::errc::io, {"No space"},
                    [&] { writer.add({std::vector<std::byte>(3'000'000)}); });
  test::check_error(mr::errc::invalid_argument, {"closed"}, [&] { writer.finish(); });
  CHECK(folder.entries() == 0);
}

TEST_CASE("a writer killed at any moment leaves the old file or the new one") {
  const test::scratch_folder folder;
  const fs::path path = folder / "data.mill";
  const auto start = std::chrono::steady_clock::now();
  write_new_file(path);
  const auto one_write = std::chrono::steady_clock::now() - start;
  const std::string new_bytes = test::read(path);

  mr::random_stream random{4};
  for (int round = 0; round < 25; ++round) {
    const std::string old_bytes = test::read(test::write_varied(path, 2));
    const pid_t child = ::fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      ::alarm(60);
      while (true) write_new_file(path);
    }
    std::this_thread::sleep_for(one_write * random.uniform(0, 2));
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
    const std::string found = test::read(path);
    CHECK((found == old_bytes || found == new_bytes));
  }
}

TEST_CASE("short and interrupted reads and writes are carried on") {
  const test::scratch_folder folder;
  test::system_calls calls;
  calls.stutter = true;
  const mr::record_reader reader{test::write_varied(folder / "data.mill", 20), {}, mr::streamed{}};
  reader.prefetch(test::run_of(0, 10));
  mr::read_buffer buffer;
  for (std::size_t i = 0; i < 20; ++i) CHECK(test::is_varied(reader.read(i, buffer), i));
  CHECK(calls.transfers > 100);
}

TEST_CASE("a bad spot on the disk fails only its own record, and a fallback supplies that") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 10, 1000);
  const mr::record_reader reader{path, {}, mr::streamed{}};
  test::system_calls calls;
  calls.bad_byte = 4500;
  reader.prefetch(test::run_of(0, 10));
  mr::read_buffer buffer;
  for (const std::size_t i : {0U, 3U, 5U, 9U}) CHECK(test::is_blob(reader.read(i, buffer), i));
  test::check_error(mr::errc::io, {"data.mill"}, [&] { (void)reader.read(4, buffer); });
  CHECK(test::is_blob(mr::with_fallback{reader, mr::record_reader{path}}.read(4, buffer), 4));
}

TEST_CASE("a file truncated under a streamed reader is an error") {
  const test::scratch_folder folder;
  const mr::record_reader reader{
      test::write_blobs(folder / "data.mill", 10, 1000), {}, mr::streamed{}};
  fs::resize_file(reader.path(), 5000);
  reader.prefetch(test::run_of(0, 10));
  mr::read_buffer buffer;
  test::check_error(mr::errc::corrupt, {"data.mill", "cut short"},
                    [&] { (void)reader.read(8, buffer); });
}

TEST_CASE("an open reader keeps its records when the file is replaced") {
  const test::scratch_folder folder;
  test::with_each_storage([&](const auto& storage) {
    const mr::record_reader reader{test::write_varied(folder / "data.mill", 3), {}, storage};
    test::write_varied(folder / "data.mill", 1, 7);
    mr::read_buffer buffer;
    CHECK(test::is_varied(reader.read(2, buffer), 2));
  });
}

TEST_CASE("opening waits for the holder of a lease, such as a file server, to give it up") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 3, 10);
  const mr::detail::file leased{path};
  // SIGURG tells the holder that the lease is wanted, since it is ignored by default.
  ::fcntl(leased.descriptor(), F_SETSIG, SIGURG);
  if (::fcntl(leased.descriptor(), F_SETLEASE, F_WRLCK) != 0) return test::skip("no leases here");
  const std::jthread holder{[&] {
    while (::fcntl(leased.descriptor(), F_GETLEASE) == F_WRLCK) std::this_thread::yield();
    ::fcntl(leased.descriptor(), F_SETLEASE, F_UNLCK);
  }};
  CHECK(mr::record_reader{path}.size() == 3);
}
