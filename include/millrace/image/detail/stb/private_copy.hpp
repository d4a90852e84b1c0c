// A private copy of the installed stb_image in millrace::detail::stb, which neither needs nor
// disturbs a copy in the host program. Its functions are static, so keep no state in it.
#ifndef MILLRACE_IMAGE_DETAIL_STB_PRIVATE_COPY_HPP
#define MILLRACE_IMAGE_DETAIL_STB_PRIVATE_COPY_HPP

#if !__has_include(<stb_image.h>) && !__has_include(<stb/stb_image.h>)
#error "Millrace needs the header of stb_image (Debian: libstb-dev)"
#include <stb_image is missing>  // Fatal, unlike #error, so that no other errors follow.
#endif

// stb includes these, which must not happen for the first time inside our namespace.
#include <climits>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#if defined(__aarch64__)
#include <arm_neon.h>
#else
#include <emmintrin.h>
#endif
// NOLINTBEGIN(modernize-deprecated-headers)
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
// NOLINTEND(modernize-deprecated-headers)

// clang-format off
#include "millrace/image/detail/stb/save_macros.inl"

// stb's declarations are left out: they are extern "C", which no namespace can contain.
#define STBI_INCLUDE_STB_IMAGE_H
#define STB_IMAGE_IMPLEMENTATION
#define STBIDEF static
#define STBI_ASSERT(condition) ((void)0)
#define STBI_MALLOC(bytes) std::malloc(bytes)
#define STBI_REALLOC(memory, bytes) grow(memory, bytes)
#define STBI_FREE(memory) std::free(memory)
#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#if defined(__aarch64__)
#define STBI_NEON
#endif

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"

namespace millrace::inline v1::detail::stb {

// What the implementation needs of those declarations.
using stbi_uc = unsigned char;
using stbi_us = unsigned short;
struct stbi_io_callbacks {
  int (*read)(void* user, char* data, int size);
  void (*skip)(void* user, int count);
  int (*eof)(void* user);
};
enum { STBI_default, STBI_grey, STBI_grey_alpha, STBI_rgb, STBI_rgb_alpha };  // NOLINT(*-naming)

/// The most bytes that stb may grow a buffer to, on this thread. It stops a small file from
/// inflating without end.
inline thread_local std::size_t growth_limit = SIZE_MAX;

inline void* grow(void* memory, std::size_t bytes) noexcept {
  return bytes <= growth_limit ? std::realloc(memory, bytes) : nullptr;
}

#if __has_include(<stb_image.h>)
#include <stb_image.h>
#else
#include <stb/stb_image.h>
#endif

}  // namespace millrace::inline v1::detail::stb

#pragma GCC diagnostic pop

#include "millrace/image/detail/stb/restore_macros.inl"
// clang-format on

#endif  // MILLRACE_IMAGE_DETAIL_STB_PRIVATE_COPY_HPP
