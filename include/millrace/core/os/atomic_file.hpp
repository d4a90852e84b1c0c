// Writing a file so that a crash or a full disk leaves the old contents or the new, whole.
#ifndef MILLRACE_CORE_OS_ATOMIC_FILE_HPP
#define MILLRACE_CORE_OS_ATOMIC_FILE_HPP

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/core/error.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/unique_number.hpp"

namespace millrace::inline v1::detail {

/// How the name of every temporary file starts, so that litter can be told from a user's files.
inline constexpr std::string_view temporary_prefix = ".millrace-tmp-";

/// A new file that appears at its path only when published. Until then it has no name where the
/// file system allows that, so even a killed process leaves nothing behind.
class atomic_file {
 public:
  explicit atomic_file(const std::filesystem::path& path) : file_{-1, path} {
    // Renaming would replace a device such as /dev/null, and fail on a folder only at the end.
    if (struct stat old{}; ::stat(path.c_str(), &old) == 0 && !S_ISREG(old.st_mode)) {
      fail(errc::invalid_argument, "cannot write ", path.native(), ": it is ",
           S_ISDIR(old.st_mode) ? "a folder; name a file" : "not a regular file");
    }
    constexpr int flags = O_RDWR | O_CLOEXEC;
    constexpr mode_t mode = 0666;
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
  }

  atomic_file(atomic_file&& other) noexcept
      : file_{std::move(other.file_)},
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
    file_.sync();
    if (temporary_.empty()) link_temporary();
    if (std::rename(temporary_.c_str(), file_.path().c_str()) != 0) {
      fail_on_file("replace", file_.path());
    }
    temporary_.clear();
    sync_folder();
  }

 private:
  [[nodiscard]] std::filesystem::path folder() const {
    return file_.path().has_parent_path() ? file_.path().parent_path() : ".";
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

  file file_;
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
