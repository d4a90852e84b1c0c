#include "record/samples.hpp"
#include "support/allocations.hpp"

namespace {

/// A user's source with only what the concept requires: record `i` holds `i * i`.
struct squares {
  mr::schema described{.fields = {mr::field::integer("square")}};

  static std::size_t size() { return 10; }
  const mr::schema& schema() const { return described; }
  static mr::digest identity() { return {1, 2}; }
  mr::record_view read(std::size_t index, mr::read_buffer& buffer) const {
    const auto values = buffer.start(1);
    values[0] = index * index;
    return {described, values};
  }
};

static_assert(mr::source<squares> && !mr::source<mr::schema>);

}  // namespace

TEST_CASE("a user's source works with every view, which keeps it alive") {
  const mr::any_source data = mr::subset{mr::concatenated{std::vector<squares>(2)}, {19, 3, 3}};
  mr::read_buffer buffer;
  CHECK(data.size() == 3);
  CHECK(data.read(0, buffer)["square"].integer() == 81);
  CHECK(data.read(2, buffer)["square"].integer() == 9);
  CHECK(data.record_name(0) == "record 9");
  CHECK(data.stored_bytes() == 0);
  CHECK(mr::verify(data).ok());
  const std::vector<std::size_t> wanted{2, 0, 99};
  data.prefetch(wanted);
  CHECK(test::allocations_during([&] { data.prefetch(wanted); }) == 0);
}

TEST_CASE("several files, some empty, are one dataset") {
  const test::scratch_folder folder;
  const mr::record_reader a{test::write_varied(folder / "a.mill", 3)};
  const mr::record_reader none{test::write_varied(folder / "none.mill", 0)};
  const mr::record_reader b{test::write_varied(folder / "b.mill", 4, 3), {}, mr::streamed{}};
  const mr::concatenated all{std::vector<mr::any_source>{none, a, none, none, b, none}};
  REQUIRE(all.size() == 7);
  CHECK(all.schema() == a.schema());
  CHECK(all.stored_bytes() == a.stored_bytes() + b.stored_bytes() + 4 * none.stored_bytes());
  CHECK(all.record_name(3) == "record 0 of " + b.path().string());
  mr::read_buffer buffer;
  for (std::size_t i = 0; i < 7; ++i) CHECK(test::is_varied(all.read(i, buffer), i));
  test::check_error(mr::errc::invalid_argument, {"record 7"}, [&] { (void)all.read(7, buffer); });

  test::flip_byte(b.path(), 70);
  CHECK(mr::verify(all).damaged == std::vector{3UL});
}

TEST_CASE("files whose fields or classes differ are refused, and other metadata is dropped") {
  const test::scratch_folder folder;
  const auto open = [&](const char* name, const mr::schema& schema) {
    mr::record_writer writer{folder / name, schema};
    writer.add({schema.fields[0].kind == mr::field_kind::real ? mr::field_value{0.0} : 0});
    writer.finish();
    return mr::record_reader{folder / name};
  };
  const std::vector fields{mr::field::integer("label")};
  const auto first = open("a.mill", {fields, {"cat", "dog"}, {{"set", "pets"}, {"shard", "0"}}});
  const auto join = [&](const mr::schema& schema) {
    return mr::concatenated{std::vector{first, open("b.mill", schema)}};
  };
  const auto check_differs = [&](const mr::schema& schema, std::string_view words) {
    test::check_error(mr::errc::mismatch, {"a.mill", "b.mill", words}, [&] { join(schema); });
  };
  check_differs({{mr::field::real("label")}, {"cat", "dog"}},
                "(label: real), not (label: integer)");
  check_differs({fields, {"cat", "fox"}}, "class 1 is \"fox\", not \"dog\"");
  check_differs({fields, {"cat"}}, "1 classes, not 2");
  CHECK(join({fields, {"cat", "dog"}, {{"set", "pets"}, {"shard", "1"}}}).schema() ==
        mr::schema{fields, {"cat", "dog"}, {{"set", "pets"}}});
  test::check_error(mr::errc::invalid_argument, {"at least one"},
                    [] { mr::concatenated<squares>{{}}; });
}

TEST_CASE("a view's identity follows its parts, their order and its indices") {
  const test::scratch_folder folder;
  const mr::record_reader a{test::write_varied(folder / "a.mill", 2)};
  const mr::record_reader b{test::write_varied(folder / "b.mill", 2, 2)};
  const std::set<mr::digest> distinct{a.identity(),
                                      mr::concatenated{std::vector{a, b}}.identity(),
                                      mr::concatenated{std::vector{b, a}}.identity(),
                                      mr::subset{a, {0, 1}}.identity(),
                                      mr::subset{a, {1, 0}}.identity(),
                                      mr::subset{b, {1, 0}}.identity()};
  CHECK(distinct.size() == 6);
  CHECK(mr::concatenated{std::vector{a}}.identity() == a.identity());
}

TEST_CASE("a subset refuses indices that it or its source lacks") {
  test::check_error(mr::errc::invalid_argument, {"record 10", "has 10"}, [] {
    mr::subset{squares{}, {1, 10}};
  });
  mr::read_buffer buffer;
  test::check_error(mr::errc::invalid_argument, {"record 1", "subset"}, [&] {
    (void)mr::subset{squares{}, {5}}.read(1, buffer);
  });
}

TEST_CASE("a record that is damaged in the preferred copy comes from the original") {
  const test::scratch_folder folder;
  const fs::path copy = test::write_blobs(folder / "copy.mill", 3, 1000);
  const fs::path original = test::write_blobs(folder / "original.mill", 3, 1000);
  for (const std::size_t offset : {500U, 2500U}) test::flip_byte(copy, offset);
  for (const std::size_t offset : {1500U, 2500U}) test::flip_byte(original, offset);
  const mr::with_fallback data{mr::record_reader{copy}, mr::record_reader{original}};
  mr::read_buffer buffer;
  CHECK(test::is_blob(data.read(0, buffer), 0));
  CHECK(test::is_blob(data.read(1, buffer), 1));
  test::check_error(mr::errc::corrupt, {"record 2", "original.mill"},
                    [&] { (void)data.read(2, buffer); });
  CHECK(mr::verify(data).damaged == std::vector{1UL, 2UL});
  test::check_error(mr::errc::mismatch, {"copy.mill"}, [&] {
    mr::with_fallback{mr::record_reader{copy}, squares{}};
  });
}

TEST_CASE("views of any_source can be nested, and held in an any_source again") {
  const mr::subset<mr::any_source> odd{squares{}, {1, 3, 5}};
  const mr::any_source last =
      mr::subset<mr::any_source>{mr::with_fallback<mr::any_source>{odd, odd}, {2}};
  mr::read_buffer buffer;
  CHECK(last.read(0, buffer)[0].integer() == 25);
}

TEST_CASE("a fingerprint passes through every view without asking for a costly identity") {
  struct costly : squares {
    std::uint64_t mark;
    static mr::digest identity() { throw std::logic_error{"identity was asked for"}; }
    [[nodiscard]] mr::digest fingerprint() const { return {mark, 0}; }
  };
  const auto through_views = [](std::uint64_t mark) {
    const costly data{{}, mark};
    const mr::concatenated<mr::any_source> both{{squares{}, mr::with_fallback{data, data}}};
    return mr::any_source{mr::subset{both, {3}}}.fingerprint();
  };
  CHECK(through_views(1) == through_views(1));
  CHECK(through_views(1) != through_views(2));
  CHECK(mr::any_source{squares{}}.fingerprint() == squares::identity());
}
