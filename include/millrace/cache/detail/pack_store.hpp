// Millions of small values in a cache, many to a file.
#ifndef MILLRACE_CACHE_DETAIL_PACK_STORE_HPP
#define MILLRACE_CACHE_DETAIL_PACK_STORE_HPP

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "millrace/cache/detail/store.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/os/unique_number.hpp"

namespace millrace::inline v1::detail {

/// A pack file holds its values, then a `pack_row` for each, then a `pack_footer`.
struct pack_row {
  digest key;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t checksum;
  std::uint64_t note;  ///< The caller's own, available without reading the value.
};

struct pack_footer {
  std::uint64_t rows;
  digest checksum;
};

/// The rows of a pack file; none if they are damaged.
inline std::vector<pack_row> read_pack_rows(const file& pack) {
  const std::uint64_t size = pack.size();
  if (size < sizeof(pack_footer)) return {};
  const std::uint64_t end = size - sizeof(pack_footer);
  pack_footer footer{};
  pack.read(end, std::as_writable_bytes(std::span{&footer, 1}));
  if (footer.rows > end / sizeof(pack_row)) return {};
  std::vector<pack_row> rows(footer.rows);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span{rows});
  pack.read(end - bytes.size(), bytes);
  const auto is_inside = [&](const pack_row& row) {
    return lies_within(row.offset, row.size, end);
  };
  if (hash(bytes) != footer.checksum || !std::all_of(rows.begin(), rows.end(), is_inside))
    rows.clear();
  return rows;
}

/// A pack file in the making.
class pack_draft {
 public:
  pack_draft(const cache_store& store, entry_name name)
      : name_{std::move(name)},
        writing_{store.begin_writing()},
        file_{store.path_of(name_), file_use::checksummed} {}

  [[nodiscard]] const entry_name& name() const noexcept { return name_; }

  void add(pack_row row, std::span<const std::byte> value) {
    row.offset = file_.appended();
    file_.append(value);
    rows_.push_back(row);
  }

  /// Returns the file's size.
  std::uint64_t publish() {
    const std::span<const std::byte> bytes = std::as_bytes(std::span{rows_});
    file_.append(bytes);
    file_.append(bytes_of_value(pack_footer{rows_.size(), hash(bytes)}));
    file_.publish();
    return file_.appended();
  }

 private:
  entry_name name_;
  std::unique_ptr<file_lock> writing_;
  atomic_file file_;
  std::vector<pack_row> rows_;
};

/// The values of one family of computations, by key. `find`, `read` and `add` are safe from many
/// threads, between calls of the others.
template <class... OnUse>
class pack_store {
 public:
  struct location {
    pack_row row;
    std::uint64_t pack;
  };

  pack_store(const cache_store& store, std::string label, digest family)
      : store_{&store}, label_{std::move(label)}, family_{family.low} {}

  /// Learns of the packs that anyone has published since the last call.
  void refresh() {
    std::set<std::uint64_t> fresh;  // Oldest first, so that a repair replaces a damaged value.
    for (const entry_name& name : store_->names()) {
      const bool is_ours = name.kind == entry_kind::pack && name.id.high == family_;
      if (is_ours && known_.insert(name.id.low).second) fresh.insert(name.id.low);
    }
    for (const std::uint64_t pack : fresh) {
      attempt([&] {
        for (const pack_row& row : read_pack_rows(*open(pack))) index_[row.key] = {row, pack};
      });
    }
  }

  [[nodiscard]] const location* find(digest key) const {
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : &found->second;
  }

  /// Reads a value, or returns false if it has been evicted or damaged.
  [[nodiscard]] bool read(const location& where, std::vector<std::byte>& value) {
    value.resize(where.row.size);
    return attempt([&] { open(where.pack)->read(where.row.offset, value); }) &&
           hash(value).low == where.row.checksum;
  }

  /// The value can be found after `publish` and `refresh`.
  void add(digest key, std::uint64_t note, std::span<const std::byte> value) {
    const pack_row row{key, 0, value.size(), hash(value).low, note};
    const std::scoped_lock lock{mutex_};
    if (!draft_) draft_.emplace(*store_, name_of(next_pack_number()));
    try {
      draft_->add(row, value);
    } catch (...) {
      draft_.reset();  // Its end is in doubt, and the disk probably needs the room.
      throw;
    }
  }

  void publish() {
    if (!draft_) return;
    pack_draft finished = std::move(*draft_);
    draft_.reset();
    published_bytes_ += finished.publish();
  }

  /// What has been added to the cache, which the caller must account for.
  [[nodiscard]] std::uint64_t published_bytes() const noexcept { return published_bytes_; }

  void mark_used(std::uint64_t pack) const { store_->mark_used(name_of(pack)); }

 private:
  static constexpr std::size_t max_open_files = 64;

  struct low_half {
    std::size_t operator()(const digest& key) const noexcept { return key.low; }
  };

  // The time in units of 4 ms, then 22 random bits. A clash would only lose one of the packs.
  // It follows every known pack whatever the clock says, since it may hold a repair for one.
  [[nodiscard]] std::uint64_t next_pack_number() const {
    constexpr unsigned random_bits = 22;
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    const std::uint64_t newest = known_.empty() ? 0 : *known_.rbegin();
    const std::uint64_t tick = std::max(static_cast<std::uint64_t>(now.count()) >> random_bits,
                                        (newest >> random_bits) + 1);
    return tick << random_bits | unique_number() >> (64 - random_bits);
  }

  [[nodiscard]] entry_name name_of(std::uint64_t pack) const {
    return {label_, {family_, pack}, entry_kind::pack};
  }

  std::shared_ptr<const file> open(std::uint64_t pack) {
    const std::scoped_lock lock{mutex_};
    if (const auto found = open_.find(pack); found != open_.end()) return found->second;
    if (open_.size() == max_open_files) open_.clear();
    auto opened = std::make_shared<const file>(store_->path_of(name_of(pack)));
    open_.emplace(pack, opened);
    return opened;
  }

  const cache_store* store_;
  std::string label_;
  std::uint64_t family_;
  std::set<std::uint64_t> known_;
  std::unordered_map<digest, location, low_half> index_;
  std::uint64_t published_bytes_ = 0;

  std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<const file>> open_;
  std::optional<pack_draft> draft_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_PACK_STORE_HPP
