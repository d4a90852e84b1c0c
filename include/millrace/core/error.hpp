// The exception that Millrace throws, and the helpers that word it.
#ifndef MILLRACE_CORE_ERROR_HPP
#define MILLRACE_CORE_ERROR_HPP

#include <cstddef>
#include <initializer_list>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace millrace::inline v1 {

/// The kind of a failure, for callers that handle some kinds and not others.
enum class errc {
  invalid_argument,  ///< An option, shape or index that cannot be right.
  not_found,         ///< A file, folder or name that does not exist.
  io,                ///< The operating system refused: no permission, no space, a bad disk.
  corrupt,           ///< Bytes that break their own format.
  unsupported,       ///< Valid input of a format, version or feature that Millrace lacks.
  mismatch,          ///< Things that must agree and do not, such as two schemas.
  limit_exceeded,    ///< Input past a documented limit.
  cancelled,         ///< The caller's stop token was triggered.
};

/// Every failure. `what()` names the thing, the cause and, where there is one, the cure.
class error : public std::runtime_error {
 public:
  error(errc code, const std::string& message) : std::runtime_error{message}, code_{code} {}

  [[nodiscard]] errc code() const noexcept { return code_; }

 private:
  errc code_;
};

namespace detail {

/// The streamed form of each part, joined. The host's global locale has no effect.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return std::move(text).str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(errc code, const Parts&... parts) {
  throw error{code, concat(parts...)};
}

/// The product of `factors`; `errc::limit_exceeded`, naming `what`, if it overflows.
inline std::size_t checked_product(std::initializer_list<std::size_t> factors,
                                   std::string_view what) {
  std::size_t product = 1;
  for (const std::size_t factor : factors) {
    if (__builtin_mul_overflow(product, factor, &product)) {
      fail(errc::limit_exceeded, what, " is too large: its size overflows 64 bits");
    }
  }
  return product;
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_ERROR_HPP
