// PNG through libpng, which undoes the filters, the packing and the interlacing.
#ifndef MILLRACE_IMAGE_DETAIL_LIBPNG_READER_HPP
#define MILLRACE_IMAGE_DETAIL_LIBPNG_READER_HPP

#include <isa-l/crc.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>

#include "millrace/image/detail/formats/png_image.hpp"
#include "millrace/image/detail/libpng/stored_file.hpp"

namespace millrace::inline v1::detail::png {

/// One pass of libpng over one file, as an object that throws.
class libpng_pass {
 public:
  explicit libpng_pass(stored_file& file)
      : state_{png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_error,
                                      [](png_structp, png_const_charp) {})},
        info_{png_create_info_struct(state_)} {
    png_set_read_fn(state_, &file, [](png_structp state, png_bytep into, std::size_t count) {
      static_cast<stored_file*>(png_get_io_ptr(state))
          ->read(std::as_writable_bytes(std::span{into, count}));
    });
  }
  libpng_pass(const libpng_pass&) = delete;
  libpng_pass& operator=(const libpng_pass&) = delete;
  ~libpng_pass() { png_destroy_read_struct(&state_, &info_, nullptr); }

  /// Fills `out` with the file's last rows, from `top` on, as `levels` has them.
  void read(std::size_t top, const mutable_image_view& out) {
    if (info_ == nullptr) throw std::bad_alloc{};
    png_set_crc_action(state_, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
#ifdef PNG_IGNORE_ADLER32
    png_set_option(state_, PNG_IGNORE_ADLER32, PNG_OPTION_ON);  // Where it may, to save time.
#endif
    png_set_user_limits(state_, max_side, max_side);
    png_read_info(state_, info_);
    png_set_expand(state_);
    png_set_swap(state_);
    const int passes = png_set_interlace_handling(state_);
    png_read_update_info(state_, info_);
    if (png_get_rowbytes(state_, info_) != out.row_bytes()) damaged("libpng's rows do not fit it");
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t y = 0; y < top + out.height(); ++y) {
        png_read_row(state_, y < top ? nullptr : out.at(0, y - top), nullptr);
      }
    }
  }

 private:
  // The exceptions unwind through libpng, whose frames own nothing: `state_` holds its memory.
  [[noreturn]] static void throw_error(png_structp /*state*/, png_const_charp cause) {
    damaged(cause);
  }

  png_structp state_;
  png_infop info_;
};

/// A `level_reader::read` that stops after the last wanted row, unless the image is interlaced.
inline levels read_by_libpng(const parts& file, const rectangle& wanted, image& scratch) {
  const auto [width, height] = file.size;
  const rectangle place = file.is_interlaced
                              ? rectangle{0, 0, width, height}
                              : rectangle{0, wanted.top, wanted.right(), wanted.height};
  const std::size_t pixel_bytes = file.channels() * file.level_bytes();
  // So that no other region of this size of image has to allocate.
  scratch.reset({width * pixel_bytes, height}, channel_order::gray);
  const mutable_image_view out =
      scratch.reset({place.width * pixel_bytes, place.height}, channel_order::gray);
  stored_file shown{file, {place.right(), place.bottom()}};
  libpng_pass{shown}.read(place.top, out);
  if (place.right() == width && place.bottom() == height) shown.finish();
  return {out.data(), place};
}

inline std::uint32_t isal_checksum(std::span<const std::byte> bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

inline constexpr level_reader libpng_reader{isal_checksum, read_by_libpng};

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_LIBPNG_READER_HPP
