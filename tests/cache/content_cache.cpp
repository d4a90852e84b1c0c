#include "millrace/cache/content_cache.hpp"

#include <sys/resource.h>

#include <csignal>

#include "cache/fixture.hpp"

TEST_CASE_FIXTURE(cache_fixture, "a value is computed once, and outlives the handle") {
  CHECK_FALSE(cache.find(mr::cache_key{"sum"}));
  CHECK_FALSE(fs::exists(folder / "cache"));
  CHECK(get(mr::cache_key{"sum"}, "first") == "first");
  CHECK(get(mr::cache_key{"empty"}, "").empty());
  cache = mr::content_cache{{.folder = folder / "cache"}};
  CHECK(get(mr::cache_key{"sum"}, "second") == "first");
  CHECK(get(mr::cache_key{"empty"}, "second").empty());
  CHECK(computed == 2);
  cache.put(mr::cache_key{"sum"}, bytes("third"));
  CHECK(cache.find(mr::cache_key{"sum"}) == bytes("third"));
}

TEST_CASE_FIXTURE(cache_fixture, "a value comes back in the type that was computed") {
  const auto round_trip = [&]<class Value>(const char* name, const Value& value) {
    const auto& key = mr::cache_key{name}.add("of", 1);
    CHECK(cache.get_or_compute(key, [&] { return value; }) == value);
    CHECK(cache.get_or_compute(key, [] { return Value{}; }) == value);
    CHECK(cache.find<Value>(key) == value);
  };
  round_trip("number", 2.5);
  round_trip("array", std::array{1, 2, 3});
  round_trip("vector", std::vector{1.5F, 2.5F, 3.5F});
  round_trip("text", std::string{"three"});

  const mr::cache_key key{"twelve bytes"};
  cache.put(key, std::vector{1, 2, 3});
  CHECK(cache.find(key)->size() == 12);
  test::check_error(mr::errc::mismatch, {"twelve bytes", "version"},
                    [&] { (void)cache.find<std::vector<double>>(key); });
  test::check_error(mr::errc::mismatch, {"12 bytes"}, [&] { (void)cache.find<int>(key); });
}

TEST_CASE_FIXTURE(cache_fixture,
                  "keys differ by name, version, and each setting's type and value") {
  const auto with = [](const auto& value) { return mr::cache_key{"f"}.add("x", value); };
  const std::vector<mr::cache_key> keys{mr::cache_key{"f"},
                                        mr::cache_key{"f", 2},
                                        mr::cache_key{"f.a"},
                                        mr::cache_key{"../f"},
                                        with(1),
                                        with(2),
                                        with(1.0),
                                        with(1.0 + 0x1p-52),
                                        with(true),
                                        with("1"),
                                        with("\n"),
                                        with("\\n"),
                                        with(std::vector{1}),
                                        with(std::vector{1, 2}),
                                        with(std::vector{12}),
                                        with(lines{"a", "b"}),
                                        with(lines{"a\", \"b"}),
                                        mr::cache_key{"f"}.add("y", 1),
                                        mr::cache_key{"f"}.add_bytes("x", bytes("1"))};
  for (std::size_t i = 0; i < keys.size(); ++i) {
    CHECK(get(keys[i], std::to_string(i)) == std::to_string(i));
  }
  CHECK(folder.entries() == 1);
}

TEST_CASE_FIXTURE(cache_fixture, "the order of settings and the width of a number do not count") {
  get(mr::cache_key{"f"}.add("a", 1).add("b", 0.5));
  get(mr::cache_key{"f"}.add("b", 0.5F).add("a", std::uint8_t{1}));
  CHECK(computed == 1);
}

TEST_CASE_FIXTURE(cache_fixture, "a file in a key counts by its bytes alone") {
  test::write(folder / "a", "same");
  test::write(folder / "b", "same");
  const auto key = mr::cache_key{"f"}.add_file("input", folder / "a");
  get(key);
  get(mr::cache_key{"f"}.add_file("input", folder / "b"));
  CHECK(computed == 1);
  test::write(folder / "a", "edit");
  CHECK(get(key, "new") == "new");
  fs::remove(folder / "a");
  test::check_error(mr::errc::not_found, {"/a", "No such file"}, [&] { get(key); });
}

