// A folder of many files that appears, or replaces another, whole and for the price of one sync.
#ifndef MILLRACE_CORE_OS_DRAFT_FOLDER_HPP
#define MILLRACE_CORE_OS_DRAFT_FOLDER_HPP

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/file_lock.hpp"
#include "millrace/core/os/folder.hpp"
#include "millrace/core/os/unique_number.hpp"

namespace millrace::inline v1::detail {

/// The files gather in a hidden folder beside the target, and the two then change places. A target
/// that cannot be moved, such as a mount point, has the hidden folder inside it instead.
class draft_folder {
 public:
  /// Clears away the drafts that killed processes have left in the same place.
  explicit draft_folder(const std::filesystem::path& target)
      : name_{target}, target_{resolved(target)}, in_place_{must_stay(target_)} {
    const std::filesystem::path home = in_place_ ? target_ : target_.parent_path();
    std::error_code failure;
    std::filesystem::create_directories(home, failure);
    if (failure) fail_on_file("create", name_, failure.value());

    const file turn = locked(home, LOCK_EX);  // So that no draft is seen before it is locked.
    const std::vector<std::filesystem::path> litter = dead_drafts(home);
    path_ = home / concat(prefix, unique_number());
    if (::mkdir(path_.c_str(), 0777) != 0) fail_on_file("create", name_);
    held_ = locked(path_, LOCK_EX);
    if (struct stat old{}; !in_place_ && ::stat(target_.c_str(), &old) == 0)
      take_access_from(old, held_);
    for (const std::filesystem::path& dead : litter) std::filesystem::remove_all(dead, failure);
  }

  draft_folder(const draft_folder&) = delete;
  draft_folder& operator=(const draft_folder&) = delete;
  ~draft_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  /// A file keeps the mode of the one that it will replace. Safe from many threads.
  void write(const std::string& name,
             std::initializer_list<std::span<const std::byte>> parts) const {
    const int descriptor = ::open((path_ / name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) fail_on_file("create", name_ / name);
    const file output{descriptor, name_ / name};
    if (struct stat old{}; ::stat((target_ / name).c_str(), &old) == 0)
      take_access_from(old, output);
    std::uint64_t offset = 0;
    for (const std::span<const std::byte> part : parts) {
      output.write(offset, part);
      offset += part.size();
    }
  }

  /// Makes the files durable, and puts them in place of all that the target holds. In place, the
  /// file `keystone` goes first and comes last, and old files never lie beside new ones.
  void publish(const std::string& keystone) const {
    if (::syncfs(held_.descriptor()) != 0) fail_on_file("sync", name_);
    const file turn = locked(path_.parent_path(), LOCK_EX);
    in_place_ ? move_files(keystone) : move_folder();
    ::fsync(turn.descriptor());  // Not every file system can.
  }

 private:
  static constexpr std::string_view prefix = ".millrace-tmp-folder-";

  static std::filesystem::path resolved(const std::filesystem::path& target) {
    std::error_code failure;
    std::filesystem::path path = std::filesystem::absolute(target, failure);
    while (!path.has_filename() && path.has_relative_path()) path = path.parent_path();
    if (!failure) path = std::filesystem::weakly_canonical(through_links(path), failure);
    if (failure) fail_on_file("create", target, failure.value());
    return path.has_filename() ? path : path.parent_path();
  }

  // Moving the working folder would leave the user's shell in a deleted one.
  static bool must_stay(const std::filesystem::path& folder) {
    struct statx status {};
    if (::statx(AT_FDCWD, folder.c_str(), 0, STATX_UID, &status) != 0) return false;
    const std::filesystem::path parent = folder.parent_path();
    std::error_code ignored;
    return (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 ||
           stamp_of(folder).value_or(file_stamp{}).device !=
               stamp_of(parent).value_or(file_stamp{}).device ||
           status.stx_uid != ::geteuid() || ::access(parent.c_str(), W_OK) != 0 ||
           std::filesystem::equivalent(folder, ".", ignored);
  }

  /// An open folder that holds its lock, or else a closed one if `how` says not to wait.
  static file locked(const std::filesystem::path& folder, int how) {
    file opened{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder};
    const bool taken = uninterrupted([&] { return ::flock(opened.descriptor(), how); }) == 0;
    return taken || (how & LOCK_NB) == 0 ? std::move(opened) : file{-1, folder};
  }

  static std::vector<std::string> names_in(const std::filesystem::path& folder) {
    std::vector<std::string> names;
    open_folder{folder}.list(
        [&](const open_folder::entry& entry) { names.emplace_back(entry.name); });
    return names;
  }

  // On a network a lock says nothing of other machines, so there a draft must be a day old.
  static std::vector<std::filesystem::path> dead_drafts(const std::filesystem::path& home) {
    const auto long_ago = std::chrono::file_clock::now() - std::chrono::hours{24};
    std::vector<std::filesystem::path> dead;
    for (const std::string& name : names_in(home)) {
      if (!name.starts_with(prefix)) continue;
      std::error_code gone;
      if (is_on_network(home) ? std::filesystem::last_write_time(home / name, gone) < long_ago
                              : locked(home / name, LOCK_EX | LOCK_NB).descriptor() >= 0) {
        dead.push_back(home / name);
      }
    }
    return dead;
  }

  void rename(const std::filesystem::path& from, const std::filesystem::path& to) const {
    if (std::rename(from.c_str(), to.c_str()) != 0) fail_on_file("replace", name_);
  }

  void move_folder() const {
    if (std::rename(path_.c_str(), target_.c_str()) == 0) return;  // It was absent or empty.
    if (::renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0)
      return;
    // Some file systems, such as NFS, cannot exchange.
    const std::filesystem::path old = path_.native() + "-old";
    rename(target_, old);
    rename(path_, target_);
    rename(old, path_);
  }

  void move_files(const std::string& keystone) const {
    std::error_code ignored;
    std::filesystem::remove(target_ / keystone, ignored);
    for (const std::string& name : names_in(target_)) {
      if (name.starts_with(prefix)) continue;
      std::error_code failure;
      std::filesystem::remove_all(target_ / name, failure);
      if (failure) fail_on_file("replace", name_ / name, failure.value());
    }
    for (const std::string& name : names_in(path_)) {
      if (name != keystone) rename(path_ / name, target_ / name);
    }
    rename(path_ / keystone, target_ / keystone);
  }

  std::filesystem::path name_;  // As the caller gave it, for messages.
  std::filesystem::path target_;
  bool in_place_;
  std::filesystem::path path_;
  file held_{-1, {}};  // The draft, locked for as long as this process lives.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_DRAFT_FOLDER_HPP
