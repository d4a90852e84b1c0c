// A file that a format reads, on a disk or on a server.
#ifndef MILLRACE_FORMATS_DETAIL_LOCATION_HPP
#define MILLRACE_FORMATS_DETAIL_LOCATION_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>

#include "millrace/core/os/file.hpp"
#include "millrace/record/any_storage.hpp"
#include "millrace/remote/storage.hpp"

namespace millrace::inline v1::detail {

struct location {
  explicit location(std::filesystem::path local) : path{std::move(local)} {}
  explicit location(const remote_file& opened) : path{opened.name()}, remote{opened} {}

  /// `storage` is for a local file.
  [[nodiscard]] any_file open(const any_storage& storage) const {
    return remote ? any_file{*remote} : storage.open(path);
  }

  /// The file of that name in the same folder, if there is one.
  [[nodiscard]] std::optional<location> beside(const std::filesystem::path& file_name) const {
    if (remote) {
      const auto found = object_of(*remote).sibling(file_name.native());
      return found ? std::optional{location{remote_file{found}}} : std::nullopt;
    }
    const std::filesystem::path other = path.parent_path() / file_name;
    return stamp_of(other) ? std::optional{location{other}} : std::nullopt;
  }

  std::filesystem::path path;  ///< Of a remote file, its name.
  std::optional<remote_file> remote;
};

/// A `location`, open for reading its structure. It has the reading functions of `file`.
class located_file {
 public:
  explicit located_file(location place) : place_{std::move(place)} {
    if (!place_.remote) local_.emplace(place_.path);
  }

  [[nodiscard]] const location& place() const noexcept { return place_; }
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return place_.path; }

  /// Exactly one of these two is not null.
  [[nodiscard]] const file* local() const noexcept { return local_ ? &*local_ : nullptr; }
  [[nodiscard]] const remote_object* remote() const noexcept {
    return local_ ? nullptr : &object_of(*place_.remote);
  }

  [[nodiscard]] std::uint64_t size() const { return local_ ? local_->size() : remote()->size(); }

  void read(std::uint64_t offset, std::span<std::byte> into) const {
    local_ ? local_->read(offset, into) : remote()->read(offset, into);
  }

  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, std::span<std::byte> into) const {
    into = into.first(std::min(into.size(), size() - std::min(offset, size())));
    if (!into.empty()) read(offset, into);
    return into.size();
  }

  /// Says that the range will be read. Only a remote file gains by that.
  void prefetch(std::uint64_t offset, std::uint64_t length) const {
    if (!local_) remote()->prefetch(offset, length);
  }

 private:
  location place_;
  std::optional<file> local_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_LOCATION_HPP
