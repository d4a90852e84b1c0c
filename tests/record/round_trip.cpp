#include <set>

#include "record/samples.hpp"
#include "support/allocations.hpp"
#include "support/xtensor.hpp"

TEST_CASE("every kind of value is read back, aligned, with no allocation once warm") {
  const test::scratch_folder folder;
  const fs::path path = test::write_varied(folder / "data.mill", 50);
  test::with_each_storage([&](const auto& storage) {
    const mr::record_reader reader{path, {}, storage};
    CHECK(reader.schema() == test::varied_record::schema());
    CHECK(reader.stored_bytes() == fs::file_size(path));
    const std::vector<std::size_t> all = test::run_of(0, 50);
    REQUIRE(reader.size() == all.size());
    mr::read_buffer buffer;
    reader.prefetch(all);
    for (const std::size_t i : all) {
      const mr::record_view record = reader.read(i, buffer);
      CHECK(test::is_varied(record, i));
      for (const mr::field_value& value : record.values()) {
        CHECK(reinterpret_cast<std::uintptr_t>(value.bytes().data()) % 16 == 0);
      }
    }
    CHECK(test::allocations_during([&] {
            reader.prefetch(all);
            for (const std::size_t i : all) (void)reader.read(i, buffer);
          }) == 0);
  });
}

TEST_CASE("a value gives what it holds, and says so when asked for something else") {
  const test::scratch_folder folder;
  const mr::record_reader reader{test::write_varied(folder / "data.mill", 3)};
  mr::read_buffer buffer;
  const mr::record_view record = reader.read(2, buffer);
  const mr::stored_image image = record["image"].image();
  CHECK(std::array{image.width, image.height, image.channels} == std::array{2UL, 3UL, 3UL});
  CHECK(record["label"].integer() == 1);
  CHECK(record["weight"].real() == 0.5);
  CHECK(record["name"].text() == "sample 2");
  CHECK(record["pair"].elements<std::int16_t>()[1] == -2);

  mr::read_buffer other;  // A mapped record is not copied, so the buffer makes no difference.
  CHECK(reader.read(2, other)["image"].bytes().data() == image.bytes.data());

  using mr::errc;
  test::check_error(errc::mismatch, {"text", "integer"}, [&] { (void)record["name"].integer(); });
  test::check_error(errc::mismatch, {"int16[2]", "float32"},
                    [&] { (void)record["pair"].elements<float>(); });
  test::check_error(errc::mismatch, {"rank 3"}, [&] { mr::as_tensor<float, 3>(record["boxes"]); });
  test::check_error(errc::not_found, {"lable", "label: integer"}, [&] { (void)record["lable"]; });
  test::check_error(errc::invalid_argument, {"field 7"}, [&] { (void)record[7]; });
  test::check_error(errc::invalid_argument, {"record 3", "data.mill", "has 3"},
                    [&] { (void)reader.read(3, other); });
}

TEST_CASE("any xtensor expression is stored, and comes back as a view") {
  const test::scratch_folder folder;
  const mr::tensor<double, 2> values{{1, 2, 3}, {4, 5, 6}};
  mr::record_writer writer{folder / "t.mill",
                           {.fields = {mr::field::array<double>("x", {mr::varying, mr::varying})}}};
  writer.add({mr::as_array{values}});
  writer.add({mr::as_array{xt::transpose(values) * 2.0}});
  writer.finish();

  const mr::record_reader reader{folder / "t.mill"};
  mr::read_buffer buffer;
  CHECK((mr::as_tensor<double, 2>(reader.read(0, buffer)[0]) == values));
  const mr::record_view second = reader.read(1, buffer);
  const auto view = mr::as_tensor<double, 2>(second[0]);
  CHECK((view == mr::tensor<double, 2>{{2, 8}, {4, 10}, {6, 12}}));
  CHECK(static_cast<const void*>(view.data()) == second[0].bytes().data());
}

TEST_CASE("files of no records, of empty records and of records larger than a write are whole") {
  const test::scratch_folder folder;
  mr::record_writer writer{folder / "hollow.mill", {.fields = {mr::field::array<float>("x", {0})}}};
  writer.add({mr::field_value::array(std::vector<float>{})});
  writer.finish();
  const fs::path none = test::write_blobs(folder / "none.mill", 0, 0);
  const fs::path large = test::write_blobs(folder / "large.mill", 2, 5'000'001);
  test::with_each_storage([&](const auto& storage) {
    mr::read_buffer buffer;
    CHECK(
        mr::record_reader{folder / "hollow.mill", {}, storage}.read(0, buffer)[0].bytes().empty());
    CHECK(mr::record_reader{none, {}, storage}.size() == 0);
    CHECK(mr::verify(mr::record_reader{none, {}, storage}).ok());
    const mr::record_reader reader{large, {}, storage};
    CHECK(reader.read(1, buffer)[0].bytes().size() == 5'000'001);
    CHECK(test::is_blob(reader.read(1, buffer), 1));
  });
}

