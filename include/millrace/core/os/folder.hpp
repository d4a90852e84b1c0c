// An open folder, for listing and examining millions of files at the speed of the system calls.
#ifndef MILLRACE_CORE_OS_FOLDER_HPP
#define MILLRACE_CORE_OS_FOLDER_HPP

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/os/file.hpp"

namespace millrace::inline v1::detail {

class open_folder {
 public:
  struct entry {
    std::string_view name;  ///< Valid during the visit only.
    bool is_folder;         ///< After following links.
    bool is_link;
  };

  explicit open_folder(std::filesystem::path path)
      : path_{std::move(path)}, stream_{::opendir(path_.c_str())} {
    if (!stream_) fail_on_file("open the folder", path_);
  }

  /// Visits each entry but `.` and `..`, in no particular order.
  void list(function_ref<void(const entry&)> visit) {
    ::rewinddir(stream_.get());
    while (const dirent* found = next()) {
      const std::string_view name = found->d_name;
      if (name != "." && name != "..") visit(classify(*found));
    }
  }

  /// `stamp_of` for a path that is relative to this folder, or absolute. Safe from many threads.
  [[nodiscard]] std::optional<file_stamp> stamp(const char* name) const noexcept {
    struct stat status {};
    if (!examine(name, status, 0)) return std::nullopt;
    return file_stamp::of(status);
  }

 private:
  struct closer {
    void operator()(DIR* stream) const noexcept { ::closedir(stream); }
  };

  const dirent* next() {
    errno = 0;
    const dirent* found = ::readdir(stream_.get());
    if (found == nullptr && errno != 0) fail_on_file("list", path_);
    return found;
  }

  bool examine(const char* name, struct stat& status, int flags) const noexcept {
    return ::fstatat(::dirfd(stream_.get()), name, &status, flags) == 0;
  }

  [[nodiscard]] entry classify(const dirent& found) const noexcept {
    const char* name = found.d_name;
    if (found.d_type != DT_LNK && found.d_type != DT_UNKNOWN) {
      return {name, found.d_type == DT_DIR, false};
    }
    struct stat status {};
    const bool is_link = examine(name, status, AT_SYMLINK_NOFOLLOW) && S_ISLNK(status.st_mode);
    return {name, examine(name, status, 0) && S_ISDIR(status.st_mode), is_link};
  }

  std::filesystem::path path_;
  std::unique_ptr<DIR, closer> stream_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_FOLDER_HPP
