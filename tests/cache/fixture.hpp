// A cache in a scratch folder, and computations that count their calls.
#ifndef MILLRACE_TESTS_CACHE_FIXTURE_HPP
#define MILLRACE_TESTS_CACHE_FIXTURE_HPP

#include <atomic>
#include <string>
#include <vector>

#include "millrace/cache/content_cache.hpp"
#include "millrace/cache/detail/entry_name.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "support/test.hpp"

struct cache_fixture {
  using lines = std::vector<std::string>;

  static std::vector<std::byte> bytes(std::string_view text) {
    const auto view = mr::detail::bytes_of_text(text);
    return {view.begin(), view.end()};
  }

  /// What the cache gives for `key`, where a miss computes `value`.
  std::string get(const mr::cache_key& key, const std::string& value = "value") {
    const auto found = cache.get_or_compute(key, [&] { return ++computed, bytes(value); });
    return {reinterpret_cast<const char*>(found.data()), found.size()};
  }

  fs::path get_file(const mr::cache_key& key, const std::string& value = "value") {
    return cache.get_or_compute_file(key, [&](const fs::path& path) {
      ++computed;
      test::write(path, value);
    });
  }

  [[nodiscard]] fs::path own_folder() const { return cache.folder() / mr::detail::cache_subfolder; }

  [[nodiscard]] fs::path path_of(std::string_view name) const {
    for (const mr::cache_entry& entry : cache.entries()) {
      if (entry.name == name) return entry.path;
    }
    return {};
  }

  [[nodiscard]] std::uint64_t total_bytes() const {
    std::uint64_t total = 0;
    for (const mr::cache_entry& entry : cache.entries()) total += entry.bytes;
    return total;
  }

  [[nodiscard]] int litter() const {
    int count = 0;
    for (const auto& entry : fs::directory_iterator{own_folder()}) {
      count += entry.path().filename().native().starts_with(mr::detail::temporary_prefix) ? 1 : 0;
    }
    return count;
  }

  test::scratch_folder folder;
  mr::any_cache cache = mr::content_cache{{.folder = folder / "cache"}};
  std::atomic<int> computed = 0;
};

#endif  // MILLRACE_TESTS_CACHE_FIXTURE_HPP
