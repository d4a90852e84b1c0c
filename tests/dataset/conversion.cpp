#include "dataset/photos.hpp"
#include "millrace/dataset/export.hpp"
#include "millrace/dataset/with_classes.hpp"

namespace {

struct conversion_fixture : photo_fixture {
  /// Records of these image files, labelled 0, 1, 0 and so on.
  mr::record_reader<> records_of(const texts& files, const texts& classes = {}) {
    mr::record_writer writer{
        folder / "in.mill",
        {{mr::field::image("image"), mr::field::integer("label"), mr::field::text("name")},
         classes}};
    for (std::size_t i = 0; i < files.size(); ++i) {
      writer.add({mr::stored_image{mr::detail::bytes_of_text(files[i])}, i % 2, "a \"b\", c"});
    }
    writer.finish();
    return mr::record_reader{folder / "in.mill"};
  }
};

}  // namespace

TEST_CASE_FIXTURE(conversion_fixture, "converting records gives what preparing their files does") {
  const auto originals = mr::prepare(mr::image_folder{root}, {}, cache);
  const auto converted = mr::prepare(originals, options, cache);
  CHECK(converted.report().decoded == 4);
  CHECK(converted.identity() == run().identity());
  CHECK(mr::prepare(originals, options, cache).report().reused == 4);
  CHECK(mr::prepare(originals, {}, cache).identity() == originals.identity());
  CHECK(mr::prepare(converted, {}, cache).identity() == converted.identity());
}

TEST_CASE_FIXTURE(conversion_fixture, "a still image is kept as it is, decodable or not") {
  const texts masks{photo(7), "", "II*"};
  mr::record_writer writer{folder / "in.mill",
                           {{mr::field::image("mask"), mr::field::image("image")}}};
  for (const std::string& mask : masks) {
    writer.add({mr::stored_image{mr::detail::bytes_of_text(mask)},
                mr::stored_image{mr::detail::bytes_of_text(photo(5))}});
  }
  writer.finish();
  const mr::with_roles data{mr::record_reader{folder / "in.mill"}, {.still = {"mask"}}};
  const auto converted = mr::prepare(data, {.resize = mr::resize{3}}, cache);
  REQUIRE(converted.size() == masks.size());
  mr::read_buffer buffer;
  for (std::size_t i = 0; i < masks.size(); ++i) {
    const mr::record_view record = converted.read(i, buffer);
    CHECK(std::ranges::equal(record["mask"].bytes(), mr::detail::bytes_of_text(masks[i])));
    CHECK(record["image"].image().height == 3);
  }
}

TEST_CASE_FIXTURE(conversion_fixture, "of several images with other names, one must be chosen") {
  mr::record_writer writer{folder / "in.mill",
                           {{mr::field::image("depth"), mr::field::image("rgb")}}};
  const std::string file = photo(5);
  const mr::stored_image picture{mr::detail::bytes_of_text(file)};
  writer.add({picture, picture});
  writer.finish();
  const mr::record_reader data{folder / "in.mill"};
  test::check_error(mr::errc::mismatch, {"image_field", "rgb"},
                    [&] { mr::prepare(data, options, cache); });
  for (const std::size_t chosen : {0U, 1U}) {
    options.image_field = data.schema().fields[chosen].name;
    const std::string other = data.schema().fields[1 - chosen].name;
    test::check_error(mr::errc::mismatch, {other, "still"},
                      [&] { mr::prepare(data, options, cache); });
    const auto converted = mr::prepare(mr::with_roles{data, {.still = {other}}}, options, cache);
    mr::read_buffer buffer;
    const mr::record_view record = converted.read(0, buffer);
    CHECK(record[chosen].image().encoding == mr::image_encoding::raw);
    CHECK(record[1 - chosen] == picture);
  }
}

TEST_CASE_FIXTURE(conversion_fixture, "an export keeps labels that are reals") {
  mr::record_writer writer{
      folder / "in.mill",
      {{mr::field::image("image"), mr::field::real("label"), mr::field::real("age")}}};
  writer.add({mr::stored_image{mr::detail::bytes_of_text(photo(5))}, 0.1, 2.5});
  writer.finish();
  const mr::record_reader data{folder / "in.mill"};
  mr::export_dataset(data, folder / "out");
  CHECK(mr::read_npy<double, 1>(folder / "out/labels.npy")(0) == 0.1);
  CHECK(test::read(folder / "out/index.csv") == "file,name,label\n0.npy,,0.1\n");
  mr::export_dataset(data, folder / "ages", {.label_field = "age"});
  CHECK(mr::read_npy<double, 1>(folder / "ages/labels.npy")(0) == 2.5);
}

