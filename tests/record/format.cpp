#include "record/by_hand.hpp"
#include "record/samples.hpp"

using namespace test::by_hand;

namespace {

/// Reads every record of a file whose checksums are all right.
void read_by_hand(mill_file file, const mr::reader_options& options = {}) {
  const test::scratch_folder folder;
  test::write(folder / "made.mill", file.bytes());
  const mr::record_reader reader{folder / "made.mill", options};
  mr::read_buffer buffer;
  for (std::size_t i = 0; i < reader.size(); ++i) (void)reader.read(i, buffer);
}

void check_refused(const mill_file& file, mr::errc code, std::string_view words) {
  test::check_error(code, {"made.mill", words}, [&] { read_by_hand(file); });
}

mill_file with_section(const std::string& name, const std::string& bytes) {
  mill_file file;
  file[name].bytes = bytes;
  return file;
}

}  // namespace

TEST_CASE("the writer gives the bytes that the specification describes") {
  mill_file expected;
  expected["fields"].bytes = u64(7) + str("image") + u64(6) + str("label") + u64(1) +
                             str("weight") + u64(2) + str("name") + u64(4) + str("blob") +
                             u64(3) +                                                         //
                             str("boxes") + u64(5) + u64(10) + u64(2) + u64(~0UL) + u64(2) +  //
                             str("pair") + u64(5) + u64(6) + u64(1) + u64(2);
  expected["classes"].bytes = u64(2) + str("cat") + str("Bär");
  expected["metadata"].bytes =
      u64(2) + str("binary") + str({"\0\xff", 2}) + str("origin") + str("a test");
  expected.add(pad(u64(6) + u32(1) + u32(2) + u32(3) + u32(1) + u64(~0UL) + u64(0) + u64(8) +
                   u64(0) + u64(0)) +
               pad(std::string(6, 1)) + pad("sample 0") + pad(u32(0xFFFE0000)));
  expected.add(pad(u64(12) + u32(0) + u32(0) + u32(0) + u32(2) + u64(0) + u64(0x3FD0000000000000) +
                   u64(8) + u64(8) + u64(1)) +
               pad(std::string(12, 2)) + pad("sample 1") + pad(std::string(8, '\xB0')) +
               pad(u32(0x3FC00000) + u32(0x3FC00000)) + pad(u32(0xFFFE0001)));

  const test::scratch_folder folder;
  CHECK(test::read(test::write_varied(folder / "two.mill", 2)) == expected.bytes());
}

TEST_CASE("the committed file of version 1 reads as it always has") {
  test::with_each_storage([](const auto& storage) {
    const mr::record_reader reader{
        test::source_dir() / "tests/record/data/version_1.mill", {}, storage};
    CHECK(reader.identity().hex() == "c6e6a135d0064d0e7f449a89c5e112d3");
    CHECK(reader.schema() == test::varied_record::schema());
    REQUIRE(reader.size() == 3);
    mr::read_buffer buffer;
    for (std::size_t i = 0; i < 3; ++i) CHECK(test::is_varied(reader.read(i, buffer), i));
    CHECK(mr::verify(reader).ok());
  });
}

TEST_CASE("an unknown section is skipped and verified, unless it is required") {
  mill_file file;
  file.add(pad(u64(2)) + pad("hi"));
  const test::scratch_folder folder;
  test::write(folder / "plain.mill", file.bytes());
  file.sections.insert(file.sections.begin(), {"thumbs", 2, std::string(32, 'x')});
  test::write(folder / "later.mill", file.bytes());

  const mr::record_reader reader{folder / "later.mill", {}, mr::streamed{}};
  mr::read_buffer buffer;
  CHECK(reader.read(0, buffer)["blob"] == mr::field_value{mr::detail::bytes_of_text("hi")});
  CHECK(reader.identity() == mr::record_reader{folder / "plain.mill"}.identity());
  CHECK(mr::verify(reader).ok());
  test::flip_byte(folder / "later.mill", 70);
  CHECK(mr::verify(reader).problem.find("thumbs section") != std::string::npos);

  file["thumbs"].flags = 1;
  check_refused(file, mr::errc::unsupported, "section \"thumbs\"; upgrade");
}

