#include "millrace/dataset/prepare.hpp"
#include "millrace/core/os/folder.hpp"

#include "dataset/photos.hpp"
#include "millrace/dataset/manifest.hpp"

TEST_CASE_FIXTURE(photo_fixture, "records hold each image, its label, its name and its columns") {
  test::write(root / "list.csv", "path,label,age,weight,owner\ndog/3.ppm,dog,7,1.5,Ann\n");
  const mr::manifest list{root / "list.csv"};
  mr::read_buffer buffer;

  const auto resized = mr::prepare(list, options, cache);
  const mr::record_view record = resized.read(0, buffer);
  CHECK(resized.schema().classes == texts{"dog"});
  CHECK(record["image"].image().encoding == mr::image_encoding::raw);
  CHECK(std::ranges::equal(record["image"].shape(), std::array<std::size_t, 3>{2, 4, 3}));
  CHECK(ids_in(resized) == numbers{3});
  CHECK(record["name"].text() == "dog/3.ppm");
  CHECK(record["age"].integer() == 7);
  CHECK(record["weight"].real() == 1.5);
  CHECK(record["owner"].text() == "Ann");

  const auto originals = mr::prepare(list, {}, cache);
  const mr::stored_image original = originals.read(0, buffer)["image"].image();
  CHECK(std::ranges::equal(original.bytes, mr::detail::bytes_of_text(photo(3))));
  CHECK(original.width == 8);
  const auto grey = mr::prepare(list, {.decoding = {.channels = 1}}, cache);
  CHECK(grey.read(0, buffer)["image"].bytes().size() == 8 * 6);
  CHECK_FALSE(mr::prepare(mr::image_folder{root / "cat"}, {}, cache).schema().find("label"));
}

TEST_CASE_FIXTURE(photo_fixture,
                  "the file is the same for any threads and any state of the cache") {
  (void)run();
  for (int id = 4; id < 40; ++id) write("dog/" + std::to_string(id), photo(id));
  const auto piecemeal = run();
  const auto at_once =
      mr::prepare(mr::image_folder{root}, options, mr::content_cache{{.folder = folder / "other"}},
                  mr::builtin_decoder{}, mr::serial{});
  CHECK(test::read(piecemeal.path()) == test::read(at_once.path()));
  CHECK(entries("images").size() == 2);
}

TEST_CASE_FIXTURE(photo_fixture,
                  "bad images are listed together, and the rest of the work is kept") {
  SUBCASE("resized") {}
  SUBCASE("originals") { options.resize.reset(); }
  options.output = folder / "out.mill";
  write("cat/cut", photo(7).substr(0, 40));
  write("cat/huge", "P6 60000 60000 255\n");
  write("dog/page", "<html>404</html>");
  write("loose", photo(8));
  fs::create_symlink("absent", root / "dog/link.jpg");
  test::check_error(mr::errc::corrupt,
                    {"5 images", "cat/cut.ppm: ", "cut short", "cat/huge.ppm", "dog/page.ppm",
                     "HTML", "dog/link.jpg: No such file", "loose.ppm", "skip"},
                    [&] { (void)run(); });
  CHECK_FALSE(fs::exists(options.output));
  CHECK(entries("dataset").empty());

  options.on_bad = mr::on_bad_image::skip;
  settle();
  const auto skipping = run();
  CHECK(skipping.report().decoded == 0);
  CHECK(skipping.report().skipped.size() == 5);
  CHECK(ids_in(skipping) == numbers{0, 1, 2, 3});
  CHECK(labels_in(skipping) == numbers{0, 0, 1, 1});
  const auto again = run();
  CHECK(again.report().skipped == skipping.report().skipped);
  CHECK(again.report().source_bytes_read == 0);

  write("cat/cut", photo(7));
  CHECK(ids_in(run()) == numbers{0, 1, 7, 2, 3});
  options.on_bad = mr::on_bad_image::fail;
  CHECK_THROWS_AS((void)run(), mr::bad_images);
}

TEST_CASE_FIXTURE(photo_fixture,
                  "limits bind images that are cached, and raising one costs nothing") {
  (void)run();
  options.decoding.max_pixels = 47;
  options.on_bad = mr::on_bad_image::skip;
  test::check_error(mr::errc::corrupt, {"8x6", "limit of 47", "No image is left"},
                    [&] { (void)run(); });
  options.decoding.max_pixels = 48;
  CHECK(decoded() == 0);
  options.max_file_bytes = 100;
  test::check_error(mr::errc::corrupt, {"limit of 100", "max_file_bytes"}, [&] { (void)run(); });
}

TEST_CASE_FIXTURE(photo_fixture, "options that cannot be met are refused before any work") {
  const auto check_refused = [&](mr::errc code, std::string_view word, mr::prepare_options wrong) {
    options = std::move(wrong);
    test::check_error(code, {word}, [&] { (void)run(); });
    CHECK_FALSE(fs::exists(folder / "cache"));
  };
  check_refused(mr::errc::invalid_argument, "raw",
                {.resize = mr::resize{4}, .store = mr::store_as::original});
  check_refused(mr::errc::invalid_argument, "channels", {.decoding = {.channels = 2}});
  check_refused(mr::errc::not_found, "absent/out.mill", {.output = folder / "absent/out.mill"});
  check_refused(mr::errc::invalid_argument, "cat/0.ppm", {.output = root / "cat/0.ppm"});
  test::check_error(mr::errc::invalid_argument, {"empty"},
                    [&] { mr::prepare(mr::image_list{}, {}, cache); });
}

TEST_CASE_FIXTURE(photo_fixture, "a file over the cache's limit is still there for the next run") {
  for (int id = 4; id < 200; ++id) write("dog/" + std::to_string(id), photo(id));
  cache.save_max_bytes(30'000);
  options.resize.reset();
  settle();
  CHECK(run().stored_bytes() > 30'000);
  CHECK(run().report().source_bytes_read == 0);
}

TEST_CASE_FIXTURE(photo_fixture, "a stopped build keeps what it finished") {
  threads = mr::thread_pool{1};
  std::stop_source stop;
  options.stop = stop.get_token();
  options.progress = [&](const mr::progress& step) {
    if (step.stage == "preparing" && step.done == 3 && step.total == 4) stop.request_stop();
  };
  test::check_error(mr::errc::cancelled, {"cancelled"}, [&] { (void)run(); });
  options.stop = {};
  CHECK(decoded() == 1);
}

TEST_CASE_FIXTURE(photo_fixture,
                  "an output is written once, and again if anything has altered it") {
  SUBCASE("with a copy in the cache") {}
  SUBCASE("too large for that") {
    cache.save_max_bytes(400);
    cache = mr::content_cache{{.folder = cache.folder()}, mr::stat_then_hash{}, mr::keep_all{}};
  }
  options.output = folder / "out.mill";
  CHECK(run().path() == options.output);
  CHECK(entries("dataset").size() == (cache.max_bytes() == 400 ? 0 : 1));
  const std::string whole = test::read(options.output);
  const auto written = mr::detail::stamp_of(options.output);
  CHECK(run().report().changes.empty());
  CHECK(mr::detail::stamp_of(options.output) == written);

  test::write(options.output, std::string{whole}.replace(200, 1, "!"));
  CHECK(decoded() == 0);
  CHECK(test::read(options.output) == whole);
  options.output = folder / "other.mill";
  CHECK(decoded() == 0);
  CHECK(test::read(options.output) == whole);
}
