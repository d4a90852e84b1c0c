// An epoch of an evicted file whose identical copy is in RAM, beside an epoch of that copy.
#include <cstdio>
#include <millrace/formats.hpp>
#include <millrace/load/order.hpp>

#include "millrace/core/os/atomic_file.hpp"
#include "records/blobs.hpp"
#include "support/measure.hpp"

using namespace bench;

namespace {

constexpr std::size_t turns = 5;
constexpr std::uint32_t record_bytes = 100'000;
constexpr std::uint32_t records = 4000;

/// The same records in MNIST's format, which like .beton stores no digest.
void write_idx(const fs::path& path) {
  mr::detail::atomic_file output{path};
  output.append(mr::detail::bytes_of_value(std::array{
      __builtin_bswap32(0x0802), __builtin_bswap32(records), __builtin_bswap32(record_bytes)}));
  make_blobs(records, record_bytes, [&](std::size_t, auto blob) { output.append(blob); });
  output.publish();
}

struct epoch_cost {
  series seconds = series(turns);
  double most_disk_bytes = 0;

  /// Opening counts, since that is where a copy is chosen.
  void measure(std::size_t turn, const fs::path& path, const mr::open_options& options) {
    const double before = process_figure("io", "read_bytes:");
    seconds[turn] = seconds_of([&] {
      const mr::dataset data = mr::open_dataset(path, options);
      const auto order = mr::shuffled{}.arrange({data.size()});
      mr::read_buffer buffer;
      for (std::size_t i = 0; i < order.size(); ++i) {
        keep(touch(data.read(order[i], buffer)[0].bytes()));
      }
    });
    most_disk_bytes = std::max(most_disk_bytes, process_figure("io", "read_bytes:") - before);
  }
};

void compare(const char* format, const fs::path& a) {
  const fs::path b = a.native() + ".copy";
  fs::copy_file(a, b);

  epoch_cost warm, alone, first, served, vouched;
  for (std::size_t turn = 0; turn < turns; ++turn) {
    // A new cache, which has seen only A. Nothing changes these files once they are written, so
    // their stamps need no time to settle.
    const mr::content_cache cache{{.folder = a.native() + ".cache" + std::to_string(turn)},
                                  mr::stat_then_hash{.settle_time = {}}};
    mr::warm(a);
    epoch_cost{}.measure(turn, a, {.cache = cache});

    const auto measure_b = [&](epoch_cost& cost, const mr::open_options& options) {
      if (mr::evict(b).share() > 0.001) throw std::runtime_error{"the file cannot be evicted"};
      cost.measure(turn, b, options);
    };
    measure_b(alone, {});
    measure_b(first, {.cache = cache});
    warm.measure(turn, a, {});
    measure_b(served, {.cache = cache});
    measure_b(vouched, {.same_as = {a}});
  }

  const auto print = [&](const char* what, const epoch_cost& cost) {
    std::printf("%-6s %-22s %-26s %-24s %.3f%%\n", format, what,
                spread(cost.seconds * 1e3, 1).c_str(),
                spread(cost.seconds / warm.seconds, 2, "x").c_str(),
                100 * cost.most_disk_bytes / static_cast<double>(fs::file_size(b)));
  };
  print("A", warm);
  print("B, no cache", alone);
  print("B, cache, first time", first);
  print("B, cache", served);
  print("B, same_as A", vouched);
  fs::remove(a);
  fs::remove(b);
}

}  // namespace

int main(int argc, char** argv) {
  const fs::path folder = argc > 1 ? argv[1] : ".";
  std::printf("Opening and a shuffled epoch of %u MB: A is in RAM, its copy B is evicted\n",
              records * record_bytes / 1'000'000);
  std::printf("One thread; median and range of %zu turns\n%-29s %-26s %-24s %s\n", turns, "", "ms",
              "of A", "most read from disk");
  write_blobs(folder / "a.mill", records, record_bytes);
  compare(".mill", folder / "a.mill");
  write_idx(folder / "a.idx");
  compare("IDX", folder / "a.idx");
}
