#include "millrace/core/os/file.hpp"
#include "record/samples.hpp"

namespace {

/// Whether opening or reading the file throws. Any record that it does give must be right.
bool is_noticed(const fs::path& path, const mr::any_storage& storage) {
  bool noticed = false;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const mr::error& failure) {
      CHECK(std::string_view{failure.what()}.find(path.native()) != std::string_view::npos);
      noticed = true;
    }
  };
  attempt([&] {
    const mr::record_reader reader{path, {}, storage};
    CHECK(reader.size() == 3);
    CHECK(reader.schema() == test::varied_record::schema());
    reader.prefetch(test::run_of(0, 3));
    mr::read_buffer buffer;
    for (std::size_t i = 0; i < 3; ++i) {
      attempt([&] { CHECK(test::is_varied(reader.read(i, buffer), i)); });
    }
  });
  return noticed;
}

/// A Storage that lends the caller's bytes, so that a test knows where the file lies.
struct lent_bytes {
  [[nodiscard]] lent_bytes open(const fs::path& /*path*/) const { return *this; }
  [[nodiscard]] std::uint64_t size() const { return bytes.size(); }
  void prefetch(std::uint64_t /*offset*/, std::size_t /*length*/) const {}

  // It checks nothing, so that only the reader's own checks keep a value inside the file.
  std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                  mr::read_buffer& /*buffer*/) const {
    REQUIRE(mr::detail::lies_within(offset, length, size()));
    return bytes.subspan(offset, length);
  }

  std::span<const std::byte> bytes;
};

/// Whether all that a trusted reader gives of the file lies inside the file.
bool stays_in_bounds(const fs::path& path) {
  const std::vector<std::byte> file = mr::detail::read_file(path);
  try {
    const mr::record_reader reader{path, {}, lent_bytes{file}, mr::trusted{}};
    mr::read_buffer buffer;
    for (std::size_t i = 0; i < reader.size(); ++i) {
      for (const mr::field_value& value : reader.read(i, buffer).values()) {
        if (value.kind() == mr::field_kind::integer || value.kind() == mr::field_kind::real)
          continue;
        const std::size_t offset = reinterpret_cast<std::uintptr_t>(value.bytes().data()) -
                                   reinterpret_cast<std::uintptr_t>(file.data());
        if (!mr::detail::lies_within(offset, value.bytes().size(), file.size())) return false;
      }
    }
    return true;
  } catch (const mr::error&) {
    return true;
  }
}

constexpr std::size_t blob_record = 16 + 1008;  // The bytes of a record with a 1000-byte blob.

}  // namespace

TEST_CASE("a file cut at any length is refused when it is opened") {
  const test::scratch_folder folder;
  const fs::path path = test::write_varied(folder / "cut.mill", 3);
  for (std::size_t length = fs::file_size(path); length-- > 0;) {
    fs::resize_file(path, length);
    test::with_each_storage([&](const auto& storage) {
      test::check_error(mr::errc::corrupt, {"cut.mill", length == 0 ? "empty" : "cut short"}, [&] {
        const mr::record_reader reader{path, {}, storage};
      });
    });
  }
}

TEST_CASE("a flip in any byte is noticed, and never gives wrong data or a stray access") {
  const test::scratch_folder folder;
  const fs::path path = test::write_varied(folder / "flipped.mill", 3);
  test::with_each_storage([&](const auto& storage) {
    CHECK_FALSE(is_noticed(path, storage));
    for (std::size_t offset = 0; offset < fs::file_size(path); ++offset) {
      for (const int bits : {0xFF, 1 << offset % 8}) {
        INFO("offset ", offset);
        test::flip_byte(path, offset, bits);
        CHECK(is_noticed(path, storage));
        CHECK(stays_in_bounds(path));
        test::flip_byte(path, offset, bits);
      }
    }
  });
}

TEST_CASE("a file that is missing, longer than it says, or something else is named") {
  const test::scratch_folder folder;
  const auto check_open = [&](const char* name, mr::errc code, std::string_view words) {
    test::check_error(code, {name, words}, [&] { const mr::record_reader reader{folder / name}; });
  };
  test::write(folder / "page.mill", "<html>");
  test::write(folder / "long.mill", test::read(test::write_varied(folder / "long.mill", 1)) + "x");
  check_open("absent.mill", mr::errc::not_found, "No such file");
  check_open("page.mill", mr::errc::unsupported, "not a .mill file");
  check_open("long.mill", mr::errc::corrupt, "instead of");
}

TEST_CASE("index entries that have changed places fail their checksums") {
  const test::scratch_folder folder;
  std::string bytes = test::read(test::write_blobs(folder / "data.mill", 3, 1000));
  char* const index = &bytes[64 + 3 * blob_record];
  std::swap_ranges(index, index + 32, index + 64);
  test::write(folder / "data.mill", bytes);
  CHECK(mr::verify(mr::record_reader{folder / "data.mill"}).damaged == std::vector{0UL, 2UL});
}

TEST_CASE("verify lists the damaged records, also for a trusted reader") {
  const test::scratch_folder folder;
  const fs::path path = test::write_blobs(folder / "data.mill", 1000, 1000);
  const std::vector<std::size_t> damaged{7, 300, 999};
  for (const std::size_t i : damaged) test::flip_byte(path, 64 + i * blob_record + 500);
  test::with_each_storage([&](const auto& storage) {
    const mr::any_source data = mr::record_reader{path, {}, storage, mr::trusted{}};
    mr::read_buffer buffer;
    CHECK_FALSE(test::is_blob(data.read(7, buffer), 7));
    std::uint64_t done = 0;
    const auto note = [&](const mr::progress& step) { done = step.done; };
    const mr::verification found = mr::verify(data, {.progress = note}, mr::thread_pool{3});
    CHECK(found.damaged == damaged);
    CHECK(found.problem == "record 7 of " + path.string() + " is damaged: it fails its checksum");
    CHECK(done == 1000);

    std::stop_source stop;
    stop.request_stop();
    test::check_error(mr::errc::cancelled, {},
                      [&] { mr::verify(data, {.stop = stop.get_token()}); });
  });
}

TEST_CASE("verify notices sound records from another file under this one's digest") {
  const test::scratch_folder folder;
  std::string mixed = test::read(test::write_blobs(folder / "a.mill", 1, 1000));
  const std::string other = test::read(test::write_blobs(folder / "b.mill", 1, 1001));
  mixed.replace(64, blob_record + 32, other, 64, blob_record + 32);
  test::write(folder / "mixed.mill", mixed);
  const mr::verification found = mr::verify(mr::record_reader{folder / "mixed.mill"});
  CHECK(found.damaged.empty());
  CHECK(found.problem.find("index section fails") != std::string::npos);
}
