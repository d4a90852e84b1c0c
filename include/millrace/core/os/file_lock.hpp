// Advisory locks between processes and threads, for saving work. They may be unavailable.
#ifndef MILLRACE_CORE_OS_FILE_LOCK_HPP
#define MILLRACE_CORE_OS_FILE_LOCK_HPP

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "millrace/core/error.hpp"
#include "millrace/core/os/file.hpp"

namespace millrace::inline v1::detail {

/// Whether other machines may share `folder`, so that a lock there could hang or mean nothing.
inline bool is_on_network(const std::filesystem::path& folder) {
  // From statfs(2) and the file systems' own headers.
  constexpr std::array<std::uint32_t, 11> kinds{
      0x6969,      // NFS
      0x517B,      // SMB
      0xFE534D42,  // SMB2
      0xFF534D42,  // CIFS
      0x65735546,  // FUSE
      0x01021997,  // 9P
      0x00C36400,  // Ceph
      0x5346414F,  // AFS
      0x0BD00BD0,  // Lustre
      0x47504653,  // GPFS
      0x19830326,  // BeeGFS
  };
  struct statfs status {};
  return ::statfs(folder.c_str(), &status) == 0 &&
         std::count(kinds.begin(), kinds.end(), static_cast<std::uint32_t>(status.f_type)) != 0;
}

/// A path in this machine's memory for this user's lock file called `name`.
inline std::filesystem::path local_lock_path(std::string_view name) {
  return concat("/dev/shm/millrace-", ::getuid(), "-", name);
}

/// One of the 2^62 locks of a file. It is released by destruction, or by the death of the process.
class file_lock {
 public:
  enum class mode { shared, exclusive };
  enum class outcome { taken, busy, unavailable };

  file_lock(const std::filesystem::path& path, std::uint64_t number)
      : file_{::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666), path},
        offset_{static_cast<off_t>(number % (std::uint64_t{1} << 62U))} {}
  file_lock(const file_lock&) = delete;
  file_lock& operator=(const file_lock&) = delete;
  // Closing would not be enough, since a forked child shares the descriptor.
  ~file_lock() { set(F_UNLCK); }

  /// Never waits.
  [[nodiscard]] outcome try_lock(mode kind) const noexcept {
    if (set(kind == mode::shared ? F_RDLCK : F_WRLCK)) return outcome::taken;
    return errno == EAGAIN || errno == EACCES ? outcome::busy : outcome::unavailable;
  }

  /// Shows waiters that the holder is alive, by changing what `pulse` returns.
  void beat() const noexcept {
    const std::uint64_t next = pulse() + 1;
    [[maybe_unused]] const auto written = ::pwrite(file_.descriptor(), &next, sizeof next, slot());
  }

  [[nodiscard]] std::uint64_t pulse() const noexcept {
    std::uint64_t count = 0;
    return ::pread(file_.descriptor(), &count, sizeof count, slot()) > 0 ? count : 0;
  }

  /// The file holds one note, for those who agree on a lock for it. Unread bytes stay as they are.
  void read_note(std::span<std::byte> note) const noexcept {
    [[maybe_unused]] const auto count =
        ::pread(file_.descriptor(), note.data(), note.size(), note_offset);
  }

  void write_note(std::span<const std::byte> note) const noexcept {
    [[maybe_unused]] const auto count =
        ::pwrite(file_.descriptor(), note.data(), note.size(), note_offset);
  }

 private:
  static constexpr off_t note_offset = 4096;  // After the counters.

  // Locks share 512 counters, which fill one block.
  [[nodiscard]] off_t slot() const noexcept { return offset_ % 512 * 8; }

  bool set(short type) const noexcept {
    struct flock range {};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = offset_;
    range.l_len = 1;
    return uninterrupted([&] { return ::fcntl(file_.descriptor(), F_OFD_SETLK, &range); }) == 0;
  }

  file file_;
  off_t offset_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_FILE_LOCK_HPP
