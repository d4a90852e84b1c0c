// A whole file mapped for reading.
#ifndef MILLRACE_CORE_OS_MAPPING_HPP
#define MILLRACE_CORE_OS_MAPPING_HPP

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <span>
#include <utility>

#include "millrace/core/os/file.hpp"

namespace millrace::inline v1::detail {

/// Outlives the `file` that it was made from, and that file's deletion. Touching bytes that
/// someone has since truncated away raises SIGBUS.
class mapping {
 public:
  mapping() = default;

  explicit mapping(const file& source) : size_{source.size()} {
    if (size_ == 0) return;  // mmap refuses a length of 0.
    address_ = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, source.descriptor(), 0);
    if (address_ != MAP_FAILED) return;
    if (errno != ENOMEM) fail_on_file("map", source.path());
    fail(errc::io, "cannot map ", source.path().native(),
         ": too much is mapped; raise vm.max_map_count or ulimit -v, or pack many files into few");
  }

  mapping(mapping&& other) noexcept
      : address_{std::exchange(other.address_, nullptr)}, size_{std::exchange(other.size_, 0)} {}
  mapping& operator=(mapping&& other) noexcept {
    std::swap(address_, other.address_);
    std::swap(size_, other.size_);
    return *this;
  }
  mapping(const mapping&) = delete;
  mapping& operator=(const mapping&) = delete;
  ~mapping() {
    if (address_ != nullptr) ::munmap(address_, size_);
  }

  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return {static_cast<const std::byte*>(address_), size_};
  }

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_MAPPING_HPP
