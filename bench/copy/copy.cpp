// millrace::copy beside memcpy and streaming stores, and clone beside malloc and NumPy.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <millrace/copy.hpp>
#include <string>

#include "support/measure.hpp"

namespace mr = millrace;

namespace {

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

double gigabytes_per_second(std::size_t bytes, double seconds) {
  return static_cast<double>(bytes) / seconds / 1e9;
}

/// memcpy with the range cut evenly among the threads.
void split_memcpy(const mr::thread_pool& threads, std::byte* to, const std::byte* from,
                  std::size_t bytes) {
  const std::size_t parts = threads.concurrency();
  threads.parallel_for(parts, [&](std::size_t part) {
    const std::size_t begin = bytes * part / parts;
    std::memcpy(to + begin, from + begin, bytes * (part + 1) / parts - begin);
  });
}

// Each contender gets a loop of its own at the same alignment: at 64 bytes, where a loop happens
// to lie matters as much as what it calls.
template <class Copy>
[[gnu::noinline, gnu::aligned(64)]] void repeat(const Copy& copy, std::size_t calls, std::byte* to,
                                                const std::byte* from, std::size_t bytes) {
  for (; calls > 0; --calls) {
    asm volatile("" : "+r"(bytes) : : "memory");  // The length is not known in advance.
    copy(to, from, bytes);
  }
}

void compare_at(std::size_t bytes, std::byte* to, const std::byte* from) {
  const std::size_t calls = std::max<std::size_t>(1, 2'000'000 / (bytes + 256));
  std::vector<std::function<void()>> contenders;
  const auto enter = [&](const auto& copy) {
    contenders.emplace_back([=] { repeat(copy, calls, to, from, bytes); });
  };
  enter([](auto... range) { mr::copy(range...); });
  enter([](auto... range) { std::memcpy(range...); });
  if (bytes >= 800'000) {
    for (std::size_t count = 1; count <= mr::available_cores(); ++count) {
      if (count > 2 && count < mr::available_cores() && !std::has_single_bit(count)) continue;
      const mr::thread_pool threads{count};
      const mr::copier streams{{.parallel_from = count > 1 ? 0 : never}, mr::streaming{}, threads};
      if (count > 1) enter([=](auto... range) { split_memcpy(threads, range...); });
      enter([=](auto... range) { streams.copy(range...); });
    }
  }
  const bool huge = bytes > 50'000'000;
  const int turns = huge ? 5 : bytes > 1'000'000 ? 20 : 300;
  const auto best = bench::best_seconds(contenders, turns, huge ? 2 : 5);
  std::printf("%11zu %9.2fx %8.2fx", bytes, best[1] / best[0],
              *std::min_element(best.begin() + 1, best.end()) / best[0]);
  for (const double seconds : best)
    std::printf(" %9.1f", gigabytes_per_second(bytes * calls, seconds));
  std::printf("\n");
}

void compare_sizes(std::size_t smallest) {
  // From 80,000 to 80,000,000 bytes is 20 thousand to 20 million floats.
  const std::vector<std::size_t> sizes{64,        128,        256,        512,        4096,
                                       32'768,    80'000,     800'000,    2'400'000,  4'000'000,
                                       8'000'000, 16'000'000, 24'000'000, 80'000'000, 800'000'000};
  const std::vector<std::byte> from(sizes.back(), std::byte{1});
  std::vector<std::byte> to(sizes.back());
  std::printf(
      "Copy into touched memory, GB/s, %s. Past memcpy, the columns are streaming stores\n"
      "on one thread, then memcpy and streaming stores on 2, 4... of %zu threads.\n",
      std::string{to_string(mr::active_isa())}.c_str(), mr::available_cores());
  std::printf("%11s %10s %9s %9s %9s\n", "bytes", "to memcpy", "to best", "millrace", "memcpy");
  for (const std::size_t bytes : sizes) {
    if (bytes >= smallest) compare_at(bytes, to.data(), from.data());
  }
  std::printf(
      "Where the best columns agree, the memory bus is full and nothing is left to gain.\n");
}

/// The seconds that `command` prints; infinite if it prints none.
double seconds_from(const std::string& command) {
  std::array<char, 64> line{};
  std::FILE* const output = ::popen(command.c_str(), "r");
  const bool printed = output != nullptr && std::fgets(line.data(), line.size(), output) != nullptr;
  if (output != nullptr) ::pclose(output);
  return printed ? std::stod(line.data()) : std::numeric_limits<double>::infinity();
}

void compare_clones(const std::string& numpy_command) {
  auto source = mr::tensor<float, 1>::from_shape({20'000'000});
  mr::fill(source, 1.0F);
  const std::size_t bytes = source.size() * sizeof(float);
  const auto into_malloc = [&](const auto& copy) {
    return [&source, bytes, copy] {
      void* const memory = std::malloc(bytes);
      copy(memory, source.data(), bytes);
      bench::keep(memory);
      std::free(memory);
    };
  };
  const std::vector<std::function<void()>> contenders{
      [&] { bench::keep(mr::clone(source)); },
      [&] {
        bench::keep(mr::clone(source, mr::copier{{}, mr::automatic{}, mr::serial{}}));
      },
      into_malloc([](auto... range) { mr::copy(range...); }),
      into_malloc([](auto... range) { std::memcpy(range...); })};
  const std::array names{"millrace::clone", "millrace::clone, one thread",
                         "malloc and millrace::copy", "malloc and memcpy", "numpy.copy"};
  std::vector<double> best(names.size(), std::numeric_limits<double>::infinity());
  for (int turn = 0; turn < 3; ++turn) {
    std::vector<double> seconds = bench::best_seconds(contenders, 1, 5);
    seconds.push_back(seconds_from(numpy_command + " " + std::to_string(source.size())));
    for (std::size_t i = 0; i < best.size(); ++i) best[i] = std::min(best[i], seconds[i]);
  }
  std::printf("%-30s %7s %12s\n", "80 MB into new memory, freed", "GB/s", "clone is");
  for (std::size_t i = 0; i < best.size(); ++i) {
    if (std::isinf(best[i])) {
      std::printf("%-30s %7s\n", names[i], "absent");
    } else {
      std::printf("%-30s %7.1f %11.2fx\n", names[i], gigabytes_per_second(bytes, best[i]),
                  best[i] / best[0]);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == "clone") {
    compare_clones(words[1]);
  } else if (!words.empty() && words[0] == "sizes") {
    compare_sizes(words.size() > 1 ? std::stoul(words[1]) : 0);
  } else {
    std::fputs("usage: bench_copy sizes [SMALLEST] | clone NUMPY_COMMAND\n", stderr);
    return 2;
  }
}
