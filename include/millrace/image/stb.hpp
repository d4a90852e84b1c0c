// A private copy of the installed stb_image in millrace::detail::stb, which neither needs nor
// disturbs a copy in the host program. Its functions are static, so keep no state in it.
#ifndef MILLRACE_IMAGE_STB_HPP
#define MILLRACE_IMAGE_STB_HPP

#if !__has_include(<stb_image.h>) && !__has_include(<stb/stb_image.h>)
#error "Millrace needs the header of stb_image (Debian: libstb-dev)"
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
// Every macro that stb leaves defined, or that we set or clear for it.
#define MILLRACE_STB_MACROS(X)                                                                     \
  X(FAST_BITS) X(STBIDEF) X(STBI_ASSERT) X(STBI_EXTERN) X(STBI_FREE) X(STBI_INCLUDE_STB_IMAGE_H)   \
  X(STBI_MALLOC) X(STBI_MAX_DIMENSIONS) X(STBI_NEON) X(STBI_NOTUSED) X(STBI_NO_BMP) X(STBI_NO_GIF) \
  X(STBI_NO_FAILURE_STRINGS) X(STBI_NO_HDR) X(STBI_NO_JPEG) X(STBI_NO_LINEAR) X(STBI_NO_PIC)       \
  X(STBI_NO_PNG) X(STBI_NO_PNM) X(STBI_NO_PSD) X(STBI_NO_SIMD) X(STBI_NO_STDIO) X(STBI_NO_TGA)     \
  X(STBI_NO_THREAD_LOCALS) X(STBI_NO_ZLIB) X(STBI_ONLY_BMP) X(STBI_ONLY_GIF) X(STBI_ONLY_JPEG)     \
  X(STBI_ONLY_PNG) X(STBI_REALLOC) X(STBI_REALLOC_SIZED) X(STBI_SIMD_ALIGN) X(STBI_SSE2)           \
  X(STBI_THREAD_LOCAL) X(STBI_FAILURE_USERMSG) X(STBI__BYTECAST) X(STBI__CASE) X(STBI__COMBO)      \
  X(STBI__IDCT_1D) X(STBI__MARKER_none) X(STBI__PNG_TYPE) X(STBI__RESTART) X(STBI__X64_TARGET)     \
  X(STBI__ZFAST_BITS) X(STBI__ZFAST_MASK) X(STBI__ZNSYMS) X(STB_IMAGE_IMPLEMENTATION)              \
  X(stbi__DNL) X(stbi__EOI) X(stbi__SOF) X(stbi__SOF_progressive) X(stbi__SOI) X(stbi__SOS)        \
  X(stbi__de_iphone_flag) X(stbi__div16) X(stbi__div4) X(stbi__err) X(stbi__errpf) X(stbi__errpuc) \
  X(stbi__f2f) X(stbi__float2fixed) X(stbi__fsh) X(stbi__unpremultiply_on_load)                    \
  X(stbi__vertically_flip_on_load) X(stbi_inline) X(stbi_lrot)
#define MILLRACE_PRAGMA(text) _Pragma(#text)
#define MILLRACE_PUSH(name) MILLRACE_PRAGMA(push_macro(#name))
#define MILLRACE_POP(name) MILLRACE_PRAGMA(pop_macro(#name))
MILLRACE_STB_MACROS(MILLRACE_PUSH)

// What the host may have set, or its own copy left behind, that would change ours.
#undef FAST_BITS
#undef STBIDEF
#undef STBI_ASSERT
#undef STBI_FAILURE_USERMSG
#undef STBI_FREE
#undef STBI_INCLUDE_STB_IMAGE_H
#undef STBI_MALLOC
#undef STBI_MAX_DIMENSIONS
#undef STBI_NEON
#undef STBI_NO_BMP
#undef STBI_NO_FAILURE_STRINGS
#undef STBI_NO_GIF
#undef STBI_NO_JPEG
#undef STBI_NO_LINEAR
#undef STBI_NO_PNG
#undef STBI_NO_SIMD
#undef STBI_NO_STDIO
#undef STBI_NO_THREAD_LOCALS
#undef STBI_NO_ZLIB
#undef STBI_ONLY_BMP
#undef STBI_ONLY_GIF
#undef STBI_ONLY_JPEG
#undef STBI_ONLY_PNG
#undef STBI_REALLOC
#undef STBI_REALLOC_SIZED
#undef STBI_SIMD_ALIGN
#undef STB_IMAGE_IMPLEMENTATION
#undef stbi__de_iphone_flag
#undef stbi__err
#undef stbi__unpremultiply_on_load
#undef stbi__vertically_flip_on_load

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

MILLRACE_STB_MACROS(MILLRACE_POP)
#undef MILLRACE_POP
#undef MILLRACE_PUSH
#undef MILLRACE_PRAGMA
#undef MILLRACE_STB_MACROS
// clang-format on

#endif  // MILLRACE_IMAGE_STB_HPP
