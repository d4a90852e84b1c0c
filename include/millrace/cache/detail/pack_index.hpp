// Which packs hold a key, found without listing the cache's folder or opening its other packs.
#ifndef MILLRACE_CACHE_DETAIL_PACK_INDEX_HPP
#define MILLRACE_CACHE_DETAIL_PACK_INDEX_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/cache/detail/pack_file.hpp"
#include "millrace/core/os/mapping.hpp"

namespace millrace::inline v1::detail {

/// A log-structured merge tree: each level is a file of sorted hints, and holds eight times as many
/// as the one before. A pack's own rows have the last word, so a stale or damaged hint is a miss.
class pack_index {
 public:
  struct hint {
    std::uint64_t key;  ///< From `key_in`.
    std::uint64_t pack;

    friend bool operator<(const hint& a, const hint& b) noexcept { return a.key < b.key; }
  };

  static std::uint64_t key_in(std::uint64_t family, digest key) noexcept {
    return family ^ key.low;
  }

  explicit pack_index(const cache_folder& folder) : folder_{&folder} {}

  /// Takes in all that has been added so far. A folder that lacks an index is given one.
  void refresh() {
    map_levels();
    if (!levels_.empty()) return;
    attempt([&] { add({}); });
    map_levels();
    if (levels_.empty()) unsaved_ = read_all_packs();  // The cache is read-only.
  }

  /// The packs that may hold `key`.
  [[nodiscard]] std::vector<std::uint64_t> packs_with(std::uint64_t key) const {
    std::vector<std::uint64_t> packs;
    const auto search = [&](std::span<const hint> hints) {
      const auto [first, last] = std::equal_range(hints.begin(), hints.end(), hint{key, 0});
      for (const hint& found : std::span{first, last}) packs.push_back(found.pack);
    };
    for (const mapping& level : levels_) search(hints_in(level));
    search(unsaved_);
    return packs;
  }

  /// Adds the hints of a pack that has been published.
  void add(std::vector<hint> hints) {
    work_claim claim = folder_->claim(hash(pack_index_prefix));
    claim.take({});
    const auto writing = folder_->begin_writing();
    map_levels();
    std::sort(hints.begin(), hints.end());
    std::size_t level = 0;
    for (; level < levels_.size(); ++level) {
      const std::span<const hint> older = hints_in(levels_[level]);
      const auto middle = hints.insert(hints.end(), older.begin(), older.end());
      std::inplace_merge(hints.begin(), middle, hints.end());
      if (hints.size() <= capacity_of(level)) break;
    }
    // The last level is made afresh, which drops the hints of evicted packs.
    if (levels_.empty() || (level != 0 && level + 1 >= levels_.size())) {
      hints = read_all_packs();
      while (hints.size() > capacity_of(level)) ++level;
    }
    // Downwards, since readers go upwards: none then misses a hint that is moving.
    write_level(level, hints);
    while (level-- > 0) write_level(level, {});
  }

 private:
  // The first level is written again for each pack, and overflowing may cost a listing.
  static std::size_t capacity_of(std::size_t level) { return std::size_t{1024} << (3 * level); }

  static std::span<const hint> hints_in(const mapping& level) noexcept {
    const std::span<const std::byte> bytes = level.bytes();
    return {reinterpret_cast<const hint*>(bytes.data()), bytes.size() / sizeof(hint)};
  }

  [[nodiscard]] std::filesystem::path path_of(std::size_t level) const {
    return folder_->path_of(concat(pack_index_prefix, level));
  }

  void map_levels() {
    levels_.clear();
    const auto map_next = [&] { levels_.emplace_back(file{path_of(levels_.size())}); };
    while (stamp_of(path_of(levels_.size()))) {
      if (!attempt(map_next)) break;
    }
  }

  void write_level(std::size_t level, std::span<const hint> hints) const {
    atomic_file output{path_of(level), file_use::checksummed};
    output.append(std::as_bytes(hints));
    output.publish();
  }

  [[nodiscard]] std::vector<hint> read_all_packs() const {
    std::vector<hint> hints;
    for (const entry_name& name : folder_->names()) {
      if (name.kind != entry_kind::pack) continue;
      attempt([&] {
        for (const pack_row& row : read_pack_rows(file{folder_->path_of(name)})) {
          hints.push_back({key_in(name.id.high, row.key), name.id.low});
        }
      });
    }
    std::sort(hints.begin(), hints.end());
    return hints;
  }

  const cache_folder* folder_;
  std::vector<mapping> levels_;
  std::vector<hint> unsaved_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_PACK_INDEX_HPP
