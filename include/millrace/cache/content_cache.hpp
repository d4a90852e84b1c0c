// Results of any computation, kept on disk under a key made from its inputs.
#ifndef MILLRACE_CACHE_CONTENT_CACHE_HPP
#define MILLRACE_CACHE_CONTENT_CACHE_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "millrace/cache/file_digests.hpp"
#include "millrace/cache/key.hpp"
#include "millrace/cache/policies.hpp"
#include "millrace/cache/resolved_key.hpp"
#include "millrace/cache/sealed_file.hpp"
#include "millrace/cache/store.hpp"

namespace millrace::inline v1 {

/// A `content_cache` with any policies: what a function that uses a cache takes. It is a handle,
/// cheap to copy. Many threads and processes may share a folder. A damaged entry is a miss.
class any_cache {
 public:
  using bytes = std::vector<std::byte>;

  /// The bytes kept under `key`, or else those that `compute` returns, which are then kept.
  /// Others who want the same key meanwhile wait for them. If one of the key's files changes
  /// during `compute`, it starts again.
  bytes get_or_compute(const cache_key& key, const std::function<bytes()>& compute,
                       const std::stop_token& stop = {}) const {
    return look_up_or_make<bytes>(
        key, stop, [&](const auto& resolved) { return store_->read(resolved.bytes_entry()); },
        [&](const auto& resolved, const auto& inputs_held) -> std::optional<bytes> {
          bytes value = compute();
          if (!inputs_held()) return std::nullopt;
          resolved.record();
          store_->put(resolved.bytes_entry(), value);
          return value;
        });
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

  [[nodiscard]] std::optional<bytes> find(const cache_key& key) const {
    return store_->read(detail::resolved_key{*store_, key}.bytes_entry());
  }

  [[nodiscard]] std::optional<std::filesystem::path> find_file(
      const cache_key& key, const std::stop_token& stop = {}) const {
    return intact_file({*store_, key, stop}, stop);
  }

  /// Keeps `value` under `key`, in place of any other.
  void put(const cache_key& key, std::span<const std::byte> value) const {
    store_->put(detail::resolved_key{*store_, key}.bytes_entry(), value);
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

  /// `digest_of`, if it is known without reading the file.
  [[nodiscard]] std::optional<digest> remembered_digest(const std::filesystem::path& path) const {
    const std::optional<detail::file_stamp> stamp = detail::stamp_of(path);
    return stamp ? detail::digest_table{*store_, *stamp}.recall(*stamp) : std::nullopt;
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
template <freshness_policy Freshness = stat_then_hash,
          eviction_policy Eviction = least_recently_used>
class content_cache : public any_cache {
 public:
  using freshness_type = Freshness;
  using eviction_type = Eviction;

  content_cache() : content_cache{cache_options{}} {}
  explicit content_cache(const cache_options& options, Freshness freshness = {},
                         Eviction eviction = {})
      : any_cache{std::make_shared<detail::cache_store>(options, std::move(freshness),
                                                        std::move(eviction))} {}
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CACHE_CONTENT_CACHE_HPP
