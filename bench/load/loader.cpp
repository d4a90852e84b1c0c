// What `millrace load` cannot time: memcpy, and the loader's latency, memory and steadiness.
#include <cstring>
#include <iomanip>
#include <iostream>
#include <millrace/formats.hpp>
#include <millrace/load.hpp>
#include <numeric>
#include <thread>

#include "private_memory.hpp"
#include "support/measure.hpp"

namespace mr = millrace;

namespace {

constexpr std::size_t threads = 2;
constexpr std::size_t batch_size = 64;
constexpr std::size_t side = 224;

// The images a second that memcpy moves out of a set too large for the caches: into as many
// buffers as a loader has, or all at once, whichever is faster.
double memcpy_rate() {
  constexpr std::size_t images = 4096;
  constexpr std::size_t bytes = 3 * side * side;
  const std::vector<char, mr::aligned_allocator<char>> from(images * bytes, 1);
  auto to = from;
  const mr::thread_pool pool{threads};
  const auto by_image = [&] {
    pool.parallel_for(images, [&](std::size_t image) {
      std::memcpy(&to[image % (4 * batch_size) * bytes], &from[image * bytes], bytes);
    });
  };
  const auto at_once = [&] {
    const std::size_t part = from.size() / threads;
    pool.parallel_for(threads,
                      [&](std::size_t at) { std::memcpy(&to[at * part], &from[at * part], part); });
  };
  return images / bench::least(bench::take_turns({by_image, at_once}, 5)).min();
}

auto training_loader(const mr::any_source& data, std::uint64_t epochs) {
  return mr::loader{data,
                    mr::pipeline{mr::random_resized_crop{side}, mr::random_flip{}},
                    {.batch_size = batch_size, .epochs = epochs},

                    mr::thread_pool{threads}};
}

double seconds_per_batch(mr::epoch_range<std::uint8_t> epoch) {
  const double seconds = bench::seconds_of([&] {
    for (const auto& batch : epoch) bench::keep(batch);
  });
  return seconds / static_cast<double>(epoch.batches());
}

double seconds_to_first_batch(const std::filesystem::path& path) {
  std::optional<mr::epoch_range<std::uint8_t>> opened;  // Outlives the timing, to close untimed.
  return bench::seconds_of([&] {
    opened = training_loader(mr::open_dataset(path), 1).epoch(0);
    opened->next();
  });
}

// A sleep stands for a step on a GPU.
double waiting_share(const mr::any_source& data, std::chrono::duration<double> step) {
  const auto fed = training_loader(data, 3);
  for (std::uint64_t epoch = 0; epoch < 3; ++epoch) {
    for ([[maybe_unused]] const auto& batch : fed.epoch(epoch)) std::this_thread::sleep_for(step);
  }
  return fed.times().waiting_share();
}

void report_behaviour(const std::filesystem::path& path) {
  constexpr std::size_t turns = 3;
  mr::warm(path);
  const mr::any_source data = mr::open_dataset(path);
  bench::series first(turns), usual(turns), waiting(turns);
  for (std::size_t turn = 0; turn < turns; ++turn) {
    first[turn] = seconds_to_first_batch(path);
    usual[turn] = seconds_per_batch(training_loader(data, 1).epoch(0));
    waiting[turn] = waiting_share(data, std::chrono::duration<double>{1.25 * usual[turn]});
  }
  std::cout << "Median and range of " << turns << " turns\n"
            << "First batch, from opening the file: " << bench::spread(first * 1e3, 1, " ms")
            << ", where a batch takes " << bench::spread(usual * 1e3, 1, " ms")
            << "; at most 50 more\n"
            << "A consumer 1.25x slower than the loader waits "
            << bench::spread(waiting * 100.0, 2, "%") << " of three epochs; at most 1%\n";

  std::vector<std::size_t> some(std::min(data.size(), 4 * batch_size));
  std::iota(some.begin(), some.end(), std::size_t{0});
  const auto repeated = training_loader(mr::subset{data, some}, 51);
  std::cout << std::fixed << std::setprecision(1) << "Private memory in MiB, after epoch";
  for (std::uint64_t epoch = 1; epoch <= 50; ++epoch) {
    seconds_per_batch(repeated.epoch(epoch));
    if (epoch % 10 == 0 || epoch == 2)
      std::cout << "  " << epoch << ": " << bench::private_mebibytes();
  }
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bench_loader memcpy|DATA\n";
    return 2;
  }
  if (std::string_view{argv[1]} == "memcpy") {
    std::cout << memcpy_rate() << '\n';
  } else {
    report_behaviour(argv[1]);
  }
}
