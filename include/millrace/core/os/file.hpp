// An open file, with whole reads and writes and errors that name it.
#ifndef MILLRACE_CORE_OS_FILE_HPP
#define MILLRACE_CORE_OS_FILE_HPP

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/core/url.hpp"

namespace millrace::inline v1::detail {

/// Throws "cannot `action` `path`: cause" for a failed system call.
[[noreturn]] inline void fail_on_file(std::string_view action, const std::filesystem::path& path,
                                      int cause = errno) {
  fail(cause == ENOENT || cause == ENOTDIR ? errc::not_found : errc::io, "cannot ", action, " ",
       without_secrets(path), ": ", std::generic_category().message(cause),
       looks_like_url(path.native()) ? "; only a dataset may be a URL, so download this file" : "",
       cause == EMFILE ? "; raise ulimit -n" : "");
}

/// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

/// What changes when a file is edited or replaced. Times are nanoseconds since 1970.
struct file_stamp {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  std::int64_t changed = 0;

  static file_stamp of(const struct stat& status) noexcept {
    const auto nanoseconds = [](const timespec& time) {  // Unsigned, so that wild dates wrap.
      return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U +
                                       static_cast<std::uint64_t>(time.tv_nsec));
    };
    return {status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size),
            nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
  }

  friend bool operator==(const file_stamp&, const file_stamp&) = default;
};

/// The stamp of what `path` leads to, or nothing if it cannot be examined.
inline std::optional<file_stamp> stamp_of(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return file_stamp::of(status);
}

/// Owns a descriptor. Reads and writes are positional, so `const` calls are safe from many threads.
class file {
 public:
  /// Opens a regular file for reading.
  explicit file(std::filesystem::path path) : file{-1, std::move(path)} {
    // O_NONBLOCK, or opening a named pipe would wait for a writer before it could be refused.
    constexpr int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    descriptor_ = uninterrupted([&] { return ::open(path_.c_str(), flags); });
    // It also refuses to wait while a file server, say, gives up its lease on a regular file.
    if (descriptor_ < 0 && errno == EWOULDBLOCK) {
      descriptor_ = uninterrupted([&] { return ::open(path_.c_str(), flags & ~O_NONBLOCK); });
    }
    if (descriptor_ < 0) fail_on_file("open", path_);
    if (const auto mode = status().st_mode; !S_ISREG(mode)) {
      fail(errc::invalid_argument, "cannot read ", path_.native(), ": it is ",
           S_ISDIR(mode) ? "a folder, not a file" : "not a regular file");
    }
  }

  /// Adopts `descriptor`. `path` is the name for messages.
  file(int descriptor, std::filesystem::path path) noexcept
      : descriptor_{descriptor}, path_{std::move(path)} {}

  file(file&& other) noexcept
      : descriptor_{std::exchange(other.descriptor_, -1)}, path_{std::move(other.path_)} {}
  file& operator=(file&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(path_, other.path_);
    return *this;
  }
  file(const file&) = delete;
  file& operator=(const file&) = delete;
  ~file() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  [[nodiscard]] file_stamp stamp() const { return file_stamp::of(status()); }
  [[nodiscard]] std::uint64_t size() const { return stamp().size; }

  /// Fills `into` unless the file ends first, and returns the number of bytes read.
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, std::span<std::byte> into) const {
    std::size_t done = 0;
    while (done < into.size()) {
      const auto count = uninterrupted([&] {
        return ::pread(descriptor_, &into[done], into.size() - done,
                       static_cast<off_t>(offset + done));
      });
      if (count < 0) fail_on_file("read", path_);
      if (count == 0) break;
      done += static_cast<std::size_t>(count);
    }
    return done;
  }

  /// Fills `into`; `errc::corrupt` if the file ends first.
  void read(std::uint64_t offset, std::span<std::byte> into) const {
    if (read_up_to(offset, into) < into.size()) {
      fail(errc::corrupt, path_.native(), " is cut short: it ends inside the ", into.size(),
           " bytes at offset ", offset);
    }
  }

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
      const auto count = uninterrupted([&] {
        return ::pwrite(descriptor_, &bytes[done], bytes.size() - done,
                        static_cast<off_t>(offset + done));
      });
      if (count <= 0) fail_on_file("write", path_, count < 0 ? errno : ENOSPC);
      done += static_cast<std::size_t>(count);
    }
  }

  void sync() const {
    if (uninterrupted([&] { return ::fsync(descriptor_); }) != 0) fail_on_file("sync", path_);
  }

 private:
  [[nodiscard]] struct stat status() const {
    struct stat result {};
    if (::fstat(descriptor_, &result) != 0) fail_on_file("examine", path_);
    return result;
  }

  int descriptor_;
  std::filesystem::path path_;
};

inline std::vector<std::byte> read_file(const std::filesystem::path& path) {
  const file source{path};
  std::vector<std::byte> bytes(source.size());
  bytes.resize(source.read_up_to(0, bytes));
  return bytes;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_FILE_HPP
