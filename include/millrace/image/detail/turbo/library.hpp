// libjpeg-turbo's headers, and the text of its errors.
#ifndef MILLRACE_IMAGE_DETAIL_TURBO_LIBRARY_HPP
#define MILLRACE_IMAGE_DETAIL_TURBO_LIBRARY_HPP

#if !__has_include(<jpeglib.h>)
#error "turbo_decoder and turbo_encoder need libjpeg-turbo (Debian: libjpeg62-turbo-dev)"
#endif

// clang-format off
#include <cstdio>  // jpeglib.h uses FILE without declaring it.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#ifndef LIBJPEG_TURBO_VERSION_NUMBER
#error "turbo_decoder and turbo_encoder need libjpeg-turbo, and <jpeglib.h> is another libjpeg's"
#endif

#include <array>
#include <string>

namespace millrace::inline v1::detail {

inline std::string turbo_message(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> text{};
  state->err->format_message(state, text.data());
  return text.data();
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TURBO_LIBRARY_HPP
