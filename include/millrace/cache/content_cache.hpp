// Results of any computation, kept on disk under a key made from its inputs.
#ifndef MILLRACE_CACHE_CONTENT_CACHE_HPP
#define MILLRACE_CACHE_CONTENT_CACHE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "millrace/cache/detail/value.hpp"
#include "millrace/cache/key.hpp"
#include "millrace/cache/options.hpp"
#include "millrace/cache/policies.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/policy.hpp"
#include "millrace/core/progress.hpp"

namespace millrace::inline v1 {

namespace detail {

class cache_store;

}  // namespace detail

/// A `content_cache` with any policies: what a function that uses a cache takes. It is a handle,
/// cheap to copy. Many threads and processes may share a folder. A damaged entry is a miss.
class any_cache {
 public:
  /// The value kept under `key`, or else the one that `compute()` returns, which is then kept: a
  /// trivially copyable value with no pointers, or a vector or string of those. Others who want the
  /// same key meanwhile wait for it. If one of the key's files changes meanwhile, it starts again.
  template <std::invocable Compute>
  auto get_or_compute(const cache_key& key, Compute&& compute,
                      const std::stop_token& stop = {}) const {
    using result = std::remove_cvref_t<std::invoke_result_t<Compute>>;
    static_assert(detail::cached_value<result>,
                  "millrace::get_or_compute: the result must be trivially copyable, or a vector or "
                  "string of such values; for anything else use get_or_compute_file");
    if constexpr (detail::cached_value<result>) {
      std::optional<result> made;
      const auto make = [&] { return std::as_bytes(detail::elements_of(made.emplace(compute()))); };
      auto kept = find_or_keep(key, make, stop);
      if (kept) return *detail::value_from<result>(std::move(kept), key.name());
      return *std::move(made);
    }
  }

  /// The same for a whole file, which `write` must create at the path that it is given. Open the
  /// result soon, and only for reading: it may be evicted later, which does not affect a reader.
  std::filesystem::path get_or_compute_file(
      const cache_key& key, const std::function<void(const std::filesystem::path&)>& write,
      const std::stop_token& stop = {}) const;

  template <detail::cached_value Value = std::vector<std::byte>>
  [[nodiscard]] std::optional<Value> find(const cache_key& key) const {
    return detail::value_from<Value>(find_bytes(key), key.name());
  }

  [[nodiscard]] std::optional<std::filesystem::path> find_file(
      const cache_key& key, const std::stop_token& stop = {}) const;

  /// Keeps `value` under `key`, in place of any other.
  template <class Value>
    requires(detail::plain_value<Value> || detail::plain_sequence<Value>) &&
            (!std::is_array_v<Value>)
  void put(const cache_key& key, const Value& value) const {
    put_bytes(key, std::as_bytes(detail::elements_of(value)));
  }

  /// Why `key` would miss: how it differs from the last computed key of its name, a line a part.
  [[nodiscard]] std::vector<std::string> explain_miss(const cache_key& key) const;

  /// The digest of a file's bytes. The file is read unless the Freshness policy trusts a memory.
  [[nodiscard]] digest digest_of(const std::filesystem::path& path,
                                 const progress_callback& progress = {},
                                 const std::stop_token& stop = {}) const;

  [[nodiscard]] std::filesystem::path folder() const;
  [[nodiscard]] std::vector<cache_entry> entries() const;
  [[nodiscard]] std::uint64_t max_bytes() const;

  /// Sets the limit for all users of the folder who give none of their own.
  void save_max_bytes(std::uint64_t limit) const;

  /// Evicts down to `limit` bytes. Adding an entry does so for `max_bytes()`, sparing that entry.
  void trim(std::uint64_t limit) const;

  /// Deletes every entry, whatever the Eviction policy.
  void clear() const;

  /// For the library's own use.
  friend const detail::cache_store& store_of(const any_cache& cache) noexcept {
    return *cache.store_;
  }

 protected:
  any_cache(const cache_options& options, detail::cache_policies policies);

 private:
  using kept_bytes = std::optional<std::vector<std::byte>>;

  /// The bytes under `key`. If there are none, it keeps those that `compute` returns.
  kept_bytes find_or_keep(const cache_key& key,
                          detail::function_ref<std::span<const std::byte>()> compute,
                          const std::stop_token& stop) const;

  [[nodiscard]] kept_bytes find_bytes(const cache_key& key) const;

  void put_bytes(const cache_key& key, std::span<const std::byte> bytes) const;

  std::shared_ptr<const detail::cache_store> store_;
};

/// `content_cache cache;` is the user's default cache. See `any_cache` for what it does.
template <freshness Freshness = stat_then_hash, eviction Eviction = least_recently_used>
class content_cache : public any_cache {
 public:
  using freshness_type = Freshness;
  using eviction_type = Eviction;

  content_cache() : content_cache{cache_options{}} {}

  /// `policies` are a Freshness and an Eviction, each optional, in any order.
  template <class... Policies>
  explicit content_cache(const cache_options& options, const Policies&... policies)
      : any_cache{options,
                  {detail::policy_among<Freshness>(policies...),
                   detail::policy_among<Eviction>(policies...)}} {
    static_assert(detail::policies_fit<Policies...>::template among<Freshness, Eviction>,
                  "millrace::content_cache: after the options come at most one freshness and one "
                  "eviction");
  }
};

template <class First, class... Rest>
content_cache(cache_options, First, Rest...) -> content_cache<
    detail::first_policy<detail::is_freshness, stat_then_hash, First, Rest...>,
    detail::first_policy<detail::is_eviction, least_recently_used, First, Rest...>>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_CACHE_CONTENT_CACHE_HPP
