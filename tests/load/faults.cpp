// Bad options, bad records, and storage that is large or misbehaves.
#include <csignal>
#include <set>

#include "load/loader_fixtures.hpp"
#include "millrace/load/windowed.hpp"
#include "millrace/record/concatenated.hpp"
#include "millrace/record/reader.hpp"
#include "millrace/record/streamed.hpp"

namespace {

// A file of 40 records with one byte of record 13's pixels changed.
fs::path damaged_records(const test::scratch_folder& folder) {
  fs::path path = test::write_records(folder / "damaged.mill", test::pattern_source{40});
  std::string bytes = test::read(path);
  mr::read_buffer buffer;
  const auto pixels = test::pattern_source{40}.read(13, buffer).values()[0].bytes();
  bytes.at(bytes.find({reinterpret_cast<const char*>(pixels.data()), pixels.size()})) ^= 1;
  test::write(path, bytes);
  return path;
}

fs::path blob_records(const fs::path& path, std::size_t count, std::size_t bytes) {
  mr::record_writer writer{path, {{mr::field::bytes("blob")}}};
  const std::vector<std::byte> blob(bytes);
  for (std::size_t index = 0; index < count; ++index) writer.add({blob});
  writer.finish();
  return path;
}

}  // namespace

TEST_CASE("options that cannot be right are refused at once") {
  const auto refused = [](mr::errc code, std::string_view words,
                          const mr::loader_options& options) {
    test::check_error(code, {words}, [&] {
      mr::loader{test::pattern_source{5}, mr::pipeline{}, options};
    });
  };
  const auto invalid = mr::errc::invalid_argument;
  refused(invalid, "batch size", {.batch_size = 0});
  refused(invalid, "rank 2 is outside a world of 2", {.rank = 2, .world = 2});
  refused(invalid, "world size", {.world = 0});
  refused(invalid, "1 or 3 channels", {.decoding = {.channels = 2}});
  refused(mr::errc::not_found, "mask", {.image_field = "mask"});
  refused(mr::errc::mismatch, "not integer", {.label_field = "image"});
  test::check_error(invalid, {"after 6", "only 5"},
                    [] { (void)mr::loader{test::pattern_source{5}}.epoch(0, 6); });
  test::check_error(invalid, {"position 1", "sample 5"}, [] {
    (void)mr::loader{test::pattern_source{5}, mr::pipeline{}, {}, mr::index_list{{0, 5}}}.epoch(0);
  });
}

TEST_CASE("a batch size beyond the dataset takes only the dataset's room") {
  const mr::loader loader{test::pattern_source{5}, mr::pipeline{}, {.batch_size = SIZE_MAX}};
  CHECK(test::drain(loader.epoch(0)).indices.size() == 5);
}

TEST_CASE("images of unequal size need a crop, which must fit them") {
  const mr::concatenated mixed{std::vector{test::pattern_source{3}, test::pattern_source{3, 5, 5}}};
  const mr::loader_options options{.on_bad = mr::on_bad_record::substitute};  // These are not bad.
  test::check_error(mr::errc::mismatch, {"record 0", "5x5", "8x6", "add a crop"}, [&] {
    test::drain(mr::loader{mixed, mr::pipeline{}, options, mr::sequential{}}.epoch(0));
  });
  test::check_error(mr::errc::invalid_argument, {"record", "6x6", "5x5"}, [&] {
    test::drain(mr::loader{mixed, mr::pipeline{mr::random_crop{6}}, options}.epoch(0));
  });
  CHECK(test::drain(mr::loader{mixed, mr::pipeline{mr::center_crop{5}}}.epoch(0)).indices.size() ==
        6);
}

TEST_CASE("a corrupt record is an error that names it, in its batch's turn") {
  const test::scratch_folder folder;
  const mr::loader loader{mr::record_reader{damaged_records(folder)},
                          mr::pipeline{},
                          {.batch_size = 5},
                          mr::sequential{}};
  auto epoch = loader.epoch(0);
  CHECK(epoch.next()->indices(0) == 0);
  CHECK(epoch.next()->indices(0) == 5);
  test::check_error(mr::errc::corrupt, {"record 13", "damaged.mill"}, [&] { epoch.next(); });
  CHECK(epoch.next()->indices(0) == 15);
}

TEST_CASE("an epoch can go on after a corrupt record that is its very first") {
  const test::scratch_folder folder;
  const mr::loader loader{mr::record_reader{damaged_records(folder)},
                          mr::pipeline{},
                          {.batch_size = 1},
                          mr::index_list{{13, 14}}};
  auto epoch = loader.epoch(0);
  test::check_error(mr::errc::corrupt, {"record 13"}, [&] { epoch.next(); });
  CHECK(epoch.next()->indices(0) == 14);
}

