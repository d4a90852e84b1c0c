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
#include <utility>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/load/step_registry.hpp"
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

/// Angles in degrees, of which one number means as far either way.
struct angles {
  double low, high;
};

struct shear_angles {
  double x_low, x_high, y_low, y_high;
};

template <class Value>
struct parameter_type {
  std::string_view name;
  std::optional<Value> (*read)(std::string_view text);
};

template <class Value>
inline constexpr parameter_type<Value> type_of = {};
template <>
inline constexpr parameter_type<double> type_of<double>{"a number",
                                                        from_numbers<double, double, 1>};
template <>
inline constexpr parameter_type<std::size_t> type_of<std::size_t>{
    "a whole number", from_numbers<std::size_t, std::size_t, 1, INT32_MAX>};
template <>
inline constexpr parameter_type<interval> type_of<interval>{
    "a number, or the lowest and the highest", from_numbers<interval, double, 2>};
template <>
inline constexpr parameter_type<point> type_of<point>{"a number, or x and y",
                                                      from_numbers<point, double, 2>};
template <>
inline constexpr parameter_type<per_channel> type_of<per_channel>{
    "a number, or three", from_numbers<per_channel, float, 3>};
template <>
inline constexpr parameter_type<color> type_of<color>{"a whole number from 0 to 255, or three",
                                                      from_numbers<color, std::uint8_t, 3, 255>};
template <>
inline constexpr parameter_type<margins> type_of<margins>{
    "1, 2 or 4 whole numbers: left, top, right, bottom",
    from_numbers<margins, std::size_t, 4, INT32_MAX>};
template <>
inline constexpr parameter_type<image_size> type_of<image_size>{"one or two whole numbers from 1",
                                                                parse_image_size};

template <>
inline constexpr parameter_type<side_or_size> type_of<side_or_size>{
    type_of<image_size>.name, [](std::string_view text) -> std::optional<side_or_size> {
      const std::optional<image_size> size = parse_image_size(text);
      if (!size) return std::nullopt;
      return side_or_size{*size, text.find_first_of("xX") == std::string_view::npos};
    }};

template <>
inline constexpr parameter_type<angles> type_of<angles>{
    type_of<interval>.name, [](std::string_view text) -> std::optional<angles> {
      if (const auto one = type_of<double>.read(text)) return angles{-*one, *one};
      return from_numbers<angles, double, 2>(text);
    }};

template <>
inline constexpr parameter_type<shear_angles> type_of<shear_angles>{
    "a number or a range along x, or ranges along x and y",
    [](std::string_view text) -> std::optional<shear_angles> {
      if (const auto x = type_of<angles>.read(text)) return shear_angles{x->low, x->high, 0, 0};
      return from_numbers<shear_angles, double, 4>(text);
    }};

template <>
inline constexpr parameter_type<bool> type_of<bool>{
    "true or false", [](std::string_view text) -> std::optional<bool> {
      if (text == "true" || text == "false") return text == "true";
      return std::nullopt;
    }};

template <>
inline constexpr parameter_type<filter> type_of<filter>{
    "bilinear, bicubic or nearest", [](std::string_view text) -> std::optional<filter> {
      for (const filter each : {filter::bilinear, filter::bicubic, filter::nearest}) {
        if (text == to_string(each)) return each;
      }
      return std::nullopt;
    }};

/// A parameter must be given, or have a default, unless its type is a `std::optional`.
template <class Value>
struct parameter_reader {
  static constexpr std::string_view type = type_of<Value>.name;

  static Value read(std::string_view name, std::optional<std::string_view> text) {
    if (!text) fail(errc::invalid_argument, name, " must be given");
    if (const std::optional<Value> value = type_of<Value>.read(*text)) return *value;
    fail(errc::invalid_argument, name, " is \"", *text, "\", which is not ", type);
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
  std::vector<step_parameter> parameters{{{}, parameter_reader<Values>::type, {}}...};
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