TEST_CASE_FIXTURE(conversion_fixture, "a bad record fails a conversion, or is skipped") {
  const auto data = records_of({photo(5), "junk", photo(6)});
  options = {.output = folder / "out.mill"};
  test::check_error(mr::errc::corrupt, {"record 1 of", "in.mill"},
                    [&] { mr::prepare(data, options, cache); });
  CHECK_FALSE(fs::exists(options.output));
  options.on_bad = mr::on_bad_image::skip;
  CHECK(ids_in(mr::prepare(data, options, cache)) == numbers{5, 6});
  CHECK(mr::prepare(data, options, cache).report().skipped.size() == 1);
}

TEST_CASE_FIXTURE(conversion_fixture, "what is salvaged from a damaged file is not served again") {
  const auto whole = records_of({photo(5), photo(6)});
  std::string bytes = test::read(whole.path());
  test::write(folder / "damaged.mill", bytes.replace(bytes.find("P6"), 1, "!"));
  options.on_bad = mr::on_bad_image::skip;
  CHECK(ids_in(mr::prepare(mr::record_reader{folder / "damaged.mill"}, options, cache)) ==
        numbers{6});
  CHECK(ids_in(mr::prepare(whole, options, cache)) == numbers{5, 6});
}

TEST_CASE_FIXTURE(conversion_fixture, "a class list names labels, or renumbers named ones") {
  const texts files{photo(5), photo(6)};
  const texts classes{"ant", "bee", "cat"};
  const auto named = mr::prepare(mr::with_classes{records_of(files), classes}, {}, cache);
  CHECK(named.schema().classes == classes);
  CHECK(labels_in(named) == numbers{0, 1});
  CHECK(labels_in(mr::with_classes{records_of(files, {"cat", "ant"}), classes}) == numbers{2, 0});
  test::check_error(mr::errc::mismatch, {"cow"},
                    [&] { mr::with_classes(records_of(files, {"cow"}), classes); });
  test::check_error(mr::errc::mismatch, {"label 1", "record 1"}, [&] {
    labels_in(mr::with_classes{records_of(files), {"ant"}});
  });
}

TEST_CASE_FIXTURE(conversion_fixture, "a class list keeps its source's quick fingerprint") {
  struct slow_to_identify : mr::record_reader<> {
    static mr::digest identity() { throw std::logic_error{"identity was asked for"}; }
    static mr::digest fingerprint() { return {1, 2}; }
  };
  const slow_to_identify data{records_of({photo(5)})};
  CHECK(mr::with_classes{data, {"ant"}}.fingerprint() !=
        mr::with_classes{data, {"bee"}}.fingerprint());
}

TEST_CASE_FIXTURE(conversion_fixture, "an export has every image and label, or nothing") {
  mr::export_dataset(records_of({photo(5), photo(6)}), folder / "out");
  const auto second = mr::read_npy<std::uint8_t, 3>(folder / "out/1.npy");
  CHECK(second.shape() == std::array<std::size_t, 3>{6, 8, 3});
  CHECK(std::string(second.begin(), second.end()) == photo(6).substr(11));
  CHECK(mr::read_npy<std::int64_t, 1>(folder / "out/labels.npy")(1) == 1);
  CHECK(test::read(folder / "out/index.csv") ==
        "file,name,label\n0.npy,\"a \"\"b\"\", c\",0\n1.npy,\"a \"\"b\"\", c\",1\n");

  mr::record_writer writer{folder / "renamed.mill",
                           {{mr::field::image("x"), mr::field::integer("y")}}};
  writer.add({mr::stored_image{mr::detail::bytes_of_text(photo(5))}, 7});
  writer.finish();
  mr::export_dataset(mr::record_reader{folder / "renamed.mill"}, folder / "out");
  CHECK(test::read(folder / "out/index.csv") == "file,name,label\n0.npy,,7\n");

  test::check_error(mr::errc::unsupported, {"record 1 of", "text"}, [&] {
    mr::export_dataset(records_of({photo(5), "junk"}), folder / "none");
  });
  CHECK_FALSE(fs::exists(folder / "none"));
}
