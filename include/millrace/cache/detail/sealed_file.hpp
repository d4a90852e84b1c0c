// Whole files as cache entries. A seal beside each shows, without reading it, that it is intact.
#ifndef MILLRACE_CACHE_DETAIL_SEALED_FILE_HPP
#define MILLRACE_CACHE_DETAIL_SEALED_FILE_HPP

#include <chrono>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <system_error>

#include "millrace/cache/detail/file_digests.hpp"
#include "millrace/cache/detail/store.hpp"
#include "millrace/core/os/unique_number.hpp"

namespace millrace::inline v1::detail {

struct file_seal {
  file_stamp stamp;
  digest content;

  /// Seals a file that has been backdated.
  static file_seal of_new(const file& written, const std::stop_token& stop) {
    return {written.stamp(), hash_file(written, {}, stop)};
  }
};

/// Whether the file at `path` holds what it held when the seal called `name` was made.
inline bool is_intact(const cache_store& store, const entry_name& name,
                      const std::filesystem::path& path, const std::stop_token& stop) {
  const auto bytes = store.read(name);
  if (!bytes || bytes->size() != sizeof(file_seal)) return false;
  const auto seal = load_unaligned<file_seal>(bytes->data());
  if (stamp_of(path) == seal.stamp && store.trusts(std::chrono::nanoseconds::max())) return true;

  bool intact = false;
  attempt([&] {
    const file found{path};
    const observation before = observation::of(found);
    intact = before.stamp.size == seal.stamp.size && hash_file(found, {}, stop) == seal.content;
    if (intact && store.trusts(before.age) && found.stamp() == before.stamp) {
      store.write(name, bytes_of_value(file_seal{before.stamp, seal.content}));
    }
  });
  return intact;
}

/// A file entry in the making, in a temporary folder of its own.
class draft_file {
 public:
  draft_file(const cache_store& store, entry_name name)
      : store_{&store},
        name_{std::move(name)},
        folder_{store.path() / concat(temporary_prefix, unique_number())} {
    store.clear_litter_now_and_then();  // It may be what filled the disk.
    writing_ = store.begin_writing();
    std::error_code failure;
    std::filesystem::create_directory(folder_, failure);
    if (failure) fail_on_file("write to", store.path(), failure.value());
  }
  draft_file(const draft_file&) = delete;
  draft_file& operator=(const draft_file&) = delete;
  ~draft_file() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  /// Where to write it.
  [[nodiscard]] std::filesystem::path path() const { return folder_ / name_.text(); }

  void publish(const std::stop_token& stop) const {
    const file written{path()};
    backdate(written);
    file_seal seal = file_seal::of_new(written, stop);
    written.sync();
    const std::filesystem::path target = store_->path_of(name_);
    std::error_code failure;
    std::filesystem::rename(path(), target, failure);
    if (failure) fail_on_file("replace", target, failure.value());
    seal.stamp = written.stamp();  // Renaming changes the ctime.
    store_->write(name_.as(entry_kind::seal), bytes_of_value(seal));
    store_->account_for(seal.stamp.size + sizeof seal + sizeof(digest), target);
  }

 private:
  const cache_store* store_;
  entry_name name_;
  std::filesystem::path folder_;
  std::unique_ptr<file_lock> writing_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_SEALED_FILE_HPP
