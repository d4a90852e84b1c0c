// The exception that Millrace throws, and the helpers that word it.
#ifndef MILLRACE_CORE_ERROR_HPP
#define MILLRACE_CORE_ERROR_HPP

#include <cstddef>
#include <initializer_list>
#include <ostream>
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

/// `text` on one line and safe for a terminal: control codes become the likes of `\x1b`. The names
/// in an error's message are already so.
std::string printable(std::string_view text);

namespace detail {

/// A reference to anything that can be streamed. With it the code that streams is compiled once for
/// each type, and not once for each of some hundreds of messages.
class text_part {
 public:
  using manipulator = std::ios_base&(std::ios_base&);

  text_part(const char* text) noexcept : value_{text}, write_{write_text} {}
  text_part(manipulator& change) noexcept
      : value_{reinterpret_cast<const void*>(change)}, write_{apply} {}
  template <class T>
  text_part(const T& value) noexcept : value_{&value}, write_{write_value<T>} {}

  void write_to(std::ostream& out) const { write_(out, value_); }

  /// Whether it is wording of ours, or another error's, and not a name or a number.
  [[nodiscard]] bool is_wording() const noexcept { return write_ == write_text || write_ == apply; }

 private:
  static void write_text(std::ostream& out, const void* text) {
    out << static_cast<const char*>(text);
  }
  static void apply(std::ostream& out, const void* change) {
    out << reinterpret_cast<manipulator*>(const_cast<void*>(change));
  }
  template <class T>
  static void write_value(std::ostream& out, const void* value) {
    out << *static_cast<const T*>(value);
  }

  const void* value_;
  void (*write_)(std::ostream&, const void*);
};

std::string join_parts(std::initializer_list<text_part> parts);

[[noreturn, gnu::cold]] void throw_error(errc code, std::initializer_list<text_part> parts);

/// The streamed form of each part, joined. The host's global locale has no effect.
template <class... Parts>
std::string concat(const Parts&... parts) {
  return join_parts({parts...});
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(errc code, const Parts&... parts) {
  throw_error(code, {parts...});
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
