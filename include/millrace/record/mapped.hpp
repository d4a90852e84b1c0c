// The default Storage: the file is mapped, and reading copies nothing.
#ifndef MILLRACE_RECORD_MAPPED_HPP
#define MILLRACE_RECORD_MAPPED_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "millrace/core/file.hpp"
#include "millrace/core/mapping.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/page_cache.hpp"
#include "millrace/record/storage.hpp"

namespace millrace::inline v1 {
namespace detail {

/// Whether advice to read `length` bytes ahead is worth its system call, which costs more than
/// reading a small record from RAM. It is if the process has lately had to go to a disk.
inline bool advice_pays(std::size_t length) noexcept {
  constexpr std::size_t look_every = std::size_t{8} << 20U;  // Bytes announced.
  constexpr std::size_t least_charge = look_every / 1024;
  thread_local struct {
    std::size_t announced = look_every;
    std::int64_t activity = -1;
    bool cold = true;
  } recent;
  recent.announced += std::max(length, least_charge);
  if (recent.announced >= look_every) {
    const std::int64_t activity = disk_activity();
    recent = {0, activity, activity != recent.activity};
  }
  return recent.cold;
}

class mapped_file {
 public:
  explicit mapped_file(const std::filesystem::path& path) : path_{path}, mapping_{file{path}} {}

  [[nodiscard]] std::uint64_t size() const noexcept { return mapping_.bytes().size(); }

  std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                  read_buffer& /*unused*/) const {
    check_range(offset, length, size(), path_);
    const auto bytes = mapping_.bytes().subspan(offset, length);
    if (length > tiny_read && length <= short_read) call_into_cache(bytes);
    return bytes;
  }

  void prefetch(std::uint64_t offset, std::size_t length) const noexcept {
    if (!lies_within(offset, length, size())) return;
    const auto bytes = mapping_.bytes().subspan(offset, length);
    if (advice_pays(length)) advise_needed(bytes);
    if (length != 0) call_into_cache(bytes.first(std::min(length, lead_bytes)));
  }

 private:
  // How much of an announced range is called into the CPU's cache: work for the reader while the
  // rest is on its way. More would stall the caller.
  static constexpr std::size_t lead_bytes = 1024;
  // The reader's own loads ask for this much at once.
  static constexpr std::size_t tiny_read = 256;
  // A read up to this long is over before the CPU's own prefetcher has got up to speed.
  static constexpr std::size_t short_read = 4096;

  // Always inlined, or g++ takes it for a function with no effect and drops its calls.
  [[gnu::always_inline]] static void call_into_cache(std::span<const std::byte> bytes) noexcept {
    for (std::size_t at = 0; at < bytes.size(); at += cache_line) __builtin_prefetch(&bytes[at]);
    __builtin_prefetch(&bytes.back());
  }

  std::filesystem::path path_;
  mapping mapping_;
};

}  // namespace detail

/// Maps the file: the fastest Storage for data that fits in RAM. If another program truncates the
/// file, or its disk fails, touching the lost bytes raises SIGBUS; `streamed` throws instead.
struct mapped {
  [[nodiscard]] static detail::mapped_file open(const std::filesystem::path& path) {
    return detail::mapped_file{path};
  }
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_MAPPED_HPP
