#include <numeric>
#include <stdexcept>

#include "dataset/photos.hpp"

namespace {

struct stream_fixture : photo_fixture {
  /// The photos of `ids`, each from memory that the next one overwrites.
  mr::sample_stream stream_of(const numbers& ids) {
    return {{{mr::field::image("image"), mr::field::integer("label")}},
            [this, ids, at = std::size_t{0}](std::vector<mr::field_value>& values) mutable {
              if (at == ids.size()) return false;
              ++calls;
              file = ids[at] < 0 ? "junk" : photo(static_cast<int>(ids[at]));
              values = {mr::stored_image{mr::detail::bytes_of_text(file)}, at++};
              return true;
            }};
  }

  mr::prepared_dataset prepared(const mr::sample_stream& samples) {
    return mr::prepare(samples, options, cache, threads);
  }

  std::string file;
  std::size_t calls = 0;
};

}  // namespace

TEST_CASE_FIXTURE(stream_fixture, "a stream is known by its content, and image by image") {
  SUBCASE("in the cache") {}
  SUBCASE("as originals") { options.resize.reset(); }
  SUBCASE("at an output") { options.output = folder / "out.mill"; }
  numbers ids(130);
  std::iota(ids.begin(), ids.end(), 100);
  const auto first = prepared(stream_of(ids));
  CHECK(ids_in(first) == ids);
  CHECK(labels_in(first).back() == 129);
  CHECK(first.report().decoded == 130);

  const auto again = prepared(stream_of(ids));
  CHECK(again.path() == first.path());
  CHECK(again.report().decoded == 0);
  CHECK(again.report().changes.empty());

  ids[77] = 5;
  const auto edited = prepared(stream_of(ids));
  CHECK(ids_in(edited) == ids);
  CHECK(edited.report().decoded == 1);
  CHECK(mr::verify(edited).ok());
}

TEST_CASE_FIXTURE(stream_fixture,
                  "a stream with a key is read only if the key or options are new") {
  const auto with_key = [&](int version) {
    mr::sample_stream samples = stream_of({5, version});
    samples.key = mr::cache_key{"query", version};
    return ids_in(prepared(samples));
  };
  CHECK(with_key(1) == numbers{5, 1});
  CHECK(with_key(1) == numbers{5, 1});
  CHECK(calls == 2);
  CHECK(with_key(2) == numbers{5, 2});
  options.resize = mr::resize{3};
  CHECK(with_key(2) == numbers{5, 2});
  CHECK(calls == 6);
}

TEST_CASE_FIXTURE(stream_fixture, "a stream's bad samples are all named, or are skipped") {
  options.output = folder / "out.mill";
  test::check_error(mr::errc::corrupt, {"sample 1", "sample 3", "text"}, [&] {
    prepared(stream_of({5, -1, 6, -1}));
  });
  CHECK_FALSE(fs::exists(options.output));
  options.on_bad = mr::on_bad_image::skip;
  const auto rest = prepared(stream_of({5, -1, 6, -1}));
  CHECK(ids_in(rest) == numbers{5, 6});
  CHECK(rest.report().decoded == 0);
  CHECK(rest.report().skipped.size() == 2);
}

TEST_CASE_FIXTURE(stream_fixture, "a stream that misfits its schema, throws or is empty fails") {
  mr::sample_stream samples = stream_of({5});
  samples.schema.fields[1] = mr::field::text("label");
  test::check_error(mr::errc::mismatch, {"sample 0", "label"}, [&] { prepared(samples); });
  test::check_error(mr::errc::invalid_argument, {"no samples"}, [&] { prepared(stream_of({})); });
  samples.next = [](auto&) -> bool { throw std::logic_error{"the caller's own"}; };
  CHECK_THROWS_AS(prepared(samples), std::logic_error);
  CHECK(cache.entries().empty());
}

TEST_CASE_FIXTURE(stream_fixture, "raw samples keep their targets, and may add classes") {
  const std::vector<std::uint8_t> pixels{0, 0, 7, 7, 0, 0, 7, 7, 1, 1, 2, 2, 1, 1, 2, 2};
  const mr::stored_image raw{std::as_bytes(std::span{pixels}), mr::image_encoding::raw, 4, 4, 1};
  const std::vector<float> corners{2, 0, 4, 2};
  mr::sample_stream samples{
      {{mr::field::image("image"), mr::field_for(mr::role::mask), mr::field_for(mr::role::boxes)}}};
  samples.next = [&](std::vector<mr::field_value>& values) {
    values = {raw, raw, mr::boxes_value(corners)};
    samples.schema.classes = {"late"};
    return calls++ == 0;
  };
  options.resize = mr::resize{2};
  const auto data = prepared(samples);
  CHECK(data.schema().classes == texts{"late"});
  mr::read_buffer buffer;
  const auto found = mr::target_fields::of(data.schema(), 0).read(data.read(0, buffer));
  CHECK(std::ranges::equal(found.boxes, std::array{1.F, 0.F, 2.F, 1.F}));
  mr::index_mask mask;
  mr::decode_mask(found.mask.value_or(mr::stored_image{}), mask);
  CHECK(mask == mr::index_mask{2, {0, 7, 1, 2}});
}
