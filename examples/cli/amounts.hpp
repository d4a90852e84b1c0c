// Counts and sizes, worded for people.
#ifndef MILLRACE_EXAMPLES_CLI_AMOUNTS_HPP
#define MILLRACE_EXAMPLES_CLI_AMOUNTS_HPP

#include <array>
#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>

namespace cli {

inline std::string counted(std::uint64_t count, const std::string& one, const std::string& many) {
  return std::to_string(count) + " " + (count == 1 ? one : many);
}

/// Like "1.5 GB", in powers of 1000.
inline std::string in_bytes(std::uint64_t bytes) {
  constexpr std::array units{" B", " kB", " MB", " GB", " TB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1000 && unit + 1 < units.size(); ++unit) amount /= 1000;
  std::ostringstream text;
  text << std::fixed << std::setprecision(unit == 0 ? 0 : 1) << amount << units.at(unit);
  return text.str();
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_AMOUNTS_HPP
