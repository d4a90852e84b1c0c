// Text in any encoding that the C library knows, as UTF-8.
#ifndef MILLRACE_CORE_OS_ENCODING_HPP
#define MILLRACE_CORE_OS_ENCODING_HPP

#include <iconv.h>

#include <cstddef>
#include <memory>
#include <string>

#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

struct decoded_text {
  std::string utf8;  ///< Up to the first bytes that are no text in the encoding.
  bool is_whole;
};

inline decoded_text decode_text(std::string bytes, const std::string& encoding) {
  // After a slash come options, such as one that drops bad bytes.
  iconv_t converter =
      ::iconv_open("UTF-8", encoding.find('/') == std::string::npos ? encoding.c_str() : "?");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    fail(errc::invalid_argument, "there is no encoding \"", encoding,
         "\"; iconv --list has their names");
  }
  const std::unique_ptr<void, int (*)(iconv_t)> closing{converter, ::iconv_close};
  std::string text(4 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv(converter, nullptr, nullptr, &to, &room);  // Some hold a letter back for its accent.
  return {text.substr(0, text.size() - room), unread == 0};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_ENCODING_HPP
