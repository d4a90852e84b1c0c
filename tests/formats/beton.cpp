#include "fixture.hpp"

namespace {

// Three samples with a field of each type, whose cells are at 0, 13, 29, 48, 56, 64 and 72.
struct beton_fixture : formats_fixture {
  static constexpr std::size_t page = std::size_t{1} << 21U;
  static constexpr std::size_t rows = 24 + 7 * 1041;
  static constexpr std::size_t row_bytes = 80;

  static std::string image_of(std::size_t i) { return test::noise(i == 1 ? 41 : 3 * 4 * 2, i); }

  static std::string descriptor(char type, std::string name, std::string parameters = {}) {
    name.resize(16);
    parameters.resize(1024);
    return type + name + parameters;
  }

  static std::string array_of(const std::string& code, std::uint64_t first, std::uint64_t second) {
    std::string shape = test::little(first) + test::little(second);
    shape.resize(256);
    const std::string type = R"([["", ")" + code + R"("]])";
    return shape + test::little(type.size()) + type;
  }

  beton_fixture() {
    using test::little;
    std::string cells;
    std::string data;
    std::string table;
    for (std::uint64_t i = 0; i < 3; ++i) {
      const auto store = [&](const std::string& payload) {
        std::string pointer = little(page + data.size());
        table.insert(0, little(i) + pointer + little(payload.size()));
        data += payload;
        return pointer;
      };
      const auto store_sized = [&](const std::string& payload) {
        return store(payload) + little(payload.size());
      };
      const auto number = static_cast<float>(i);
      cells += (i == 1 ? '\0' : '\1') + little<std::uint16_t>(4) + little<std::uint16_t>(2);
      cells += store(image_of(i));
      cells += store_sized(test::noise(i));
      cells += store_sized("[" + std::to_string(i) + "]" + '\0');
      cells += std::string(3, '\0') + little(-static_cast<std::int64_t>(i)) + little(number / 4.0);
      cells += store(little(number) + little(0.5F));
      cells += store(little<std::int16_t>(-7) + little(static_cast<std::int16_t>(i)));
    }
    std::string bytes = little<std::uint16_t>(2) + little<std::uint16_t>(7) +
                        little<std::uint32_t>(page) + little<std::uint64_t>(3) + little(2 * page);
    bytes += descriptor(2, "picture") + descriptor(3, "sixteen_letters_") + descriptor(5, "json") +
             descriptor(1, "label") + descriptor(0, "weight") +
             descriptor(4, "array", array_of("<f4", 1, 2)) +
             descriptor(6, "tensor", array_of("<i2", 2, 0)) + cells;
    bytes.resize(page);
    data.resize(page);
    write(path, bytes + data + table);
  }

