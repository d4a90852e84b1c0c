// What a cache holds of a remote file.
#ifndef MILLRACE_REMOTE_DETAIL_BLOCK_FILES_HPP
#define MILLRACE_REMOTE_DETAIL_BLOCK_FILES_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "millrace/cache/detail/store.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/wide_hash.hpp"
#include "millrace/core/os/page_cache.hpp"
#include "millrace/core/os/sparse_file.hpp"

namespace millrace::inline v1::detail {

/// The unit of fetching. It is small so that a rank fetches little of its neighbours' records.
inline constexpr std::size_t remote_page = 4096;

/// Each block of 4 MiB is one entry: a sparse file with a checksum for each page, then the pages.
/// Any number of processes fill it in place, since all write the same bytes. A page that is absent,
/// torn or damaged fails its checksum. Ranges start at a page, and end at one or at the file's end.
class block_files {
 public:
  block_files(const cache_store& store, digest version) noexcept
      : store_{&store}, version_{version} {}

  /// Fills what it can of `into`, and returns a part of it that covers all the rest.
  [[nodiscard]] std::span<std::byte> load(std::uint64_t offset, std::span<std::byte> into) const {
    std::size_t begin = into.size();
    std::size_t end = 0;
    for_each_piece(offset, into.size(), [&](const piece& part) {
      const std::span<std::byte> bytes = into.subspan(part.start, part.length);
      const std::vector<std::uint64_t> kept = read_checksums(part, bytes);
      for (std::size_t page = 0; page < kept.size(); ++page) {
        if (kept[page] != 0 && kept[page] == checksum(part, bytes, page)) continue;
        begin = std::min(begin, part.start + page * remote_page);
        end = std::min(part.start + (page + 1) * remote_page, into.size());
      }
    });
    return begin < end ? into.subspan(begin, end - begin) : std::span<std::byte>{};
  }

  /// Does nothing if the cache cannot be written, or has no room.
  void keep(std::uint64_t offset, std::span<const std::byte> all) const {
    if (!has_room()) return;
    for_each_piece(offset, all.size(), [&](const piece& part) {
      const std::span<const std::byte> bytes = all.subspan(part.start, part.length);
      std::vector<std::uint64_t> sums(part.pages());
      for (std::size_t page = 0; page < sums.size(); ++page) {
        sums[page] = checksum(part, bytes, page);
      }
      attempt([&] {
        const file block = open_to_update(store_->path_of(part.entry));
        block.write(table_bytes + part.offset, bytes);
        block.write(part.table_offset(), std::as_bytes(std::span{sums}));
        store_->account_for(bytes.size() + table_bytes, block.path());
      });
    });
  }

  /// Deletes the blocks that the range touches.
  void forget(std::uint64_t offset, std::uint64_t length) const {
    for_each_piece(offset, length, [&](const piece& part) {
      std::error_code ignored;
      std::filesystem::remove(store_->path_of(part.entry), ignored);
    });
  }

  /// How many of a file's `size` bytes are there. They are not checked.
  [[nodiscard]] std::uint64_t count(std::uint64_t size) const {
    std::uint64_t total = 0;
    for_each_piece(0, size, [&](const piece& part) {
      const std::vector<std::uint64_t> kept = read_checksums(part, {});
      for (std::size_t page = 0; page < kept.size(); ++page) {
        if (kept[page] != 0) total += std::min(remote_page, part.length - page * remote_page);
      }
    });
    return total;
  }

 private:
  static constexpr std::size_t block_bytes = std::size_t{4} << 20U;
  static constexpr std::size_t table_bytes = block_bytes / remote_page * sizeof(std::uint64_t);

  /// The part of a range that lies in one block.
  struct piece {
    entry_name entry;
    std::size_t offset;  // In the block.
    std::size_t start;   // In the range.
    std::size_t length;

    [[nodiscard]] std::size_t pages() const noexcept { return ceil_div(length, remote_page); }
    [[nodiscard]] std::size_t table_offset() const noexcept {
      return offset / remote_page * sizeof(std::uint64_t);
    }
  };

  /// The cache's limit may be more than its disk has free, and a run must still save checkpoints.
  [[nodiscard]] bool has_room() const {
    constexpr std::uintmax_t most_left_free = std::uintmax_t{8} << 30U;
    std::error_code unknown;
    const std::filesystem::space_info disk = std::filesystem::space(store_->path_of(""), unknown);
    return store_->max_bytes() >= table_bytes + block_bytes &&
           (unknown || disk.available > std::min(disk.capacity / 50, most_left_free));
  }

  template <class Visit>
  void for_each_piece(std::uint64_t offset, std::uint64_t length, const Visit& visit) const {
    for (std::size_t done = 0; done < length;) {
      const std::uint64_t at = offset + done;
      const std::size_t count = std::min(length - done, block_bytes - at % block_bytes);
      const digest id = hash(bytes_of_value(version_), at / block_bytes);
      visit(piece{{"remote", id, entry_kind::blocks}, at % block_bytes, done, count});
      done += count;
    }
  }

  /// It covers the page's place too, and is never 0, which stands for an absent page.
  static std::uint64_t checksum(const piece& part, std::span<const std::byte> bytes,
                                std::size_t page) noexcept {
    const std::size_t start = page * remote_page;
    const digest content =
        wide_hash(bytes.subspan(start, std::min(remote_page, bytes.size() - start)));
    return (content.low ^ (part.entry.id.low + part.offset + start)) | 1U;
  }

  /// Also reads the pages into `bytes`, unless that is empty. That counts as a use of the entry.
  [[nodiscard]] std::vector<std::uint64_t> read_checksums(const piece& part,
                                                          std::span<std::byte> bytes) const {
    std::vector<std::uint64_t> sums(part.pages());
    const std::filesystem::path path = store_->path_of(part.entry);
    if (!stamp_of(path)) return sums;
    const bool is_read = attempt([&] {
      const file block{path};
      advise_exact_reads(block);
      std::ignore = block.read_up_to(part.table_offset(), std::as_writable_bytes(std::span{sums}));
      if (!bytes.empty() && read_pages(block, part, sums, bytes)) store_->mark_used(part.entry);
    });
    return is_read ? sums : std::vector<std::uint64_t>(sums.size());
  }

  /// Reads the pages that have a checksum, and returns whether there were any. Reading the holes
  /// too would have the system fill its page cache with zeros.
  static bool read_pages(const file& block, const piece& part, std::span<const std::uint64_t> sums,
                         std::span<std::byte> bytes) {
    bool has_any = false;
    for (std::size_t page = 0; page < sums.size(); ++page) {
      const std::size_t begin = page * remote_page;
      while (page < sums.size() && sums[page] != 0) ++page;
      const auto run = bytes.first(std::min(page * remote_page, bytes.size())).subspan(begin);
      if (run.empty()) continue;
      const auto cut_off = run.subspan(block.read_up_to(table_bytes + part.offset + begin, run));
      std::fill(cut_off.begin(), cut_off.end(), std::byte{});
      has_any = true;
    }
    return has_any;
  }

  const cache_store* store_;
  digest version_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_BLOCK_FILES_HPP
