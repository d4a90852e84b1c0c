// Telling a URL from a path, and keeping its secrets out of sight.
#ifndef MILLRACE_CORE_URL_HPP
#define MILLRACE_CORE_URL_HPP

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"

namespace millrace::inline v1 {
namespace detail {

/// In lower case. Empty unless it is one that `remote` reads.
inline std::string scheme_of(std::string_view url) {
  const std::size_t length = url.find("://");
  const std::string scheme = length > 5 ? "" : ascii_lower_case(url.substr(0, length));
  return scheme == "http" || scheme == "https" || scheme == "s3" ? scheme : "";
}

}  // namespace detail

/// Whether `name` starts with `http://`, `https://` or `s3://`.
inline bool is_url(const std::filesystem::path& name) {
  return !detail::scheme_of(name.native()).empty();
}

/// A URL less its user, password, query and fragment: its name in messages, reports and cache
/// keys. Any other path is returned as it is.
inline std::string without_secrets(const std::filesystem::path& name) {
  std::string text = name.native();
  if (!is_url(name)) return text;
  const std::size_t host = text.find("://") + 3;
  const std::size_t at = text.rfind('@', text.find_first_of("/?", host));
  if (at != std::string::npos) text.erase(host, at + 1 - host);
  return text.substr(0, text.find_first_of("?#"));
}

namespace detail {

/// For what is written. A URL would be taken for a local path, below a folder such as "s3:".
inline void check_is_local(const std::filesystem::path& name, std::string_view role) {
  if (!is_url(name)) return;
  fail(errc::invalid_argument, role, " must be local, and ", without_secrets(name),
       " is a URL: nothing is written to a server");
}

/// Refuses a name such as gs://bucket/key, which would otherwise be reported as an absent file.
inline void check_scheme_is_known(std::string_view name) {
  const std::size_t length = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+");
  if (length == 0 || length == std::string_view::npos || !name.substr(length).starts_with("://") ||
      is_url(name)) {
    return;
  }
  fail(errc::unsupported, "cannot read a URL that starts with ", name.substr(0, length),
       "://; give the file's http://, https:// or s3:// URL");
}

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_URL_HPP
