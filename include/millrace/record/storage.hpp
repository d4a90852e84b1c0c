// The Storage policy: how a file's bytes reach memory. It knows nothing of formats.
#ifndef MILLRACE_RECORD_STORAGE_HPP
#define MILLRACE_RECORD_STORAGE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/error.hpp"
#include "millrace/record/record_view.hpp"

namespace millrace::inline v1 {

/// A file that a Storage has opened. Every call is safe from many threads.
///
///     size()                        its length when it was opened
///     read(offset, length, buffer)  those bytes, in its own memory or from `buffer.allocate`;
///                                   `errc::corrupt` if the file ends first
///     prefetch(offset, length)      a hint that they will soon be read, whole or in pieces
template <class File>
concept stored_file =
    std::move_constructible<File> &&
    requires(const File& file, std::uint64_t offset, std::size_t length, read_buffer& buffer) {
      { file.size() } -> std::convertible_to<std::uint64_t>;
      { file.read(offset, length, buffer) } -> std::convertible_to<std::span<const std::byte>>;
      file.prefetch(offset, length);
    };

/// Opens files. An open file does not need its Storage to live on.
template <class Storage>
concept storage = requires(const Storage& policy, const std::filesystem::path& path) {
  { policy.open(path) } -> stored_file;
} && std::copy_constructible<Storage>;

namespace detail {

template <storage Storage>
using file_of = decltype(std::declval<const Storage&>().open(std::filesystem::path{}));

inline void check_range(std::uint64_t offset, std::uint64_t length, std::uint64_t size,
                        const std::filesystem::path& path) {
  if (!lies_within(offset, length, size)) {
    fail(errc::corrupt, path.native(), " is cut short or damaged: it has ", size,
         " bytes, too few for the ", length, " at offset ", offset);
  }
}

/// Joins byte ranges that follow one another in a file into one `prefetch`. End with `flush`.
template <stored_file File>
class range_joiner {
 public:
  explicit range_joiner(const File& file) noexcept : file_{&file} {}

  void add(std::uint64_t offset, std::size_t length) {
    if (offset < end_ || offset - end_ > free_gap || begin_ == end_) {
      flush();
      begin_ = offset;
    }
    end_ = offset + length;
  }

  void flush() {
    if (end_ > begin_) file_->prefetch(begin_, end_ - begin_);
    begin_ = end_;
  }

 private:
  static constexpr std::uint64_t free_gap = 4096;  // The system reads whole pages anyway.

  const File* file_;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_STORAGE_HPP
