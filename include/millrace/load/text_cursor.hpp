// Reads the short texts that the loader meets: saved states and launchers' variables.
#ifndef MILLRACE_LOAD_TEXT_CURSOR_HPP
#define MILLRACE_LOAD_TEXT_CURSOR_HPP

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace millrace::inline v1::detail {

/// Takes words and numbers off the front of a text, and remembers whether all were there.
class text_cursor {
 public:
  explicit text_cursor(std::string_view text) noexcept : rest_{text} {}

  /// Takes `words` if they come next.
  bool accept(std::string_view words) noexcept {
    if (!rest_.starts_with(words)) return false;
    rest_.remove_prefix(words.size());
    return true;
  }

  void expect(std::string_view words) noexcept { matched_ = matched_ && accept(words); }

  std::uint64_t number() noexcept { return take(rest_, 10); }

  /// Exactly 16 hexadecimal digits.
  std::uint64_t hex_word() noexcept {
    const std::size_t before = rest_.size();
    const std::uint64_t value = take(rest_.substr(0, 16), 16);
    matched_ = matched_ && before - rest_.size() == 16;
    return value;
  }

  [[nodiscard]] bool matched() const noexcept { return matched_; }
  [[nodiscard]] bool finished() const noexcept { return matched_ && rest_.empty(); }

 private:
  std::uint64_t take(std::string_view digits, int base) noexcept {
    std::uint64_t value = 0;
    const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    matched_ = matched_ && result.ec == std::errc{};
    rest_.remove_prefix(static_cast<std::size_t>(result.ptr - digits.data()));
    return value;
  }

  std::string_view rest_;
  bool matched_ = true;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_TEXT_CURSOR_HPP
