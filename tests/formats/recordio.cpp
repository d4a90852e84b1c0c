#include "fixture.hpp"

namespace {

const std::string rec_magic = "\x0a\x23\xd7\xce";
const std::string jpeg_start = "\xff\xd8\xff\xe0";

// One record, split wherever it has the magic at a multiple of four.
std::string rec_of(std::string contents) {
  std::string bytes;
  const auto part = [&](std::uint32_t flag, std::size_t length) {
    bytes += rec_magic + test::little(flag << 29U | static_cast<std::uint32_t>(length));
    bytes += contents.substr(0, length) + std::string((4 - length % 4) % 4, '\0');
    contents.erase(0, length + 4);
  };
  for (std::size_t at = 0; at < contents.size();) {
    const bool splits = contents.compare(at, 4, rec_magic) == 0;
    if (splits) part(bytes.empty() ? 1 : 2, at);
    at = splits ? 0 : at + 4;
  }
  part(bytes.empty() ? 0 : 3, contents.size());
  return bytes;
}

std::string rec_header(float label, std::uint64_t id, const std::vector<float>& labels = {}) {
  std::string bytes = test::little(static_cast<std::uint32_t>(labels.size())) +
                      test::little(label) + test::little(id) + std::string(8, '\0');
  for (const float each : labels) bytes += test::little(each);
  return bytes;
}

struct recordio_fixture : formats_fixture {
  recordio_fixture() {
    std::string bytes;
    for (std::size_t i = 0; i < images.size(); ++i) {
      offsets.push_back(bytes.size());
      bytes += rec_of(rec_header(static_cast<float>(i + 5), 100 + i) + images[i]);
    }
    write(path, bytes);
  }

  fs::path write_idx(const std::vector<std::size_t>& order) const {
    std::string lines;
    for (const std::size_t i : order) lines += mr::detail::concat(9 - i, "\t", offsets[i], "\n");
    return write("train.idx", lines);
  }

  void check_order(const std::vector<std::size_t>& order) const {
    check_records(path, 3, [&](const mr::record_view& record, std::size_t i) {
      CHECK(test::contents(record["image"].image()) == images[order[i]]);
      CHECK(record["label"].integer() == order[i] + 5);
      CHECK(record["id"].integer() == order[i] + 100);
    });
  }

