#include "millrace/load/state.hpp"

#include "support/test.hpp"

namespace {

constexpr std::string_view version_1_state =
    "millrace-loader-state 1 seed=18446744073709551615 epoch=3 consumed=1280 "
    "fingerprint=00000000000000abfedcba9876543210";

}  // namespace

TEST_CASE("a state of version 1 reads and writes as it always has") {
  const mr::loader_state state{UINT64_MAX, 3, 1280, {0xAB, 0xFEDCBA9876543210}};
  CHECK(state.to_string() == std::string{version_1_state});
  CHECK(mr::loader_state::parse(version_1_state) == state);
  CHECK(mr::loader_state::parse(state.to_string() + "\r\n") == state);
}

TEST_CASE("a state that is cut, extended or newer is refused") {
  for (std::size_t length = 0; length < version_1_state.size(); ++length) {
    test::check_error(mr::errc::corrupt, {"loader state"},
                      [&] { mr::loader_state::parse(version_1_state.substr(0, length)); });
  }
  test::check_error(mr::errc::corrupt, {"loader state"},
                    [] { mr::loader_state::parse(std::string{version_1_state} + "0"); });
  test::check_error(mr::errc::unsupported, {"version 2", "newer"},
                    [] { mr::loader_state::parse("millrace-loader-state 2 anything"); });
}
