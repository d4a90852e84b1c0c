#include "millrace/core/os/file.hpp"

#include <sys/resource.h>

#include <csignal>

#include "millrace/core/hash.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/mapping.hpp"
#include "support/test.hpp"

TEST_CASE("a file that cannot be read is named with the cause") {
  const test::scratch_folder folder;
  test::check_error(mr::errc::not_found, {"absent.bin", "No such file"},
                    [&] { mr::detail::read_file(folder / "absent.bin"); });
  test::check_error(mr::errc::invalid_argument, {"folder"},
                    [&] { mr::detail::read_file(folder.path()); });
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  test::check_error(mr::errc::invalid_argument, {"pipe", "not a regular file"},
                    [&] { mr::detail::read_file(folder / "pipe"); });

  test::write(folder / "short.bin", "12345");
  std::array<std::byte, 4> into{};
  test::check_error(mr::errc::corrupt, {"short.bin", "cut short", "offset 3"},
                    [&] { mr::detail::file{folder / "short.bin"}.read(3, into); });
}

TEST_CASE("an atomic file replaces the old one only when published") {
  const test::scratch_folder folder;
  test::write(folder / "out", "old");
  for (const bool publish : {false, true}) {
    {
      mr::detail::atomic_file output{folder / "out"};
      output.append(mr::detail::bytes_of_text("ne"));
      output.append(mr::detail::bytes_of_text("w"));
      CHECK(test::read(folder / "out") == "old");
      if (publish) output.publish();
    }
    CHECK(test::read(folder / "out") == (publish ? "new" : "old"));
    CHECK(folder.entries() == 1);
  }
}

TEST_CASE("a write that runs out of room leaves the old file and no litter") {
  const test::scratch_folder folder;
  test::write(folder / "out", "old");
  CHECK(test::succeeds_in_child([&] {
    const rlimit ten_bytes{10, 10};
    std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &ten_bytes);
    try {
      mr::detail::write_file(folder / "out", std::vector<std::byte>(100));
      return false;
    } catch (const mr::error& thrown) {
      return thrown.code() == mr::errc::io;
    }
  }));
  CHECK(test::read(folder / "out") == "old");
  CHECK(folder.entries() == 1);
}

TEST_CASE("running out of descriptors or of mappings names the cure") {
  const test::scratch_folder folder;
  test::write(folder / "huge", "");
  fs::resize_file(folder / "huge", std::uint64_t{1} << 36U);
  const auto says = [&](auto resource, rlim_t most, std::string_view cure) {
    return test::succeeds_in_child([&] {
      const rlimit limit{most, most};
      ::setrlimit(resource, &limit);
      try {
        const mr::detail::mapping all{mr::detail::file{folder / "huge"}};
        return false;
      } catch (const mr::error& thrown) {
        return std::string_view{thrown.what()}.find(cure) != std::string_view::npos;
      }
    });
  };
  if (!test::memory_is_measurable) return test::skip("a sanitizer needs both for itself");
  CHECK(says(RLIMIT_NOFILE, 0, "ulimit -n"));
  CHECK(says(RLIMIT_AS, rlim_t{1} << 35U, "vm.max_map_count"));
}

TEST_CASE("an output in a missing folder, or that is no file, is refused at the start") {
  const test::scratch_folder folder;
  test::check_error(mr::errc::not_found, {"absent/out"},
                    [&] { const mr::detail::atomic_file output{folder / "absent/out"}; });
  test::check_error(mr::errc::invalid_argument, {"folder"},
                    [&] { const mr::detail::atomic_file output{folder.path()}; });
}

TEST_CASE("a mapping shows the file's bytes, also after it is deleted") {
  const test::scratch_folder folder;
  for (const std::string_view contents : {"", "mapped"}) {
    test::write(folder / "file", contents);
    const mr::detail::mapping mapped{mr::detail::file{folder / "file"}};
    fs::remove(folder / "file");
    CHECK(std::ranges::equal(mapped.bytes(), mr::detail::bytes_of_text(contents)));
  }
}
