// The definitions behind step_registry.hpp.
#ifndef MILLRACE_LOAD_STEP_REGISTRY_IPP
#define MILLRACE_LOAD_STEP_REGISTRY_IPP

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/load/detail/step_registry/rows.hpp"
#include "millrace/load/step_registry.hpp"

namespace millrace::inline v1 {
namespace detail::registry {

/// So that `RandAugment`, `rand_augment` and `randaugment` are one name.
inline std::string plain_name(std::string_view name) {
  std::string plain = ascii_lower_case(name);
  std::erase_if(plain, [](char letter) {
    return std::string_view{"-_[]"}.find(letter) != std::string_view::npos;
  });
  return plain;
}

inline const step_row& row_named(std::string_view name) {
  std::string names;
  for (const step_row& each : step_registry()) {
    if (plain_name(each.name()) == plain_name(name)) return each;
    names += concat(names.empty() ? "" : ", ", each.name());
  }
  fail(errc::invalid_argument, "there is no such step as \"", name, "\", only ", names);
}

/// Names the values that `words` give by position, as the row's form does.
inline step_arguments arguments_in(const step_row& found, std::span<const std::string_view> words) {
  const std::vector<std::string_view> slots = split_at(found.form, ':');  // The first is the name.
  const auto is_named = [](std::string_view word) {
    return word.find('=') != std::string_view::npos;
  };
  const auto count =
      static_cast<std::size_t>(std::find_if(words.begin(), words.end(), is_named) - words.begin());
  const bool may_end =
      count == slots.size() - 1 || (count < slots.size() && slots[count].ends_with('['));
  if (!may_end && (count != 0 || words.empty()))
    fail(errc::invalid_argument, "its form is ", found.form);

  step_arguments named;
  for (std::size_t at = 0; at < count; ++at) {
    if (words[at].find(',') != std::string_view::npos) {  // It may be a decimal comma.
      fail(errc::invalid_argument, "\"", words[at],
           "\" is not a number; give a list by name, as PARAMETER=A,B");
    }
    std::string& text = named[plain_name(slots[at + 1])];
    text += concat(text.empty() ? "" : ",", words[at]);
  }
  for (const std::string_view word : words.subspan(count)) {
    const std::vector<std::string_view> halves = split_at(word, '=');
    if (halves.size() != 2 || !named.emplace(plain_name(halves[0]), halves[1]).second) {
      fail(errc::invalid_argument, "\"", word, "\" must be PARAMETER=VALUE, for one not yet given");
    }
  }
  return named;
}

}  // namespace detail::registry

MILLRACE_INLINE std::span<const step_row> step_registry() {
  using namespace detail::registry;
  static const std::vector<step_row> rows = [] {
    std::vector<step_row> all;
    for (const auto& some :
         {geometry_rows(), color_rows(), detection_rows(), float_and_batch_rows()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  return rows;
}

MILLRACE_INLINE any_step make_step(std::string_view name, const step_arguments& arguments) {
  using namespace detail::registry;
  const step_row& found = row_named(name);
  std::vector<std::optional<std::string_view>> texts;
  texts.reserve(found.parameters.size());
  for (const step_parameter& each : found.parameters) {
    texts.emplace_back(each.default_text.empty() ? std::nullopt : std::optional{each.default_text});
  }
  std::optional<double> probability;
  for (const auto& [key, text] : arguments) {
    const std::string wanted = plain_name(key);
    std::size_t at = 0;
    while (at < texts.size() && plain_name(found.parameters[at].name) != wanted) ++at;
    if (at < texts.size()) {
      texts[at] = text;
    } else if (wanted == "p") {
      probability = parameter_reader<double>::read("p", text);
    } else {
      detail::fail(errc::invalid_argument, found.name(), " has no parameter \"", key, "\"");
    }
  }
  any_step made = found.factory(texts);
  if (probability) return random_apply{*probability, any_transform{made}};
  return made;
}

MILLRACE_INLINE any_step parse_step(std::string_view text) {
  if (text.find('|') != std::string_view::npos) {
    std::vector<any_transform> choices;
    for (const std::string_view each : detail::split_at(text, '|'))
      choices.emplace_back(parse_step(each));
    return one_of{choices};
  }
  const std::vector<std::string_view> words = detail::split_at(text, ':');
  const step_row& found = detail::registry::row_named(words.front());
  return make_step(found.name(),
                   detail::registry::arguments_in(found, std::span{words}.subspan(1)));
}

MILLRACE_INLINE std::optional<image_size> parse_image_size(std::string_view text) {
  const auto side = [](std::string_view digits) {
    return detail::parse_number<std::size_t>(digits).value_or(0);
  };
  const std::size_t cross = text.find_first_of("xX");
  const image_size size{side(text.substr(0, cross)),
                        side(cross == std::string_view::npos ? text : text.substr(cross + 1))};
  return size.empty() ? std::nullopt : std::optional{size};
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_STEP_REGISTRY_IPP
