// Reading a file's structure: checked, buffered, and with errors that give the offset.
#ifndef MILLRACE_FORMATS_DETAIL_SCANNER_HPP
#define MILLRACE_FORMATS_DETAIL_SCANNER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/formats/detail/location.hpp"
#include "millrace/record/storage.hpp"

namespace millrace::inline v1::detail {

template <class... Parts>
[[noreturn]] void fail_at(errc code, std::string_view name, std::uint64_t offset,
                          const Parts&... cause) {
  fail(code, name, ", offset ", offset, ": ", cause...);
}

/// A window that moves over a file. It reads and never maps, so a shrinking file is only an error.
class scanner {
 public:
  /// Messages call the file `name`.
  scanner(const located_file& source, std::string name, progress_callback progress = {},
          std::stop_token stop = {})
      : source_{&source},
        name_{std::move(name)},
        size_{source.size()},
        progress_{std::move(progress)},
        stop_{std::move(stop)} {}

  [[nodiscard]] const located_file& source() const noexcept { return *source_; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  template <class... Parts>
  [[noreturn]] void corrupt(std::uint64_t offset, const Parts&... cause) const {
    fail_at(errc::corrupt, name_, offset, cause...);
  }

  template <class... Parts>
  [[noreturn]] void unsupported(std::uint64_t offset, const Parts&... cause) const {
    fail_at(errc::unsupported, name_, offset, cause...);
  }

  /// Checks that the file holds `what`, which is `count` bytes at `offset`.
  void require(std::uint64_t offset, std::uint64_t count, std::string_view what) const {
    if (lies_within(offset, count, size_)) return;
    corrupt(offset, what, " needs ", count, " bytes, but the file ends at ", size_,
            "; it is cut short or damaged");
  }

  /// Valid until the next read. The caller bounds `count`, since that much memory is taken.
  std::span<const std::byte> bytes(std::uint64_t offset, std::size_t count, std::string_view what) {
    require(offset, count, what);
    if (offset < start_ || !lies_within(offset - start_, count, window_.size())) {
      move_window(offset, count);
    }
    return std::span{window_}.subspan(offset - start_, count);
  }

  std::string_view text(std::uint64_t offset, std::size_t count, std::string_view what) {
    return characters_of(bytes(offset, count, what));
  }

  template <class T>
  T value(std::uint64_t offset, std::string_view what) {
    return load_unaligned<T>(bytes(offset, sizeof(T), what).data());
  }

  /// The file's first `count` bytes, or all of a shorter file.
  std::string_view start(std::size_t count) { return text(0, std::min(count, size_), "the start"); }

  /// Tells the caller that a scan has come to `offset`, and lets the caller stop it.
  /// Hopping through a remote file would take a request for each hop, so that is fetched ahead.
  void reached(std::uint64_t offset) {
    if (const remote_object* remote = source_->remote()) ahead_.reached(*remote, offset);
    throw_if_stopped(stop_, "opening the dataset");
    if (progress_) progress_({"indexing bytes", offset, size_});
  }

 private:
  // Enough for many small records in one call, and little waste when hopping over large ones.
  static constexpr std::size_t window_bytes = 8192;

  void move_window(std::uint64_t offset, std::size_t count) {
    start_ = size_;  // The window holds nothing if the read fails.
    window_.resize(std::min(std::max(count, window_bytes), size_ - offset));
    source_->read(offset, window_);
    start_ = offset;
  }

  const located_file* source_;
  std::string name_;
  std::uint64_t size_;
  progress_callback progress_;
  std::stop_token stop_;
  sequential_prefetch ahead_;
  std::uint64_t start_ = 0;
  std::vector<std::byte> window_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_SCANNER_HPP
