// A file as a format's reader gets it: open, and unpacked if it was gzipped.
#ifndef MILLRACE_FORMATS_DETAIL_INPUT_HPP
#define MILLRACE_FORMATS_DETAIL_INPUT_HPP

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/cache/detail/copies/content.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/mapping.hpp"
#include "millrace/core/os/unique_number.hpp"
#include "millrace/formats/detail/gzip/unpack.hpp"
#include "millrace/formats/detail/location.hpp"
#include "millrace/formats/detail/remote_copies.hpp"
#include "millrace/formats/detail/scanner.hpp"
#include "millrace/formats/detail/watched_copy.hpp"
#include "millrace/formats/options.hpp"
#include "millrace/record/any_storage.hpp"
#include "millrace/record/detail/file_watch.hpp"

namespace millrace::inline v1::detail {

inline constexpr std::size_t many_files = 64;
inline constexpr std::uint64_t small_file_bytes = std::uint64_t{1} << 20U;
/// Of a dataset that has remote files. Opening one is mostly waiting.
inline constexpr std::size_t files_opened_together = 16;

inline bool is_gzip(const located_file& source) {
  return scanner{source, source.path()}.start(gzip::magic.size()) == gzip::magic;
}

inline cache_key unpacked_key(digest packed) { return cache_key{"unpacked"}.add("gzip", packed); }

/// Calls `use_cache`, and returns false if the system refused it a file or had lost one.
template <class Work>
bool cache_allows(const Work& use_cache) {
  try {
    use_cache();
    return true;
  } catch (const error& failure) {
    if (failure.code() != errc::io && failure.code() != errc::not_found) throw;
    return false;
  }
}

/// Lives only while a dataset is opened. What is opened through it outlives it.
class input_file {
 public:
  /// Reads `served`, which is `named` or an identical copy.
  input_file(location named, const location& served, const open_options& options,
             const any_storage& storage, bool one_of_many)
      : named_{std::move(named)},
        one_of_many_{one_of_many},
        options_{&options},
        storage_{&storage},
        given_{served},
        plain_{is_gzip(given_) ? location{unpack()} : served},
        scanner_{plain_, served.path.native() + (content_ ? " (unpacked)" : ""), options.progress,
                 options.stop} {}
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file() = default;

  /// The user's own name for it, beside which its labels or index are.
  [[nodiscard]] const location& named() const noexcept { return named_; }
  [[nodiscard]] const open_options& options() const noexcept { return *options_; }
  [[nodiscard]] scanner& scan() noexcept { return scanner_; }

  [[nodiscard]] bool is_unpacked() const { return plain_.path() != given_.path(); }

  [[nodiscard]] bool is_read_from_copy() const {
    return given_.path() != named_.path && !is_unpacked();
  }

  [[nodiscard]] any_file open_stored() const {
    if (is_read_from_copy()) return any_file{watched_copy{*storage_, *plain_.local(), named_}};
    return plain_.place().open(*storage_);
  }

  /// A copy has its own watch, which turns to the named file.
  [[nodiscard]] file_watch watch() const {
    return file_watch{is_read_from_copy() ? named_.path : plain_.path()};
  }

  /// Whether so many files are opened with it that a cache entry of its own must be cheap.
  [[nodiscard]] bool is_one_of_many() const noexcept { return one_of_many_; }

  /// Opens a file that goes with this one.
  [[nodiscard]] input_file companion(const location& place) {
    companions_.push_back(place.path);
    return {place, place, *options_, *storage_, one_of_many_};
  }

  [[nodiscard]] const std::vector<std::filesystem::path>& companions() const noexcept {
    return companions_;
  }

  /// Nothing for a small local file among many, which is read in less time than an entry is
  /// written.
  [[nodiscard]] std::optional<any_cache> cache_for(const located_file& source) const {
    const bool is_quick = source.local() != nullptr && source.size() <= small_file_bytes;
    return one_of_many_ && is_quick ? std::nullopt : options_->cache;
  }

  /// The digest of the file as it was given. The first call may read it all.
  digest content() {
    if (!content_) {
      content_ = given_.local() != nullptr
                     ? digest_of_large(*given_.local(), cache_for(given_), hashing())
                     : digest_of_large(*given_.remote(), cache_for(given_), hashing());
    }
    return *content_;
  }

  [[nodiscard]] const std::optional<digest>& content_if_known() const noexcept { return content_; }

  /// The cache's entry that holds it unpacked, if there is one.
  [[nodiscard]] const std::filesystem::path& unpacked_entry() const noexcept { return entry_; }

 private:
  struct temporary_file {
    temporary_file() = default;
    temporary_file(const temporary_file&) = delete;
    temporary_file& operator=(const temporary_file&) = delete;
    ~temporary_file() {
      if (std::error_code ignored; !path.empty()) std::filesystem::remove(path, ignored);
    }

    /// Chooses its name.
    const std::filesystem::path& reserve() {
      path = std::filesystem::temp_directory_path() / concat(temporary_prefix, unique_number());
      return path;
    }

    std::filesystem::path path;
  };

  [[nodiscard]] copy_search_options hashing() const { return {options_->progress, options_->stop}; }

  std::filesystem::path unpack() {
    const file* const local = given_.local();
    const file_stamp stamp = local != nullptr ? local->stamp() : file_stamp{};
    const cache_key key = unpacked_key(content());
    const auto write = [&](const std::filesystem::path& target) {
      local != nullptr ? unpack_to(target, *local, stamp) : fetch_and_unpack_to(target);
    };
    const auto keep = [&] {
      entry_ = options_->cache->get_or_compute_file(key, write, options_->stop);
    };
    if (options_->cache && cache_allows(keep)) return entry_;

    write(temporary_.reserve());
    return temporary_.path;
  }

  // The unpacker takes its input whole, as a mapping.
  void fetch_and_unpack_to(const std::filesystem::path& target) const {
    temporary_file download;
    atomic_file output{download.reserve(), file_use::checksummed};
    read_through(*given_.remote(), "fetching bytes", {options_->progress, options_->stop},
                 [&](std::span<const std::byte> piece) { output.append(piece); });
    output.publish();
    const file packed{download.path};
    unpack_to(target, packed, packed.stamp());
  }

  void unpack_to(const std::filesystem::path& target, const file& source,
                 const file_stamp& hashed) const {
    const mapping packed{source};
    atomic_file output{target};
    gzip::unpack({packed.bytes(), given_.path().native()}, options_->max_unpacked_bytes,
                 [&](std::span<const std::byte> piece, std::size_t used) {
                   throw_if_stopped(options_->stop, "unpacking");
                   output.append(piece);
                   if (options_->progress)
                     options_->progress({"unpacking bytes", used, hashed.size});
                 });
    if (source.stamp() != hashed) {
      fail(errc::mismatch, given_.path().native(), " changed while it was unpacked");
    }
    output.publish();
  }

  location named_;
  bool one_of_many_;
  const open_options* options_;
  const any_storage* storage_;
  located_file given_;
  std::optional<digest> content_;
  std::filesystem::path entry_;
  temporary_file temporary_;
  located_file plain_;
  scanner scanner_;
  std::vector<std::filesystem::path> companions_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_INPUT_HPP
