// What the benchmarks of records share: files of opaque records, and using every byte of one.
#ifndef MILLRACE_BENCH_RECORDS_BLOBS_HPP
#define MILLRACE_BENCH_RECORDS_BLOBS_HPP

#include <filesystem>
#include <fstream>
#include <millrace/core/random.hpp>
#include <millrace/record.hpp>
#include <string>
#include <vector>

namespace bench {

namespace mr = millrace;
namespace fs = std::filesystem;

/// Calls `take(number, bytes)` with `count` records of noise, which no disk can compress.
template <class Take>
void make_blobs(std::size_t count, std::size_t bytes, const Take& take) {
  mr::random_stream random{bytes};
  std::vector<std::uint64_t> words(bytes / 8 + 1);
  for (std::size_t number = 0; number < count; ++number) {
    for (std::uint64_t& word : words) word = random.next();
    take(number, std::as_bytes(std::span{words}).first(bytes));
  }
}

inline void write_blobs(const fs::path& path, std::size_t count, std::size_t bytes) {
  mr::record_writer writer{path, {.fields = {mr::field::bytes("blob")}}};
  make_blobs(count, bytes, [&](std::size_t, auto blob) { writer.add({blob}); });
  writer.finish();
}

/// A sum over every byte, cheap enough to leave the memory as the limit.
[[gnu::noinline]] inline std::uint64_t touch(std::span<const std::byte> bytes) {
  const auto word = [&](std::size_t at) {
    return mr::detail::load_unaligned<std::uint64_t>(bytes.data() + at);
  };
  std::uint64_t sum = 0;
  std::size_t at = 0;
  for (; at + 32 <= bytes.size(); at += 32) {
    sum += (word(at) + word(at + 8)) + (word(at + 16) + word(at + 24));
  }
  for (; at < bytes.size(); ++at) sum += std::to_integer<std::uint64_t>(bytes[at]);
  return sum;
}

/// The number after `key` in one of the files under /proc/self.
inline double process_figure(const std::string& file, const std::string& key) {
  std::ifstream lines{"/proc/self/" + file};
  for (std::string word; lines >> word && word != key;) {
  }
  double figure = 0;
  lines >> figure;
  return figure;
}

}  // namespace bench

#endif  // MILLRACE_BENCH_RECORDS_BLOBS_HPP
