// Messages name an option as `name` or `name=value`. A program shows that in its own spelling.
#ifndef MILLRACE_CORE_OPTION_NAMES_HPP
#define MILLRACE_CORE_OPTION_NAMES_HPP

#include <cstddef>
#include <string>

#include "millrace/core/error.hpp"

namespace millrace::inline v1 {

/// An option that does not apply to the input, which a program may report as wrong usage.
struct inapplicable_option : error {
  using error::error;
};

/// `message` with each option replaced by `spell(name, value)`, unless that is empty.
template <class Spell>
std::string respell_options(std::string message, const Spell& spell) {
  for (std::size_t at = message.find('`'); at != std::string::npos;
       at = message.find('`', at + 1)) {
    const std::size_t end =
        message.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_=", at + 1);
    if (end == std::string::npos || message[end] != '`') continue;
    const std::string option = message.substr(at + 1, end - at - 1);
    const std::string name = option.substr(0, option.find('='));
    const std::string spelled = spell(name, name == option ? "" : option.substr(name.size() + 1));
    if (!spelled.empty()) message.replace(at, end + 1 - at, spelled);
    at = spelled.empty() ? end : at + spelled.size() - 1;
  }
  return message;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_OPTION_NAMES_HPP
