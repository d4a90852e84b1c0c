// The Storage for data that is larger than RAM, or on a hard disk or a network.
#ifndef MILLRACE_RECORD_STREAMED_HPP
#define MILLRACE_RECORD_STREAMED_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <utility>

#include "millrace/core/file.hpp"
#include "millrace/record/storage.hpp"
#include "millrace/record/stream_cache.hpp"

namespace millrace::inline v1 {
namespace detail {

class streamed_file {
 public:
  streamed_file(const std::filesystem::path& path, std::shared_ptr<stream_cache> cache)
      : file_{path}, size_{file_.size()}, cache_{std::move(cache)}, id_{cache_->new_file_id()} {}

  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                  read_buffer& buffer) const {
    check_range(offset, length, size_, file_.path());
    const std::span<std::byte> into = buffer.allocate(length);
    cache_->read(file_, id_, offset, into);
    return into;
  }

  void prefetch(std::uint64_t offset, std::size_t length) const {
    if (lies_within(offset, length, size_)) cache_->announce(file_, id_, offset, length);
  }

 private:
  file file_;
  std::uint64_t size_;
  std::shared_ptr<stream_cache> cache_;
  std::uint64_t id_;
};

}  // namespace detail

/// Reads with system calls, so a failing or shrinking file is an exception. Ranges announced by
/// `prefetch` are read in blocks of up to 8 MiB, of which the latest `budget` bytes are kept.
/// From a fast disk they bypass the page cache, and so push nothing else out of RAM.
/// All files opened through one object and its copies share that budget.
class streamed {
 public:
  static constexpr std::size_t default_budget = std::size_t{256} << 20U;

  streamed() : streamed{default_budget} {}
  explicit streamed(std::size_t budget) : cache_{std::make_shared<detail::stream_cache>(budget)} {}

  // Moving copies, so that a handle is never empty.
  streamed(const streamed&) = default;
  streamed& operator=(const streamed&) = default;
  ~streamed() = default;

  [[nodiscard]] std::size_t budget() const noexcept { return cache_->budget(); }

  [[nodiscard]] detail::streamed_file open(const std::filesystem::path& path) const {
    return {path, cache_};
  }

 private:
  std::shared_ptr<detail::stream_cache> cache_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_STREAMED_HPP
