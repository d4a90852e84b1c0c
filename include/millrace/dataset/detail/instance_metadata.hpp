// Class ids and flip pairs, as a schema's metadata holds them.
#ifndef MILLRACE_DATASET_DETAIL_INSTANCE_METADATA_HPP
#define MILLRACE_DATASET_DETAIL_INSTANCE_METADATA_HPP

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/image/annotations.hpp"
#include "millrace/record/concatenated.hpp"

namespace millrace::inline v1::detail {

/// In the metadata: the positions of the paired keypoints. Empty if none swap.
inline constexpr const char* flip_pairs_key = "millrace.flip_pairs";

template <class Numbers>
void append_numbers(std::string& text, const Numbers& numbers) {
  for (const auto number : numbers) text.append(text.empty() ? "" : ",").append(exact_text(number));
}

/// Nothing unless `key` is there, and holds numbers with commas between them.
template <class Number>
std::optional<std::vector<Number>> numbers_under(const schema& described, const char* key) {
  const auto found = described.metadata.find(key);
  if (found == described.metadata.end()) return std::nullopt;
  std::vector<Number> numbers;
  if (found->second.empty()) return numbers;
  for (const std::string_view word : split_at(found->second, ',')) {
    const std::optional<Number> number = parse_number<Number>(word);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

inline std::vector<std::int64_t> counting_from_zero(std::size_t count) {
  std::vector<std::int64_t> ids(count);
  std::iota(ids.begin(), ids.end(), std::int64_t{0});
  return ids;
}

inline void store_class_ids(schema& described, const std::vector<std::int64_t>& ids) {
  if (!described.classes.empty() && ids.size() != described.classes.size()) {
    fail(errc::invalid_argument, "there are ", described.classes.size(), " classes, but ",
         "`class_ids` has ", ids.size());
  }
  described.metadata.erase(class_ids_key);
  if (ids != counting_from_zero(ids.size())) append_numbers(described.metadata[class_ids_key], ids);
}

inline std::string flip_pairs_text(const joint_pairs& pairs) {
  std::string text;
  for (const auto& pair : pairs) append_numbers(text, pair);
  return text;
}

inline std::optional<joint_pairs> stored_flip_pairs(const schema& described) {
  const auto numbers = numbers_under<std::size_t>(described, flip_pairs_key);
  if (!numbers || numbers->size() % 2 != 0) return std::nullopt;
  joint_pairs pairs;
  for (std::size_t at = 0; at < numbers->size(); at += 2) {
    pairs.push_back({(*numbers)[at], (*numbers)[at + 1]});
  }
  return pairs;
}

/// The pairs of a table in which each keypoint names its partner, or itself. Nothing unless all
/// partners name each other.
inline std::optional<joint_pairs> pairs_of_partners(std::span<const std::size_t> partners) {
  joint_pairs pairs;
  for (std::size_t at = 0; at < partners.size(); ++at) {
    if (partners[at] >= partners.size() || partners[partners[at]] != at) return std::nullopt;
    if (at < partners[at]) pairs.push_back({at, partners[at]});
  }
  return pairs;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_INSTANCE_METADATA_HPP
