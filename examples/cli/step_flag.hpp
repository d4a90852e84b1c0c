// --step NAME[:ARG...]: a pipeline's steps as text.
#ifndef MILLRACE_EXAMPLES_CLI_STEP_FLAG_HPP
#define MILLRACE_EXAMPLES_CLI_STEP_FLAG_HPP

#include <millrace/load.hpp>
#include <string>
#include <variant>

namespace cli {

using chosen_step =
    std::variant<millrace::any_transform, millrace::mosaic, millrace::mixup_or_cutmix>;

/// Throws a usage error that says what is wrong with `text`.
chosen_step step_in(const std::string& text);

/// Every step with its arguments, for --help.
std::string step_forms();

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_STEP_FLAG_HPP
