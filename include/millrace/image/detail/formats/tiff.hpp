// TIFF through libtiff.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_HPP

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

#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/formats/png.hpp"
#include "millrace/image/detail/formats/sniff.hpp"

namespace millrace::inline v1::detail::tiff {

/// The first page of a file in memory. libtiff's messages come here, and none is printed.
class reader {
 public:
  explicit reader(std::span<const std::byte> bytes) : bytes_{bytes} {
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
    if (!file_) damaged();
  }
  reader(const reader&) = delete;
  reader& operator=(const reader&) = delete;
  ~reader() = default;

  [[nodiscard]] image_info probe() const {
    // A camera's raw file is a TIFF too, whose first page is a preview.
    if ((tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0 ||
        has_text_at(bytes_, 8, "CR\x02")) {
      fail(errc::unsupported, "the file is a TIFF that starts with a preview, as a camera's raw ",
           "file does; develop it first");
    }
    std::array<char, 1024> cause{};
    if (tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT) {
      fail(errc::unsupported, "the file is a TIFF of signed samples, which are no pixel levels");
    }
    if (TIFFRGBAImageOK(file_.get(), cause.data()) == 0) {
      fail(errc::unsupported, "the file is a TIFF that libtiff does not turn into RGB: ",
           std::string_view{cause.data()});
    }
    return {{tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH), tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)},
            tag<std::uint16_t>(TIFFTAG_ORIENTATION)};
  }

  image_view decode(image& scratch) {
    const auto [extent, orientation] = probe();
    const mutable_image_view out = scratch.reset(extent, channel_order::rgba);
    // libtiff multiplies colours by their alpha, unless it takes that to be done.
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(file_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    const bool is_multiplied = extras == 1 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
    const std::uint16_t as_if = EXTRASAMPLE_ASSOCALPHA;
    if (extras == 1) TIFFSetField(file_.get(), TIFFTAG_EXTRASAMPLES, 1, &as_if);
    // Asked for the file's own orientation, it leaves the pixels as they are stored.
    cause_.front() = '\0';
    if (TIFFReadRGBAImageOriented(file_.get(), static_cast<std::uint32_t>(extent.width),
                                  static_cast<std::uint32_t>(extent.height),
                                  reinterpret_cast<std::uint32_t*>(out.data()), orientation,
                                  1) == 0 ||
        cause_.front() != '\0') {
      damaged();
    }
    if (is_multiplied) png::unpremultiply(scratch.values());
    return out;
  }

 private:
  static constexpr tmsize_t max_block_bytes = tmsize_t{1} << 31U;

  template <class Value>
  [[nodiscard]] Value tag(std::uint32_t number) const {
    Value value{};
    TIFFGetFieldDefaulted(file_.get(), number, &value);
    return value;
  }

  [[noreturn]] void damaged() const { image_bytes{bytes_, "TIFF"}.damaged(cause_.data()); }

  static reader& from(thandle_t handle) noexcept { return *static_cast<reader*>(handle); }

  [[gnu::format(printf, 4, 0)]] static int note_error(TIFF* /*file*/, void* handle,
                                                      const char* /*function*/, const char* format,
                                                      std::va_list arguments) noexcept {
    auto& cause = from(handle).cause_;
    if (cause.front() == '\0') std::vsnprintf(cause.data(), cause.size(), format, arguments);
    return 1;
  }

  static toff_t size(thandle_t handle) noexcept { return from(handle).bytes_.size(); }

  static tmsize_t read(thandle_t handle, void* into, tmsize_t wanted) noexcept {
    reader& self = from(handle);
    const auto rest = self.bytes_.subspan(std::min(self.position_, size(handle)));
    const std::size_t count = std::min(rest.size(), static_cast<std::size_t>(wanted));
    std::copy_n(rest.begin(), count, static_cast<std::byte*>(into));
    self.position_ += count;
    return static_cast<tmsize_t>(count);
  }

  static toff_t seek(thandle_t handle, toff_t offset, int origin) noexcept {
    toff_t& position = from(handle).position_;
    if (origin != SEEK_CUR) position = origin == SEEK_END ? size(handle) : 0;
    return position += offset;
  }

  static int map(thandle_t handle, void** start, toff_t* length) noexcept {
    *start = const_cast<std::byte*>(from(handle).bytes_.data());  // It is only read.
    *length = size(handle);
    return 1;
  }

  std::span<const std::byte> bytes_;
  toff_t position_ = 0;
  std::array<char, 256> cause_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

}  // namespace millrace::inline v1::detail::tiff

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_HPP
