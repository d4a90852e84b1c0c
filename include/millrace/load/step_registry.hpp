// The table of steps, which makes any of them from its name and its arguments as text.
#ifndef MILLRACE_LOAD_STEP_REGISTRY_HPP
#define MILLRACE_LOAD_STEP_REGISTRY_HPP

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/load/any_step.hpp"

namespace millrace::inline v1 {

/// Each argument's text, by its parameter's name. Commas part the numbers of a list.
using step_arguments = std::map<std::string, std::string, std::less<>>;

struct step_parameter {
  std::string_view name;          ///< torchvision's, where it has the step.
  std::string_view type;          ///< In words, such as "a whole number".
  std::string_view default_text;  ///< Empty if it has none.
};

struct step_row {
  /// The name, then the parameters that can be given by position: `blur:SIGMA[:SIGMA[:P]]`.
  /// A parameter that stands twice in a row takes the two ends of a range.
  std::string_view form;
  std::vector<step_parameter> parameters;
  step_stage stage;
  /// Takes the text of each parameter in turn, or nothing for one that was left out.
  std::function<any_step(std::span<const std::optional<std::string_view>>)> factory;

  [[nodiscard]] std::string_view name() const { return form.substr(0, form.find_first_of(":[")); }
};

std::span<const step_row> step_registry();

/// Names match whatever their case, hyphens and underscores. A transform that has no parameter `p`
/// takes one all the same, and becomes a `random_apply`. Mistakes are `errc::invalid_argument`.
any_step make_step(std::string_view name, const step_arguments& arguments = {});

/// Reads `NAME[:VALUE...][:PARAMETER=VALUE...]`. Several of those, parted by `|`, are a `one_of`.
any_step parse_step(std::string_view text);

/// Reads `N` or `WIDTHxHEIGHT`, with no side of 0.
std::optional<image_size> parse_image_size(std::string_view text);

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_STEP_REGISTRY_HPP
