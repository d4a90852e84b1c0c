// What a second build does after each kind of event.
#include <sys/resource.h>

#include <csignal>

#include "dataset/photos.hpp"
#include "millrace/cache/detail/entry_name.hpp"

namespace {

struct renamed_decoder : mr::builtin_decoder {
  static std::string describe() { return "another"; }
};

void paint_green(mr::canvas& picture) {
  const mr::mutable_image_view pixels = picture.pixels();
  pixels.at(pixels.width() - 1, pixels.height() - 1)[1] = 1;
}

}  // namespace

TEST_CASE_FIXTURE(photo_fixture, "what does not shape the output is a hit that reads nothing") {
  SUBCASE("resized") {}
  SUBCASE("originals") { options.resize.reset(); }
  settle();
  const auto first = run();
  CHECK(first.report().decoded == 4);
  threads = mr::thread_pool{1};
  options.store = options.resize ? mr::store_as::raw : mr::store_as::original;
  options.progress = [](const mr::progress&) {};
  if (!options.resize) options.decoding.scaled_decoding = false;
  fs::rename(root, folder / "moved");
  root = folder / "moved";
  const auto second = run();
  CHECK(second.path() == first.path());
  CHECK(second.report().reused == 4);
  CHECK(second.report().source_bytes_read == 0);
  CHECK(second.report().changes.empty());
}

TEST_CASE_FIXTURE(photo_fixture, "touched and copied files are hashed, and not decoded") {
  settle();
  const fs::path first = run().path();
  fs::last_write_time(root / "cat/0.ppm", fs::file_time_type::clock::now());
  CHECK(run().report().source_bytes_read == photo(0).size());
  fs::copy(root, folder / "copy", fs::copy_options::recursive);
  root = folder / "copy";
  const auto copied = run();
  CHECK(copied.report().decoded == 0);
  CHECK(copied.path() == first);
}

TEST_CASE_FIXTURE(photo_fixture, "a change to the files costs what changed, and is explained") {
  settle();
  (void)run();
  const auto check_next = [&](std::size_t count, std::size_t read, const numbers& ids) {
    settle();
    const auto next = run();
    CHECK(next.report().decoded == count);
    CHECK(next.report().source_bytes_read == read * photo(0).size());
    CHECK(ids_in(next) == ids);
    return next.report().changes;
  };
  const auto modified = fs::last_write_time(root / "cat/1.ppm");
  write("cat/1", photo(50));
  fs::last_write_time(root / "cat/1.ppm", modified);
  CHECK(check_next(1, 1, {0, 50, 2, 3}) == texts{"image contents changed"});
  write("dog/4", photo(4));
  check_next(1, 1, {0, 50, 2, 3, 4});
  fs::remove(root / "cat/0.ppm");
  check_next(0, 0, {50, 2, 3, 4});
  fs::rename(root / "cat", root / "cow");
  CHECK(check_next(0, 0, {50, 2, 3, 4}) == texts{"classes changed", "file names changed"});
}

TEST_CASE_FIXTURE(photo_fixture, "a corrected label or column gives a new file, and no decoding") {
  mr::image_list images = mr::image_folder{root};
  images.columns = {{"age", numbers{1, 2, 3, 4}}};
  mr::prepare(images, options, cache);
  images.labels[0] = 1;
  const auto relabelled = mr::prepare(images, options, cache);
  CHECK(labels_in(relabelled) == numbers{1, 0, 1, 1});
  CHECK(relabelled.report().decoded == 0);
  images.columns = {{"age", numbers{1, 2, 3, 5}}};
  CHECK(mr::prepare(images, options, cache).report().changes == texts{"column age changed"});
}

TEST_CASE_FIXTURE(photo_fixture, "each setting that shapes the pixels is a miss") {
  (void)run();
  options.resize = mr::resize::exact({4, 2}, {.filter = mr::filter::bicubic});
  CHECK(decoded() == 4);
  options.decoding.scaled_decoding = false;
  CHECK(decoded() == 4);
  options.decoding.apply_orientation = false;
  CHECK(decoded() == 4);
  options.decoding.channels = 1;
  CHECK(run().report().changes == texts{"channels changed from 3 to 1"});
  CHECK(mr::prepare(mr::image_folder{root}, options, cache, renamed_decoder{}).report().decoded ==
        4);
}

TEST_CASE_FIXTURE(photo_fixture,
                  "a user's step counts by its name, version, parameters and files") {
  test::write(folder / "table", "a");
  const auto key = mr::cache_key{"paint"}.add("level", 1).add_file("table", folder / "table");
  options.steps = {{key, paint_green}};
  CHECK(ids_in(run()) == numbers{256, 257, 258, 259});
  CHECK(decoded() == 0);
  test::write(folder / "table", "b");
  CHECK(run().report().changes == texts{"step 1 (paint) changed"});
  for (const auto& other : {mr::cache_key{key}.add("level", 2), mr::cache_key{"paint"},
                            mr::cache_key{"paint", 2}, mr::cache_key{"stain", 2}}) {
    options.steps[0].key = other;
    CHECK(decoded() == 4);
  }
}

