// The seek indexes of a .mill file in the making. They follow the records, and a large dataset has
// gigabytes of them, so they wait in a temporary file.
#ifndef MILLRACE_RECORD_DETAIL_MILL_SEEK_SPOOL_HPP
#define MILLRACE_RECORD_DETAIL_MILL_SEEK_SPOOL_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/record/field_value.hpp"

namespace millrace::inline v1::detail::mill {

class seek_spool {
 public:
  /// The temporary file lies beside `path`.
  explicit seek_spool(std::filesystem::path path) : path_{std::move(path)} {}

  [[nodiscard]] bool empty() const noexcept { return starts_.empty(); }

  /// The first field that comes with an index is the only one to have them kept.
  void add(std::size_t number, std::span<const field_value> values) {
    for (std::size_t position = 0; position < values.size(); ++position) {
      if (values[position].kind() != field_kind::image) continue;
      const std::span index = values[position].image().seek_index;
      if (index.empty() || (!empty() && position != field_)) continue;
      field_ = position;
      starts_.resize(number + 1, size());
      pending_.insert(pending_.end(), index.begin(), index.end());
    }
    if (pending_.size() < piece_bytes) return;
    if (!spilled_) spilled_.emplace(path_);
    spilled_->append(pending_);
    pending_.clear();
  }

  /// Gives the section of a file with `records`, in pieces.
  void write(std::size_t records, function_ref<void(std::span<const std::byte>)> put) {
    std::vector<std::byte> piece;
    for (std::uint64_t done = 0; done < spilled_bytes(); done += piece.size()) {
      piece.resize(std::min(piece_bytes, spilled_bytes() - done));
      spilled_->contents().read(done, piece);
      put(piece);
    }
    put(pending_);
    starts_.resize(records + 1, size());
    for (const std::uint64_t start : starts_) put(bytes_of_value(start));
    put(bytes_of_value(field_));
  }

 private:
  static constexpr std::size_t piece_bytes = std::size_t{1} << 20U;

  [[nodiscard]] std::uint64_t spilled_bytes() const noexcept {
    return spilled_ ? spilled_->appended() : 0;
  }
  [[nodiscard]] std::uint64_t size() const noexcept { return spilled_bytes() + pending_.size(); }

  std::filesystem::path path_;
  std::uint64_t field_ = 0;
  std::deque<std::uint64_t> starts_;
  std::vector<std::byte> pending_;
  std::optional<atomic_file> spilled_;  // Never published.
};

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_SEEK_SPOOL_HPP