TEST_CASE_FIXTURE(cache_fixture, "a file that changes during a computation leaves no wrong entry") {
  test::write(folder / "input", "old");
  const auto key = mr::cache_key{"copy"}.add_file("input", folder / "input");
  CHECK(cache.get_or_compute(key, [&] {
    if (++computed == 1) test::write(folder / "input", "new");
    return bytes(test::read(folder / "input"));
  }) == bytes("new"));
  test::write(folder / "input", "old");
  CHECK_FALSE(cache.find(key));

  test::check_error(mr::errc::mismatch, {"input", "keeps changing"}, [&] {
    cache.get_or_compute_file(key, [&](const fs::path& path) {
      test::write(folder / "input", std::to_string(++computed));
      test::write(path, "result");
    });
  });
}

TEST_CASE_FIXTURE(cache_fixture, "a miss can say what changed") {
  const auto key = mr::cache_key{"f"}.add("size", 128).add("old", 1).add_bytes("data", bytes("a"));
  CHECK(cache.explain_miss(key) == lines{"it was not computed before"});
  get(key);
  CHECK(cache.explain_miss(
            mr::cache_key{"f"}.add("size", 64).add("new", 1).add_bytes("data", bytes("b"))) ==
        lines{"data changed", "new was added", "size changed from 128 to 64", "old was removed"});
  fs::remove(path_of("f"));
  CHECK(cache.explain_miss(key) == lines{"its entry was evicted or damaged"});
}

TEST_CASE_FIXTURE(cache_fixture,
                  "an entry that is cut anywhere or has any byte flipped is a miss") {
  get(mr::cache_key{"value"});
  const fs::path file = get_file(mr::cache_key{"file"});
  for (const fs::path& path : {path_of("value"), file, fs::path{file}.replace_extension(".seal")}) {
    const std::string whole = test::read(path);
    const auto hits = [&] {
      return cache.find(mr::cache_key{"value"}) && cache.find_file(mr::cache_key{"file"});
    };
    for (std::size_t i = 0; i < whole.size(); ++i) {
      std::string flipped = whole;
      flipped[i] ^= 1;
      for (const std::string& damaged : {flipped, whole.substr(0, i)}) {
        test::write(path, damaged);
        CHECK_FALSE(hits());
      }
    }
    test::write(path, whole);
    CHECK(hits());
  }
  test::write(file, "wrong");
  CHECK(test::read(get_file(mr::cache_key{"file"}, "again")) == "again");
}

TEST_CASE_FIXTURE(cache_fixture, "a file is computed once, and found after the cache is copied") {
  const fs::path path = get_file(mr::cache_key{"set.mill"}, "records");
  CHECK(path.extension() == ".mill");
  CHECK(get_file(mr::cache_key{"set.mill"}) == path);
  fs::copy(folder / "cache", folder / "copy", fs::copy_options::recursive);
  cache = mr::content_cache{{.folder = folder / "copy"}};
  CHECK(test::read(get_file(mr::cache_key{"set.mill"})) == "records");
  CHECK(computed == 1);
}

TEST_CASE_FIXTURE(cache_fixture, "a computation that throws leaves nothing") {
  CHECK_THROWS_AS(cache.get_or_compute_file(mr::cache_key{"f"},
                                            [](const fs::path& path) {
                                              test::write(path, "half");
                                              throw std::logic_error{"stop"};
                                            }),
                  std::logic_error);
  CHECK(cache.entries().empty());
  CHECK(litter() == 0);
}

TEST_CASE_FIXTURE(cache_fixture, "a full disk costs no result, and the next run works") {
  CHECK(test::succeeds_in_child([&] {
    const rlimit limit{1000, 1000};
    std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &limit);
    const std::string large(2000, 'x');
    return get(mr::cache_key{"f"}, large) == large;
  }));
  CHECK(get(mr::cache_key{"f"}, "small") == "small");
  CHECK(litter() == 0);
}

TEST_CASE_FIXTURE(cache_fixture,
                  "a cache that cannot be created gives results, and is named by put") {
  test::write(folder / "cache", "a file");
  CHECK(get(mr::cache_key{"f"}, "fresh") == "fresh");
  test::check_error(mr::errc::not_found, {"cannot create the cache", "/cache", "Not a directory"},
                    [&] { cache.put(mr::cache_key{"f"}, 1); });
}

TEST_CASE("the default folder follows the XDG specification") {
  CHECK(test::succeeds_in_child([] {
    ::setenv("HOME", "/home/a", 1);
    ::setenv("XDG_CACHE_HOME", "/fast", 1);
    const mr::content_cache given;
    ::setenv("XDG_CACHE_HOME", "relative", 1);
    const mr::content_cache ignored;
    return given.folder() == "/fast/millrace" && ignored.folder() == "/home/a/.cache/millrace";
  }));
}
