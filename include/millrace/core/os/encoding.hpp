// Text in any encoding that the C library knows, as UTF-8.
#ifndef MILLRACE_CORE_OS_ENCODING_HPP
#define MILLRACE_CORE_OS_ENCODING_HPP

#include <iconv.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

struct decoded_text {
  std::string utf8;  ///< Up to the first bytes that are no text in the encoding.
  bool is_whole;
};

/// iconv's spelling of a name that is written as Python's codecs are, such as "utf_16_le".
inline std::string iconv_name(const std::string& encoding) {
  constexpr std::pair<std::string_view, const char*> aliases[] = {
      {"utf8sig", "UTF-8"},     {"macroman", "MACINTOSH"}, {"maclatin2", "MAC-CENTRALEUROPE"},
      {"maciceland", "MAC-IS"}, {"shiftjis", "SHIFT_JIS"}, {"ptcp154", "PT154"},
      {"kz1048", "RK1048"}};
  std::string name = ascii_lower_case(encoding);
  std::erase_if(name, [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  for (const auto& [python, own] : aliases) {
    if (name == python) return own;
  }
  return name;
}

inline decoded_text decode_text(std::string bytes, const std::string& encoding) {
  const auto is_open = [](iconv_t opened) { return reinterpret_cast<std::intptr_t>(opened) != -1; };
  // After a slash come options, such as one that drops bad bytes.
  const auto open = [](const std::string& name) {
    return ::iconv_open("UTF-8",
                        name.empty() || name.find('/') != std::string::npos ? "?" : name.c_str());
  };
  iconv_t converter = open(encoding);
  if (!is_open(converter)) converter = open(iconv_name(encoding));
  if (!is_open(converter)) {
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
