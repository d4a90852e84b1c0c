// Writing a file so that a crash or a full disk leaves the old contents or the new, whole.
#ifndef MILLRACE_CORE_OS_ATOMIC_FILE_HPP
#define MILLRACE_CORE_OS_ATOMIC_FILE_HPP

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "millrace/core/error.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/unique_number.hpp"

namespace millrace::inline v1::detail {

/// How the name of every temporary file starts, so that litter can be told from a user's files.
inline constexpr std::string_view temporary_prefix = ".millrace-tmp-";

/// What `path` leads to through any links. That need not exist.
inline std::filesystem::path through_links(std::filesystem::path path) {
  constexpr int most_links = 40;  // As in Linux.
  std::error_code no_link;
  for (int links = 0; links < most_links; ++links) {
    const std::filesystem::path target = std::filesystem::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// Gives a new file or folder the permissions of the one that it replaces, and where that is
/// allowed its owner and group. A group that cannot be kept gets no more than anyone has.
inline void take_access_from(const struct stat& old, const file& replacement) noexcept {
  const int descriptor = replacement.descriptor();
  mode_t mode = old.st_mode & (S_ISDIR(old.st_mode) ? 07777U : 0777U);
  if (::fchown(descriptor, old.st_uid, old.st_gid) != 0 &&
      ::fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) != 0) {
    mode &= ~mode_t{S_IRWXG} | (mode & S_IRWXO) << 3U;
  }
  ::fchmod(descriptor, mode);
}

/// Puts a file's mtime in an earlier tick of the file system's clock, however coarse, so that even
/// an immediate write changes its stamp.
inline void backdate(const file& written) noexcept {
  struct stat status {};
  if (::fstat(written.descriptor(), &status) != 0) return;
  timespec earlier = status.st_mtim;
  if (earlier.tv_nsec-- == 0) earlier = {earlier.tv_sec - 1, 999'999'999};
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, earlier}};
  ::futimens(written.descriptor(), times.data());
}

enum class file_use {
  output,  ///< It takes the place, and the permissions, of the regular file that its path leads to.
  checksummed,  ///< A cache's own. It is not synced, since what a power cut damages is only a miss.
};

/// A new file that appears at its path only when published. Until then it has no name where the
/// file system allows that, so even a killed process leaves nothing behind.
class atomic_file {
 public:
  explicit atomic_file(const std::filesystem::path& path, file_use use = file_use::output)
      : file_{-1, path}, target_{path}, use_{use} {
    const std::optional<struct stat> old = use == file_use::output ? follow_path() : std::nullopt;
    constexpr int flags = O_RDWR | O_CLOEXEC;
    const mode_t mode = old ? 0600 : 0666;
    int descriptor = -1;
    if (::access("/proc/self/fd", X_OK) == 0) {  // Needed to give a nameless file its name.
      descriptor = ::open(folder().c_str(), flags | O_TMPFILE, mode);
    }
    if (descriptor < 0) {
      temporary_ = unused_name();
      descriptor = ::open(temporary_.c_str(), flags | O_CREAT | O_EXCL, mode);
      if (descriptor < 0) fail_on_file("create", path);
    }
    file_ = file{descriptor, path};
    if (old) take_access_from(*old, file_);
  }

  atomic_file(atomic_file&& other) noexcept
      : file_{std::move(other.file_)},
        target_{std::move(other.target_)},
        use_{other.use_},
        temporary_{std::exchange(other.temporary_, {})},
        appended_{other.appended_} {}
  atomic_file& operator=(atomic_file&&) = delete;
  ~atomic_file() {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  /// For writing at an offset, and for reading back.
  [[nodiscard]] const file& contents() const noexcept { return file_; }

  void append(std::span<const std::byte> bytes) {
    file_.write(appended_, bytes);
    appended_ += bytes.size();
  }

  [[nodiscard]] std::uint64_t appended() const noexcept { return appended_; }

  /// Makes the contents durable, then puts them at the path in one step.
  void publish() {
    if (use_ == file_use::output) {
      backdate(file_);
      file_.sync();
    }
    if (temporary_.empty()) link_temporary();
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
      fail_on_file("replace", file_.path());
    }
    temporary_.clear();
    if (use_ == file_use::output) sync_folder();
  }

 private:
  /// Sets the target, and returns the status of any file that is there.
  std::optional<struct stat> follow_path() {
    const std::filesystem::path& path = file_.path();
    struct stat old {};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (!exists && errno != ENOENT) fail_on_file("create", path);
    target_ = through_links(path);
    if (!exists) return std::nullopt;
    // Renaming would replace a device such as /dev/null, and fail on a folder only at the end. A
    // link in /proc may lead to a file that has no name.
    if (!S_ISREG(old.st_mode) || !stamp_of(target_)) {
      fail(errc::invalid_argument, "cannot write ", path.native(), ": it is ",
           S_ISDIR(old.st_mode) ? "a folder; name a file" : "not a regular file");
    }
    return old;
  }

  [[nodiscard]] std::filesystem::path folder() const {
    return target_.has_parent_path() ? target_.parent_path() : ".";
  }

  [[nodiscard]] std::filesystem::path unused_name() const {
    return folder() / concat(temporary_prefix, unique_number());
  }

  void link_temporary() {
    const std::string nameless = concat("/proc/self/fd/", file_.descriptor());
    std::filesystem::path name = unused_name();
    if (::linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail_on_file("create", file_.path());
    }
    temporary_ = std::move(name);
  }

  // The rename survives a power cut only once its folder is synced. A folder that cannot be
  // opened for reading, or whose file system has no such operation, is left to the system.
  void sync_folder() const {
    const file parent{::open(folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder()};
    if (parent.descriptor() < 0) return;
    if (uninterrupted([&] { return ::fsync(parent.descriptor()); }) != 0 && errno != EINVAL) {
      fail_on_file("sync the folder of", file_.path());
    }
  }

  file file_;  // Under the name that the caller gave, for messages.
  std::filesystem::path target_;
  file_use use_;
  std::filesystem::path temporary_;
  std::uint64_t appended_ = 0;
};

inline void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  atomic_file output{path};
  output.append(bytes);
  output.publish();
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_ATOMIC_FILE_HPP
