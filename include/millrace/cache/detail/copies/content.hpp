// What a dataset's file holds, as a digest: claimed cheaply where the format allows, and proved.
#ifndef MILLRACE_CACHE_DETAIL_COPIES_CONTENT_HPP
#define MILLRACE_CACHE_DETAIL_COPIES_CONTENT_HPP

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <thread>

#include "millrace/cache/content_cache.hpp"
#include "millrace/cache/detail/file_digests.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/os/read_through.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/record/detail/mill/layout_reader.hpp"
#include "millrace/record/reader.hpp"
#include "millrace/record/streamed.hpp"

namespace millrace::inline v1::detail {

/// Observes `source`. A large file that was just written is first given two seconds to settle,
/// since otherwise the long read that follows could not be remembered.
inline observation observe_settled(const cache_store& store, const file& source) {
  using namespace std::chrono_literals;
  constexpr std::uint64_t worth_waiting = std::uint64_t{64} << 20U;
  const observation now = observation::of(source);
  if (now.stamp.size < worth_waiting || now.age < 0s || store.trusts(now.age) ||
      !store.trusts(2s)) {
    return now;
  }
  std::this_thread::sleep_for(2s - now.age);
  return observation::of(source);
}

/// The digest of a file's bytes, by a read that does not fill the page cache.
inline digest hash_through(const file& source, const copy_search_options& options) {
  const std::uint64_t size = source.size();
  hasher sum;
  std::uint64_t done = 0;
  read_through(source, [&](std::span<const std::byte> block) {
    throw_if_stopped(options.stop, "hashing");
    sum.update(block);
    done += block.size();
    if (options.progress) options.progress({"hashing bytes", done, size});
  });
  return sum.result();
}

/// `hash_through`, remembered in `cache` if there is one.
inline digest digest_of_large(const file& source, const std::optional<any_cache>& cache,
                              const copy_search_options& options) {
  if (!cache) return hash_through(source, options);
  return remembered_digest(store_of(*cache), source, observe_settled(store_of(*cache), source),
                           [&] { return hash_through(source, options); });
}

inline bool is_mill(const file& source) {
  std::array<std::byte, mill::magic.size()> start{};
  return mill::has_magic(std::span{start}.first(source.read_up_to(0, start)));
}

/// A .mill file's stored digest, which costs a few small reads, or any other file's hash.
inline digest claimed_content(const file& source, const any_cache& cache,
                              const copy_search_options& options) {
  if (!is_mill(source)) return digest_of_large(source, cache, options);
  return record_reader{source.path(), {}, streamed{}}.identity();
}

/// Whether all of `source` is sound and is what `claimed_content` calls `content`.
inline bool holds_content(const file& source, digest content, const std::optional<any_cache>& cache,
                          const copy_search_options& options) {
  if (!is_mill(source)) return digest_of_large(source, cache, options) == content;
  const record_reader records{source.path(), {}, streamed{std::size_t{32} << 20U}};
  return records.identity() == content &&
         verify(records, {options.progress, options.stop}, serial{}).ok();
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_COPIES_CONTENT_HPP
