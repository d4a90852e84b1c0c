// What opening a file costs, however many records and bytes it has.
#include <cstdio>

#include "records/blobs.hpp"
#include "support/measure.hpp"

using namespace bench;

namespace {

constexpr std::size_t turns = 9;
constexpr std::size_t calls = 25;

void measure(const fs::path& path, std::size_t count, std::size_t bytes) {
  write_blobs(path, count, bytes);
  const double writer_peak = process_figure("status", "VmHWM:");
  const series warm = take_turns({[&] { keep(mr::record_reader{path}); }}, turns, calls).front();

  mr::evict(path);
  const double disk_before = process_figure("io", "read_bytes:");
  const double memory_before = process_figure("status", "VmRSS:");
  const mr::record_reader data{path};
  const double disk = process_figure("io", "read_bytes:") - disk_before;
  const double memory = process_figure("status", "VmRSS:") - memory_before;

  mr::read_buffer buffer;
  keep(data.read(count - 1, buffer));  // Throws unless its checksum is right.
  std::printf("%10zu %10.0f  %-22s %15.0f %14.0f %17.0f\n", count,
              static_cast<double>(data.stored_bytes()) / 1e6, spread(warm * 1e6, 1).c_str(),
              disk / 1024, memory, writer_peak * 1024 / 1e6);
}

}  // namespace

int main(int argc, char** argv) {
  const fs::path path = fs::path{argc > 1 ? argv[1] : "."} / "opened.mill";
  std::printf("Opening a mapped file; median and range of %zu turns, each the best of %zu calls\n",
              turns, calls);
  std::printf("%10s %10s  %-22s %15s %14s %17s\n", "records", "file, MB", "warm, us",
              "cold read, KiB", "memory, KiB", "writer's peak, MB");
  measure(path, 4'500, 1'000'000);  // In order of the writer's peak, which never falls.
  measure(path, 1'000'000, 16);
  measure(path, 10'000'000, 16);
}
