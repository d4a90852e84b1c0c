// The ranges of remote files that are in RAM, or on their way there.
#ifndef MILLRACE_REMOTE_DETAIL_EXTENT_TABLE_HPP
#define MILLRACE_REMOTE_DETAIL_EXTENT_TABLE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/remote/detail/block_files.hpp"

namespace millrace::inline v1::detail {

/// Whole pages of one version of a file, which one request fetches.
struct extent {
  enum class state : std::uint8_t { queued, urgent, loading, ended };

  digest version;
  std::uint64_t offset = 0;
  std::size_t length = 0;
  state now = state::queued;
  std::int64_t unread = 0;  ///< The bytes that were announced, less those that were read.
  std::shared_ptr<std::byte[]> bytes = {};
  std::exception_ptr failure = {};
  std::optional<std::list<extent*>::iterator> age = {};  ///< Set while it counts toward the budget.

  [[nodiscard]] std::uint64_t end() const noexcept { return offset + length; }
};

/// Disjoint extents, of which those loaded or announced longest ago make room for others. Dropping
/// one is always safe: its readers share it, and later ones load it again. The caller locks.
class extent_table {
 public:
  explicit extent_table(std::uint64_t budget) noexcept : budget_{budget} {}

  /// The extent that holds `offset`, and whether it is new. A new one reaches toward `end`.
  std::pair<std::shared_ptr<extent>, bool> at(digest version, std::uint64_t file_size,
                                              std::uint64_t offset, std::uint64_t end) {
    const auto next = by_end_.upper_bound({version, offset});
    const bool has_next = next != by_end_.end() && next->second->version == version;
    if (has_next && next->second->offset <= offset) return {next->second, false};
    const std::uint64_t begin = offset - offset % remote_page;
    end = std::min({round_up(end, remote_page), begin + largest_request,
                    has_next ? next->second->offset : file_size});
    const auto added = std::make_shared<extent>(extent{version, begin, end - begin});
    by_end_.emplace_hint(next, std::pair{version, end}, added);
    return {added, true};
  }

  /// Counts `loaded` as the newest, and drops others to keep to the budget.
  void keep(extent& loaded) {
    if (loaded.age) return oldest_first_.splice(oldest_first_.end(), oldest_first_, *loaded.age);
    if (find(loaded) == by_end_.end()) return;
    while (used_ + loaded.length > budget_ && !oldest_first_.empty()) drop(*oldest_first_.front());
    loaded.age = oldest_first_.insert(oldest_first_.end(), &loaded);
    used_ += loaded.length;
  }

  /// Drops a large extent once all that was announced of it has been read. Small ones stay, since
  /// those of an index are soon wanted again.
  void count_read(extent& source, std::size_t bytes) {
    const bool was_announced = source.unread > 0;
    source.unread -= static_cast<std::int64_t>(bytes);
    if (was_announced && source.unread <= 0 && source.length >= least_large) drop(source);
  }

  void drop(extent& unwanted) {
    if (const auto age = std::exchange(unwanted.age, std::nullopt)) {
      oldest_first_.erase(*age);
      used_ -= unwanted.length;
    }
    if (const auto place = find(unwanted); place != by_end_.end()) by_end_.erase(place);
  }

  /// Drops every extent that has any of the bytes from `offset` up to `end`.
  void drop(digest version, std::uint64_t offset, std::uint64_t end) {
    for (auto next = by_end_.upper_bound({version, offset});
         next != by_end_.end() && next->second->version == version && next->second->offset < end;) {
      drop(*(next++)->second);
    }
  }

 private:
  using map = std::map<std::pair<digest, std::uint64_t>, std::shared_ptr<extent>>;

  // AWS advises 8 MiB or more for a ranged GET. Larger ones would hold up their first record.
  static constexpr std::uint64_t largest_request = std::uint64_t{8} << 20U;
  static constexpr std::size_t least_large = std::size_t{128} << 10U;

  [[nodiscard]] map::iterator find(const extent& wanted) {
    const auto place = by_end_.find({wanted.version, wanted.end()});
    return place != by_end_.end() && place->second.get() == &wanted ? place : by_end_.end();
  }

  std::uint64_t budget_;
  std::uint64_t used_ = 0;
  map by_end_;
  std::list<extent*> oldest_first_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_EXTENT_TABLE_HPP
