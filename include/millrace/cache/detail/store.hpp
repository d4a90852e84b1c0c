// A cache's folder under its policies and its size limit. All of a cache's handles share one.
#ifndef MILLRACE_CACHE_DETAIL_STORE_HPP
#define MILLRACE_CACHE_DETAIL_STORE_HPP

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/cache/options.hpp"
#include "millrace/cache/policies.hpp"
#include "millrace/core/os/sparse_file.hpp"
#include "millrace/core/url.hpp"

namespace millrace::inline v1::detail {

/// Empty for a user who has no home folder.
inline std::filesystem::path default_cache_folder() {
  // The XDG specification says to ignore a relative path.
  if (const char* base = std::getenv("XDG_CACHE_HOME"); base != nullptr && *base == '/') {
    return std::filesystem::path{base} / "millrace";
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') {
    return std::filesystem::path{home} / ".cache" / "millrace";
  }
  return {};
}

class cache_store : public cache_folder {
 public:
  cache_store(const cache_options& options, cache_policies policies)
      : cache_folder{options.folder.empty() ? default_cache_folder() : options.folder,
                     options.patience},
        max_bytes_{options.max_bytes},
        policies_{std::move(policies)} {
    check_is_local(options.folder, "the cache");
  }

  [[nodiscard]] bool trusts(std::chrono::nanoseconds age) const { return policies_.trusts(age); }

  [[nodiscard]] std::uint64_t max_bytes() const {
    if (max_bytes_) return *max_bytes_;
    constexpr std::uint64_t by_default = std::uint64_t{32} << 30U;
    std::vector<std::byte> saved;
    attempt([&] { saved = read_file(limit_path()); });
    return parse_number<std::uint64_t>(without_outer_space(characters_of(saved)))
        .value_or(by_default);
  }

  void save_max_bytes(std::uint64_t limit) const {
    const auto writing = begin_writing();
    write_file(limit_path(), bytes_of_text(concat(limit, "\n")));
  }

  /// A file and its seal are one entry.
  [[nodiscard]] std::vector<cache_entry> entries() const {
    std::map<digest, cache_entry> by_id;
    for (const entry_name& name : names()) {
      const std::optional<file_stamp> stamp = stamp_of(path_of(name));
      if (!stamp) continue;
      cache_entry& entry = by_id[name.id];
      entry.name = name.label;
      if (entry.path.empty() || name.kind != entry_kind::seal) entry.path = path_of(name);
      entry.bytes += name.kind == entry_kind::blocks ? allocated_bytes(path_of(name)) : stamp->size;
      entry.last_used = std::max(entry.last_used, time_of(stamp->modified));
    }
    std::vector<cache_entry> all;
    all.reserve(by_id.size());
    for (auto& [id, entry] : by_id) all.push_back(std::move(entry));
    return all;
  }

  void remove(const cache_entry& entry) const {
    const auto name = entry_name::parse(entry.path.filename().native());
    if (!name) return;
    for (const entry_name& part : {*name, name->as(entry_kind::seal)}) {
      std::error_code failure;
      std::filesystem::remove(path_of(part), failure);
      if (failure) fail_on_file("delete", path_of(part), failure.value());
    }
  }

  /// If the entries take more than `limit`, evicts down to `target`, but never the one at `spared`.
  /// Returns the bytes that remain.
  std::uint64_t trim(std::uint64_t limit, std::uint64_t target,
                     const std::filesystem::path& spared = {}) const {
    clear_litter();
    std::vector<cache_entry> candidates = entries();
    std::uint64_t total = 0;
    for (const cache_entry& entry : candidates) {
      // No amount of evicting would make room for that one, so the rest need not suffer for it.
      if (entry.path != spared || entry.bytes <= target) total += entry.bytes;
    }
    if (total <= limit) return total;
    std::erase_if(candidates, [&](const cache_entry& entry) { return entry.path == spared; });
    for (const cache_entry& victim : policies_.victims(candidates, total - target)) {
      remove(victim);
      total -= std::min(total, victim.bytes);
    }
    return total;
  }

  /// Keeps to the size limit after `bytes` were added, sparing the entry at `spared`.
  void account_for(std::uint64_t bytes, const std::filesystem::path& spared) const {
    if (bytes == 0) return;
    const std::uint64_t limit = max_bytes();
    const countdown after =
        count_down([&](countdown& left) { left.room -= static_cast<std::int64_t>(bytes); });
    if (after.limit == limit && after.room > 0) return;
    // Listing the folder is slow, so look again only after a step, and free a step at a time.
    const std::uint64_t step = limit / 16;
    attempt([&] {
      const std::uint64_t total = trim(limit, limit - step, spared);
      count_down([&](countdown& left) {
        left.limit = limit;
        left.room =
            static_cast<std::int64_t>(total <= limit ? std::min(limit - total, step) : step);
      });
    });
  }

  /// `write`, within the size limit.
  void put(const entry_name& name, std::span<const std::byte> bytes) const {
    write(name, bytes);
    account_for(bytes.size() + sizeof(digest), path_of(name));
  }

 private:
  static std::chrono::system_clock::time_point time_of(std::int64_t nanoseconds) {
    using clock = std::chrono::system_clock;
    return clock::time_point{
        std::chrono::duration_cast<clock::duration>(std::chrono::nanoseconds{nanoseconds})};
  }

  [[nodiscard]] std::filesystem::path limit_path() const { return path_of("max-bytes"); }

  std::optional<std::uint64_t> max_bytes_;
  cache_policies policies_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_STORE_HPP
