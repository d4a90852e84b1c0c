#include <chrono>
#include <cmath>
#include <thread>

#include "fixture.hpp"
#include "millrace/cache/detail/copies/content.hpp"
#include "millrace/record/writer.hpp"

namespace {

enum class twin_kind { mill, foreign };

// Two identical files of 4 MB: A, which the cache knows, and B.
struct twins : formats_fixture {
  static constexpr std::size_t count = 1000;
  static constexpr std::size_t sample_bytes = 4000;

  explicit twins(twin_kind kind) {
    if (kind == twin_kind::mill) {
      mr::record_writer writer{a, {{mr::field::bytes("data")}}};
      for (std::size_t i = 0; i < count; ++i) writer.add({mr::detail::bytes_of_text(sample(i))});
      writer.finish();
    } else {
      write(a, std::string{0, 0, 8, 2} + test::big<std::uint32_t>(count) +
                   test::big<std::uint32_t>(sample_bytes) + samples);
    }
    fs::copy_file(a, b);
    CHECK(served_from(a) == a);
  }

  [[nodiscard]] std::string_view sample(std::size_t i) const {
    return std::string_view{samples}.substr(i * sample_bytes, sample_bytes);
  }

  [[nodiscard]] fs::path served_from(const fs::path& path, mr::open_options options = {}) const {
    options.cache = cache;
    return mr::open_dataset(path, options).files()[0].served_from;
  }

  void check_samples(const mr::dataset& data) const {
    mr::read_buffer buffer;
    std::string all;
    for (std::size_t i = 0; i < data.size(); ++i) all += test::contents(data.read(i, buffer)[0]);
    CHECK(bool{all == samples});
  }