  fs::path path = folder / "made.beton";
};

TEST_CASE_FIXTURE(beton_fixture, "a .beton file gives each built-in field, from unaligned cells") {
  CHECK(mr::open_dataset(path).schema().summary() ==
        "(picture: image, sixteen_letters_: bytes, json: text, label: integer, weight: real, "
        "array: float32[1, 2], tensor: int16[2])");
  check_records(path, 3, [](const mr::record_view& record, std::size_t i) {
    const mr::stored_image picture = record["picture"].image();
    CHECK(test::contents(picture) == image_of(i));
    CHECK((picture.encoding == mr::image_encoding::encoded) == (i == 1));
    if (i != 1) CHECK(record["picture"].shape()[0] == 2);
    CHECK(test::contents(record[1]) == test::noise(i));
    CHECK(record["json"].text() == "[" + std::to_string(i) + "]");
    CHECK(record["label"].integer() == -static_cast<std::int64_t>(i));
    CHECK(record["weight"].real() == static_cast<double>(i) / 4);
    CHECK(test::elements<float>(record["array"]) == std::vector{static_cast<float>(i), 0.5F});
    CHECK(test::elements<std::int16_t>(record["tensor"]) ==
          std::vector<std::int16_t>{-7, static_cast<std::int16_t>(i)});
  });
}

TEST_CASE_FIXTURE(beton_fixture, "what cannot be read in a .beton file is refused by name") {
  const auto check = [&](std::size_t offset, const std::string& bytes, mr::errc code,
                         std::initializer_list<std::string_view> words) {
    test::overwrite(path, offset, bytes);
    test::check_error(code, words, [&] { test::read_all(path); });
  };
  check(24 + 5 * 1041 + 17 + 264 + 7, ">", mr::errc::unsupported, {"\"array\"", ">f4"});
  check(24 + 2 * 1041, "\xff", mr::errc::unsupported, {"made.beton", "\"json\"", "custom"});
  check(16, std::string(8, '\0'), mr::errc::corrupt, {"made.beton", "unfinished"});
  check(0, "\3", mr::errc::unsupported, {"made.beton", "version 3"});
}

TEST_CASE_FIXTURE(beton_fixture, "a cut .beton file is refused") {
  test::check_cuts_are_refused(path, [](std::size_t length) {
    return length < rows + 3 * row_bytes + 9 || length > 2 * page - 9 || length % 65521 == 0;
  });
}

TEST_CASE_FIXTURE(beton_fixture, "any change to a .beton's counts, pointers or sizes is refused") {
  test::check_changes_are_refused(path, 0, 24);
  test::check_changes_are_refused(path, 24 + 5 * 1041 + 17, 16);  // An array's shape.
  const std::size_t last_row = rows + 2 * row_bytes;
  test::check_changes_are_refused(path, last_row + 1, 44);
  test::check_changes_are_refused(path, last_row + 64, 16);
  test::check_changes_are_refused(path, 2 * page, 5 * 24);
  test::check_noise_is_survived(path, rows, 3 * row_bytes);
  test::check_noise_is_survived(path, 24 + 5 * 1041, 300);
}

TEST_CASE_FIXTURE(formats_fixture, "files that FFCV wrote give the values that it was given") {
  const fs::path shared = test::shared_data("formats/beton");
  if (test::missing(shared)) return;
  const auto check_pixels = [](const mr::stored_image& image, std::size_t i) {
    std::string expected;
    for (std::size_t y = 0; y < image.height; ++y) {
      for (std::size_t x = 0; x < image.width; ++x) {
        for (const auto value : {200 - i, 2 * x + i, 3 * y + i})
          expected += static_cast<char>(value);
      }
    }
    CHECK(test::contents(image) == expected);
  };
  const auto check_jpeg = [](const mr::field_value& image) {
    CHECK(test::contents(image).starts_with("\xff\xd8"));
    CHECK(test::contents(image).ends_with("\xff\xd9"));
  };
  check_records(shared / "image_label_raw.beton.gz", 20,
                [&](const mr::record_view& got, std::size_t i) {
                  CHECK(got[0].image().height == 8 + i);
                  CHECK(got[0].image().width == 12 + i);
                  check_pixels(got[0].image(), i);
                  CHECK(got[1].integer() == i % 10);
                });
  check_records(shared / "image_label_jpg.beton.gz", 20,
                [&](const mr::record_view& got, std::size_t) { check_jpeg(got[0]); });
  check_records(shared / "all_fields.beton.gz", 12, [&](const mr::record_view& got, std::size_t i) {
    const bool raw = 3 * (8 + 2 * i) * (12 + 2 * i) <= 1000;
    raw ? check_pixels(got[0].image(), i) : check_jpeg(got[0]);
    CHECK(got[1].bytes().size() == i + 1);
    CHECK(got[2].text() == "{\"i\": " + std::to_string(i) + ", \"s\": \"\\u00e9\"}");
    CHECK(-got[3].integer() == i);
    CHECK(got[4].real() == static_cast<double>(i) / 4);
    CHECK(got[5].elements<float>()[5] == static_cast<float>(5 + i));
    CHECK(got[6].elements<std::int16_t>()[4] == 4 * i);
  });
  check_records(shared / "scalars_only.beton.gz", 10,
                [](const mr::record_view& got, std::size_t i) {
                  CHECK(got[0].real() == static_cast<double>(i) / 2);
                  CHECK(got[1].integer() == i);
                });
  check_records(shared / "empty_bytes.beton.gz", 4, [&](const mr::record_view& got, std::size_t i) {
    CHECK(got[0].bytes().size() == 3 * (i % 2));
    check_jpeg(got[1]);
  });
  check_records(shared / "multi_page.beton.gz", 10, [](const mr::record_view& got, std::size_t i) {
    CHECK(test::contents(got[0]) == std::string(300000, static_cast<char>(i)));
    CHECK(test::contents(got[1]) == std::string(300001, static_cast<char>(100 + i)));
  });
}

TEST_CASE_FIXTURE(beton_fixture, "a .beton index that has decayed causes no stray access") {
  check_index_decay_is_survived(path, "beton-index");
}

TEST_CASE_FIXTURE(beton_fixture, "a raw .beton image with no pixels is given as an empty file") {
  test::overwrite(path, rows + 1, test::little<std::uint16_t>(0));  // The first sample's width.
  test::overwrite(path, fs::file_size(path) - 8, test::little<std::uint64_t>(0));
  mr::read_buffer buffer;
  const mr::dataset data = mr::open_dataset(path);
  CHECK(data.read(0, buffer)["picture"] == mr::stored_image{});
}

}  // namespace
