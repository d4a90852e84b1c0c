// Telling a URL from a path, and keeping its secrets out of sight.
#ifndef MILLRACE_CORE_URL_HPP
#define MILLRACE_CORE_URL_HPP

#include <algorithm>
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

/// Where the user or host starts in what was meant as a URL, or else `npos`. That includes a URL of
/// any scheme, one after a stray space, and one whose two slashes a path library has folded.
inline std::size_t authority_start(std::string_view name) {
  const std::size_t start = std::min(name.find_first_not_of(" \t\r\n"), name.size());
  const std::size_t colon = name.find(":/", start);
  if (colon == std::string_view::npos || colon == start) return std::string_view::npos;
  const std::string scheme = ascii_lower_case(name.substr(start, colon - start));
  if (scheme.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+") != std::string::npos) {
    return std::string_view::npos;
  }
  if (name.substr(colon).starts_with("://")) return colon + 3;
  return scheme_of(scheme + "://").empty() ? std::string_view::npos : colon + 2;
}

inline bool looks_like_url(std::string_view name) {
  return authority_start(name) != std::string_view::npos;
}

/// A URL's "user:password@", or nothing.
inline std::string_view userinfo_of(std::string_view url) {
  url.remove_prefix(std::min(authority_start(url), url.size()));
  const std::string_view authority = url.substr(0, url.find_first_of("/?"));
  const std::string_view host = authority.substr(authority.rfind('@') + 1);
  const std::size_t colon = host.rfind(':');
  // No number follows the colon of a password that has an unescaped slash, as AWS's may.
  const bool ends_in_password = colon != std::string_view::npos && !host.ends_with(']') &&
                                !parse_number<unsigned>(host.substr(colon + 1));
  return url.substr(0, (ends_in_password ? url : authority).rfind('@') + 1);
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
  if (!detail::looks_like_url(text)) return text;
  text.erase(detail::authority_start(text), detail::userinfo_of(text).size());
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
  if (!looks_like_url(name) || is_url(name)) return;
  const std::string_view start = name.substr(0, authority_start(name));
  fail(errc::unsupported, "cannot read a URL that starts with \"", printable(start),
       "\"; give the file's http://, https:// or s3:// URL",
       start.ends_with("//") ? "" : " as a string, since a path object folds the two slashes");
}

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_URL_HPP
