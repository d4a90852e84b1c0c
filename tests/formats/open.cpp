#include <set>

#include "fixture.hpp"
#include "millrace/formats/detail/braces.hpp"
#include "millrace/record/writer.hpp"

namespace {

TEST_CASE("braces expand as in a shell") {
  using names = std::vector<std::string>;
  using mr::detail::expand_braces;
  CHECK(expand_braces("a-{008..010}.tar") == names{"a-008.tar", "a-009.tar", "a-010.tar"});
  CHECK(expand_braces("{10..9}") == names{"10", "9"});
  CHECK(expand_braces("{a,}/{0..1}") == names{"a/0", "a/1", "/0", "/1"});
  CHECK(expand_braces("}{x}{1..}{{1..2}") == names{"}{x}{1..}{1", "}{x}{1..}{2"});
  for (const char* pattern : {"{0..4000000000}", "{0..9999}{0..9999}"}) {
    test::check_error(mr::errc::limit_exceeded, {pattern}, [&] { expand_braces(pattern); });
  }
}

struct shard_fixture : formats_fixture {
  // Past 8 MiB, a file is known by its stamp and not by its hash.
  fs::path write_shard(std::size_t bytes, int label = 1) const {
    python(mr::detail::concat("with tarfile.open('shard', 'w') as tar:\n",
                              "    add(tar, 'a.cls', b'", label, "')\n",
                              "    add(tar, 'a.bin', bytes(", bytes, "))\n"));
    return folder / "shard";
  }

  [[nodiscard]] mr::open_options options() {
    return {.cache = cache,
            .copies = mr::copy_use::none,
            .progress = [this](const mr::progress& step) { stages.emplace(step.stage); }};
  }

  std::set<std::string> stages;
};

TEST_CASE_FIXTURE(shard_fixture, "very many small shards open with no cache entry for each") {
  const std::string shard = test::read(write_shard(10));
  for (int i = 0; i < 100; ++i) write(mr::detail::concat("s", i), shard);
  CHECK(mr::open_dataset(folder / "s{0..99}", {.cache = cache}).size() == 100);
  CHECK(cache.entries().empty());
}

TEST_CASE_FIXTURE(shard_fixture, "an index is built once, and again after an edit or damage") {
  for (const std::size_t bytes : {100U, 9'000'000U}) {
    const auto scans = [&](std::int64_t label) {
      stages.clear();
      mr::read_buffer buffer;
      CHECK(mr::open_dataset(folder / "shard", options()).read(0, buffer)[0].integer() == label);
      return stages.contains("indexing bytes");
    };
    write_shard(bytes, 1);
    CHECK(scans(1));
    CHECK_FALSE(scans(1));
    write_shard(bytes, 2);
    CHECK(scans(2));
    for (const fs::path& entry : entries_named("webdataset-index"))
      test::overwrite(entry, 0, "\x7f");
    CHECK(scans(2));
    CHECK_FALSE(scans(2));
  }
}

TEST_CASE_FIXTURE(shard_fixture, "a large file is hashed only when its identity is asked for") {
  const fs::path path = write_shard(9'000'000);
  const mr::dataset data = mr::open_dataset(path, options());
  CHECK(data.fingerprint() == mr::open_dataset(path).fingerprint());
  CHECK_FALSE(stages.contains("hashing bytes"));
  CHECK(data.identity() == mr::hash(mr::detail::read_file(path)));
  CHECK(stages.contains("hashing bytes"));
  stages.clear();
  CHECK(mr::open_dataset(path, options()).identity() == data.identity());
  CHECK(stages.empty());

  const mr::dataset stale = mr::open_dataset(path);
  write_shard(9'000'000, 2);
  CHECK(mr::open_dataset(path).fingerprint() != stale.fingerprint());
  test::check_error(mr::errc::mismatch, {"shard has changed"}, [&] { (void)stale.identity(); });
}

TEST_CASE_FIXTURE(shard_fixture, "a cache that cannot be written costs only time") {
  write_shard(100);
  python("open('packed', 'wb').write(gzip.compress(open('shard', 'rb').read()))");
  const mr::content_cache broken{{.folder = write("a file", "") / "cache"}};
  for (const char* name : {"shard", "packed"}) {
    CHECK(mr::open_dataset(folder / name, {.cache = broken}).size() == 1);
  }
}

TEST_CASE_FIXTURE(shard_fixture, "opening can be stopped") {
  const fs::path path = write_shard(100);
  const std::stop_source source;
  const mr::open_options options{.progress = [&](const mr::progress&) { source.request_stop(); },
                                 .stop = source.get_token()};
  test::check_error(mr::errc::cancelled, {}, [&] { test::read_all(path, options); });
}

TEST_CASE_FIXTURE(shard_fixture, "a format is told by content, and unlike fields are refused") {
  const fs::path mill = folder / "{1..2}.tar";
  mr::record_writer writer{mill, {{mr::field::integer("n")}}};
  writer.add({1});
  writer.finish();
  CHECK(mr::is_dataset(mill));
  CHECK(mr::open_dataset(mill).files()[0].format == mr::data_format::mill);
  CHECK(mr::open_dataset(std::vector{mill, mill}).size() == 2);
  test::check_error(mr::errc::mismatch, {"shard", "{1..2}.tar"}, [&] {
    mr::open_dataset(std::vector{mill, write_shard(1)});
  });
}

TEST_CASE_FIXTURE(formats_fixture, "what is no dataset is refused as what it is") {
  const fs::path manifest = write("list.csv", "file,label\n" + std::string(3073 - 11, 'a'));
  for (const fs::path& path : {manifest, folder.path(), folder / "absent", write("empty", "")}) {
    CHECK_FALSE(mr::is_dataset(path));
  }
  const auto check = [](mr::errc code, const fs::path& path, std::string_view words) {
    test::check_error(code, {words}, [&] { test::read_all(path); });
  };
  check(mr::errc::unsupported, manifest, "are not a .mill");
  check(mr::errc::unsupported, write("data_batch_1", "\x80\x02}q"), "binary version");
  check(mr::errc::unsupported, write("a.tar", "\x28\xb5\x2f\xfd"), "zstd");
  check(mr::errc::not_found, folder / "b-{00..01}.tar", "b-00.tar");
  check(mr::errc::invalid_argument, folder.path(), "a folder");
}

}  // namespace

TEST_CASE("braces take steps, letters and nesting, and :: joins patterns, as in webdataset") {
  using names = std::vector<std::string>;
  CHECK(mr::detail::expand_braces("{00..10..5}") == names{"00", "05", "10"});
  CHECK(mr::detail::expand_braces("{1..-2..2}") == names{"1", "-1"});
  CHECK(mr::detail::expand_braces("x{c..a}") == names{"xc", "xb", "xa"});
  CHECK(mr::detail::expand_braces("{a{1..2},b{,c}}.t") == names{"a1.t", "a2.t", "b.t", "bc.t"});
  CHECK(mr::detail::expand_braces("{x{1,2}}") == names{"{x1}", "{x2}"});
  CHECK(mr::detail::expand_braces("a{1..2}::b") == names{"a1", "a2", "b"});
}
