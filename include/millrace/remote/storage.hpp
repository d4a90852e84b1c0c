// The Storage for files on a server, whose blocks are kept in a cache.
#ifndef MILLRACE_REMOTE_STORAGE_HPP
#define MILLRACE_REMOTE_STORAGE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>

#include "millrace/cache/content_cache.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/record/any_source.hpp"
#include "millrace/record/residency.hpp"
#include "millrace/remote/options.hpp"

namespace millrace::inline v1 {
namespace detail {

class remote_session;

/// What is behind a `remote_file`. It is abstract so that the readers of formats, which use it,
/// bring in none of its code.
class remote_object {
 public:
  virtual ~remote_object() = default;

  /// Its URL, `without_secrets`.
  [[nodiscard]] virtual const std::filesystem::path& name() const noexcept = 0;
  [[nodiscard]] virtual std::uint64_t size() const noexcept = 0;
  /// Tells it from other files, and from what its URL held at other times.
  [[nodiscard]] virtual digest version() const noexcept = 0;

  virtual void read(std::uint64_t offset, std::span<std::byte> into) const = 0;
  virtual void prefetch(std::uint64_t offset, std::uint64_t length) const = 0;

  [[nodiscard]] virtual std::uint64_t cached_bytes() const = 0;
  /// Drops all that was fetched, from RAM and from the cache.
  virtual void forget() const = 0;

  /// The file called `file_name` in the same folder, or null if the server gives none.
  [[nodiscard]] virtual std::shared_ptr<const remote_object> sibling(
      const std::string& file_name) const = 0;

  /// `records`, which are read from this file, as a `remote_source`.
  [[nodiscard]] virtual any_source as_source(const any_source& records) const = 0;
};

/// Fetches ahead of one who works through a remote file from start to end.
class sequential_prefetch {
 public:
  void reached(const remote_object& file, std::uint64_t offset) {
    for (end_ = std::max(end_, offset); end_ < std::min(offset + ahead, file.size());
         end_ += request) {
      file.prefetch(end_, std::min(request, file.size() - end_));
    }
  }

 private:
  // Eight requests at once, for each of the files that are opened together.
  static constexpr std::uint64_t request = std::uint64_t{2} << 20U;
  static constexpr std::uint64_t ahead = 8 * request;

  std::uint64_t end_ = 0;
};

/// Gives `use` all of `file` in order, a piece at a time. `stage` names the work.
void read_through(const remote_object& file, const char* stage, const warm_options& options,
                  function_ref<void(std::span<const std::byte>)> use);

}  // namespace detail

/// A file that `remote` has opened: a `stored_file`. Copies share it. A read throws `errc::io` if
/// the server keeps failing, and `errc::mismatch` if the file has changed there.
class remote_file {
 public:
  explicit remote_file(std::shared_ptr<const detail::remote_object> opened) noexcept
      : object_{std::move(opened)} {}

  /// Its URL, `without_secrets`.
  [[nodiscard]] const std::filesystem::path& name() const noexcept { return object_->name(); }
  [[nodiscard]] std::uint64_t size() const noexcept { return object_->size(); }

  std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                  read_buffer& buffer) const;

  /// Starts to fetch the range, and returns at once.
  void prefetch(std::uint64_t offset, std::size_t length) const {
    object_->prefetch(offset, length);
  }

  /// For the library's own use.
  friend const detail::remote_object& object_of(const remote_file& file) noexcept {
    return *file.object_;
  }

 private:
  std::shared_ptr<const detail::remote_object> object_;
};

/// Opens `http://`, `https://` and `s3://` URLs through libcurl. S3's keys, region and endpoint
/// come from the AWS environment variables. What is fetched goes into `cache`, if there is one,
/// where other processes and later runs find it. Copies share their connections and memory.
class remote {
 public:
  /// After `stop`, every wait for the server is `errc::cancelled`.
  explicit remote(const remote_options& options = {}, const std::optional<any_cache>& cache = {},
                  const std::stop_token& stop = {});

  // No move operations: a moved-from storage stays usable.
  remote(const remote&) = default;
  remote& operator=(const remote&) = default;
  ~remote() = default;

  /// Makes one request, for the file's size and version. `errc::unsupported` in a build without
  /// MILLRACE_WITH_CURL, or for a server that ignores ranges.
  [[nodiscard]] remote_file open(const std::filesystem::path& url) const;

 private:
  std::shared_ptr<detail::remote_session> session_;
};

/// The bytes of blocks that this process has had from servers, repeats included. The 4 KiB by which
/// each opening identifies a file are no block.
std::uint64_t fetched_bytes() noexcept;

/// How much of `file` the cache holds.
residency residency_of(const remote_file& file);

/// Fetches all of `file` into the cache, and returns how much stayed there.
residency warm(const remote_file& file, const warm_options& options = {});

/// Drops `file` from the cache.
residency evict(const remote_file& file);

}  // namespace millrace::inline v1

#endif  // MILLRACE_REMOTE_STORAGE_HPP
