#include "millrace/core/hash.hpp"

#include <vector>

#include "support/test.hpp"

// The expected values are those of Python's xxhash.xxh3_128_hexdigest.
TEST_CASE("digests are XXH3-128, whole or in pieces") {
  CHECK(mr::hash("").hex() == "99aa06d3014798d86001c324468d497f");
  CHECK(mr::hash(mr::detail::bytes_of_text("abc")).hex() == "06b05ab6733a618578af5f94892f3950");

  std::vector<std::byte> bytes(5000);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i % 251);
  const std::string expected = "b92ec02c39d33ce7b418500fc42320ee";
  CHECK(mr::hash(bytes).hex() == expected);
  CHECK(mr::hash(bytes, 1).hex() != expected);
  for (const std::size_t cut : {0U, 1U, 240U, 1024U, 5000U}) {
    const std::span all{bytes};
    CHECK(mr::hasher{}.update(all.first(cut)).update(all.subspan(cut)).result().hex() == expected);
  }
}
