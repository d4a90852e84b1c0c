// Resampling filters.
#ifndef MILLRACE_IMAGE_FILTER_HPP
#define MILLRACE_IMAGE_FILTER_HPP

#include <string_view>

namespace millrace::inline v1 {

/// `bilinear` and `bicubic` are antialiased. `nearest` invents no values, which suits masks.
enum class filter { bilinear, bicubic, nearest };

constexpr std::string_view to_string(filter kind) noexcept {
  if (kind == filter::bilinear) return "bilinear";
  return kind == filter::bicubic ? "bicubic" : "nearest";
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_FILTER_HPP
