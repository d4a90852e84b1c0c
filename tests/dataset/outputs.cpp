// An output never replaces an input, and no error follows its replacement.
#include <stop_token>

#include "dataset/photos.hpp"
#include "millrace/formats.hpp"

namespace {

struct output_fixture : photo_fixture {
  template <class Samples>
  void check_spares(const fs::path& file, const Samples& samples) {
    CAPTURE(file);
    const std::string before = test::read(file);
    options.output = file;
    test::check_error(mr::errc::invalid_argument, {"would replace the input"},
                      [&] { mr::prepare(samples, options, cache, threads); });
    CHECK(test::read(file) == before);
  }
};

}  // namespace

TEST_CASE_FIXTURE(output_fixture, "an output replaces no file of a list, used or left out") {
  for (const char* name : {"a.png", "b.png", "c.png", "mask.png"})
    test::write(folder / name, photo(1));
  test::write(folder / "list.csv", "path,mask\na.png,mask.png\nb.png,\nc.png,mask.png\n");
  fs::create_symlink(folder / "a.png", folder / "link");
  options.on_bad = mr::on_bad_image::skip;
  const mr::manifest images{folder / "list.csv"};
  for (const char* name : {"list.csv", "a.png", "b.png", "c.png", "mask.png", "link"}) {
    check_spares(folder / name, images);
    check_spares(folder / name, mr::split(images, {.validation_share = 0.5}).train);
  }
  check_spares(folder / "a.png", mr::image_files{{.root = images.root, .names = {"a.png"}}});

  test::write(folder / "table", "numbers");
  options.steps = {{mr::cache_key{"step"}.add_file("table", folder / "table"), [](mr::canvas&) {}}};
  check_spares(folder / "table", images);
}

TEST_CASE_FIXTURE(output_fixture, "an output replaces no file under a view of a dataset") {
  test::write(folder / "one/cat/a.png", photo(1));
  const auto first =
      mr::prepare(mr::image_folder{folder / "one"}, {.output = folder / "a.mill"}, cache);
  fs::copy_file(folder / "a.mill", folder / "b.mill");
  const mr::any_source second = mr::open_dataset(folder / "b.mill");
  const mr::concatenated<mr::any_source> both{{first, second}};
  for (const char* name : {"a.mill", "b.mill"}) {
    check_spares(folder / name, mr::with_classes{mr::subset{both, {0}}, {"dog", "cat"}});
    check_spares(folder / name, mr::with_fallback{first, second});
    check_spares(folder / name,
                 mr::open_dataset(folder / "a.mill", {.same_as = {folder / "b.mill"}}));
  }

  mr::export_dataset(first, folder / "arrays");
  fs::copy_file(folder / "a.mill", folder / "arrays/0.npy", fs::copy_options::overwrite_existing);
  test::check_error(mr::errc::invalid_argument, {"would replace the input"}, [&] {
    mr::export_dataset(mr::open_dataset(folder / "arrays/0.npy"), folder / "arrays");
  });
}

TEST_CASE_FIXTURE(output_fixture, "a stop that comes after the output is in place is no error") {
  test::write(folder / "one/a.png", photo(1));
  std::stop_source stop;
  options.output = folder / "out.mill";
  options.stop = stop.get_token();
  options.progress = [&](const mr::progress&) {
    if (fs::exists(options.output)) stop.request_stop();
  };
  CHECK(mr::prepare(mr::image_folder{folder / "one"}, options, cache).size() == 1);
  CHECK(stop.stop_requested());
}

TEST_CASE_FIXTURE(output_fixture, "a writer refuses at once what a reader would refuse") {
  const mr::reader_options limits{.max_record_bytes = 128, .max_schema_bytes = 100};
  const mr::schema plain{{mr::field::text("text")}};
  const std::string name(85, 'x');  // With its length and the count, 101 bytes.
  test::check_error(mr::errc::limit_exceeded, {"class names", "101 bytes"}, [&] {
    const mr::record_writer refused{folder / "a.mill", {plain.fields, {name}}, limits};
  });
  mr::record_writer writer{folder / "a.mill", plain, limits};
  test::check_error(mr::errc::limit_exceeded, {"max_schema_bytes"},
                    [&] { writer.set_classes({name}); });
  test::check_error(mr::errc::limit_exceeded, {"max_record_bytes"},
                    [&] { writer.add({std::string(113, 'x')}); });
  writer.set_classes({name.substr(1)});
  writer.add({std::string(112, 'x')});
  writer.finish();
  const mr::record_reader written{folder / "a.mill", limits};
  CHECK(written.size() == 1);
  CHECK(mr::verify(written).ok());

  const mr::image_list images{.names = {"absent.png"}, .classes = {std::string(64 << 20, 'x')}};
  test::check_error(mr::errc::limit_exceeded, {"class names"},
                    [&] { mr::prepare(images, {}, cache); });
}

TEST_CASE_FIXTURE(output_fixture, "views nest up to their limit, and are refused past it") {
  const mr::any_source one = run();
  mr::any_source chain = one;
  const auto grow = [&] { chain = mr::concatenated<mr::any_source>{{chain, one}}; };
  for (std::size_t depth = 1; depth < mr::any_source::max_nesting; ++depth) grow();
  mr::read_buffer buffer;
  CHECK(chain.read(3, buffer)[1].integer() == 1);
  test::check_error(mr::errc::limit_exceeded, {"nest over 2000"}, grow);
}
