// A file that `mapped` has opened.
#ifndef MILLRACE_RECORD_DETAIL_MAPPED_FILE_HPP
#define MILLRACE_RECORD_DETAIL_MAPPED_FILE_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/record/storage.hpp"

namespace millrace::inline v1::detail {

class mapping;

class mapped_file {
 public:
  explicit mapped_file(const std::filesystem::path& path);

  [[nodiscard]] std::uint64_t size() const noexcept { return bytes_.size(); }

  std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                  read_buffer& /*unused*/) const {
    check_range(offset, length, size(), path_);
    const auto bytes = bytes_.subspan(offset, length);
    if (length > tiny_read && length <= short_read) call_into_cache(bytes);
    return bytes;
  }

  void prefetch(std::uint64_t offset, std::size_t length) const noexcept;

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
  std::shared_ptr<const mapping> mapping_;
  std::span<const std::byte> bytes_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_MAPPED_FILE_HPP
