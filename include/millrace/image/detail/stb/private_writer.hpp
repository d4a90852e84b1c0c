// A private copy of the installed stb_image_write in millrace::detail::stb, which neither needs nor
// disturbs a copy in the host program.
#ifndef MILLRACE_IMAGE_DETAIL_STB_PRIVATE_WRITER_HPP
#define MILLRACE_IMAGE_DETAIL_STB_PRIVATE_WRITER_HPP

// stb includes these, which must not happen for the first time inside our namespace.
// NOLINTBEGIN(modernize-deprecated-headers)
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
// NOLINTEND(modernize-deprecated-headers)

#include "millrace/core/error.hpp"

// clang-format off
#include "millrace/image/detail/stb/save_writer_macros.inl"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBIW_ASSERT(condition) ((void)0)
#define STBI_WRITE_NO_STDIO

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wunused-function"

// Its DCT is in floats, and fused multiply-adds would make a file depend on the instruction set.
#ifdef __clang__
#pragma float_control(push)
#pragma clang fp contract(off)
#else
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#endif

namespace millrace::inline v1::detail::stb {

#if __has_include(<stb_image_write.h>)
#include <stb_image_write.h>
#elif __has_include(<stb/stb_image_write.h>)
#include <stb/stb_image_write.h>
#else
// Only a program that stores JPEG needs the header.
[[noreturn]] inline int stbi_write_jpg_to_func(const auto&... /*arguments*/) {
  fail(errc::unsupported, "this program was built without stb_image_write.h (Debian: libstb-dev)");
}
inline int stbi_write_png_to_func(const auto&... /*arguments*/) { return stbi_write_jpg_to_func(); }
#endif

}  // namespace millrace::inline v1::detail::stb

#ifdef __clang__
#pragma float_control(pop)
#else
#pragma GCC pop_options
#endif

#pragma GCC diagnostic pop

#include "millrace/image/detail/stb/restore_writer_macros.inl"
// clang-format on

#endif  // MILLRACE_IMAGE_DETAIL_STB_PRIVATE_WRITER_HPP
