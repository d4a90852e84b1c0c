// A cache's folder: reading and writing its files, sharing it, and clearing what the dead left.
#ifndef MILLRACE_CACHE_DETAIL_FOLDER_HPP
#define MILLRACE_CACHE_DETAIL_FOLDER_HPP

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/cache/detail/claim.hpp"
#include "millrace/cache/detail/entry_name.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/file_lock.hpp"
#include "millrace/core/os/folder.hpp"

namespace millrace::inline v1::detail {

/// Runs `work`, and returns the message of any `error` from it. Being cancelled passes through.
template <class Work>
std::optional<std::string> failure_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const error& failure) {
    if (failure.code() == errc::cancelled) throw;
    return failure.what();
  }
}

/// Runs `work`, which can be done without, and returns whether it succeeded.
template <class Work>
bool attempt(const Work& work) {
  return !failure_of(work);
}

/// Listing a large folder is slow, so all its users count down together to the next listing.
struct countdown {
  std::uint64_t limit = 0;          ///< The size limit under which `room` was worked out.
  std::int64_t room = 0;            ///< The bytes that may be added before a look at the total.
  std::int64_t until_clearing = 0;  ///< The jobs that may start before a look for litter.
};

class cache_folder {
 public:
  /// With an empty `parent` there is no folder: nothing is found, and writing fails.
  cache_folder(const std::filesystem::path& parent, std::chrono::milliseconds patience)
      : path_{parent.empty() ? parent : std::filesystem::absolute(parent) / cache_subfolder},
        patience_{patience} {}

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  [[nodiscard]] std::filesystem::path path_of(std::string_view name) const {
    return path_.empty() ? path_ : path_ / name;
  }
  [[nodiscard]] std::filesystem::path path_of(const entry_name& name) const {
    return path_of(name.text());
  }

  /// The files that a cache made.
  [[nodiscard]] std::vector<entry_name> names() const {
    std::vector<entry_name> found;
    list([&](const open_folder::entry& entry) {
      if (entry.is_folder || entry.is_link) return;
      if (auto name = entry_name::parse(entry.name)) found.push_back(std::move(*name));
    });
    return found;
  }

  /// What `write` stored, or nothing if it is absent or damaged. Counts as a use.
  [[nodiscard]] std::optional<std::vector<std::byte>> read(const entry_name& name) const {
    std::vector<std::byte> bytes;
    if (!stamp_of(path_of(name)) || !attempt([&] { bytes = read_file(path_of(name)); }) ||
        bytes.size() < sizeof(digest)) {
      return std::nullopt;
    }
    const auto stored = load_unaligned<digest>(&bytes[bytes.size() - sizeof(digest)]);
    bytes.resize(bytes.size() - sizeof(digest));
    if (stored != hash(bytes, name.id.low)) return std::nullopt;
    mark_used(name);
    return bytes;
  }

  void write(const entry_name& name, std::span<const std::byte> bytes) const {
    const auto writing = begin_writing();
    atomic_file output{path_of(name), file_use::checksummed};
    output.append(bytes);
    output.append(bytes_of_value(hash(bytes, name.id.low)));
    output.publish();
    mark_used(name);
  }

  void mark_used(const entry_name& name) const {
    std::error_code read_only;
    std::filesystem::last_write_time(path_of(name), std::chrono::file_clock::now(), read_only);
  }

  [[nodiscard]] work_claim claim(digest work) const {
    attempt([&] { create(); });  // Without the folder there is no lock, and the work goes ahead.
    return {lock_path(), work, patience_};
  }

  /// While the result lives, temporary files in the folder are not taken for litter.
  [[nodiscard]] std::unique_ptr<file_lock> begin_writing() const {
    create();
    auto lock = std::make_unique<file_lock>(lock_path(), writers_lock);
    wait_for_lock(*lock, file_lock::mode::shared, patience_, {});
    return lock;
  }

  /// Deletes temporary files: all if nobody is writing, and otherwise those that are long dead.
  void clear_litter() const {
    if (!stamp_of(path_)) return;
    const file_lock writers{lock_path(), writers_lock};
    const bool alone = !is_on_network(path_) &&
                       writers.try_lock(file_lock::mode::exclusive) == file_lock::outcome::taken;
    const auto long_ago = std::chrono::file_clock::now() - std::chrono::hours{24};
    std::int64_t files = 0;
    list([&](const open_folder::entry& entry) {
      ++files;
      if (!entry.name.starts_with(temporary_prefix)) return;
      std::error_code gone;
      if (alone || std::filesystem::last_write_time(path_ / entry.name, gone) < long_ago) {
        std::filesystem::remove_all(path_ / entry.name, gone);
      }
    });
    count_down([&](countdown& left) { left.until_clearing = files / 32; });
  }

  /// The same, but so seldom in a large folder that the listing costs each call a constant time.
  void clear_litter_now_and_then() const {
    if (count_down([](countdown& left) { --left.until_clearing; }).until_clearing < 0) {
      clear_litter();
    }
  }

  /// Deletes the index of the packs, which is made again when it is next needed.
  void remove_pack_index() const {
    list([&](const open_folder::entry& entry) {
      std::error_code gone;
      if (entry.name.starts_with(pack_index_prefix))
        std::filesystem::remove(path_of(entry.name), gone);
    });
  }

 protected:
  /// Returns the changed count. Where it cannot be kept, every count starts from zero.
  countdown count_down(function_ref<void(countdown&)> change) const {
    const file_lock lock{lock_path(), countdown_lock};
    wait_for_lock(lock, file_lock::mode::exclusive, patience_, {});
    countdown left;
    lock.read_note(std::as_writable_bytes(std::span{&left, 1}));
    change(left);
    lock.write_note(bytes_of_value(left));
    return left;
  }

 private:
  static constexpr std::uint64_t writers_lock = 0;
  static constexpr std::uint64_t countdown_lock = 1;

  // A folder that is absent, or that cannot be read, holds nothing.
  void list(function_ref<void(const open_folder::entry&)> visit) const {
    attempt([&] { open_folder{path_}.list(visit); });
  }

  void create() const {
    if (path_.empty())
      fail(errc::not_found,
           "there is no default cache folder: set XDG_CACHE_HOME, or give `cache`");
    std::error_code failure;
    std::filesystem::create_directories(path_, failure);
    if (failure) fail_on_file("create the cache in", path_.parent_path(), failure.value());
  }

  // A lock on a network file system can hang for ever, so there each machine locks for itself.
  [[nodiscard]] std::filesystem::path lock_path() const {
    if (!is_on_network(path_)) return path_of("locks");
    return local_lock_path(hash(path_.lexically_normal().native()).hex());
  }

  std::filesystem::path path_;
  std::chrono::milliseconds patience_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_FOLDER_HPP
