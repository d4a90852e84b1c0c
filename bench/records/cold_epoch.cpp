// A windowed epoch from the disk, beside a plain sequential read of the same file.
#include <cstdio>
#include <millrace/load/windowed.hpp>
#include <set>

#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/os/file.hpp"
#include "records/blobs.hpp"
#include "support/measure.hpp"

using namespace bench;

namespace {

constexpr std::size_t turns = 5;
constexpr std::size_t budget = 100'000'000;
constexpr std::size_t record_bytes = 100'000;
constexpr std::size_t records = 10 * budget / record_bytes;

void read_sequentially(const fs::path& path) {
  const mr::detail::file opened{path};
  std::vector<std::byte> block(std::size_t{1} << 20U);
  for (std::uint64_t at = 0; opened.read_up_to(at, block) != 0;) at += block.size();
}

/// As the loader does it: each window is announced while the one before it is read.
template <mr::storage Storage>
void read_windowed(const fs::path& path, const Storage& storage, std::uint64_t epoch,
                   const mr::thread_pool& threads) {
  const mr::record_reader data{path, {}, storage};
  const auto order = mr::windowed{}.arrange({data.size(), 0, epoch, data.stored_bytes()});
  const auto window_at = [&](std::size_t first) {
    std::vector<std::size_t> indices;
    for (std::size_t i = first; i < std::min(first + order.window(), order.size()); ++i) {
      indices.push_back(order[i]);
    }
    return indices;
  };
  const auto announce = [&](std::size_t first) {
    std::vector<std::size_t> indices = window_at(first);
    std::ranges::sort(indices);
    data.prefetch(indices);
  };
  std::vector<mr::read_buffer> buffers(threads.concurrency());
  announce(0);
  for (std::size_t first = 0; first < order.size(); first += order.window()) {
    const std::vector<std::size_t> indices = window_at(first);
    mr::detail::for_each_index(
        threads, 1 + indices.size(), [&](std::size_t task, std::size_t worker) {
          if (task == 0) return announce(first + order.window());
          keep(touch(data.read(indices[task - 1], buffers[worker])[0].bytes()));
        });
  }
}

struct contender {
  std::string name;
  std::function<void(std::uint64_t)> read;
  series seconds = series(turns);
  double most_disk_bytes = 0;

  void take_turn(const fs::path& path, std::uint64_t turn) {
    if (mr::evict(path).share() > 0.001) throw std::runtime_error{"the file cannot be evicted"};
    const double before = process_figure("io", "read_bytes:");
    seconds[turn] = seconds_of([&] { read(turn); });
    most_disk_bytes = std::max(most_disk_bytes, process_figure("io", "read_bytes:") - before);
  }
};

}  // namespace

int main(int argc, char** argv) {
  const fs::path path = fs::path{argc > 1 ? argv[1] : "."} / "cold.mill";
  write_blobs(path, records, record_bytes);
  const auto bytes = static_cast<double>(fs::file_size(path));

  // Before the file is ever mapped, since mapped pages count towards the peak.
  mr::evict(path);
  read_windowed(path, mr::streamed{budget}, 0, {});
  const double peak = process_figure("status", "VmHWM:") * 1024;

  std::vector<contender> contenders{
      {"sequential read", [&](std::uint64_t) { read_sequentially(path); }}};
  for (const std::size_t count : std::set<std::size_t>{1, mr::available_cores()}) {
    const mr::thread_pool threads{count};
    const std::string on = ", threads: " + std::to_string(count);
    contenders.push_back({"windowed, mapped" + on, [=](std::uint64_t turn) {
                            read_windowed(path, mr::mapped{}, turn, threads);
                          }});
    contenders.push_back({"windowed, streamed" + on, [=](std::uint64_t turn) {
                            read_windowed(path, mr::streamed{budget}, turn, threads);
                          }});
  }
  for (std::uint64_t turn = 0; turn < turns; ++turn) {
    for (contender& each : contenders) each.take_turn(path, turn);
  }

  std::printf("A cold epoch of %.0f MB in 100 KB records, checked; median and range of %zu turns\n",
              bytes / 1e6, turns);
  std::printf("%-32s %-22s %-19s %s\n", "", "MB/s", "of sequential", "most read, of the file");
  for (const contender& each : contenders) {
    std::printf("%-32s %-22s %-19s %.3fx\n", each.name.c_str(),
                spread(bytes / 1e6 / each.seconds, 0).c_str(),
                spread(100.0 * contenders[0].seconds / each.seconds, 0, "%").c_str(),
                each.most_disk_bytes / bytes);
  }
  std::printf("Peak memory of the process, streamed with a budget of %zu MB: %.0f MB\n",
              budget / 1'000'000, peak / 1e6);
}
