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

#include "millrace/cache/file_digests.hpp"
#include "millrace/cache/key.hpp"
#include "millrace/cache/policies.hpp"
#include "millrace/cache/resolved_key.hpp"
#include "millrace/cache/sealed_file.hpp"
#include "millrace/cache/store.hpp"
#include "millrace/cache/value.hpp"
#include "millrace/core/policy.hpp"

namespace millrace::inline v1 {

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
      return look_up_or_make<result>(
          key, stop, [&](const auto& resolved) { return kept_value<result>(key, resolved); },
          [&](const auto& resolved, const auto& inputs_held) -> std::optional<result> {
            result value = compute();
            if (!inputs_held()) return std::nullopt;
            resolved.record();
            store_->put(resolved.bytes_entry(), std::as_bytes(detail::elements_of(value)));
            return value;
          });
    }
  }

  /// The same for a whole file, which `write` must create at the path that it is given. Open the
  /// result soon, and only for reading: it may be evicted later, which does not affect a reader.
  std::filesystem::path get_or_compute_file(
      const cache_key& key, const std::function<void(const std::filesystem::path&)>& write,
      const std::stop_token& stop = {}) const {
    return look_up_or_make<std::filesystem::path>(
        key, stop, [&](const auto& resolved) { return intact_file(resolved, stop); },
        [&](const auto& resolved, const auto& inputs_held) -> std::optional<std::filesystem::path> {
          const detail::draft_file draft{*store_, resolved.file_entry()};
          write(draft.path());
          if (!inputs_held()) return std::nullopt;
          resolved.record();
          draft.publish(stop);
          return store_->path_of(resolved.file_entry());
        });
  }

  template <detail::cached_value Value = std::vector<std::byte>>
  [[nodiscard]] std::optional<Value> find(const cache_key& key) const {
    return kept_value<Value>(key, {*store_, key});
  }

  [[nodiscard]] std::optional<std::filesystem::path> find_file(
      const cache_key& key, const std::stop_token& stop = {}) const {
    return intact_file({*store_, key, stop}, stop);
  }

  /// Keeps `value` under `key`, in place of any other.
  template <class Value>
    requires(detail::plain_value<Value> || detail::plain_sequence<Value>) &&
            (!std::is_array_v<Value>)
  void put(const cache_key& key, const Value& value) const {
    store_->put(detail::resolved_key{*store_, key}.bytes_entry(),
                std::as_bytes(detail::elements_of(value)));
  }

  /// Why `key` would miss: how it differs from the last computed key of its name, a line a part.
  [[nodiscard]] std::vector<std::string> explain_miss(const cache_key& key) const {
    return detail::resolved_key{*store_, key}.changes();
  }

  /// The digest of a file's bytes. The file is read unless the Freshness policy trusts a memory.
  [[nodiscard]] digest digest_of(const std::filesystem::path& path,
                                 const progress_callback& progress = {},
                                 const std::stop_token& stop = {}) const {
    return detail::digest_of(*store_, detail::file{path}, progress, stop);
  }

  [[nodiscard]] std::filesystem::path folder() const { return store_->path().parent_path(); }
  [[nodiscard]] std::vector<cache_entry> entries() const { return store_->entries(); }
  [[nodiscard]] std::uint64_t max_bytes() const { return store_->max_bytes(); }

  /// Sets the limit for all users of the folder who give none of their own.
  void save_max_bytes(std::uint64_t limit) const { store_->save_max_bytes(limit); }

  /// Evicts down to `limit` bytes. Adding an entry does so for `max_bytes()`, sparing that entry.
  void trim(std::uint64_t limit) const { store_->trim(limit, limit); }

  /// Deletes every entry, whatever the Eviction policy.
  void clear() const {
    store_->clear_litter();
    for (const cache_entry& entry : entries()) store_->remove(entry);
  }

  /// For the library's own use.
  friend const detail::cache_store& store_of(const any_cache& cache) noexcept {
    return *cache.store_;
  }

 protected:
  explicit any_cache(std::shared_ptr<const detail::cache_store> store) : store_{std::move(store)} {}

 private:
  template <class Value, class LookUp, class Make>
  Value look_up_or_make(const cache_key& key, const std::stop_token& stop, const LookUp& look_up,
                        const Make& make) const {
    std::filesystem::path changed;
    for (int tries = 0; tries < 3; ++tries) {
      const detail::resolved_key resolved{*store_, key, stop};
      if (std::optional<Value> found = look_up(resolved)) return std::move(*found);
      detail::work_claim claim = store_->claim(resolved.id());
      claim.take(stop);
      if (std::optional<Value> found = look_up(resolved)) return std::move(*found);
      const auto inputs_held = [&] { return (changed = resolved.changed_file(stop)).empty(); };
      if (std::optional<Value> made = make(resolved, inputs_held)) return std::move(*made);
    }
    detail::fail(errc::mismatch, changed.native(), " keeps changing while ", key.name(),
                 " is computed from it");
  }

  template <class Value>
  [[nodiscard]] std::optional<Value> kept_value(const cache_key& key,
                                                const detail::resolved_key& resolved) const {
    return detail::value_from<Value>(store_->read(resolved.bytes_entry()), key.name());
  }

  [[nodiscard]] std::optional<std::filesystem::path> intact_file(
      const detail::resolved_key& key, const std::stop_token& stop) const {
    const detail::entry_name name = key.file_entry();
    const std::filesystem::path path = store_->path_of(name);
    const bool intact = detail::is_intact(*store_, name.as(detail::entry_kind::seal), path, stop);
    return intact ? std::optional{path} : std::nullopt;
  }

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
      : any_cache{std::make_shared<detail::cache_store>(
            options, detail::policy_among<Freshness>(policies...),
            detail::policy_among<Eviction>(policies...))} {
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
