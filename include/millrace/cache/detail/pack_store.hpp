// Millions of small values in a cache, many to a file.
#ifndef MILLRACE_CACHE_DETAIL_PACK_STORE_HPP
#define MILLRACE_CACHE_DETAIL_PACK_STORE_HPP

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "millrace/cache/detail/pack_index.hpp"
#include "millrace/cache/detail/store.hpp"
#include "millrace/core/os/unique_number.hpp"

namespace millrace::inline v1::detail {

/// The values of one family of computations, by key. `find`, `read` and `add` are safe from many
/// threads, between calls of the others.
class pack_store {
 public:
  struct location {
    pack_row row;
    std::uint64_t pack;
  };

  pack_store(const cache_store& store, std::string label, digest family)
      : store_{&store}, label_{std::move(label)}, family_{family.low}, index_{store} {}

  /// Learns of the packs that anyone has published since the last call.
  void refresh() {
    index_.refresh();
    for (const std::uint64_t pack : std::exchange(published_, {})) load(pack);
  }

  /// The result lasts as long as the store.
  [[nodiscard]] const location* find(digest key) const {
    const location* where = find_loaded(key);
    return where != nullptr ? where : find_newest(key);
  }

  /// Reads a value, or returns false if it has been evicted or damaged.
  [[nodiscard]] bool read(const location& where, std::vector<std::byte>& value) {
    value.resize(where.row.size);
    if (attempt([&] { open(where.pack)->read(where.row.offset, value); }) &&
        hash(value).low == where.row.checksum) {
      return true;
    }
    const location* repair = find_newest(where.row.key);
    return repair != &where && read(*repair, value);
  }

  /// The value can be found after `publish` and `refresh`.
  void add(digest key, std::uint64_t note, std::span<const std::byte> value) {
    const pack_row row{key, 0, value.size(), hash(value).low, note};
    std::shared_ptr<pack_draft> begun;  // Dropped, after unlocking, if another thread was quicker.
    std::unique_lock lock{draft_mutex_};
    if (!draft_) {
      lock.unlock();
      begun = std::make_shared<pack_draft>(*store_, name_of(next_pack_number()));
      lock.lock();
      if (!draft_) draft_ = begun;
    }
    const std::shared_ptr<pack_draft> draft = draft_;
    const std::uint64_t offset = draft->add(row);
    lock.unlock();
    try {
      draft->write(offset, value);
    } catch (...) {
      const std::scoped_lock again{draft_mutex_};
      if (draft_ == draft) draft_.reset();  // It has a hole, and the disk probably needs the room.
      throw;
    }
  }

  void publish() {
    if (!draft_) return;
    const std::shared_ptr<pack_draft> finished = std::exchange(draft_, nullptr);
    published_bytes_ += finished->publish();
    const std::uint64_t pack = published_.emplace_back(finished->name().id.low);
    std::vector<pack_index::hint> hints;
    for (const pack_row& row : finished->rows()) {
      hints.push_back({pack_index::key_in(family_, row.key), pack});
    }
    attempt([&] { index_.add(std::move(hints)); });
  }

  /// What has been added to the cache, which the caller must account for.
  [[nodiscard]] std::uint64_t published_bytes() const noexcept { return published_bytes_; }

  void mark_used(std::uint64_t pack) const { store_->mark_used(name_of(pack)); }

 private:
  static constexpr std::size_t max_open_files = 64;

  struct low_half {
    std::size_t operator()(const digest& key) const noexcept { return key.low; }
  };

  [[nodiscard]] const location* find_loaded(digest key) const {
    const std::shared_lock lock{rows_mutex_};
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? nullptr : found->second;
  }

  [[nodiscard]] const location* find_newest(digest key) const {
    const std::vector<std::uint64_t> packs = index_.packs_with(pack_index::key_in(family_, key));
    for (const std::uint64_t pack : packs) load(pack);
    if (const location* where = find_loaded(key); where != nullptr || packs.empty()) return where;
    std::call_once(listed_, [&] {  // The index is out of date, so ask the folder itself.
      for (const entry_name& name : store_->names()) {
        if (name.kind == entry_kind::pack && name.id.high == family_) load(name.id.low);
      }
    });
    return find_loaded(key);
  }

  /// Only threads that need this very pack wait while its rows are read.
  void load(std::uint64_t pack) const {
    std::unique_lock lock{rows_mutex_};
    std::once_flag& once = loaded_[pack];
    lock.unlock();
    std::call_once(once, [&] {
      attempt([&] { note_rows(pack, read_pack_rows(file{store_->path_of(name_of(pack))})); });
    });
  }

  // Of a key's values the newest wins, so that a repair replaces a damaged one.
  void note_rows(std::uint64_t pack, std::span<const pack_row> rows) const {
    const std::scoped_lock lock{rows_mutex_};
    for (const pack_row& row : rows) {
      const location*& kept = by_key_[row.key];
      if (kept == nullptr || kept->pack < pack) kept = &rows_.emplace_back(location{row, pack});
    }
    newest_ = std::max(newest_, pack);
  }

  // The time in units of 4 ms, then 22 random bits. A clash would only lose one of the packs.
  // It follows every known pack whatever the clock says, since it may hold a repair for one.
  [[nodiscard]] std::uint64_t next_pack_number() const {
    constexpr unsigned random_bits = 22;
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    const std::shared_lock lock{rows_mutex_};
    const std::uint64_t tick = std::max(static_cast<std::uint64_t>(now.count()) >> random_bits,
                                        (newest_ >> random_bits) + 1);
    return tick << random_bits | unique_number() >> (64 - random_bits);
  }

  [[nodiscard]] entry_name name_of(std::uint64_t pack) const {
    return {label_, {family_, pack}, entry_kind::pack};
  }

  std::shared_ptr<const file> open(std::uint64_t pack) {
    {
      const std::scoped_lock lock{open_mutex_};
      if (const auto found = open_.find(pack); found != open_.end()) return found->second;
    }
    auto opened = std::make_shared<const file>(store_->path_of(name_of(pack)));
    decltype(open_) closed_after_unlocking;
    const std::scoped_lock lock{open_mutex_};
    if (open_.size() == max_open_files) open_.swap(closed_after_unlocking);
    open_.emplace(pack, opened);
    return opened;
  }

  const cache_store* store_;
  std::string label_;
  std::uint64_t family_;
  pack_index index_;
  std::vector<std::uint64_t> published_;  // Since the last `refresh`.
  std::uint64_t published_bytes_ = 0;

  // A pack's rows are loaded when one of its keys is first wanted.
  mutable std::once_flag listed_;
  mutable std::shared_mutex rows_mutex_;
  mutable std::map<std::uint64_t, std::once_flag> loaded_;
  mutable std::uint64_t newest_ = 0;
  mutable std::deque<location> rows_;
  mutable std::unordered_map<digest, const location*, low_half> by_key_;

  std::mutex open_mutex_;
  std::map<std::uint64_t, std::shared_ptr<const file>> open_;
  std::mutex draft_mutex_;
  std::shared_ptr<pack_draft> draft_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_PACK_STORE_HPP