TEST_CASE_FIXTURE(photo_fixture, "a file that changes during the build leaves no wrong entry") {
  std::string stage = "writing";
  SUBCASE("after it is examined") { stage = "preparing"; }
  SUBCASE("after it is decoded") {}
  SUBCASE("before its original is stored") { options.resize.reset(); }
  settle();
  options.progress = [&](const mr::progress& step) {
    if (step.stage == stage && step.done == 0) write("cat/1", photo(50));
  };
  const std::int64_t seen = ids_in(run()).at(1);
  CHECK((seen == 1 || seen == 50));
  options.progress = {};
  CHECK(ids_in(run()) == numbers{0, 50, 2, 3});
  write("cat/1", photo(1));
  CHECK(ids_in(run()) == numbers{0, 1, 2, 3});
}

TEST_CASE_FIXTURE(photo_fixture, "a damaged result costs one decode, and is then mended") {
  fs::remove(run().path());
  fs::path pack = entries("images").at(0);
  SUBCASE("just written") {}
  SUBCASE("written by a machine whose clock is ahead") {
    auto name = mr::detail::entry_name::parse(pack.filename().native()).value();
    name.id.low +=
        static_cast<std::uint64_t>(std::chrono::nanoseconds{std::chrono::hours{1}}.count());
    const fs::path renamed = pack.parent_path() / name.text();
    fs::rename(std::exchange(pack, renamed), renamed);
  }
  test::write(pack, test::read(pack).replace(20, 1, "!"));
  const auto mended = run();
  CHECK(mended.report().decoded == 1);
  CHECK(ids_in(mended) == numbers{0, 1, 2, 3});
  fs::remove(mended.path());
  CHECK(decoded() == 0);

  for (const mr::cache_entry& entry : cache.entries()) fs::resize_file(entry.path, entry.bytes / 3);
  CHECK(ids_in(run()) == numbers{0, 1, 2, 3});
}

TEST_CASE_FIXTURE(photo_fixture, "eviction harms neither a build nor an open dataset") {
  options.progress = [&](const mr::progress&) { cache.clear(); };
  const auto data = run();
  cache.clear();
  CHECK(ids_in(data) == numbers{0, 1, 2, 3});
  cache.save_max_bytes(0);
  CHECK(ids_in(run()) == numbers{0, 1, 2, 3});
}

TEST_CASE_FIXTURE(photo_fixture, "after a kill or a full disk, the next run works and tidies up") {
  bool killed = true;
  SUBCASE("killed") {}
  SUBCASE("full") { killed = false; }
  options.output = folder / "out.mill";
  options.progress = [&](const mr::progress& step) {
    const rlimit tiny{100, 100};
    if (step.stage != "writing") return;
    if (killed) ::raise(SIGKILL);
    std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &tiny);
  };
  CHECK_FALSE(test::succeeds_in_child([&] { return run().size() == 4; }));
  CHECK_FALSE(fs::exists(options.output));
  options.progress = {};
  CHECK(decoded() == 0);
  for (const auto& entry : fs::recursive_directory_iterator{folder.path()}) {
    CHECK_FALSE(entry.path().filename().native().starts_with('.'));
  }
}

TEST_CASE_FIXTURE(photo_fixture, "results of many chunks are found again, in the list's order") {
  mr::image_list images{.root = root, .names = texts(17'000, "cat/1.ppm")};
  images.names.back() = "dog/3.ppm";
  const auto data = mr::prepare(images, options, cache);
  const numbers ids = ids_in(data);
  CHECK(std::ranges::count(ids, 1) == 16'999);
  CHECK(ids.back() == 3);
  CHECK(entries("images").size() == 2);
  CHECK(data.report().reused > 0);
}

TEST_CASE_FIXTURE(photo_fixture, "eight processes started together decode each image once") {
  for (int id = 4; id < 200; ++id) write("dog/" + std::to_string(id), photo(id));
  options.steps = {{mr::cache_key{"slow"}, [](mr::canvas&) {
                      std::this_thread::sleep_for(std::chrono::milliseconds{2});
                    }}};
  std::vector<pid_t> children;
  for (int i = 0; i < 8; ++i) {
    children.push_back(::fork());
    if (children.back() != 0) continue;
    try {
      const auto data = run();
      ::_exit(ids_in(data).size() == 200 ? static_cast<int>(data.report().decoded) : 255);
    } catch (...) {
      ::_exit(255);
    }
  }
  int total = 0;
  for (const pid_t child : children) {
    int status = 0;
    ::waitpid(child, &status, 0);
    total += WIFEXITED(status) ? WEXITSTATUS(status) : 255;
  }
  CHECK(total == 200);
}
