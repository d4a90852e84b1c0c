// A file that `streamed` has opened.
#ifndef MILLRACE_RECORD_DETAIL_STREAMED_FILE_HPP
#define MILLRACE_RECORD_DETAIL_STREAMED_FILE_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "millrace/record/storage.hpp"

namespace millrace::inline v1::detail {

class file;
class stream_cache;

class streamed_file {
 public:
  streamed_file(const std::filesystem::path& path, std::shared_ptr<stream_cache> cache);

  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                  read_buffer& buffer) const;

  void prefetch(std::uint64_t offset, std::size_t length) const;

 private:
  std::shared_ptr<const file> file_;
  std::uint64_t size_;
  std::shared_ptr<stream_cache> cache_;
  std::uint64_t id_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_STREAMED_FILE_HPP
