// Many small values in packs, and the index that finds them.
#include "cache/fixture.hpp"
#include "millrace/cache/detail/pack_store.hpp"
#include "support/allocations.hpp"

namespace {

struct packs_fixture : cache_fixture {
  static mr::digest key_of(int number) { return mr::hash(std::to_string(number)); }

  /// A handle of its own each time, as each process has.
  [[nodiscard]] mr::any_cache reopened() const {
    return mr::content_cache{{.folder = cache.folder()}};
  }

  void publish(int first, int count) const {
    const mr::any_cache own = reopened();
    mr::detail::pack_store packs{store_of(own), "pack", {}};
    store_of(own).clear_litter_now_and_then();
    packs.refresh();
    for (int number = first; number < first + count; ++number) {
      if (packs.find(key_of(number)) == nullptr)
        packs.add(key_of(number), 0, bytes(std::to_string(number)));
    }
    packs.publish();
    store_of(own).account_for(packs.published_bytes(), {});
  }

  [[nodiscard]] int found_below(int end) const {
    mr::detail::pack_store packs{store_of(cache), "pack", {}};
    packs.refresh();
    int found = 0;
    std::vector<std::byte> value;
    for (int number = 0; number < end; ++number) {
      const auto* where = packs.find(key_of(number));
      if (where != nullptr && packs.read(*where, value) && value == bytes(std::to_string(number)))
        ++found;
    }
    return found;
  }
};

}  // namespace

TEST_CASE_FIXTURE(packs_fixture, "every packed value is found, with the index or after its loss") {
  int total = 0;
  for (const int count : {1, 700, 700, 9000, 3, 1100, 5}) {
    publish(total, count);
    total += count;
    CHECK(found_below(total + 10) == total);
  }
  store_of(cache).remove_pack_index();
  CHECK(found_below(total) == total);
  cache.clear();
  CHECK(found_below(total) == 0);
}

TEST_CASE_FIXTURE(packs_fixture,
                  "a small job does no more work in a full cache than in a new one") {
  // The median, since a listing now and then is allowed.
  const auto allocations_from = [&](int first) {
    std::vector<std::size_t> counts;
    for (int job = first; job < first + 5; ++job) {
      counts.push_back(test::allocations_during([&] { publish(job, 1); }));
    }
    std::ranges::sort(counts);
    return counts[2];
  };
  const std::size_t when_new = allocations_from(0);
  for (int job = 5; job < 200; ++job) publish(job, 1);
  CHECK(allocations_from(200) <= when_new);
}

TEST_CASE_FIXTURE(cache_fixture, "many short-lived handles keep to the limit together") {
  const mr::cache_options options{.folder = folder / "cache", .max_bytes = 20'000};
  for (int number = 0; number < 150; ++number) {
    mr::content_cache{options}.put(mr::cache_key{"small"}.add("n", number), std::string(200, 'x'));
  }
  CHECK(total_bytes() <= 20'000);
  CHECK(total_bytes() > 18'000);
}
