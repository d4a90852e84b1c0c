// Digests of files, remembered by their stamps so that an unchanged file is read only once.
#ifndef MILLRACE_CACHE_DETAIL_FILE_DIGESTS_HPP
#define MILLRACE_CACHE_DETAIL_FILE_DIGESTS_HPP

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

#include "millrace/cache/detail/store.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/progress.hpp"

namespace millrace::inline v1::detail {

/// A file's stamp just before it is read, and how long it had then been unchanged.
struct observation {
  file_stamp stamp;
  std::chrono::nanoseconds age{};

  static observation of(const file& source) {
    const std::int64_t now =
        std::chrono::nanoseconds{std::chrono::system_clock::now().time_since_epoch()}.count();
    const file_stamp stamp = source.stamp();
    // An mtime far ahead comes from a camera's wrong clock, and any write would change it.
    constexpr std::int64_t minute = 60'000'000'000;
    const std::int64_t modified = stamp.modified > now + minute ? 0 : stamp.modified;
    const std::int64_t latest = std::max({modified, stamp.changed, std::int64_t{0}});
    return {stamp, std::chrono::nanoseconds{now - latest}};
  }
};

inline digest hash_file(const file& source, const progress_callback& report = {},
                        const std::stop_token& stop = {}) {
  const std::uint64_t size = source.size();
  std::vector<std::byte> block(std::min<std::uint64_t>(size + 1, 256U << 10U));
  hasher sum;
  std::uint64_t done = 0;
  while (const std::size_t count = source.read_up_to(done, block)) {
    throw_if_stopped(stop, "hashing");
    sum.update(std::span{block}.first(count));
    done += count;
    if (report) report({"hashing", done, size});
  }
  return sum.result();
}

/// The remembered digests of a group of files, kept as one entry. `recall` and `remember` are safe
/// from many threads.
class digest_table {
 public:
  /// The table that belongs to a file, or to a folder for the files in it, wherever it is moved.
  digest_table(const cache_store& store, const file_stamp& owner)
      : store_{&store}, name_{"digests", identity_of(owner)}, rows_{load()} {}

  /// The digest of a file with this stamp, if one was saved and the Freshness policy trusts it.
  [[nodiscard]] std::optional<digest> recall(const file_stamp& stamp) const {
    const auto found = std::ranges::lower_bound(rows_, position_of(stamp), {}, &row::position);
    if (found == rows_.end() || found->fingerprint != fingerprint_of(stamp) ||
        !store_->trusts(std::chrono::nanoseconds{found->age})) {
      return std::nullopt;
    }
    return found->content;
  }

  /// Notes the digest of what was read from `source` since `before`, unless it changed meanwhile.
  void remember(const file& source, const observation& before, digest content) {
    if (!store_->trusts(before.age) || source.stamp() != before.stamp) return;
    const std::scoped_lock lock{mutex_};
    news_.push_back(
        {position_of(before.stamp), fingerprint_of(before.stamp), before.age.count(), content});
  }

  /// Adds what was noted to the cache, if it can be written, and ends the table's use.
  void save() { store_->account_for(write_back(), store_->path_of(name_)); }

  /// `save`, leaving the caller to account for the bytes that it returns.
  std::uint64_t write_back() {
    rows_ = std::vector<row>{};
    if (news_.empty()) return 0;
    attempt([&] {
      work_claim claim = store_->claim(name_.id);
      claim.take({});
      const std::vector<row> saved = load();  // Another process may have added some.
      news_.insert(news_.end(), saved.begin(), saved.end());
      std::ranges::stable_sort(news_, {}, &row::position);
      const auto same_file = [](const row& a, const row& b) { return a.position == b.position; };
      news_.erase(std::unique(news_.begin(), news_.end(), same_file), news_.end());
      store_->write(name_, std::as_bytes(std::span{news_}));
    });
    return std::exchange(news_, {}).size() * sizeof(row);
  }

 private:
  struct row {
    std::uint64_t position;
    std::uint64_t fingerprint;
    std::int64_t age;
    digest content;
  };

  static digest identity_of(const file_stamp& stamp) noexcept {
    return hash(bytes_of_value(std::array{stamp.device, stamp.inode}));
  }
  // In inode order, since neighbours in a folder tend to be neighbours there too.
  static std::uint64_t position_of(const file_stamp& stamp) noexcept {
    return stamp.inode ^ (stamp.device << 40U);
  }
  static std::uint64_t fingerprint_of(const file_stamp& stamp) noexcept {
    return hash(bytes_of_value(stamp)).low;
  }

  [[nodiscard]] std::vector<row> load() const {
    const auto bytes = store_->read(name_);
    std::vector<row> rows(bytes ? bytes->size() / sizeof(row) : 0);
    if (!rows.empty()) {
      std::memcpy(static_cast<void*>(rows.data()), bytes->data(), rows.size() * sizeof(row));
    }
    return rows;
  }

  const cache_store* store_;
  entry_name name_;
  std::vector<row> rows_;
  std::mutex mutex_;
  std::vector<row> news_;
};

/// The digest that `store` remembers for `source` as it was `before`, or else that from `read`.
inline digest remembered_digest(const cache_store& store, const file& source,
                                const observation& before, function_ref<digest()> read) {
  digest_table table{store, before.stamp};
  if (const std::optional<digest> known = table.recall(before.stamp)) return *known;
  const digest content = read();
  table.remember(source, before, content);
  table.save();
  return content;
}

inline digest digest_of(const cache_store& store, const file& source,
                        const progress_callback& report = {}, const std::stop_token& stop = {}) {
  return remembered_digest(store, source, observation::of(source),
                           [&] { return hash_file(source, report, stop); });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_FILE_DIGESTS_HPP