TEST_CASE("a newer version, kind of field or element type is refused by name") {
  check_refused({.version = 2}, mr::errc::unsupported, "version 2");
  check_refused(with_section("fields", u64(1) + str("a") + u64(7)), mr::errc::unsupported,
                "field kind 7");
  check_refused(with_section("fields", u64(1) + str("a") + u64(5) + u64(257) + u64(0)),
                mr::errc::unsupported, "element type 257");
}

TEST_CASE("a file that breaks the format is refused although its checksums are right") {
  constexpr auto corrupt = mr::errc::corrupt;
  constexpr std::uint64_t huge = 1UL << 62U;
  check_refused({.count = huge}, corrupt, "index does not fit");
  check_refused(with_section("fields", u64(0)), corrupt, "no fields");
  check_refused(with_section("fields", u64(huge)), corrupt, "ends inside");
  check_refused(
      with_section("fields", u64(1) + str("a") + u64(5) + u64(1) + u64(9) + std::string(72, 0)),
      corrupt, "9 dimensions");
  check_refused(with_section("classes", u64(1) + u64(huge)), corrupt, "ends inside");
  check_refused(with_section("classes", u64(0) + "x"), corrupt, "bytes follow");
  check_refused(with_section("metadata", u64(2) + str("a") + str("") + str("a") + str("")), corrupt,
                "out of order");

  mill_file odd;
  odd.sections.insert(odd.sections.begin(), {"odd", 0, "x"});
  check_refused(odd, corrupt, "not aligned");
  odd["odd"].name = "classes";
  check_refused(odd, corrupt, "two classes sections");
  mill_file lacking;
  lacking["records"].name = "other";
  lacking["other"].flags = 0;
  check_refused(lacking, corrupt, "no records section");

  const auto check_record = [&](const std::string& type, const std::string& record) {
    mill_file file = with_section("fields", u64(1) + str("a") + type);
    file.add(record);
    check_refused(file, corrupt, "record 0");
  };
  check_record(u64(3), "");
  check_record(u64(3), pad(u64(3)) + "abc");
  check_record(u64(3), pad(u64(17)) + pad("short"));
  check_record(u64(3), pad(u64(~0UL)));
  check_record(u64(1), pad(u64(5)) + pad("left over"));
  check_record(u64(5) + u64(3) + u64(1) + u64(~0UL), pad(u64(huge)));  // Its length wraps to 0.
  check_record(u64(6), pad(u64(4) + u32(2) + u32(2) + u32(3) + u32(1)) + pad("four"));
  check_record(u64(6), pad(u64(4) + u32(2) + u32(2) + u32(1) + u32(257)) + pad("four"));
}

TEST_CASE("a record or schema past its limit is refused with the option to raise") {
  mill_file file;
  file.add(pad(u64(100)) + pad(std::string(100, 'x')));
  read_by_hand(file, {.max_record_bytes = 128});
  test::check_error(mr::errc::limit_exceeded, {"record 0", "128 bytes", "max_record_bytes"},
                    [&] { read_by_hand(file, {.max_record_bytes = 127}); });
  test::check_error(mr::errc::limit_exceeded, {"fields section", "max_schema_bytes"},
                    [&] { read_by_hand(file, {.max_schema_bytes = 10}); });

  // A size that damage has made too large is damage, not a reason to raise the limit.
  file.add(pad(u64(0)));
  file["index"].bytes.replace(8, 8, u64(144));
  test::check_error(mr::errc::corrupt, {"record 0", "index entry"},
                    [&] { read_by_hand(file, {.max_record_bytes = 128}); });
}

TEST_CASE("a record past 4 GiB is found") {
  mill_file file;
  const std::uint64_t hole = file["records"].hole = 5UL << 30U;
  file.add(pad(u64(3)) + pad("far"));
  const std::string bytes = file.bytes();
  const test::scratch_folder folder;
  (std::ofstream{folder / "sparse.mill", std::ios::binary} << bytes.substr(0, 64))
          .seekp(static_cast<std::streamoff>(64 + hole))
      << bytes.substr(64);
  test::with_each_storage([&](const auto& storage) {
    const mr::record_reader reader{folder / "sparse.mill", {}, storage};
    mr::read_buffer buffer;
    reader.prefetch(test::run_of(0, 1));
    CHECK(reader.stored_bytes() > hole);
    CHECK(reader.read(0, buffer)[0] == mr::field_value{mr::detail::bytes_of_text("far")});
  });
}
