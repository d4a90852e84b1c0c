#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "millrace/copy/copy.hpp"
#include "millrace/copy/detail/chunks.hpp"
#include "millrace/core/random.hpp"
#include "support/allocations.hpp"
#include "support/guarded.hpp"
#include "support/test.hpp"

namespace {

using byte_vector = std::vector<std::uint8_t>;

constexpr mr::copy_options eager{.parallel_from = 0, .streaming_from = 0};

byte_vector noise(std::size_t bytes, std::uint64_t seed = 1) {
  mr::random_stream random{seed};
  byte_vector result(bytes);
  for (auto& byte : result) byte = static_cast<std::uint8_t>(random.next());
  return result;
}

/// Runs `body` with copiers that between them take every path, on every instruction set.
template <class Body>
void with_each_copier(const Body& body) {
  const mr::thread_pool three{3};
  body(mr::copier{});
  test::on_each_isa([&] {
    body(mr::copier{eager, mr::automatic{}, three});
    body(mr::copier{eager, mr::cached{}, three});
    body(mr::copier{{}, mr::streaming{}, mr::serial{}});
  });
}

/// A user's executor, which runs tasks backwards and counts its jobs.
struct backwards {
  std::size_t* jobs;

  static std::size_t concurrency() { return 4; }
  template <class Task>
  void parallel_for(std::size_t count, const Task& task) const {
    ++*jobs;
    while (count > 0) task(--count);
  }
};

struct rgb {
  std::uint8_t red, green, blue;
};

template <class T, class Copier>
void check_fill(const Copier& copier, const T& value) {
  for (const std::size_t count : {0U, 1U, 7U, 100U, 70'001U}) {
    for (std::size_t shift = 0; shift < 3 * alignof(T); shift += alignof(T)) {
      byte_vector found(count * sizeof(T) + 64, 0xEE);
      byte_vector expected = found;
      for (std::size_t i = 0; i < count; ++i) {
        std::memcpy(&expected[shift + i * sizeof(T)], &value, sizeof(T));
      }
      copier.fill(reinterpret_cast<T*>(&found[shift]), value, count);
      CHECK(found == expected);
    }
  }
}

}  // namespace

TEST_CASE("a copy of any alignment and length writes its bytes and no others") {
  const byte_vector source = noise(300'000);
  with_each_copier([&](const auto& copier) {
    mr::random_stream random{2};
    for (std::size_t round = 0; round < 240; ++round) {
      const std::size_t bytes = round < 200 ? round : random.below(source.size() - 64);
      const std::size_t from = random.below(64);
      const std::size_t to = random.below(64);
      byte_vector found(bytes + 128, 0xEE);
      byte_vector expected = found;
      std::memcpy(&expected[to], &source[from], bytes);
      copier.copy(&found[to], &source[from], bytes);
      CHECK(found == expected);
    }
  });
}

TEST_CASE("a copy is right at any distance between its addresses within a page") {
  constexpr std::size_t bytes = 33 * 4096;
  const byte_vector before = noise(3 * bytes);
  with_each_copier([&](const auto& copier) {
    for (const std::size_t ahead : {0U, 1U, 2U, 64U, 511U, 512U, 2048U, 4095U}) {
      byte_vector found = before;
      byte_vector expected = before;
      std::memcpy(&expected[3 + bytes + ahead], &expected[3], bytes);
      copier.copy(&found[3 + bytes + ahead], &found[3], bytes);
      CHECK(found == expected);
    }
  });
}

TEST_CASE("a copy into untouched pages stays inside both of its ranges") {
  with_each_copier([&](const auto& copier) {
    for (const auto side : {test::guard::before, test::guard::after}) {
      for (const std::size_t bytes : {1U, 65U, 4097U, 200'003U}) {
        const test::guarded<std::uint8_t> from{bytes, side};
        const test::guarded<std::uint8_t> to{bytes, side};
        std::ranges::copy(noise(bytes), from.data());
        copier.copy(to.data(), from.data(), bytes);
        CHECK(std::ranges::equal(to.values(), from.values()));
      }
    }
  });
}

TEST_CASE("overlapping ranges give the result of memmove") {
  constexpr std::size_t bytes = 200'000;
  const byte_vector before = noise(2 * bytes);
  with_each_copier([&](const auto& copier) {
    for (const std::size_t distance : {0UL, 1UL, 64UL, 70'000UL, bytes - 1, bytes}) {
      for (const auto& [to, from] : {std::pair{0UL, distance}, std::pair{distance, 0UL}}) {
        byte_vector found = before;
        byte_vector expected = before;
        std::memmove(&expected[to], &expected[from], bytes);
        copier.copy(&found[to], &found[from], bytes);
        CHECK(found == expected);
      }
    }
  });
}

TEST_CASE(
    "the plain copy is right on both sides of the default thresholds, and allocates nothing") {
  const mr::copy_options defaults;
  const std::size_t most = std::min(defaults.streaming_from, std::size_t{64} << 20U) + 1;
  const byte_vector source = noise(std::max(most, defaults.parallel_from));
  for (const std::size_t bytes : {1UL, defaults.parallel_from - 1, defaults.parallel_from, most}) {
    byte_vector found(bytes + 1, 0xEE);
    mr::copy(found.data(), source.data(), bytes);
    CHECK(std::memcmp(found.data(), source.data(), bytes) == 0);
    CHECK(found.back() == 0xEE);
    CHECK(test::allocations_during([&] { mr::copy(found.data(), source.data(), bytes); }) == 0);
  }
  mr::copy(nullptr, nullptr, 0);
}

TEST_CASE("the plain copy equals memmove at every short length and overlap") {
  const byte_vector before = noise(400);
  for (std::size_t bytes = 0; bytes <= 140; ++bytes) {
    for (const std::size_t to : {0U, 99U, 100U, 101U, 133U, 250U}) {
      byte_vector found = before;
      byte_vector expected = before;
      std::memmove(&expected[to], &expected[100], bytes);
      mr::copy(&found[to], &found[100], bytes);
      CHECK(found == expected);
    }
  }
}

TEST_CASE("a user's executor is used from the threshold that the user sets") {
  std::size_t jobs = 0;
  const mr::copier copier{{.parallel_from = 500'000}, mr::cached{}, backwards{&jobs}};
  const byte_vector source = noise(500'000);
  byte_vector found(source.size());
  copier.copy(found.data(), source.data(), 499'999);
  CHECK(jobs == 0);
  copier.copy(found.data(), source.data(), 500'000);
  CHECK(jobs == 1);
  CHECK(found == source);
}

TEST_CASE("chunks cover their range and meet on page boundaries") {
  byte_vector memory(1'000'000);
  auto* const first = reinterpret_cast<std::byte*>(&memory[3]);
  const mr::serial one;
  const mr::detail::write_plan plan{.threads = one, .streaming = true};
  std::vector<std::size_t> ends{0};
  mr::detail::for_each_chunk(first, 999'000, plan, [&](std::size_t at, std::size_t length, bool) {
    CHECK(at == ends.back());
    if (at != 0) CHECK(reinterpret_cast<std::uintptr_t>(first + at) % 65536 == 0);
    ends.push_back(at + length);
  });
  CHECK(ends.size() > 2);
  CHECK(ends.back() == 999'000);
}

TEST_CASE("fill repeats a value of any size at any address") {
  with_each_copier([](const auto& copier) {
    check_fill(copier, std::byte{7});
    check_fill(copier, 0.0F);
    check_fill(copier, -1.5F);
    check_fill(copier, rgb{1, 2, 3});
    check_fill(copier, std::array<std::uint8_t, 16>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13});
  });
}

TEST_CASE("gather copies rows by index, also onto their own table") {
  constexpr std::size_t rows = 40;
  with_each_copier([&](const auto& copier) {
    for (const std::size_t row_bytes : {0U, 1U, 100U, 5'001U}) {
      byte_vector table = noise(rows * row_bytes);
      mr::random_stream random{row_bytes};
      std::vector<std::size_t> indices(rows);
      byte_vector expected;
      for (std::size_t& index : indices) {
        index = random.below(rows);
        std::copy_n(table.data() + index * row_bytes, row_bytes, std::back_inserter(expected));
      }
      byte_vector found(expected.size());
      copier.gather(found.data(), table.data(), rows, row_bytes, indices);
      CHECK(found == expected);
      copier.gather(table.data(), table.data(), rows, row_bytes, indices);
      CHECK(table == expected);
    }
  });
}

TEST_CASE("gather refuses an index out of range before it writes") {
  const byte_vector table{1, 2, 3};
  byte_vector found{9, 9};
  test::check_error(mr::errc::invalid_argument, {"row 3", "position 1", "3 rows"}, [&] {
    mr::gather(found.data(), table.data(), 3, 1, std::array<std::size_t, 2>{0, 3});
  });
  CHECK(found == byte_vector{9, 9});
}