TEST_CASE("an image that cannot be decoded is named") {
  const test::scratch_folder folder;
  mr::record_writer writer{folder / "cut.mill", {{mr::field::image("image")}}};
  writer.add({mr::stored_image{mr::detail::bytes_of_text("\xFF\xD8\xFF\xE0")}});
  writer.finish();
  const mr::record_reader records{folder / "cut.mill"};
  test::check_error(mr::errc::corrupt, {"record 0", "cut.mill"},
                    [&] { test::drain(mr::loader{records}.epoch(0)); });
  test::check_error(mr::errc::corrupt, {"record 0", "substitutes"}, [&] {
    test::drain(
        mr::loader{records, mr::pipeline{}, {.on_bad = mr::on_bad_record::substitute}}.epoch(0));
  });
}

TEST_CASE("on request, another sample of the order stands in for a corrupt one, and is reported") {
  const test::scratch_folder folder;
  const mr::loader loader{mr::record_reader{damaged_records(folder)},
                          mr::pipeline{},
                          {.on_bad = mr::on_bad_record::substitute},
                          mr::index_list{{13, 27, 13}}};
  const auto batch = *loader.epoch(0).next();
  REQUIRE(batch.substitutions.size() == 2);
  CHECK(batch.substitutions[1].sample == 2);
  CHECK(batch.substitutions[1].index == 13);
  CHECK(batch.substitutions[1].reason.find("record 13") != std::string::npos);
  CHECK(batch.indices(2) == 27);
  CHECK(batch.labels(2) == 7);
  CHECK(batch.images(2, 1, 2, 3) == test::pattern(27, 2, 3, 1));
}

TEST_CASE("any exception on a worker reaches the caller") {
  const auto refuse = [](std::size_t index) {
    if (index >= 7) throw std::out_of_range{std::to_string(index)};
  };
  const mr::loader loader{
      test::pattern_source{.samples = 64, .on_read = refuse}, mr::pipeline{}, {}, mr::sequential{}};
  CHECK_THROWS_WITH_AS(test::drain(loader.epoch(0)), "7", std::out_of_range);
}

TEST_CASE("a dataset of a trillion records gives a batch with no pass over them") {
  const std::size_t trillion = 1'000'000'000'000;
  const auto batch = *mr::loader{test::pattern_source{trillion}}.epoch(0, trillion / 2).next();
  CHECK(batch.state.consumed == trillion / 2 + 64);
  CHECK(batch.images(9, 0, 0, 0) ==
        test::pattern(static_cast<std::size_t>(batch.indices(9)), 0, 0, 0));
}

TEST_CASE(
    "windowed ranks stream about their own share, in large reads, within a tenth of the file") {
  if (test::missing("/proc/self/io")) return;
  const test::scratch_folder folder;
  const fs::path path = blob_records(folder / "large.mill", 24'000, 1000);
  const std::size_t file_bytes = fs::file_size(path);
  for (const std::size_t world : {1U, 3U, 4U}) {
    const mr::loader loader{mr::record_reader{path, {}, mr::streamed{file_bytes / 10}},
                            mr::pipeline{},
                            {.rank = world - 1, .world = world},
                            mr::windowed{}};
    const std::size_t bytes_before = test::process_figure("io", "rchar:");
    const std::size_t calls_before = test::process_figure("io", "syscr:");
    const std::size_t samples = test::drain(loader.epoch(0)).indices.size();
    INFO("world ", world);
    CHECK(samples == 24'000 / world);
    CHECK(test::process_figure("io", "rchar:") - bytes_before < file_bytes / world * 105 / 100);
    // A block is 31 records, and takes one call for them and a few for its part of the index.
    CHECK(test::process_figure("io", "syscr:") - calls_before < samples / 31 * 6);
  }
}

TEST_CASE("a file cut while it is loaded is an error when streamed, and SIGBUS when mapped") {
  const test::scratch_folder folder;
  const fs::path path = blob_records(folder / "shrinking.mill", 100, 5000);
  const mr::loader streaming{mr::record_reader{path, {}, mr::streamed{}}};
  const mr::loader mapping{mr::record_reader{path}};
  fs::resize_file(path, 10'000);
  test::check_error(mr::errc::mismatch, {"shrinking.mill", "written to"},
                    [&] { test::drain(streaming.epoch(0)); });
  if (test::under_thread_sanitizer) return;  // It forbids threads after fork.
  CHECK(test::succeeds_in_child([&] {
    std::signal(SIGBUS, [](int) { ::_exit(0); });
    test::drain(mapping.epoch(0));
    return false;
  }));
}
