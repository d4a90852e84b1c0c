#include "millrace/core/detail/wide_hash.hpp"

#include "millrace/core/random.hpp"
#include "support/guarded.hpp"
#include "support/test.hpp"

TEST_CASE("the wide hash equals xxHash's own at every length and alignment") {
  const test::guarded<std::byte> noise{100'000, test::guard::after};
  mr::random_stream random{5};
  for (std::byte& each : noise.values()) each = static_cast<std::byte>(random.next());
  test::on_each_isa([&] {
    for (std::size_t length = 0; length < 100'000; length += length < 3200 ? 1 : 9973) {
      const auto bytes = noise.values().last(length);
      CHECK(mr::detail::wide_hash(bytes) == mr::hash(bytes));
    }
  });
}
