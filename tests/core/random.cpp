#include "millrace/core/random.hpp"

#include <array>
#include <set>

#include "support/test.hpp"

TEST_CASE("a stream with only a seed is the published SplitMix64") {
  mr::random_stream random{1234567};
  CHECK(random.next() == 6457827717110365317U);
  CHECK(random.next() == 3203168211198807973U);
  CHECK(random.next() == 9817491932198370423U);
}

TEST_CASE("neighbouring keys give streams that share no draws") {
  std::set<std::uint64_t> draws;
  for (std::uint64_t key = 0; key < 1000; ++key) {
    mr::random_stream random{key / 100, key / 10 % 10, key % 10};
    for (int draw = 0; draw < 10; ++draw) draws.insert(random.next());
  }
  CHECK(draws.size() == 10000);
  CHECK(mr::random_stream{1}.next() != mr::random_stream{1, 0}.next());
}

TEST_CASE("the first draws of consecutive keys are uniform") {
  std::array<std::array<double, 10>, 2> counts{};
  int successes = 0;
  for (int sample = 0; sample < 100000; ++sample) {
    mr::random_stream random{7, 0, sample};
    ++counts[0].at(random.below(10));
    ++counts[1].at(static_cast<std::size_t>(random.uniform(-5, 5) + 5));
    successes += random.chance(0.25) ? 1 : 0;
  }
  for (const auto& histogram : counts) {
    double chi_square = 0;
    for (const double count : histogram) chi_square += (count - 10000) * (count - 10000) / 10000;
    CHECK(chi_square < 27.9);  // The 99.9th percentile for 9 degrees of freedom.
  }
  CHECK(std::abs(successes - 25000) < 500);
}
