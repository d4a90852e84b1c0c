// Noticing that a file is written to while it is open.
#ifndef MILLRACE_RECORD_DETAIL_FILE_WATCH_HPP
#define MILLRACE_RECORD_DETAIL_FILE_WATCH_HPP

#include <array>
#include <cstdint>
#include <filesystem>

namespace millrace::inline v1::detail {

/// Holds no descriptor. Deleting the file, or renaming another over it, harms no reader.
class file_watch {
 public:
  /// Make it before opening the file. A path that names no file is never found changed.
  explicit file_watch(const std::filesystem::path& path);

  /// `errc::mismatch` if the file's size or mtime has changed.
  void check() const;

  /// Absolute, or empty if it named no file.
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

 private:
  std::filesystem::path path_;
  std::array<std::uint64_t, 2> file_{};      // Its device and inode.
  std::array<std::uint64_t, 2> contents_{};  // Its size and mtime.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_FILE_WATCH_HPP
