// Listing and caching wait for many files at once. They are here for this program's system calls.
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "millrace/cache/content_cache.hpp"
#include "millrace/cache/detail/pack_store.hpp"
#include "millrace/dataset/yolo.hpp"
#include "record/system_calls.hpp"
#include "support/meeting.hpp"
#include "support/test.hpp"

namespace {

/// Whether `work` has 16 reads or writes in flight at once, on threads that it starts.
template <class Work>
bool overlaps_transfers(const Work& work) {
  test::meeting transfers{16};
  test::system_calls calls;
  calls.before_transfer = [&, caller = std::this_thread::get_id()] {
    if (std::this_thread::get_id() != caller) {
      transfers.attend();
    } else if (!transfers.was_full()) {
      std::this_thread::sleep_for(std::chrono::milliseconds{1});  // Leaves files for the others.
    }
  };
  work();
  return transfers.was_full();
}

struct many_files {
  static constexpr std::size_t count = 1100;  // Past the end of a block of reads.

  static std::string stem(std::size_t index) { return std::to_string(10000 + index); }

  /// Writes a file for each image, named `prefix`, the image's stem and `extension`.
  template <class Contents>
  void write_all(const std::string& prefix, const std::string& extension,
                 const Contents& of) const {
    for (std::size_t index = 0; index < count; ++index) {
      test::write(folder / mr::detail::concat(prefix, stem(index), extension), of(index));
    }
  }

  static std::string jpeg_start(std::size_t /*index*/) { return "\xFF\xD8\xFF\xE0"; }

  test::scratch_folder folder;
};

}  // namespace

TEST_CASE_FIXTURE(many_files, "YOLO's label files are read many at once, each for its own image") {
  write_all("images/", ".jpg", jpeg_start);
  write_all("labels/", ".txt",
            [](std::size_t index) { return std::to_string(index) + " 0.5 0.5 0.25 0.25"; });
  mr::image_list listed;
  CHECK(overlaps_transfers([&] { listed = mr::yolo_folder{folder.path()}; }));
  REQUIRE(listed.annotations.size() == count);
  for (std::size_t index = 0; index < count; ++index) {
    CHECK(listed.annotations[index].labels == std::vector{static_cast<std::int64_t>(index)});
  }
  CHECK(overlaps_transfers([&] {
    CHECK(mr::with_yolo_boxes({listed.root, listed.names}).annotations == listed.annotations);
  }));
}

TEST_CASE_FIXTURE(many_files, "captions are told from label files many at once") {
  write_all("", ".jpg", jpeg_start);
  write_all("", ".txt", [](std::size_t /*index*/) { return "a cat"; });
  CHECK(overlaps_transfers([&] { CHECK(!mr::is_yolo_folder(folder.path())); }));
}

TEST_CASE_FIXTURE(many_files, "images with no extension are recognised many at once") {
  write_all("", "", jpeg_start);
  CHECK(overlaps_transfers([&] { CHECK(mr::image_folder{folder.path()}.size() == count); }));
}

TEST_CASE("threads write to one pack at once, and read the rows of different packs at once") {
  const test::scratch_folder folder;
  const mr::any_cache cache = mr::content_cache{{.folder = folder.path()}};
  const auto on_16_threads = [](const auto& task) {
    return overlaps_transfers([&] {
      std::vector<std::jthread> threads;
      threads.reserve(16);
      for (std::size_t number = 0; number < 16; ++number) threads.emplace_back(task, number);
    });
  };
  const auto value_of = [](std::size_t number) {
    return std::vector(number + 1, static_cast<std::byte>(number));
  };
  mr::detail::pack_store written{store_of(cache), "pack", {}};
  const auto add = [&](std::size_t number) {
    written.add(mr::hash(value_of(number)), 0, value_of(number));
  };
  written.refresh();
  add(0);  // So that the threads meet in writing values, and not in making the cache's folder.
  CHECK(on_16_threads(add));
  for (std::size_t number = 16; number < 32; ++number) {
    written.publish();
    add(number);
  }
  written.publish();

  mr::detail::pack_store packs{store_of(cache), "pack", {}};
  packs.refresh();
  CHECK(on_16_threads(
      [&](std::size_t at) { std::ignore = packs.find(mr::hash(value_of(16 + at))); }));
  for (std::size_t number = 0; number < 32; ++number) {
    const auto* const where = packs.find(mr::hash(value_of(number)));
    std::vector<std::byte> value;
    CHECK((where != nullptr && packs.read(*where, value) && value == value_of(number)));
  }
}
