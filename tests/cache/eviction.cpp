#include "cache/fixture.hpp"

namespace {

const std::string kilobyte(1000, 'x');

mr::cache_key numbered(int number) { return mr::cache_key{"numbered"}.add("n", number); }

struct largest_first {
  static std::vector<mr::cache_entry> victims(const std::vector<mr::cache_entry>& entries,
                                              std::uint64_t /*excess*/) {
    return {std::ranges::max(entries, {}, &mr::cache_entry::bytes)};
  }
};

static_assert(mr::eviction<largest_first> && !mr::eviction<mr::always_hash>);

}  // namespace

TEST_CASE_FIXTURE(cache_fixture, "a cache keeps to its limit by dropping the least recently used") {
  cache = mr::content_cache{{.folder = folder / "cache", .max_bytes = 5000}};
  for (int i = 0; i < 12; ++i) {
    get(numbered(i), kilobyte);
    get_file(mr::cache_key{"favourite"}, kilobyte);
    CHECK(total_bytes() <= 5000);
  }
  CHECK(computed == 13);
  CHECK(cache.find(numbered(11)));
  CHECK(cache.find(numbered(10)));
  CHECK_FALSE(cache.find(numbered(0)));
}

TEST_CASE_FIXTURE(cache_fixture, "an entry larger than the limit stays until the next is added") {
  cache = mr::content_cache{{.folder = folder / "cache", .max_bytes = 100}};
  const fs::path first = get_file(numbered(1), kilobyte);
  CHECK(test::read(first) == kilobyte);
  get_file(numbered(2), kilobyte);
  CHECK_FALSE(fs::exists(first));
}

TEST_CASE_FIXTURE(cache_fixture, "a saved limit binds handles that have none of their own") {
  CHECK(cache.max_bytes() == 32ULL << 30U);
  cache.save_max_bytes(1234);
  cache.clear();
  CHECK(mr::content_cache{{.folder = cache.folder()}}.max_bytes() == 1234);
  CHECK(mr::content_cache{{.folder = cache.folder(), .max_bytes = 7}}.max_bytes() == 7);
}

TEST_CASE_FIXTURE(cache_fixture, "keep_all ignores the limit, and a user's policy is obeyed") {
  const mr::cache_options options{.folder = folder / "cache", .max_bytes = 100};
  cache = mr::content_cache{options, mr::stat_then_hash{}, mr::keep_all{}};
  get(numbered(1), kilobyte);
  get(numbered(2), kilobyte + kilobyte);
  get(numbered(3), kilobyte);
  CHECK(total_bytes() > 4000);
  mr::content_cache{options, mr::stat_then_hash{}, largest_first{}}.trim(100);
  CHECK(cache.find(numbered(1)));
  CHECK_FALSE(cache.find(numbered(2)));
  cache.clear();
  CHECK(cache.entries().empty());
}

TEST_CASE_FIXTURE(cache_fixture,
                  "eviction spares open readers and all that the cache did not make") {
  const fs::path entry = get_file(numbered(1), kilobyte);
  std::ifstream reader{entry};
  const std::string like_an_entry = "x-" + std::string(32, 'a') + ".file";
  const std::vector<fs::path> foreign{cache.folder() / "notes.txt", cache.folder() / like_an_entry,
                                      own_folder() / "train.mill", entry.string() + ".bak",
                                      own_folder() / "mine" / like_an_entry};
  for (const fs::path& path : foreign) test::write(path, "mine");
  fs::create_symlink(foreign[0], own_folder() / like_an_entry);

  cache.trim(0);
  CHECK(cache.entries().empty());
  cache.clear();
  CHECK_FALSE(fs::exists(entry));
  CHECK(std::string{std::istreambuf_iterator<char>{reader}, {}} == kilobyte);
  for (const fs::path& path : foreign) CHECK(test::read(path) == "mine");
  CHECK(fs::is_symlink(own_folder() / like_an_entry));
}
