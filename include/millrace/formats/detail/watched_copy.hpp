// Reading a copy in a file's place for as long as nobody writes to the copy.
#ifndef MILLRACE_FORMATS_DETAIL_WATCHED_COPY_HPP
#define MILLRACE_FORMATS_DETAIL_WATCHED_COPY_HPP

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "millrace/core/os/clock.hpp"
#include "millrace/core/os/folder.hpp"
#include "millrace/formats/detail/location.hpp"
#include "millrace/record/any_storage.hpp"

namespace millrace::inline v1::detail {

/// A `stored_file`. The user chose `named` and can leave it alone, but may not even know of the
/// copy, and may rewrite it. From then on `named` is read.
class watched_copy {
 public:
  watched_copy(const any_storage& storage, const file& copy, const location& named)
      : copy_{storage.open(copy.path())},
        named_{named.open(storage)},
        path_{std::filesystem::absolute(copy.path())},
        stamp_{copy.stamp()} {}

  [[nodiscard]] std::uint64_t size() const { return copy_.size(); }

  std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                  read_buffer& buffer) const {
    return current().read(offset, length, buffer);
  }

  void prefetch(std::uint64_t offset, std::size_t length) const {
    current().prefetch(offset, length);
  }

 private:
  struct watch {
    std::atomic<std::int64_t> looked_at{-1};
    std::atomic<bool> changed{false};
  };

  // A look costs more than a small record, so there is one for each tick of the kernel's clock.
  [[nodiscard]] const any_file& current() const {
    const std::int64_t tick = coarse_time();
    if (watch_->looked_at != tick && !watch_->changed) {
      if (was_edited()) watch_->changed = true;
      watch_->looked_at = tick;
    }
    return watch_->changed ? named_ : copy_;
  }

  // If it was deleted or replaced, the file that is open is as it was.
  [[nodiscard]] bool was_edited() const {
    const std::optional<file_stamp> now = stamp_of(path_);
    return now && now->device == stamp_.device && now->inode == stamp_.inode && *now != stamp_;
  }

  any_file copy_;
  any_file named_;
  std::filesystem::path path_;
  file_stamp stamp_;
  std::unique_ptr<watch> watch_ = std::make_unique<watch>();
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_WATCHED_COPY_HPP
