#include "fixture.hpp"

namespace {

std::string cifar_file(std::size_t count, bool hundred) {
  std::string bytes;
  for (std::size_t i = 0; i < count; ++i) {
    if (hundred) bytes += static_cast<char>(i % 20);
    bytes += static_cast<char>(hundred ? 99 - i : i % 10) + test::noise(3072, i);
  }
  return bytes;
}

void check_cifar_pixels(const mr::field_value& image, std::size_t i) {
  const std::string planes = test::noise(3072, i);
  std::string pixels;
  for (std::size_t at = 0; at < 1024; ++at)
    pixels += {planes[at], planes[1024 + at], planes[2048 + at]};
  CHECK(image ==
        mr::stored_image{mr::detail::bytes_of_text(pixels), mr::image_encoding::raw, 32, 32, 3});
}

TEST_CASE_FIXTURE(formats_fixture, "CIFAR-10 gives interleaved pixels, labels and class names") {
  const fs::path path = write("batch", cifar_file(12, false));
  test::on_each_isa([&] {
    check_records(path, 12, [](const mr::record_view& record, std::size_t i) {
      check_cifar_pixels(record["image"], i);
      CHECK(record["label"].integer() == i % 10);
    });
  });
  CHECK(mr::open_dataset(path).files()[0].format == mr::data_format::cifar10);
  CHECK(mr::open_dataset(path).schema().classes.empty());
  write("batches.meta.txt", "a\r\nb\nc\nd\ne\nf\ng\nh\ni\nfire truck\n\n");
  CHECK(mr::open_dataset(path).schema().classes ==
        std::vector<std::string>{"a", "b", "c", "d", "e", "f", "g", "h", "i", "fire truck"});
  write("batches.meta.txt", "a\nb\n");
  test::check_error(mr::errc::corrupt, {"batches.meta.txt", "10 classes"},
                    [&] { test::read_all(path); });
}

TEST_CASE_FIXTURE(formats_fixture, "CIFAR-100 has the fine class as its label") {
  for (const std::size_t count : {1U, 25U}) {
    check_records(write("train", cifar_file(count, true)), count,
                  [](const mr::record_view& record, std::size_t i) {
                    check_cifar_pixels(record["image"], i);
                    CHECK(record["label"].integer() == 99 - i);
                    CHECK(record["coarse_label"].integer() == i % 20);
                  });
  }
}

TEST_CASE_FIXTURE(formats_fixture, "CIFAR whose first pixels look like a header is still CIFAR") {
  for (const std::string& start : {std::string{0, 0, 8, 3}, std::string{2, 0, 0, 0, 0, 0, 0, 1}}) {
    const fs::path path = write("batch", cifar_file(12, false).replace(0, start.size(), start));
    CHECK(mr::open_dataset(path).files()[0].format == mr::data_format::cifar10);
  }
  std::string dark = std::string{0, 0, 8, 3};
  for (const std::uint32_t extent : {100U, 28U, 28U}) dark += test::big(extent);
  dark.resize(std::size_t{3} * 3073);
  test::check_error(mr::errc::corrupt, {"100 samples"},
                    [&] { test::read_all(write("cut", dark)); });
}

TEST_CASE_FIXTURE(formats_fixture, "a CIFAR file that is cut inside a record is refused") {
  test::check_cuts_are_refused(write("ten", cifar_file(3, false)),
                               [](std::size_t length) { return length % 3073 != 0; });
  test::check_cuts_are_refused(write("hundred", cifar_file(3, true)), [](std::size_t length) {
    return length % 3074 != 0 && length != 3073;  // That is a whole CIFAR-10 file.
  });
}

TEST_CASE_FIXTURE(formats_fixture, "verify finds a CIFAR label that is no class") {
  const fs::path path = write("batch", cifar_file(5, false));
  test::overwrite(path, 2 * 3073, "\x0a");
  const mr::verification found = mr::verify(mr::open_dataset(path), {}, mr::serial{});
  CHECK(found.damaged == std::vector<std::size_t>{2});
  CHECK(found.problem.find("batch, offset 6146") != std::string::npos);
}

}  // namespace
