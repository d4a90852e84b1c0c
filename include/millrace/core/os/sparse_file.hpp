// Files that are written in any order, and take room only for what was written.
#ifndef MILLRACE_CORE_OS_SPARSE_FILE_HPP
#define MILLRACE_CORE_OS_SPARSE_FILE_HPP

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <optional>

#include "millrace/core/os/file.hpp"

namespace millrace::inline v1::detail {

/// Opens a file for writing and keeps its contents, or creates it empty. A link is refused.
inline file open_to_update(const std::filesystem::path& path) {
  constexpr int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
  const int descriptor = uninterrupted([&] { return ::open(path.c_str(), flags, 0666); });
  if (descriptor < 0) fail_on_file("write", path);
  return {descriptor, path};
}

/// The room that a file takes on its disk; 0 if it is absent.
inline std::uint64_t allocated_bytes(const std::filesystem::path& path) {
  constexpr std::uint64_t unit = 512;
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? static_cast<std::uint64_t>(status.st_blocks) * unit
                                            : 0;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_SPARSE_FILE_HPP
