// How far training has come, in a form to keep beside a checkpoint.
#ifndef MILLRACE_LOAD_STATE_HPP
#define MILLRACE_LOAD_STATE_HPP

#include <cstdint>
#include <string>
#include <string_view>

#include "millrace/core/hash.hpp"

namespace millrace::inline v1 {

/// A place in a loader's epochs. It holds for any number of ranks and threads and any batch size.
struct loader_state {
  static constexpr std::uint64_t version = 1;

  std::uint64_t seed = 0;
  std::uint64_t epoch = 0;
  std::uint64_t consumed = 0;  ///< Samples of the epoch, over all ranks.
  digest fingerprint = {};     ///< Of the dataset and the order.

  /// One line of text, which every later release can `parse`.
  [[nodiscard]] std::string to_string() const;

  /// The inverse of `to_string`. White space may follow.
  static loader_state parse(std::string_view text);

  friend bool operator==(const loader_state&, const loader_state&) = default;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_STATE_HPP
