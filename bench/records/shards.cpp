// What opening very many small WebDataset shards costs, with a cache and with none.
#include <cstdio>
#include <cstdlib>
#include <millrace/cache.hpp>
#include <millrace/formats.hpp>
#include <numeric>

#include "records/blobs.hpp"
#include "support/measure.hpp"

using namespace bench;

namespace {

constexpr std::size_t turns = 5;
constexpr std::size_t samples_in_a_shard = 8;
constexpr std::size_t block = 512;

/// A ustar member that fills one block, or less.
std::string member(const std::string& name, const std::string& contents) {
  std::string bytes(2 * block, '\0');
  name.copy(bytes.data(), name.size());
  std::snprintf(&bytes[124], 12, "%011zo", contents.size());
  bytes.replace(148, 9, "        0");
  bytes.replace(257, 5, "ustar");
  std::snprintf(&bytes[148], 7, "%06o", std::accumulate(bytes.data(), &bytes[block], 0U));
  return bytes.replace(block, contents.size(), contents);
}

std::vector<fs::path> write_shards(const fs::path& folder, std::size_t count) {
  fs::create_directories(folder);
  std::vector<fs::path> paths;
  for (std::size_t shard = 0; shard < count; ++shard) {
    std::ofstream file{paths.emplace_back(folder / (std::to_string(shard) + ".tar"))};
    for (std::size_t i = 0; i < samples_in_a_shard; ++i) {
      const std::string key = std::to_string(shard * samples_in_a_shard + i);
      file << member(key + ".cls", std::to_string(i)) << member(key + ".txt", key);
    }
    file << std::string(2 * block, '\0');
  }
  return paths;
}

void measure(const fs::path& folder, std::size_t count) {
  const std::vector<fs::path> paths = write_shards(folder / "shards", count);
  const auto open = [&](const mr::open_options& options) {
    if (mr::open_dataset(paths, options).size() != count * samples_in_a_shard) std::abort();
  };
  std::size_t caches = 0;
  const auto open_with = [&](std::size_t cache) {
    open({.cache = mr::content_cache{{.folder = folder / std::to_string(cache)}}});
  };
  const std::vector<series> seconds = take_turns(
      {[&] { open({}); }, [&] { open_with(++caches); }, [&] { open_with(caches); }}, turns);
  std::printf("%8zu  %-24s %-24s %s\n", count,
              spread(seconds[0] * (1e6 / static_cast<double>(count)), 1).c_str(),
              spread(seconds[1] / seconds[0], 2, "x").c_str(),
              spread(seconds[2] / seconds[0], 2, "x").c_str());
  fs::remove_all(folder);
}

}  // namespace

int main(int argc, char** argv) {
  const fs::path folder = fs::path{argc > 1 ? argv[1] : "."} / "many-shards";
  std::printf("Opening shards of %zu samples; median and range of %zu turns\n", samples_in_a_shard,
              turns);
  std::printf("%8s  %-24s %-24s %s\n", "shards", "no cache, us a shard", "new cache, over that",
              "used cache, over that");
  measure(folder, 1'000);
  measure(folder, 10'000);
}
