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
constexpr std::size_t turns = 7;

std::string gigabytes_per_second(std::size_t bytes, const bench::series& seconds) {
  return bench::spread(static_cast<double>(bytes) / 1e9 / seconds, 1);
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

constexpr const char* size_row = "%11s %8s  %-23s %-23s %-22s %s\n";

void compare_at(std::size_t bytes, std::byte* to, const std::byte* from) {
  const std::size_t calls = std::max<std::size_t>(1, 2'000'000 / (bytes + 256));
  std::vector<std::string> names;
  std::vector<std::function<void()>> contenders;
  const auto enter = [&](const std::string& name, const auto& copy) {
    names.push_back(name);
    contenders.emplace_back([=] { repeat(copy, calls, to, from, bytes); });
  };
  enter("millrace", [](auto... range) { mr::copy(range...); });
  enter("memcpy", [](auto... range) { std::memcpy(range...); });
  if (bytes >= 800'000) {
    for (std::size_t count = 1; count <= mr::available_cores(); ++count) {
      if (count > 2 && count < mr::available_cores() && !std::has_single_bit(count)) continue;
      const mr::thread_pool threads{count};
      const mr::copier streams{{.parallel_from = count > 1 ? 0 : never}, mr::streaming{}, threads};
      const std::string on = ", threads: " + std::to_string(count);
      if (count > 1) enter("memcpy" + on, [=](auto... range) { split_memcpy(threads, range...); });
      enter("streaming stores" + on, [=](auto... range) { streams.copy(range...); });
    }
  }
  const std::size_t timings = bytes > 50'000'000 ? 2 : bytes > 1'000'000 ? 15 : 200;
  const auto seconds = bench::take_turns(contenders, turns, timings);
  const auto rate = [&](std::size_t i) { return gigabytes_per_second(bytes * calls, seconds[i]); };
  const bench::series best_other = bench::least(std::span{seconds}.subspan(1));
  std::printf(size_row, std::to_string(bytes).c_str(), std::to_string(timings).c_str(),
              rate(0).c_str(), rate(1).c_str(),
              bench::spread(seconds[1] / seconds[0], 2, "x").c_str(),
              bench::spread(best_other / seconds[0], 2, "x").c_str());
  for (std::size_t i = 2; i < names.size(); ++i) {
    std::printf("%44s  %s\n", names[i].c_str(), rate(i).c_str());
  }
}

void compare_sizes(std::size_t smallest) {
  // From 80,000 to 80,000,000 bytes is 20 thousand to 20 million floats.
  const std::vector<std::size_t> sizes{64,        128,        256,        512,        4096,
                                       32'768,    80'000,     800'000,    2'400'000,  4'000'000,
                                       8'000'000, 16'000'000, 24'000'000, 80'000'000, 800'000'000};
  const std::vector<std::byte> from(sizes.back(), std::byte{1});
  std::vector<std::byte> to(sizes.back());
  std::printf(
      "Copy into touched memory, GB/s, %s. Median and range of %zu turns, each the best of\n"
      "several timings. The best other is the fastest in each turn.\n",
      std::string{to_string(mr::active_isa())}.c_str(), turns);
  std::printf(size_row, "bytes", "best of", "millrace", "memcpy", "to memcpy", "to the best other");
  for (const std::size_t bytes : sizes) {
    if (bytes >= smallest) compare_at(bytes, to.data(), from.data());
  }
  std::printf("Where the best rates agree, the memory bus is full and nothing is left to gain.\n");
}

/// memcpy's time over millrace's, in each turn.
bench::series gain_at(std::size_t bytes, std::byte* to, const std::byte* from) {
  const std::size_t calls = std::max<std::size_t>(1, 500'000 / (bytes + 256));
  const auto seconds = bench::take_turns(
      {[=] { repeat([](auto... range) { mr::copy(range...); }, calls, to, from, bytes); },
       [=] { repeat([](auto... range) { std::memcpy(range...); }, calls, to, from, bytes); }},
      turns,
      bytes > 10'000'000  ? 2
      : bytes > 1'000'000 ? 4
                          : 20);
  return seconds[1] / seconds[0];
}

void compare_alignments() {
  constexpr std::size_t page = 4096;
  // Every pair of these: equal, a few bytes apart either way, a line apart, and across a page's
  // end.
  constexpr std::array<std::size_t, 7> offsets{0, 3, 5, 16, 64, 2049, 4090};
  const std::vector<std::size_t> sizes{
      1,      8,       24,        48,        100,       128,       256,        4096,
      80'000, 800'000, 2'200'000, 3'000'000, 4'300'000, 8'000'000, 17'000'000, 80'000'000};
  std::vector<std::byte> memory(2 * sizes.back() + 6 * page, std::byte{1});
  const auto page_after = [](std::byte* place) {
    return place + page - reinterpret_cast<std::uintptr_t>(place) % page;
  };
  const std::byte* const from = page_after(memory.data());
  std::byte* const to = page_after(memory.data() + sizes.back() + 2 * page);
  std::printf("memcpy's time over millrace's, for %zu pairs of offsets in a page\n",
              offsets.size() * offsets.size());
  constexpr const char* row = "%11s  %-24s %-24s %s\n";
  std::printf(row, "bytes", "over all pairs", "the worst pair's turns",
              "its source and destination");
  for (const std::size_t bytes : sizes) {
    std::vector<bench::series> gains;
    for (const std::size_t source : offsets) {
      for (const std::size_t destination : offsets)
        gains.push_back(gain_at(bytes, to + destination, from + source));
    }
    bench::series medians(gains.size());
    std::transform(gains.begin(), gains.end(), std::begin(medians), bench::median);
    const auto worst = static_cast<std::size_t>(
        std::min_element(std::begin(medians), std::end(medians)) - std::begin(medians));
    const std::string pair = std::to_string(offsets[worst / offsets.size()]) + ", " +
                             std::to_string(offsets[worst % offsets.size()]);
    std::printf(row, std::to_string(bytes).c_str(), bench::spread(medians, 2, "x").c_str(),
                bench::spread(gains[worst], 2, "x").c_str(), pair.c_str());
  }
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
  constexpr std::size_t calls = 5;
  const std::string numpy =
      numpy_command + " " + std::to_string(source.size()) + " " + std::to_string(calls);
  std::vector<bench::series> seconds(names.size(), bench::series(turns));
  for (std::size_t turn = 0; turn < turns; ++turn) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      seconds[i][turn] = bench::best_seconds(contenders[i], calls);
    }
    seconds.back()[turn] = seconds_from(numpy);
  }
  std::printf("Median and range of %zu turns, each the best of %zu calls\n", turns, calls);
  std::printf("%-30s %-21s %s\n", "80 MB into new memory, freed", "GB/s", "clone is");
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::isinf(seconds[i].max())) {
      std::printf("%-30s absent\n", names[i]);
    } else {
      std::printf("%-30s %-21s %s\n", names[i], gigabytes_per_second(bytes, seconds[i]).c_str(),
                  bench::spread(seconds[i] / seconds[0], 2, "x").c_str());
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == "clone") {
    compare_clones(words[1]);
  } else if (words.size() == 1 && words[0] == "alignments") {
    compare_alignments();
  } else if (!words.empty() && words[0] == "sizes") {
    compare_sizes(words.size() > 1 ? std::stoul(words[1]) : 0);
  } else {
    std::fputs("usage: bench_copy sizes [SMALLEST] | alignments | clone NUMPY_COMMAND\n", stderr);
    return 2;
  }
}
