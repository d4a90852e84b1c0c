#include "millrace/cache/detail/file_digests.hpp"

#include <thread>

#include "cache/fixture.hpp"

namespace {

struct trust_any_stamp {
  static bool trusts(std::chrono::nanoseconds /*age*/) { return true; }
};

static_assert(mr::freshness<trust_any_stamp> && !mr::freshness<mr::keep_all>);

struct digest_fixture : cache_fixture {
  digest_fixture() {
    test::write(path, "first");
    std::this_thread::sleep_for(std::chrono::milliseconds{25});  // Past the clock's tick.
  }

  /// The file's digest, if `asked` knows it without reading the file.
  [[nodiscard]] std::optional<mr::digest> remembered_by(const mr::any_cache& asked) const {
    const mr::detail::file_stamp stamp = mr::detail::stamp_of(path).value();
    return mr::detail::digest_table{store_of(asked), stamp}.recall(stamp);
  }

  fs::path path = folder / "input";
  mr::any_cache trusting = mr::content_cache{{.folder = cache.folder()}, trust_any_stamp{}};
};

}  // namespace

TEST_CASE_FIXTURE(digest_fixture, "a stamp is believed only if it was 2 s old when hashed") {
  CHECK(trusting.digest_of(path) == mr::hash(bytes("first")));
  CHECK(remembered_by(trusting) == mr::hash(bytes("first")));
  std::this_thread::sleep_for(std::chrono::seconds{2});
  CHECK_FALSE(remembered_by(cache));
  CHECK(cache.digest_of(path) == mr::hash(bytes("first")));

  int reads = 0;
  const auto count_reads = [&](const mr::progress&) { ++reads; };
  CHECK(cache.digest_of(path, count_reads) == mr::hash(bytes("first")));
  CHECK(reads == 0);
  const mr::content_cache wary{{.folder = cache.folder()}, mr::always_hash{}};
  CHECK(wary.digest_of(path, count_reads) == mr::hash(bytes("first")));
  CHECK(reads == 1);
}

TEST_CASE_FIXTURE(digest_fixture, "a change that keeps the size and the mtime is noticed") {
  const auto modified = fs::last_write_time(path);
  CHECK(trusting.digest_of(path) == mr::hash(bytes("first")));
  SUBCASE("rewritten") { test::write(path, "other"); }
  SUBCASE("replaced") {
    test::write(folder / "new", "other");
    fs::rename(folder / "new", path);
  }
  fs::last_write_time(path, modified);
  CHECK_FALSE(remembered_by(trusting));
  CHECK(trusting.digest_of(path) == mr::hash(bytes("other")));
}

TEST_CASE_FIXTURE(digest_fixture, "a file rewritten within one tick is never taken for the old") {
  for (int i = 100; i < 300; ++i) {
    test::write(path, std::to_string(i));
    CHECK(cache.digest_of(path) == mr::hash(bytes(std::to_string(i))));
    CHECK_FALSE(remembered_by(cache));
  }
}

TEST_CASE_FIXTURE(digest_fixture, "a file that changes while it is hashed is not remembered") {
  (void)trusting.digest_of(path, [&](const mr::progress&) { test::write(path, "other"); });
  CHECK(trusting.entries().empty());
}