  std::string samples = test::noise(count * sample_bytes);
  fs::path a = fs::canonical(folder.path()) / "a";
  fs::path b = fs::canonical(folder.path()) / "b";
};

void with_b_cold(const std::function<void(twins&)>& body,
                 const std::vector<twin_kind>& kinds = {twin_kind::mill, twin_kind::foreign}) {
  for (const twin_kind kind : kinds) {
    INFO("is .mill: ", kind == twin_kind::mill);
    twins files{kind};
    mr::warm(files.a);
    if (mr::evict(files.b).resident_bytes != 0) return test::skip("files here cannot be evicted");
    body(files);
  }
}

TEST_CASE("a cold file is served from its warm twin, and stays cold") {
  with_b_cold([](twins& files) {
    const mr::dataset data = mr::open_dataset(files.b, {.cache = files.cache});
    CHECK(data.files()[0].served_from == files.a);
    files.check_samples(data);
    CHECK(mr::residency_of(files.b).share() < 0.05);
    CHECK(mr::residency_of(files.a).share() == 1);
    CHECK(files.served_from(files.b, {.copies = mr::copy_use::none}) == files.b);
  });
}

TEST_CASE("the share of a large file that is in RAM is estimated, and kept by reading it through") {
  const formats_fixture files;
  const std::string bytes = test::noise(1'000'003);
  const fs::path path = files.write("large", "");
  for (int part = 0; part < 40; ++part) std::ofstream{path, std::ios::app} << bytes;
  if (mr::evict(path).resident_bytes != 0) return test::skip("files here cannot be evicted");
  const mr::detail::file opened{path};
  const mr::digest expected = [&] {
    mr::hasher sum;
    for (int part = 0; part < 40; ++part) sum.update(mr::detail::bytes_of_text(bytes));
    return sum.result();
  }();
  for (const std::size_t wanted : {0U, 10'000'000U, 40'000'120U}) {
    std::vector<std::byte> start(wanted);
    mr::detail::advise_exact_reads(opened);
    opened.read(0, start);
    CHECK(mr::detail::hash_through(opened, {}) == expected);
    const auto estimate = static_cast<double>(mr::detail::estimate_resident_bytes(opened));
    CHECK(std::abs(estimate - static_cast<double>(wanted)) < 3e6);
  }
}

TEST_CASE("hashing and verifying show progress, and happen once") {
  with_b_cold([](twins& files) {
    int reports = 0;
    const mr::open_options options{.progress = [&](const mr::progress&) { ++reports; }};
    CHECK(files.served_from(files.b, options) == files.a);
    CHECK(std::exchange(reports, 0) > 0);
    CHECK(files.served_from(files.b, options) == files.a);
    CHECK(reports == 0);
  });
}

TEST_CASE("a twin that is no warmer is not used") {
  with_b_cold([](twins& files) {
    mr::warm(files.b);
    CHECK(files.served_from(files.b) == files.b);
    mr::evict(files.a);
    mr::evict(files.b);
    CHECK(files.served_from(files.b) == files.b);
  });
}

TEST_CASE("a twin that is edited, replaced or deleted is passed over") {
  const std::vector<std::function<void(twins&)>> changes{
      [](twins& files) {
        const auto modified = fs::last_write_time(files.a);
        test::overwrite(files.a, 2'000'000, "edit");
        fs::last_write_time(files.a, modified);
      },
      [](twins& files) { fs::rename(files.write("new", test::read(files.a)), files.a); },
      [](twins& files) { fs::remove(files.a); }};
  for (const auto& change : changes) {
    with_b_cold([&](twins& files) {
      CHECK(files.served_from(files.b) == files.a);
      change(files);
      CHECK(files.served_from(files.b) == files.b);
    });
  }
}

TEST_CASE("a twin that was damaged before the cache saw it is passed over") {
  with_b_cold([](twins& files) {
    test::overwrite(files.a, 2'000'000, "damage");
    CHECK(files.served_from(files.a) == files.a);
    CHECK(files.served_from(files.b) == files.b);
  });
}

TEST_CASE("a record that fails its checksum in the twin comes from the named file") {
  const auto body = [](twins& files) {
    const mr::dataset data = mr::open_dataset(files.b, {.cache = files.cache});
    REQUIRE(data.files()[0].served_from == files.a);
    test::overwrite(files.a, 2'000'000, "damage");
    files.check_samples(data);
  };
  with_b_cold(body, {twin_kind::mill});
}

TEST_CASE("a twin that is rewritten while it is open gives way to the named file") {
  const std::vector<std::function<void(twins&)>> changes{
      [](twins& files) { test::overwrite(files.a, 2'000'000, "edit"); },
      [](twins& files) { test::write(files.a, "cut short"); }};
  for (const auto& change : changes) {
    with_b_cold([&](twins& files) {
      const mr::dataset data = mr::open_dataset(files.b, {.cache = files.cache});
      REQUIRE(data.files()[0].served_from == files.a);
      files.check_samples(data);
      std::this_thread::sleep_for(std::chrono::milliseconds{25});  // Past any tick of the clock.
      change(files);
      files.check_samples(data);
    });
  }
}

TEST_CASE("a twin that is deleted while it is open goes on serving") {
  with_b_cold([](twins& files) {
    const mr::dataset data = mr::open_dataset(files.b, {.cache = files.cache});
    fs::remove(files.a);
    std::this_thread::sleep_for(std::chrono::milliseconds{25});
    files.check_samples(data);
    CHECK(mr::residency_of(files.b).share() < 0.05);
  });
}

TEST_CASE("same_as needs no hash, and refuses a file that plainly differs") {
  with_b_cold([](twins& files) {
    const mr::open_options options{
        .same_as = {files.a}, .progress = [](const mr::progress&) { FAIL_CHECK("it hashed"); }};
    CHECK(files.served_from(files.b, options) == files.a);
    files.check_samples(mr::open_dataset(files.b, options));
    CHECK(mr::vouched_copy(files.a, files.b) == files.a);

    const auto check = [&](mr::errc code, std::string_view words) {
      test::check_error(code, {words}, [&] { mr::open_dataset(files.b, options); });
    };
    test::overwrite(files.a, 1'000'000, std::string(200'000, 'x'));
    check(mr::errc::mismatch, "differ in the block at offset");
    fs::resize_file(files.a, 5);
    check(mr::errc::mismatch, "it has 5 bytes");
    test::check_error(mr::errc::invalid_argument, {"one copy for each file"}, [&] {
      mr::open_dataset(std::vector{files.b, files.b}, options);
    });
  });
}

TEST_CASE("a staged copy is read in place of a cold file, until it is damaged") {
  with_b_cold([](twins& files) {
    fs::remove(files.a);
    const fs::path staged = files.served_from(files.b, {.copies = mr::copy_use::staged});
    CHECK(staged.native().starts_with(files.cache.folder().native()));
    CHECK(mr::staged_copy(files.b, files.cache) == staged);
    mr::evict(staged);
    files.check_samples(mr::open_dataset(files.b, {.cache = files.cache}));
    CHECK(mr::residency_of(files.b).share() < 0.05);
    test::overwrite(staged, 2'000'000, "damage");
    CHECK(files.served_from(files.b) == files.b);
  });
}

TEST_CASE("a file that is too large for the cache, or damaged, is not staged") {
  const twins files{twin_kind::mill};
  const mr::content_cache small{{.folder = files.cache.folder(), .max_bytes = 1'000'000}};
  test::check_error(mr::errc::limit_exceeded, {"cannot stage"},
                    [&] { mr::staged_copy(files.b, small); });
  test::overwrite(files.b, 2'000'000, "damage");
  test::check_error(mr::errc::corrupt, {"cannot stage"},
                    [&] { mr::staged_copy(files.b, files.cache); });
  for (const mr::cache_entry& entry : files.cache.entries()) CHECK(entry.bytes < 1000);
}

}  // namespace
