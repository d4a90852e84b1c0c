#include <array>

#include "fixture.hpp"

namespace {

std::string idx_file(char type, const std::vector<std::uint32_t>& shape, const std::string& data) {
  std::string bytes{'\0', '\0', type, static_cast<char>(shape.size())};
  for (const std::uint32_t extent : shape) bytes += test::big(extent);
  return bytes + data;
}

struct idx_fixture : formats_fixture {
  static void check(const mr::record_view& record, std::size_t i) {
    const std::string pixels = test::noise(60).substr(20 * i, 20);
    CHECK(record["image"] ==
          mr::stored_image{mr::detail::bytes_of_text(pixels), mr::image_encoding::raw, 5, 4, 1});
    CHECK(record["label"].integer() == std::array{7, 0, 200}[i]);
  }

  fs::path images = write("t-images-idx3-ubyte", idx_file(8, {3, 4, 5}, test::noise(60)));
  fs::path labels = write("t-labels-idx1-ubyte", idx_file(8, {3}, {7, 0, '\xc8'}));
};

TEST_CASE_FIXTURE(idx_fixture, "IDX images find their labels, whichever of the two is gzipped") {
  check_records(images, 3, check);
  python(
      "for name in 't-images-idx3-ubyte', 't-labels-idx1-ubyte':\n"
      "    open(name + '.gz', 'wb').write(gzip.compress(open(name, 'rb').read()))\n");
  check_records(images.native() + ".gz", 3, check);
  fs::rename(labels, folder / "aside");
  check_records(images, 3, check);
  fs::rename(folder / "aside", labels);
  fs::remove(labels.native() + ".gz");
  check_records(images.native() + ".gz", 3, check);
}

TEST_CASE_FIXTURE(idx_fixture, "missing or too few IDX labels are an error that names them") {
  write(labels, idx_file(8, {2}, "ab"));
  test::check_error(mr::errc::mismatch, {"t-labels-idx1-ubyte", "2 labels", "3 samples"},
                    [&] { test::read_all(images); });
  fs::remove(labels);
  test::check_error(mr::errc::not_found, {"t-labels-idx1-ubyte"}, [&] { test::read_all(images); });
  fs::rename(images, folder / "unlabelled");
  CHECK(mr::open_dataset(folder / "unlabelled").schema().summary() == "(image: image)");
}

TEST_CASE_FIXTURE(idx_fixture, "a corrected IDX label changes the dataset's identity") {
  const mr::digest before = mr::open_dataset(images).identity();
  CHECK(mr::open_dataset(images).identity() == before);
  test::overwrite(labels, 8, "\1");
  CHECK(mr::open_dataset(images).identity() != before);
}

TEST_CASE_FIXTURE(formats_fixture, "other IDX arrays and labels are turned from big-endian") {
  write("labels", idx_file(0x0B, {1}, test::big<std::int16_t>(-300)));
  check_records(write("images", idx_file(0x0D, {1, 2}, test::big(1.5F) + test::big(-2.0F))), 1,
                [](const mr::record_view& record, std::size_t) {
                  CHECK(test::elements<float>(record["data"]) == std::vector{1.5F, -2.0F});
                  CHECK(record["label"].integer() == -300);
                });
}

TEST_CASE_FIXTURE(idx_fixture, "a cut or altered IDX file is refused") {
  test::check_changes_are_refused(images, 3, 13);
  test::check_cuts_are_refused(images);
}

TEST_CASE("Debian's Fashion-MNIST loads as shipped") {
  const fs::path path = "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz";
  if (!fs::exists(path)) return test::skip("dataset-fashion-mnist is not installed");
  const mr::dataset data = mr::open_dataset(path);
  REQUIRE(data.size() == 60000);
  std::vector<int> counts(10);
  std::uint64_t sum = 0;
  mr::read_buffer buffer;
  for (std::size_t index = 0; index < data.size(); ++index) {
    const mr::record_view record = data.read(index, buffer);
    ++counts.at(static_cast<std::size_t>(record[1].integer()));
    for (const std::byte pixel : record[0].bytes()) sum += std::to_integer<unsigned>(pixel);
  }
  CHECK(counts == std::vector<int>(10, 6000));
  CHECK(sum == 3431114169);  // As NumPy adds them up.
}

}  // namespace
