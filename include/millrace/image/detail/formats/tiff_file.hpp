// A TIFF file in memory, opened by libtiff.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_FILE_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_FILE_HPP

#if !__has_include(<tiffio.h>)
#error "MILLRACE_WITH_TIFF needs libtiff 4.5 or later (Debian: libtiff-dev)"
#endif

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <new>
#include <span>
#include <string_view>

#include "millrace/image/detail/formats/sniff.hpp"

namespace millrace::inline v1::detail::tiff {

template <class... Words>
[[noreturn]] void refuse(const Words&... kind) {
  fail(errc::unsupported, "the file is a TIFF ", kind...);
}

/// Open at its first page. libtiff's messages come here, and none is printed.
class file {
 public:
  explicit file(std::span<const std::byte> bytes) : bytes_{bytes} {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options{
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree};
    if (!options) throw std::bad_alloc{};
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, std::va_list) { return 1; },
        nullptr);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), max_block_bytes);
    file_.reset(TIFFClientOpenExt(
        "image", "r", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
        [](thandle_t) { return 0; }, size, map, [](thandle_t, void*, toff_t) {}, options.get()));
    if (!file_) throw_cause();
  }
  file(const file&) = delete;
  file& operator=(const file&) = delete;
  ~file() = default;

  [[nodiscard]] TIFF* handle() const noexcept { return file_.get(); }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return bytes_; }

  /// A tag of one value, or else its default, or else `absent`.
  template <class Value = std::uint16_t>
  [[nodiscard]] Value tag(std::uint32_t number, Value absent = {}) const {
    TIFFGetFieldDefaulted(file_.get(), number, &absent);
    return absent;
  }

  /// Runs `call`, which returns whether libtiff succeeded. Some codecs only report their errors.
  template <class Call>
  void checked(const Call& call) {
    cause_.front() = '\0';
    if (!call() || cause_.front() != '\0') throw_cause();
  }

 private:
  static constexpr tmsize_t max_block_bytes = tmsize_t{1} << 31U;

  /// libtiff has no error codes, so only its words tell a feature that it lacks from damage.
  [[noreturn]] void throw_cause() const {
    const std::string_view cause{cause_.data()};
    for (const char* words : {"nsupported", "not supported", "not implemented", "not configured"}) {
      if (cause.find(words) != std::string_view::npos) refuse("that libtiff cannot read: ", cause);
    }
    image_bytes{bytes_, "TIFF"}.damaged(cause);
  }

  static file& from(thandle_t client) noexcept { return *static_cast<file*>(client); }

  [[gnu::format(printf, 4, 0)]] static int note_error(TIFF* /*tiff*/, void* client,
                                                      const char* /*function*/, const char* format,
                                                      std::va_list arguments) noexcept {
    auto& cause = from(client).cause_;
    if (cause.front() == '\0') std::vsnprintf(cause.data(), cause.size(), format, arguments);
    return 1;
  }

  static toff_t size(thandle_t client) noexcept { return from(client).bytes_.size(); }

  static tmsize_t read(thandle_t client, void* into, tmsize_t wanted) noexcept {
    file& self = from(client);
    const auto rest = self.bytes_.subspan(std::min(self.position_, size(client)));
    const std::size_t count = std::min(rest.size(), static_cast<std::size_t>(wanted));
    std::copy_n(rest.begin(), count, static_cast<std::byte*>(into));
    self.position_ += count;
    return static_cast<tmsize_t>(count);
  }

  static toff_t seek(thandle_t client, toff_t offset, int origin) noexcept {
    toff_t& position = from(client).position_;
    if (origin != SEEK_CUR) position = origin == SEEK_END ? size(client) : 0;
    return position += offset;
  }

  static int map(thandle_t client, void** start, toff_t* length) noexcept {
    *start = const_cast<std::byte*>(from(client).bytes_.data());  // It is only read.
    *length = size(client);
    return 1;
  }

  std::span<const std::byte> bytes_;
  toff_t position_ = 0;
  std::array<char, 256> cause_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

}  // namespace millrace::inline v1::detail::tiff

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_FILE_HPP
