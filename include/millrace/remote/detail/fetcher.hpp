// Brings ranges of remote files into RAM, from the cache or the server, on threads of its own.
#ifndef MILLRACE_REMOTE_DETAIL_FETCHER_HPP
#define MILLRACE_REMOTE_DETAIL_FETCHER_HPP

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <utility>

#include "millrace/cache/content_cache.hpp"
#include "millrace/record/detail/read_interrupt.hpp"
#include "millrace/remote/detail/block_files.hpp"
#include "millrace/remote/detail/buffer_pool.hpp"
#include "millrace/remote/detail/extent_table.hpp"
#include "millrace/remote/detail/http_file.hpp"
#include "millrace/remote/detail/io_threads.hpp"

namespace millrace::inline v1::detail {

/// Only its own threads touch the network or the cache, and never under its lock. So callers just
/// wait, and can stop waiting at any time.
class fetcher {
 public:
  using shared_file = std::shared_ptr<const http_file>;

  fetcher(const remote_options& options, std::optional<any_cache> cache, std::stop_token stop)
      : cache_{std::move(cache)},
        stop_{std::move(stop)},
        buffers_{options.memory / 2},
        extents_{options.memory},
        threads_{options.connections} {}

  void identify(const std::shared_ptr<http_file>& file) {
    const auto work = std::make_shared<std::packaged_task<void(const std::stop_token&)>>(
        [file](const std::stop_token& stop) { file->identify(stop); });
    std::future<void> outcome = work->get_future();
    threads_.post([work](const std::stop_token& stop) { (*work)(stop); },
                  io_threads::priority::first);
    while (outcome.wait_for(poll_interval) != std::future_status::ready) poll();
    outcome.get();
  }

  void announce(const shared_file& file, std::uint64_t offset, std::uint64_t length) {
    const std::scoped_lock lock{mutex_};
    for (const std::uint64_t end = offset + length; offset < end;) {
      const auto [part, is_new] = extents_.at(file->version(), file->size(), offset, end);
      if (is_new) post_load(file, part, io_threads::priority::in_turn);
      if (part->age) extents_.keep(*part);
      part->unread += static_cast<std::int64_t>(std::min(end, part->end()) - offset);
      offset = part->end();
    }
  }

  void read(const shared_file& file, std::uint64_t offset, std::span<std::byte> into) {
    while (!into.empty()) {
      std::unique_lock lock{mutex_};
      const std::shared_ptr<extent> part =
          extents_.at(file->version(), file->size(), offset, offset + into.size()).first;
      if (part->now == extent::state::queued) {
        post_load(file, part, io_threads::priority::first);
        part->now = extent::state::urgent;
      }
      while (!loaded_.wait_for(lock, poll_interval,
                               [&] { return part->now == extent::state::ended; })) {
        lock.unlock();
        poll();
        lock.lock();
      }
      if (part->failure) std::rethrow_exception(part->failure);
      const std::size_t count = std::min(into.size(), part->end() - offset);
      extents_.count_read(*part, count);
      lock.unlock();
      std::memcpy(into.data(), part->bytes.get() + (offset - part->offset), count);
      offset += count;
      into = into.subspan(count);
    }
  }

  /// The next read of any of these bytes asks the server.
  void forget(const http_file& file, std::uint64_t offset, std::uint64_t length) {
    if (cache_) blocks_of(file).forget(offset, length);
    const std::scoped_lock lock{mutex_};
    extents_.drop(file.version(), offset, offset + length);
  }

  [[nodiscard]] std::uint64_t cached_bytes(const http_file& file) const {
    return cache_ ? blocks_of(file).count(file.size()) : 0;
  }

 private:
  void poll() const {
    throw_if_stopped(stop_, "fetching");
    read_interrupt::poll();
  }

  [[nodiscard]] block_files blocks_of(const http_file& file) const {
    return {store_of(*cache_), file.version()};
  }

  /// An extent may be posted twice, to move it to the front. The first task to run loads it.
  void post_load(const shared_file& file, const std::shared_ptr<extent>& part,
                 io_threads::priority when) {
    const auto task = [this, file, unloaded = std::weak_ptr{part}](const std::stop_token& stop) {
      if (const std::shared_ptr<extent> wanted = unloaded.lock()) load(*file, *wanted, stop);
    };
    threads_.post(task, when);
  }

  void load(const http_file& file, extent& part, const std::stop_token& stop) noexcept {
    std::unique_lock lock{mutex_};
    if (part.now >= extent::state::loading) return;
    part.now = extent::state::loading;
    lock.unlock();
    try {
      part.bytes = buffers_.take(part.length);
      fill(file, part.offset, {part.bytes.get(), part.length}, stop);
      lock.lock();
      extents_.keep(part);
    } catch (...) {
      if (!lock) lock.lock();
      part.failure = std::current_exception();
      extents_.drop(part);  // Only those who wait now get the failure. Later reads try again.
    }
    part.now = extent::state::ended;
    lock.unlock();
    loaded_.notify_all();
  }

  void fill(const http_file& file, std::uint64_t offset, std::span<std::byte> bytes,
            const std::stop_token& stop) const {
    if (!cache_) return file.fetch(offset, bytes, stop);
    const block_files blocks = blocks_of(file);
    const auto lacks_some = [&] {
      const std::span<std::byte> absent = blocks.load(offset, bytes);
      if (absent.empty()) return false;
      offset += static_cast<std::uint64_t>(absent.data() - bytes.data());
      bytes = absent;
      return true;
    };
    if (!lacks_some()) return;
    // Another process may be fetching the same range.
    work_claim claim = store_of(*cache_).claim(hash(bytes_of_value(file.version()), ~offset));
    claim.take(stop);
    if (!lacks_some()) return;
    file.fetch(offset, bytes, stop);
    blocks.keep(offset, bytes);
  }

  std::optional<any_cache> cache_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::condition_variable loaded_;
  buffer_pool buffers_;
  extent_table extents_;
  io_threads threads_;  // Last, so that they end first.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_FETCHER_HPP
