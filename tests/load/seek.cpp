#include <millrace/dataset.hpp>
#include <millrace/load.hpp>

#include "millrace/load/detail/batch/seek_memory.hpp"
#include "support/test.hpp"

namespace {

/// The sample photos, packed with their seek indexes and copied without them.
struct seek_fixture {
  test::scratch_folder folder;
  mr::any_cache cache = mr::content_cache{{.folder = folder / "cache"}};
  mr::prepared_dataset indexed = mr::prepare(mr::image_folder{test::source_dir() / "examples/data"},
                                             {.output = folder / "indexed.mill"}, cache);
  mr::record_reader<> plain = copy_without_indexes();
  mr::read_buffer buffer;

  [[nodiscard]] mr::record_reader<> copy_without_indexes() const {
    mr::record_writer writer{folder / "plain.mill", indexed.schema()};
    mr::read_buffer memory;
    for (std::size_t i = 0; i < indexed.size(); ++i) {
      const mr::record_view record = indexed.read(i, memory);
      mr::stored_image picture = record[0].image();
      picture.seek_index = {};
      writer.add({picture, record[1], record[2]});
    }
    writer.finish();
    return mr::record_reader{folder / "plain.mill"};
  }

  static mr::digest two_epochs(const mr::any_source& data, std::size_t max_seek_index_bytes = 0) {
    const mr::loader crops{data,
                           mr::pipeline{mr::random_resized_crop{48}},
                           {.batch_size = 4, .max_seek_index_bytes = max_seek_index_bytes}};
    mr::hasher sum;
    for (const std::uint64_t epoch : {0U, 1U}) {
      for (const auto& batch : crops.epoch(epoch))
        sum.update(std::as_bytes(std::span{batch.images.data(), batch.images.size()}));
    }
    return sum.result();
  }
};

}  // namespace

TEST_CASE_FIXTURE(seek_fixture, "seek indexes change no digest, order or pixel") {
  CHECK(indexed.file_bytes() > plain.file_bytes());
  CHECK(indexed.identity() == plain.identity());
  CHECK(indexed.stored_bytes() == plain.stored_bytes());
  const mr::digest expected = two_epochs(plain);
  CHECK(two_epochs(indexed) == expected);
  CHECK(two_epochs(mr::record_reader{indexed.path(), {}, mr::streamed{}}) == expected);
  CHECK(two_epochs(plain, 1U << 20U) == expected);
}

TEST_CASE_FIXTURE(seek_fixture, "each JPEG is stored with its index, and packing again adds them") {
  int found = 0;
  for (std::size_t i = 0; i < indexed.size(); ++i) {
    const mr::stored_image picture = indexed.read(i, buffer)[0].image();
    CHECK(std::ranges::equal(picture.seek_index, mr::make_seek_index(picture.bytes)));
    found += picture.seek_index.empty() ? 0 : 1;
  }
  CHECK(found >= 6);
  CHECK(bool{test::read(mr::prepare(plain, {}, cache).path()) == test::read(indexed.path())});
}

TEST_CASE_FIXTURE(seek_fixture,
                  "damage to the seek section changes no pixel, and verify finds it") {
  const mr::digest expected = two_epochs(plain);
  const std::string whole = test::read(indexed.path());
  const std::size_t end = whole.size() - 6 * 48;
  const std::size_t table = end - 8 * (indexed.size() + 2);
  for (std::size_t at = end - (indexed.file_bytes() - plain.file_bytes() - 48); at < end;
       at += at + 300 < table ? 300U : 3U) {
    INFO("at ", at);
    std::string damaged = whole;
    damaged[at] ^= 0x02;
    test::write(folder / "damaged.mill", damaged);
    const mr::record_reader opened{folder / "damaged.mill", {}, mr::trusted{}};
    REQUIRE(two_epochs(opened) == expected);
    REQUIRE(mr::verify(opened).problem.find("seek section") != std::string::npos);
  }
}

TEST_CASE("a writer keeps megabytes of indexes, for any records that have them") {
  const test::scratch_folder folder;
  const auto index_of = [](std::size_t i) {
    return std::string(i % 3 == 1 ? 50'000 + i : 0, static_cast<char>(i));
  };
  const std::string file(60'000, 'x');
  mr::record_writer writer{folder / "a.mill",
                           {.fields = {mr::field::integer("label"), mr::field::image("image")}}};
  for (std::size_t i = 0; i < 150; ++i) {
    const std::string index = index_of(i);
    writer.add({i, mr::stored_image{.bytes = mr::detail::bytes_of_text(file),
                                    .seek_index = mr::detail::bytes_of_text(index)}});
  }
  writer.finish();
  CHECK(std::distance(fs::directory_iterator{folder.path()}, {}) == 1);
  const mr::record_reader reader{folder / "a.mill"};
  mr::read_buffer buffer;
  for (std::size_t i = 0; i < reader.size(); ++i) {
    CHECK(bool{mr::detail::characters_of(reader.read(i, buffer)[1].image().seek_index) ==
               index_of(i)});
  }
}

TEST_CASE("the loader's memory of indexes keeps the first that fit its bound") {
  const std::string photo = test::read(test::source_dir() / "examples/data/everyday/cat.jpg");
  const auto file = mr::detail::bytes_of_text(photo);
  const std::vector<std::byte> expected = mr::make_seek_index(file);
  const mr::detail::seek_memory memory{2 * expected.size() + 200};
  const std::span first = memory.index_of(7, file);
  CHECK(std::ranges::equal(first, expected));
  CHECK(memory.index_of(8, file).size() == expected.size());
  CHECK(memory.index_of(9, file).empty());
  CHECK(memory.index_of(7, file).data() == first.data());
}
