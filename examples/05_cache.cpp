// The cache: keep the result of any computation, and add a step of your own to `prepare`.
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <millrace/cache.hpp>
#include <millrace/dataset.hpp>
#include <millrace/image.hpp>
#include <random>
#include <string>
#include <vector>

namespace mr = millrace;

// A key names all that shapes the result, and nothing else. A file counts by its bytes.
void print_histogram(const mr::any_cache& cache, const std::filesystem::path& photo,
                     std::size_t bins) {
  const auto key = mr::cache_key{"histogram", 1}.add_file("photo", photo).add("bins", bins);
  const std::vector<int> histogram = cache.get_or_compute(key, [&] {
    std::cout << "computing, because " << cache.explain_miss(key).front() << '\n';
    const mr::image pixels = mr::read_image(photo, {.channels = 1});
    std::vector<int> counts(bins);
    for (const std::uint8_t level : pixels.values()) ++counts[level * bins / 256];
    return counts;
  });
  for (const int count : histogram) std::cout << "  " << count;
  std::cout << '\n';
}

// The cache cannot see into a function, so its key speaks for it. Edit one, and raise the version.
mr::preprocessing_step trim_border(std::size_t margin) {
  return {mr::cache_key{"trim border", 1}.add("margin", margin), [margin](mr::canvas& picture) {
            const auto [width, height] = picture.size();
            picture.crop({margin, margin, width - 2 * margin, height - 2 * margin});
          }};
}

int main() {
  const auto folder = std::filesystem::temp_directory_path() /
                      ("tutorial-cache-" + std::to_string(std::random_device{}()));
  const mr::content_cache cache{{.folder = folder, .max_bytes = 100'000'000}};

  for (const std::size_t bins : {4U, 4U, 8U}) {
    print_histogram(cache, "examples/data/everyday/cat.jpg", bins);
  }

  const mr::image_folder photos{"examples/data"};
  for (const std::size_t margin : {4U, 4U, 8U}) {
    const mr::prepared_dataset data = mr::prepare(
        photos, {.resize = mr::resize::exact(64), .steps = {trim_border(margin)}}, cache);
    std::cout << "margin " << margin << ": decoded " << data.report().decoded << '\n';
    for (const std::string& change : data.report().changes) {
      std::cout << "  because " << change << '\n';
    }
  }
  std::filesystem::remove_all(folder);
}
