// How far the loader scales with threads. Sleeps stand for work, so that few cores can show it.
#include <ctime>
#include <iomanip>
#include <iostream>
#include <millrace/formats.hpp>
#include <millrace/load.hpp>
#include <thread>

#include "support/measure.hpp"

namespace mr = millrace;
using namespace std::chrono_literals;

namespace {

constexpr std::size_t turns = 3;
constexpr std::size_t many_threads = 64;

/// Records that hold only a label, each of which takes `delay` to read.
struct labels {
  std::size_t count = 0;
  std::chrono::microseconds delay{};
  mr::schema described{{mr::field::integer("label")}};

  [[nodiscard]] std::size_t size() const { return count; }
  [[nodiscard]] const mr::schema& schema() const { return described; }
  [[nodiscard]] mr::digest identity() const { return {count, 0}; }
  mr::record_view read(std::size_t index, mr::read_buffer& buffer) const {
    std::this_thread::sleep_for(delay);
    const auto values = buffer.start(1);
    values[0] = index;
    return {described, values};
  }
};

/// A Storage whose every read takes 20 ms, and which makes nothing of announcements.
struct distant {
  struct file {
    [[nodiscard]] std::uint64_t size() const { return mapped.size(); }
    std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                    mr::read_buffer& buffer) const {
      std::this_thread::sleep_for(20ms);
      return mapped.read(offset, length, buffer);
    }
    static void prefetch(std::uint64_t /*offset*/, std::size_t /*length*/) {}

    decltype(mr::mapped::open({})) mapped;
  };

  static file open(const std::filesystem::path& path) { return {mr::mapped::open(path)}; }
};

mr::any_source distant_labels(std::size_t count) {
  const auto path = std::filesystem::temp_directory_path() / "millrace-bench-scaling.mill";
  const labels data{count};
  mr::record_writer writer{path, data.schema()};
  mr::read_buffer buffer;
  for (std::size_t index = 0; index < count; ++index) writer.add(data.read(index, buffer));
  writer.finish();
  const mr::record_reader opened{path, {}, distant{}};
  std::filesystem::remove(path);
  return opened;
}

template <class Pipeline = mr::pipeline<>>
double seconds_per_sample(const mr::any_source& data, std::size_t batch_size, std::size_t threads,
                          const Pipeline& steps = {}) {
  const mr::loader loader{data, steps, {.batch_size = batch_size}, mr::thread_pool{threads}};
  const double seconds = bench::seconds_of([&] {
    for (const auto& batch : loader.epoch(0)) bench::keep(batch);
  });
  return seconds / static_cast<double>(data.size());
}

/// One thread loads `few`, and many threads load `many`, which are records of the same kind.
void report_speedups(std::string_view work, const mr::any_source& few, const mr::any_source& many) {
  std::cout << work << ", " << many_threads << " threads over one; at least 45x\n";
  for (const std::size_t batch_size : {1U, 8U, 32U, 64U, 256U}) {
    bench::series speedup(turns);
    for (double& turn : speedup) {
      turn = seconds_per_sample(few, batch_size, 1) /
             seconds_per_sample(many, batch_size, many_threads);
    }
    std::cout << "  batches of " << std::setw(3) << batch_size << ": "
              << bench::spread(speedup, 1, "x") << std::endl;
  }
}

/// With no work in a sample, all of the CPU's time is the loader's own: ordering, announcing,
/// locking, waking threads and handing over batches. Calling all of that serial gives a bound.
void report_serial_share(const std::filesystem::path& path) {
  constexpr std::size_t cores = 96;
  mr::warm(path);
  const mr::any_source photos = mr::open_dataset(path);
  const mr::pipeline steps{mr::random_resized_crop{224}, mr::random_flip{}};
  const labels empty{1'000'000};
  bench::series work(turns);
  for (double& seconds : work) seconds = seconds_per_sample(photos, 64, 1, steps);
  std::cout << "A photo takes " << bench::spread(work * 1e6, 0, " us") << " on one thread\n";
  for (const std::size_t batch_size : {64U, 256U}) {
    bench::series own(turns);
    for (double& seconds : own) {
      const std::clock_t start = std::clock();
      seconds_per_sample(empty, batch_size, cores);
      seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC /
                static_cast<double>(empty.size());
    }
    const bench::series share = own / work;
    std::cout << "  batches of " << batch_size << ", " << cores
              << " threads: the loader's own time is " << bench::spread(own * 1e6, 2, " us")
              << " a sample, a serial share of at most " << bench::spread(share * 100.0, 2, "%")
              << "; Amdahl's law gives " << cores << " cores "
              << bench::spread(1.0 / (share + (1.0 - share) / double{cores}), 0, "x") << std::endl;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view wanted = argc > 1 ? argv[1] : "";
  if (wanted == "sleep") {
    report_speedups("With each sample's work replaced by a 1 ms sleep", labels{512, 1ms},
                    labels{65536, 1ms});
  } else if (wanted == "latency") {
    report_speedups("With 20 ms a read of a .mill file", distant_labels(16), distant_labels(4096));
  } else if (wanted == "serial" && argc == 3) {
    report_serial_share(argv[2]);
  } else {
    std::cerr << "usage: bench_scaling sleep|latency|serial DATA\n";
    return 2;
  }
}
