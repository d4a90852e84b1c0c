// A folder of small images of known colours, and a cache to prepare them through.
#ifndef MILLRACE_TESTS_DATASET_PHOTOS_HPP
#define MILLRACE_TESTS_DATASET_PHOTOS_HPP

#include <chrono>
#include <thread>

#include "dataset/fixture.hpp"
#include "millrace/dataset.hpp"

struct photo_fixture {
  /// An 8x6 PPM file of one colour, from which `ids_in` recovers `id` after any resize.
  static std::string photo(int id) {
    std::string bytes = "P6 8 6 255\n";
    for (int i = 0; i < 8 * 6; ++i) bytes += {static_cast<char>(id), static_cast<char>(id >> 8), 9};
    return bytes;
  }

  static numbers ids_in(const mr::any_source& data) {
    numbers ids;
    mr::read_buffer buffer;
    for (std::size_t i = 0; i < data.size(); ++i) {
      const auto last = data.read(i, buffer)["image"].bytes().last(3);
      ids.push_back(std::to_integer<int>(last[0]) + 256 * std::to_integer<int>(last[1]));
    }
    return ids;
  }

  static numbers labels_in(const mr::any_source& data) {
    numbers labels;
    mr::read_buffer buffer;
    for (std::size_t i = 0; i < data.size(); ++i) {
      labels.push_back(data.read(i, buffer)["label"].integer());
    }
    return labels;
  }

  photo_fixture() {
    for (int id = 0; id < 4; ++id)
      write(mr::detail::concat(id < 2 ? "cat/" : "dog/", id), photo(id));
  }

  void write(const std::string& stem, const std::string& bytes) const {
    test::write(root / (stem + ".ppm"), bytes);
  }

  /// Waits until the cache trusts the stamps of the files written so far.
  static void settle() { std::this_thread::sleep_for(2 * settle_time); }

  [[nodiscard]] mr::prepared_dataset run() const {
    return mr::prepare(mr::image_folder{root}, options, cache, mr::builtin_decoder{}, threads);
  }
  [[nodiscard]] std::size_t decoded() const { return run().report().decoded; }

  [[nodiscard]] std::vector<fs::path> entries(std::string_view name) const {
    std::vector<fs::path> paths;
    for (const mr::cache_entry& entry : cache.entries()) {
      if (entry.name == name) paths.push_back(entry.path);
    }
    return paths;
  }

  static constexpr std::chrono::milliseconds settle_time{20};

  test::scratch_folder folder;
  fs::path root = folder / "photos";
  mr::any_cache cache =
      mr::content_cache{{.folder = folder / "cache"}, mr::stat_then_hash{settle_time}};
  mr::prepare_options options{.resize = mr::resize::exact({4, 2})};
  mr::thread_pool threads{3};
};

#endif  // MILLRACE_TESTS_DATASET_PHOTOS_HPP
