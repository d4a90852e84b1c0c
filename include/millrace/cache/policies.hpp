// The policies of a content cache: when to believe a file's stamp, and what to delete.
#ifndef MILLRACE_CACHE_POLICIES_HPP
#define MILLRACE_CACHE_POLICIES_HPP

#include <chrono>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

namespace millrace::inline v1 {

/// Decides whether a file whose device, inode, size, mtime and ctime are as they were when it was
/// hashed may go unread. `trusts(age)` is told how long ago the file had last changed, back then.
template <class Freshness>
concept freshness = std::copy_constructible<Freshness> &&
                    requires(const Freshness& policy, std::chrono::nanoseconds age) {
                      { policy.trusts(age) } -> std::convertible_to<bool>;
                    };

/// Reads a file again only if its stamp has changed, or was too young to show a further change.
struct stat_then_hash {
  /// A write within one tick of the file system's clock leaves the stamp alone. FAT's tick is 2 s.
  std::chrono::nanoseconds settle_time = std::chrono::seconds{2};

  [[nodiscard]] bool trusts(std::chrono::nanoseconds age) const noexcept {
    return age >= settle_time;
  }
};

/// Reads every file every time, the cache's own too: for file systems whose stamps mean nothing.
struct always_hash {
  [[nodiscard]] static bool trusts(std::chrono::nanoseconds /*age*/) noexcept { return false; }
};

/// One thing that a cache holds.
struct cache_entry {
  std::string name;  ///< Of the computation that made it.
  std::filesystem::path path;
  std::uint64_t bytes = 0;
  std::chrono::system_clock::time_point last_used;
};

/// `victims(entries, excess)` returns those of `entries` to delete from a cache that is `excess`
/// bytes too large.
template <class Eviction>
concept eviction =
    std::copy_constructible<Eviction> &&
    requires(const Eviction& policy, std::vector<cache_entry> entries, std::uint64_t excess) {
      { policy.victims(entries, excess) } -> std::convertible_to<std::vector<cache_entry>>;
    };

struct least_recently_used {
  [[nodiscard]] static std::vector<cache_entry> victims(std::vector<cache_entry> entries,
                                                        std::uint64_t excess);
};

/// Ignores the size limit.
struct keep_all {
  [[nodiscard]] static std::vector<cache_entry> victims(const std::vector<cache_entry>& /*entries*/,
                                                        std::uint64_t /*excess*/) {
    return {};
  }
};

namespace detail {

template <class Policy>
struct is_freshness : std::bool_constant<freshness<Policy>> {};

template <class Policy>
struct is_eviction : std::bool_constant<eviction<Policy>> {};

/// A Freshness and an Eviction as run-time values.
struct cache_policies {
  template <class Freshness, class Eviction>
  cache_policies(Freshness freshness, Eviction eviction)
      : trusts{[freshness](std::chrono::nanoseconds age) { return freshness.trusts(age); }},
        victims{[eviction](const std::vector<cache_entry>& entries, std::uint64_t excess) {
          return eviction.victims(entries, excess);
        }} {}

  std::function<bool(std::chrono::nanoseconds)> trusts;
  std::function<std::vector<cache_entry>(const std::vector<cache_entry>&, std::uint64_t)> victims;
};

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CACHE_POLICIES_HPP
