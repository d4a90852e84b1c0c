// The types that a step's parameters can have, and how a factory's signature becomes a row.
#ifndef MILLRACE_LOAD_DETAIL_STEP_REGISTRY_PARAMETERS_HPP
#define MILLRACE_LOAD_DETAIL_STEP_REGISTRY_PARAMETERS_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/load/step_registry.hpp"
#include "millrace/load/transforms/auto_augment.hpp"
#include "millrace/load/transforms/crop.hpp"

namespace millrace::inline v1::detail::registry {

// Functions of these names in `detail` would hide the public types.
using millrace::pad;
using millrace::per_channel;

/// A `Value` made of `Count` numbers, from a list whose length divides `Count` and which is
/// repeated to fill it. With `Most`, they must be whole numbers from 0 to `Most`.
template <class Value, class Number, std::size_t Count, int Most = 0>
std::optional<Value> from_numbers(std::string_view text) {
  const std::vector<std::string_view> words = split_at(text, ',');
  if (Count % words.size() != 0) return std::nullopt;
  std::array<Number, Count> numbers{};
  for (std::size_t at = 0; at < Count; ++at) {
    const std::optional<double> value = parse_number<double>(words[at % words.size()]);
    if (!value || !std::isfinite(*value)) return std::nullopt;
    if (Most != 0 && (*value < 0 || *value > Most || *value != std::floor(*value)))
      return std::nullopt;
    numbers[at] = static_cast<Number>(*value);
  }
  return [&]<std::size_t... At>(std::index_sequence<At...>) {
    return Value{numbers[At]...};
  }(std::make_index_sequence<Count>{});
}

/// Resize's `size`, of which one number means the shorter side.
struct side_or_size {
  image_size size;
  bool is_side;
};

inline std::optional<side_or_size> read_side_or_size(std::string_view text) {
  const std::optional<image_size> size = parse_image_size(text);
  if (!size) return std::nullopt;
  return side_or_size{*size, text.find_first_of("xX") == std::string_view::npos};
}

/// A range of degrees, of which one number means as far either way. A shear may have one for y too.
template <bool IsShear>
struct degree_ranges {
  interval x;
  interval y = {};
};
using angles = degree_ranges<false>;
using shear_angles = degree_ranges<true>;

template <bool IsShear>
std::optional<degree_ranges<IsShear>> read_degrees(std::string_view text) {
  if (const auto one = from_numbers<double, double, 1>(text)) return {{interval::around(*one)}};
  if (const auto two = from_numbers<interval, double, 2>(text)) return {{*two}};
  const auto four = from_numbers<std::array<double, 4>, double, 4>(text);
  if (!four || !IsShear) return std::nullopt;
  return {{{(*four)[0], (*four)[1]}, {(*four)[2], (*four)[3]}}};
}

inline std::optional<bool> read_flag(std::string_view text) {
  return text == "true" || text == "false" ? std::optional{text == "true"} : std::nullopt;
}

/// Any of an enum's values from the first to `Last`, by its name.
template <auto Last>
std::optional<decltype(Last)> read_name(std::string_view text) {
  for (int at = 0; at <= static_cast<int>(Last); ++at) {
    if (const auto each = static_cast<decltype(Last)>(at); text == to_string(each)) return each;
  }
  return std::nullopt;
}

/// One number or more. `Most` is as in `from_numbers`.
template <class Number, int Most = 0>
std::optional<std::vector<Number>> read_list(std::string_view text) {
  std::vector<Number> numbers;
  for (const std::string_view word : split_at(text, ',')) {
    const std::optional<Number> number = from_numbers<Number, Number, 1, Most>(word);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

template <class Value>
using parameter_type = std::pair<const char*, std::optional<Value> (*)(std::string_view)>;

/// Each type in words, and the function that reads it.
inline constexpr std::tuple parameter_types{
    std::pair{"a number", &from_numbers<double, double, 1>},
    std::pair{"a whole number", &from_numbers<std::size_t, std::size_t, 1, INT32_MAX>},
    std::pair{"a number, or the lowest and the highest", &from_numbers<interval, double, 2>},
    std::pair{"a number, or x and y", &from_numbers<point, double, 2>},
    std::pair{"a number, or three", &from_numbers<per_channel, float, 3>},
    std::pair{"a whole number from 0 to 255, or three", &from_numbers<color, std::uint8_t, 3, 255>},
    std::pair{"1, 2 or 4 whole numbers", &from_numbers<margins, std::size_t, 4, INT32_MAX>},
    std::pair{"one or two whole numbers from 1", &parse_image_size},
    std::pair{"one or two whole numbers from 1", &read_side_or_size},
    std::pair{"a number, or the lowest and the highest", &read_degrees<false>},
    std::pair{"a number or a range along x, or ranges along x and y", &read_degrees<true>},
    std::pair{"true or false", &read_flag},
    std::pair{"bilinear, bicubic or nearest", &read_name<filter::nearest>},
    std::pair{"constant, edge, reflect or symmetric", &read_name<padding_mode::symmetric>},
    std::pair{"imagenet, cifar10 or svhn", &read_name<auto_augment_policy::svhn>},
    std::pair{"a list of numbers", &read_list<double>},
    std::pair{"a list of whole numbers", &read_list<std::size_t, INT32_MAX>}};

/// A parameter must be given, or have a default, unless its type is a `std::optional`.
template <class Value>
struct parameter_reader {
  static constexpr auto type = std::get<parameter_type<Value>>(parameter_types);

  static Value read(std::string_view name, std::optional<std::string_view> text) {
    if (!text) fail(errc::invalid_argument, name, " must be given");
    if (const std::optional<Value> value = type.second(*text)) return *value;
    fail(errc::invalid_argument, name, " is \"", *text, "\", which is not ", type.first);
  }
};

template <class Value>
struct parameter_reader<std::optional<Value>> : parameter_reader<Value> {
  static std::optional<Value> read(std::string_view name, std::optional<std::string_view> text) {
    if (!text) return std::nullopt;
    return parameter_reader<Value>::read(name, text);
  }
};

/// `names` has a `name` or `name=default` for each of the factory's parameters, whose types they
/// get.
template <class Step, class... Values>
step_row row(std::string_view form, const std::array<std::string_view, sizeof...(Values)>& names,
             Step (*factory)(Values...)) {
  std::vector<step_parameter> parameters{{{}, parameter_reader<Values>::type.first, {}}...};
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    const std::vector<std::string_view> halves = split_at(names[at], '=');
    parameters[at].name = halves.front();
    if (halves.size() == 2) parameters[at].default_text = halves.back();
  }
  return {form, parameters, *stage_of<Step>,
          [=](std::span<const std::optional<std::string_view>> texts) {
            return [&]<std::size_t... At>(std::index_sequence<At...>) -> any_step {
              return factory(parameter_reader<Values>::read(parameters[At].name, texts[At])...);
            }(std::index_sequence_for<Values...>{});
          }};
}

}  // namespace millrace::inline v1::detail::registry

#endif  // MILLRACE_LOAD_DETAIL_STEP_REGISTRY_PARAMETERS_HPP
