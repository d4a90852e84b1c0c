// Many files that appear in a folder only when all are whole, for the price of one sync.
#ifndef MILLRACE_CORE_OS_DRAFT_FOLDER_HPP
#define MILLRACE_CORE_OS_DRAFT_FOLDER_HPP

#include <fcntl.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/unique_number.hpp"

namespace millrace::inline v1::detail {

/// The files gather in a hidden folder inside the target, which is created if need be.
class draft_folder {
 public:
  explicit draft_folder(const std::filesystem::path& target)
      : target_{target}, path_{target / concat(temporary_prefix, unique_number())} {
    std::error_code failure;
    target_is_new_ = !std::filesystem::exists(target, failure);
    std::filesystem::create_directories(path_, failure);
    if (failure) fail_on_file("create", target, failure.value());
  }
  draft_folder(const draft_folder&) = delete;
  draft_folder& operator=(const draft_folder&) = delete;
  ~draft_folder() {
    std::error_code not_empty;
    std::filesystem::remove_all(path_, not_empty);
    if (target_is_new_) std::filesystem::remove(target_, not_empty);
  }

  /// Safe from many threads.
  void write(const std::string& name,
             std::initializer_list<std::span<const std::byte>> parts) const {
    const int descriptor = ::open((path_ / name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) fail_on_file("create", target_ / name);
    const file output{descriptor, target_ / name};
    std::uint64_t offset = 0;
    for (const std::span<const std::byte> part : parts) {
      output.write(offset, part);
      offset += part.size();
    }
  }

  /// Makes the files durable, then moves them to the target in the order of `names`.
  void publish(const std::vector<std::string>& names) const {
    const file folder{::open(target_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), target_};
    if (::syncfs(folder.descriptor()) != 0) fail_on_file("sync", target_);
    for (const std::string& name : names) {
      if (std::rename((path_ / name).c_str(), (target_ / name).c_str()) != 0) {
        fail_on_file("replace", target_ / name);
      }
    }
    ::fsync(folder.descriptor());  // Not every file system can.
  }

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  bool target_is_new_ = false;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_DRAFT_FOLDER_HPP