  std::vector<std::string> images{jpeg_start + "a", jpeg_start + rec_magic + rec_magic + "bc",
                                  jpeg_start + "defg" + rec_magic};
  std::vector<std::size_t> offsets;
  fs::path path = folder / "train.rec";
};

TEST_CASE_FIXTURE(recordio_fixture, "RecordIO is in file order, or in that of its .idx") {
  check_order({0, 1, 2});
  write_idx({2, 0, 1});
  check_order({2, 0, 1});
  write_idx({1, 2, 0});
  check_order({1, 2, 0});
}

TEST_CASE_FIXTURE(recordio_fixture, "a gzipped RecordIO file is in the order of its .idx") {
  write_idx({2, 0, 1});
  python("open('train.rec.gz', 'wb').write(gzip.compress(open('train.rec', 'rb').read()))");
  fs::remove(path);
  path += ".gz";
  check_order({2, 0, 1});
}

TEST_CASE_FIXTURE(formats_fixture, "RecordIO gives several labels, and fractions as reals") {
  const std::string first = rec_of(rec_header(0, 1, {3, 0.5F}) + jpeg_start);
  CHECK(mr::open_dataset(write("a.rec", first + first)).schema().summary() ==
        "(image: image, label: integer, id: integer, labels: float32[2])");
  const fs::path path = write("b.rec", first + rec_of(rec_header(1.5F, 2) + jpeg_start));
  check_records(path, 2, [](const mr::record_view& record, std::size_t i) {
    const auto labels = i == 0 ? std::vector{3.0F, 0.5F} : std::vector{1.5F};
    CHECK(test::elements<float>(record["labels"]) == labels);
    CHECK(record["label"].real() == labels[0]);
    CHECK(test::contents(record["image"]) == jpeg_start);
  });
}

TEST_CASE_FIXTURE(formats_fixture, "a fraction in one RecordIO file makes all labels reals") {
  const mr::dataset data =
      mr::open_dataset(std::vector{write("a.rec", rec_of(rec_header(2, 1) + jpeg_start)),
                                   write("b.rec", rec_of(rec_header(0.5F, 2) + jpeg_start))});
  mr::read_buffer buffer;
  CHECK(data.read(0, buffer)["label"].real() == 2);
  CHECK(data.read(1, buffer)["label"].real() == 0.5);
}

TEST_CASE_FIXTURE(formats_fixture, "a face dataset's table of identities is no sample") {
  const std::string table = rec_of(rec_header(0, 0, {2, 3})) + rec_of(rec_header(0, 2, {1, 2}));
  const fs::path path = write("faces.rec", rec_of(rec_header(7, 1) + jpeg_start) + table);
  CHECK(mr::open_dataset(path).size() == 1);
}

TEST_CASE_FIXTURE(formats_fixture, "RecordIO with no image header gives whole records") {
  const std::vector<std::string> records{test::noise(101), "", rec_magic, std::string(30, '\0')};
  std::string bytes;
  for (const std::string& record : records) bytes += rec_of(record);
  check_records(write("plain.rec", bytes), 4, [&](const mr::record_view& record, std::size_t i) {
    CHECK(test::contents(record["data"]) == records[i]);
  });
  const fs::path bare = write("bare.rec", rec_of(jpeg_start + test::noise(40)));
  CHECK(mr::open_dataset(bare).schema().summary() == "(image: image)");
}

TEST_CASE_FIXTURE(recordio_fixture, "a cut RecordIO file is refused") {
  SUBCASE("anywhere, if it has an .idx") {
    write_idx({0, 1, 2});
    test::check_cuts_are_refused(path);
  }
  SUBCASE("anywhere but between records, if it has none") {
    test::check_cuts_are_refused(
        path, [&](std::size_t length) { return std::ranges::count(offsets, length) == 0; });
  }
}

TEST_CASE_FIXTURE(recordio_fixture, "altered RecordIO frames, counts and offsets are refused") {
  test::check_changes_are_refused(path, offsets[1], 8);
  test::check_changes_are_refused(path, offsets[1] + 9, 3);  // The count of labels.
  test::check_noise_is_survived(path, 0, fs::file_size(path));
  for (const char* lines : {"0\t0\n1\t44\n", "0\t0\n1\t0\n", "0\t0\n", "0 0\n", "0\t-1\n", ""}) {
    write("train.idx", lines);
    test::check_error(mr::errc::corrupt, {"train.idx, offset"}, [&] { test::read_all(path); });
  }
}

TEST_CASE_FIXTURE(formats_fixture, "files that dmlc-core wrote give its values") {
  const fs::path shared = test::shared_data("formats/recordio");
  if (test::missing(shared)) return;
  check_records(shared / "sample.rec", 10, [](const mr::record_view& record, std::size_t i) {
    CHECK(record["id"].integer() == i + 1);
    CHECK(record["label"].integer() == (i + 1) % 2);
    CHECK(test::contents(record["data"]).starts_with(std::to_string(i + 1) + "\n"));
  });
  const std::string& m = rec_magic;
  const std::vector<std::string> records{"plain",
                                         "AAAA" + m + "BBB",
                                         m + "tail",
                                         "head" + m,
                                         "AAAA" + m + m + "CCCC" + m + "D",
                                         "x" + m + "unaligned",
                                         ""};
  check_records(shared / "multipart.rec", 7, [&](const mr::record_view& record, std::size_t i) {
    CHECK(test::contents(record["data"]) == records[i]);
  });
}

TEST_CASE_FIXTURE(recordio_fixture, "a RecordIO index that has decayed causes no stray access") {
  check_index_decay_is_survived(path, "recordio-index");
}

TEST_CASE_FIXTURE(formats_fixture, "a record whose number of labels has changed is an error") {
  const fs::path path = write("train.rec", rec_of(rec_header(0, 0, {1, 2}) + jpeg_start));
  const mr::dataset data = mr::open_dataset(path);
  test::overwrite(path, 8, test::little(std::uint32_t{3}));
  mr::read_buffer buffer;
  test::check_error(mr::errc::corrupt, {"train.rec", "has changed"},
                    [&] { (void)data.read(0, buffer); });
}

}  // namespace
