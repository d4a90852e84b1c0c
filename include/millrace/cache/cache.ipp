// The definitions behind cache.hpp.
#ifndef MILLRACE_CACHE_CACHE_IPP
#define MILLRACE_CACHE_CACHE_IPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "millrace/cache/content_cache.hpp"
#include "millrace/cache/copies.hpp"
#include "millrace/cache/detail/copies/candidates.hpp"
#include "millrace/cache/detail/copies/known.hpp"
#include "millrace/cache/detail/look_up.hpp"
#include "millrace/core/detail/build_mode.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE std::vector<cache_entry> least_recently_used::victims(
    std::vector<cache_entry> entries, std::uint64_t excess) {
  std::ranges::sort(entries, {}, &cache_entry::last_used);
  std::size_t count = 0;
  for (std::uint64_t freed = 0; freed < excess && count < entries.size(); ++count) {
    freed += entries[count].bytes;
  }
  entries.resize(count);
  return entries;
}

MILLRACE_INLINE cache_key::cache_key(std::string name, int version) : name_{std::move(name)} {
  settings_["(version)"] = detail::setting_text(version);
}

MILLRACE_INLINE cache_key& cache_key::add_file(const std::string& name,
                                               std::filesystem::path path) & {
  settings_.erase(name);
  files_[name] = std::move(path);
  return *this;
}

MILLRACE_INLINE cache_key& cache_key::set(const std::string& name, std::string text) {
  files_.erase(name);
  settings_[name] = std::move(text);
  return *this;
}

MILLRACE_INLINE any_cache::any_cache(const cache_options& options, detail::cache_policies policies)
    : store_{std::make_shared<detail::cache_store>(options, std::move(policies))} {}

MILLRACE_INLINE std::filesystem::path any_cache::get_or_compute_file(
    const cache_key& key, const std::function<void(const std::filesystem::path&)>& write,
    const std::stop_token& stop) const {
  std::optional<std::filesystem::path> path;
  const auto look_up = [&](const detail::resolved_key& resolved) {
    path = detail::intact_file(*store_, resolved, stop);
    return path.has_value();
  };
  const auto make = [&](const detail::resolved_key& resolved, detail::input_check inputs_held) {
    const detail::draft_file draft{*store_, resolved.file_entry()};
    write(draft.path());
    if (!inputs_held()) return false;
    resolved.record();
    draft.publish(stop);
    path = store_->path_of(resolved.file_entry());
    return true;
  };
  detail::look_up_or_make(*store_, key, stop, look_up, make);
  return *path;
}

MILLRACE_INLINE std::optional<std::filesystem::path> any_cache::find_file(
    const cache_key& key, const std::stop_token& stop) const {
  return detail::intact_file(*store_, {*store_, key, stop}, stop);
}

MILLRACE_INLINE std::vector<std::string> any_cache::explain_miss(const cache_key& key) const {
  return detail::resolved_key{*store_, key}.changes();
}

MILLRACE_INLINE digest any_cache::digest_of(const std::filesystem::path& path,
                                            const progress_callback& progress,
                                            const std::stop_token& stop) const {
  return detail::digest_of(*store_, detail::file{path}, progress, stop);
}

MILLRACE_INLINE std::filesystem::path any_cache::folder() const {
  return store_->path().parent_path();
}

MILLRACE_INLINE std::vector<cache_entry> any_cache::entries() const { return store_->entries(); }

MILLRACE_INLINE std::uint64_t any_cache::max_bytes() const { return store_->max_bytes(); }

MILLRACE_INLINE void any_cache::save_max_bytes(std::uint64_t limit) const {
  store_->save_max_bytes(limit);
}

MILLRACE_INLINE void any_cache::trim(std::uint64_t limit) const { store_->trim(limit, limit); }

MILLRACE_INLINE void any_cache::clear() const {
  store_->clear_litter();
  for (const cache_entry& entry : entries()) store_->remove(entry);
  store_->remove_pack_index();
}

MILLRACE_INLINE any_cache::kept_bytes any_cache::find_or_keep(
    const cache_key& key, detail::function_ref<std::span<const std::byte>()> compute,
    const std::stop_token& stop) const {
  kept_bytes found;
  const auto look_up = [&](const detail::resolved_key& resolved) {
    found = store_->read(resolved.bytes_entry());
    return found.has_value();
  };
  const auto make = [&](const detail::resolved_key& resolved, detail::input_check inputs_held) {
    const std::span<const std::byte> bytes = compute();
    if (!inputs_held()) return false;
    resolved.record();
    detail::attempt([&] { store_->put(resolved.bytes_entry(), bytes); });
    return true;
  };
  detail::look_up_or_make(*store_, key, stop, look_up, make);
  return found;
}

MILLRACE_INLINE any_cache::kept_bytes any_cache::find_bytes(const cache_key& key) const {
  return store_->read(detail::resolved_key{*store_, key}.bytes_entry());
}

MILLRACE_INLINE void any_cache::put_bytes(const cache_key& key,
                                          std::span<const std::byte> bytes) const {
  store_->put(detail::resolved_key{*store_, key}.bytes_entry(), bytes);
}

MILLRACE_INLINE std::filesystem::path warmest_copy(const std::filesystem::path& path,
                                                   const any_cache& cache,
                                                   const copy_search_options& options) {
  const detail::file named{path};
  const detail::file_stamp stamp = named.stamp();
  const digest content = detail::claimed_content(named, cache, options);
  detail::known_copies known{cache, content};
  known.add(path, stamp);

  std::filesystem::path chosen = path;
  std::uint64_t absent = detail::absent_bytes(named);
  if (const auto staged = cache.find_file(detail::staged_key(named, content), options.stop)) {
    for (const auto& copy : detail::warm_enough({*staged}, 2 * absent)) {
      std::tie(absent, chosen) = copy;
    }
  }
  // A copy may be on a slower disk, so being a little warmer is not enough.
  for (const auto& [unused, copy] : detail::warm_enough(known.others(stamp), absent / 2)) {
    if (absent == 0 || !known.prove(copy, options)) continue;
    chosen = copy;
    break;
  }
  known.save();
  return chosen;
}

MILLRACE_INLINE std::filesystem::path staged_copy(const std::filesystem::path& path,
                                                  const any_cache& cache,
                                                  const copy_search_options& options) {
  const detail::file named{path};
  detail::check_fits_cache(path, named.size(), cache);
  const digest content = detail::claimed_content(named, cache, options);
  const auto write = [&](const std::filesystem::path& target) {
    detail::copy_through(named, target, options);
    if (!detail::holds_content(detail::file{target}, content, std::nullopt, options)) {
      detail::fail(errc::corrupt, "cannot stage ", path.native(),
                   ": it is damaged, or changed while it was copied");
    }
  };
  return cache.get_or_compute_file(detail::staged_key(named, content), write, options.stop);
}

MILLRACE_INLINE std::filesystem::path vouched_copy(const std::filesystem::path& path,
                                                   const std::filesystem::path& copy) {
  const detail::file named{path};
  const detail::file other{copy};
  const bool named_is_warmer = detail::absent_bytes(named) < detail::absent_bytes(other) / 2;
  detail::advise_exact_reads(named);
  detail::check_samples_agree(named, other);
  return named_is_warmer ? path : copy;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CACHE_CACHE_IPP
