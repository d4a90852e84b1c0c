// How far training has come, in a form to keep beside a checkpoint.
#ifndef MILLRACE_LOAD_STATE_HPP
#define MILLRACE_LOAD_STATE_HPP

#include <cstdint>
#include <string>
#include <string_view>

#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/load/text_cursor.hpp"

namespace millrace::inline v1 {

/// A place in a loader's epochs. It holds for any number of ranks and threads and any batch size.
struct loader_state {
  static constexpr std::uint64_t version = 1;

  std::uint64_t seed = 0;
  std::uint64_t epoch = 0;
  std::uint64_t consumed = 0;  ///< Samples of the epoch, over all ranks.
  digest fingerprint = {};     ///< Of the dataset and the order.

  /// One line of text, which every later release can `parse`.
  [[nodiscard]] std::string to_string() const {
    return detail::concat("millrace-loader-state ", version, " seed=", seed, " epoch=", epoch,
                          " consumed=", consumed, " fingerprint=", fingerprint.hex());
  }

  /// The inverse of `to_string`. White space may follow.
  static loader_state parse(std::string_view text) {
    detail::text_cursor cursor{text.substr(0, text.find_last_not_of(" \t\r\n") + 1)};
    cursor.expect("millrace-loader-state ");
    const std::uint64_t found = cursor.number();
    if (cursor.matched() && found > version) {
      detail::fail(errc::unsupported, "the loader state has version ", found,
                   ", and this release reads version ", version, ": use a newer Millrace");
    }
    loader_state state;
    cursor.expect(" seed=");
    state.seed = cursor.number();
    cursor.expect(" epoch=");
    state.epoch = cursor.number();
    cursor.expect(" consumed=");
    state.consumed = cursor.number();
    cursor.expect(" fingerprint=");
    state.fingerprint = {cursor.hex_word(), cursor.hex_word()};
    if (!cursor.finished() || found != version) {
      detail::fail(errc::corrupt, "not a loader state, or a damaged one: \"", text.substr(0, 160),
                   '"');
    }
    return state;
  }

  friend bool operator==(const loader_state&, const loader_state&) = default;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_STATE_HPP