TEST_CASE("the digest follows the records, their order, the fields, the classes and the metadata") {
  const test::scratch_folder folder;
  const auto digest_of = [&](const mr::schema& schema, std::initializer_list<int> values) {
    mr::record_writer writer{folder / "d.mill", {.fields = schema.fields}};
    for (const int value : values) writer.add({value});
    writer.set_classes(schema.classes);
    for (const auto& [key, value] : schema.metadata) writer.set_metadata(key, value);
    const mr::digest written = writer.finish();
    const mr::record_reader reader{folder / "d.mill"};
    CHECK(reader.identity() == written);
    CHECK(reader.schema() == schema);
    return written;
  };
  const std::vector fields{mr::field::integer("a")};
  const std::set<mr::digest> distinct{
      digest_of({fields}, {1, 2}),        digest_of({fields}, {2, 1}),
      digest_of({fields}, {1}),           digest_of({{mr::field::integer("b")}}, {1, 2}),
      digest_of({fields, {"x"}}, {1, 2}), digest_of({fields, {}, {{"x", ""}}}, {1, 2})};
  CHECK(distinct.size() == 6);
  CHECK(distinct.contains(digest_of({fields}, {1, 2})));
}

TEST_CASE("a record that does not fit is refused, and the writer carries on") {
  const test::scratch_folder folder;
  mr::record_writer writer{folder / "out.mill", test::varied_record::schema()};
  const test::varied_record good{0};
  const auto check_misfit = [&](std::size_t position, const mr::field_value& value,
                                const char* words) {
    std::vector<mr::field_value> values = good.values;
    values[position] = value;
    test::check_error(mr::errc::mismatch, {"record 0", "out.mill", words},
                      [&] { writer.add(values); });
  };
  const std::vector<std::byte> five(5);
  check_misfit(0, mr::stored_image{five, mr::image_encoding::raw, 2, 1, 3},
               "2x1 with 3 channels in 5");
  check_misfit(0, mr::stored_image{five, mr::image_encoding::encoded, 1UL << 32U}, "4294967296x0");
  check_misfit(1, 1.0, "\"label\" takes integer, not real");
  check_misfit(5, mr::field_value::array(std::array{1.0F, 2.0F}), "float32[?, 2], not float32[2]");
  check_misfit(6, mr::field_value::array(std::array<std::int16_t, 3>{}), "not int16[3]");
  check_misfit(6, mr::field_value::array(std::array<std::uint16_t, 2>{}), "not uint16[2]");
  test::check_error(mr::errc::mismatch, {"1 values"}, [&] { writer.add({1}); });
  test::check_error(mr::errc::invalid_argument, {"18446744073709551615"},
                    [&] { writer.add({~0UL}); });
  test::check_error(mr::errc::mismatch, {"takes 8 bytes, not 5"}, [&] {
    mr::field_value::array(mr::element_type::float16, std::array{4UL}, five);
  });

  writer.add(good.values);
  CHECK_FALSE(fs::exists(folder / "out.mill"));
  writer.finish();
  CHECK(test::read(folder / "out.mill") == test::read(test::write_varied(folder / "one.mill", 1)));
  test::check_error(mr::errc::invalid_argument, {"closed"}, [&] { writer.add(good.values); });
}

TEST_CASE("a schema that cannot be right is refused before anything is written") {
  const test::scratch_folder folder;
  const auto check_flaw = [&](const std::vector<mr::field>& fields, std::string_view words) {
    test::check_error(mr::errc::invalid_argument, {"out.mill", words}, [&] {
      const mr::record_writer writer{folder / "out.mill", {fields}};
    });
  };
  check_flaw({}, "no fields");
  check_flaw({mr::field::text("")}, "no name");
  check_flaw({mr::field::text("a"), mr::field::real("a")}, "\"a\" appears twice");
  check_flaw({mr::field::array<int>("a", std::vector<std::size_t>(9, 1))}, "9 dimensions");
  check_flaw({{.name = "a", .kind = mr::field_kind::image, .shape = {2, 2}}}, "is no array");
  CHECK(folder.entries() == 0);
}
