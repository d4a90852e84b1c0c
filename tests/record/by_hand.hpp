// Builds .mill files as docs/format.md words it, with none of the library's own code.
#ifndef MILLRACE_TESTS_RECORD_BY_HAND_HPP
#define MILLRACE_TESTS_RECORD_BY_HAND_HPP

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "millrace/core/detail/xxh3.hpp"
#include "millrace/core/hash.hpp"

namespace test::by_hand {

inline std::string little_endian(std::uint64_t value, int bytes) {
  std::string result;
  for (int i = 0; i < bytes; ++i) result += static_cast<char>(value >> (8 * i));
  return result;
}

inline std::string u32(std::uint64_t value) { return little_endian(value, 4); }
inline std::string u64(std::uint64_t value) { return little_endian(value, 8); }
inline std::string str(const std::string& text) { return u64(text.size()) + text; }
inline std::string pad(const std::string& text) { return text + std::string(-text.size() % 16, 0); }

inline std::string sum(const std::string& bytes) {
  const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
  return u64(value.high64) + u64(value.low64);
}

struct section {
  std::string name;
  std::uint64_t flags;
  std::string bytes;
  std::uint64_t hole = 0;  ///< Zeros before `bytes`, which are left out of the result.
};

struct mill_file {
  std::uint64_t version = 1;
  std::uint64_t count = 0;
  std::vector<section> sections{{"records", 1, ""},
                                {"index", 1, ""},
                                {"fields", 1, u64(1) + str("blob") + u64(3)},
                                {"classes", 1, u64(0)},
                                {"metadata", 1, u64(0)}};

  section& operator[](const std::string& name) {
    return *std::ranges::find(sections, name, &section::name);
  }

  void add(const std::string& record) {
    section& records = (*this)["records"];
    const std::string place = u64(records.hole + records.bytes.size()) + u64(record.size());
    (*this)["index"].bytes += place + sum(u64(count++) + place + sum(record));
    records.bytes += record;
  }

  std::string bytes() {
    std::string body;
    std::string table;
    std::uint64_t end = 64;
    for (const section& each : sections) {
      const std::uint64_t size = each.hole + each.bytes.size();
      table += pad(each.name).substr(0, 8) + u64(each.flags) + u64(end) + u64(size) +
               (each.name == "records" ? std::string(16, 0) : sum(each.bytes));
      body += each.bytes;
      end += size;
    }
    std::string checksums;
    for (const char* name : {"index", "fields", "classes", "metadata"}) {
      checksums += sum((*this)[name].bytes);
    }
    const std::string start = "\x89MILL\r\n\x1a" + u32(version) + u32(sections.size()) +
                              u64(end + table.size()) + u64(count) + sum(checksums);
    return start + sum(start + table) + body + table;
  }
};

}  // namespace test::by_hand

#endif  // MILLRACE_TESTS_RECORD_BY_HAND_HPP
