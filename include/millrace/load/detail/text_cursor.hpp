// A small parser for saved loader states and for Slurm's list of tasks.
#ifndef MILLRACE_LOAD_DETAIL_TEXT_CURSOR_HPP
#define MILLRACE_LOAD_DETAIL_TEXT_CURSOR_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "millrace/core/detail/text.hpp"

namespace millrace::inline v1::detail {

/// Consumes literals and numbers from the front of a text. After a mismatch, `matched` is false.
class text_cursor {
 public:
  explicit text_cursor(std::string_view text) noexcept : rest_{text} {}

  /// Consumes `words` if they come next.
  bool accept(std::string_view words) noexcept {
    if (!rest_.starts_with(words)) return false;
    rest_.remove_prefix(words.size());
    return true;
  }

  void expect(std::string_view words) noexcept { matched_ = matched_ && accept(words); }

  std::uint64_t number() noexcept {
    return take(std::min(rest_.find_first_not_of("0123456789"), rest_.size()), 10);
  }

  /// Exactly 16 hexadecimal digits.
  std::uint64_t hex_word() noexcept { return take(16, 16); }

  [[nodiscard]] bool matched() const noexcept { return matched_; }
  [[nodiscard]] bool finished() const noexcept { return matched_ && rest_.empty(); }

 private:
  std::uint64_t take(std::size_t digits, int base) noexcept {
    const auto value = parse_number<std::uint64_t>(rest_.substr(0, digits), base);
    matched_ = matched_ && value && digits <= rest_.size();
    if (matched_) rest_.remove_prefix(digits);
    return value.value_or(0);
  }

  std::string_view rest_;
  bool matched_ = true;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TEXT_CURSOR_HPP
