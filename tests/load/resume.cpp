// Many ranks, and resuming on any number of them.
#include <algorithm>
#include <mutex>
#include <set>

#include "load/loader_fixtures.hpp"
#include "millrace/load/weighted.hpp"
#include "millrace/load/windowed.hpp"

namespace {

const mr::pipeline crop_and_flip{mr::random_crop{4}, mr::random_flip{}};

// The ranks' samples put back into the order in which they were dealt.
test::seen undeal(const std::vector<test::seen>& ranks) {
  constexpr std::size_t values = 3 * 4 * 4;
  test::seen all;
  for (std::size_t at = 0; at < ranks.front().indices.size(); ++at) {
    for (const test::seen& rank : ranks) {
      if (at >= rank.indices.size()) continue;
      all.indices.push_back(rank.indices[at]);
      all.labels.push_back(rank.labels[at]);
      all.pixels.insert(all.pixels.end(), &rank.pixels[at * values],
                        &rank.pixels[at * values] + values);
    }
  }
  return all;
}

// Runs a job for some steps, saves its state, and resumes it in another shape.
template <class Order>
void check_resumes(const Order& order) {
  const auto rank_of = [&](std::size_t rank, std::size_t world, std::size_t batch) {
    return mr::loader{test::pattern_source{101},
                      crop_and_flip,
                      {.batch_size = batch, .seed = 9, .rank = rank, .world = world},
                      order};
  };
  const test::seen whole = test::drain(rank_of(0, 1, 64).epoch(2));
  mr::random_stream random{4};
  for (int trial = 0; trial < 12; ++trial) {
    std::vector<test::seen> before(1 + random.below(5));
    std::vector<test::seen> after(1 + random.below(7));
    const std::size_t batch_size = 1 + random.below(9);
    const std::size_t steps = 1 + random.below(10);
    std::set<std::string> states;
    for (std::size_t rank = 0; rank < before.size(); ++rank) {
      mr::loader_state state;
      std::size_t step = 0;
      for (const auto& batch : rank_of(rank, before.size(), batch_size).epoch(2)) {
        before[rank].add(batch);
        state = batch.state;
        if (++step == steps) break;
      }
      states.insert(state.to_string());
    }
    REQUIRE(states.size() == 1);
    const auto saved = mr::loader_state::parse(*states.begin());
    for (std::size_t rank = 0; rank < after.size(); ++rank) {
      after[rank] = test::drain(rank_of(rank, after.size(), 5).resume(saved));
    }
    test::seen both = undeal(before);
    const test::seen rest = undeal(after);
    both.indices.insert(both.indices.end(), rest.indices.begin(), rest.indices.end());
    both.pixels.insert(both.pixels.end(), rest.pixels.begin(), rest.pixels.end());
    CHECK(both.indices == whole.indices);
    CHECK(both.pixels == whole.pixels);
  }
}

// An order written outside the library: last to first, twice.
struct backwards_twice {
  static std::vector<std::size_t> arrange(const mr::epoch_key& key) {
    std::vector<std::size_t> indices(2 * key.samples);
    for (std::size_t at = 0; at < indices.size(); ++at)
      indices[at] = key.samples - 1 - at % key.samples;
    return indices;
  }
  static std::string describe() { return "mine"; }
};

// For each rank of 3 over `samples` in batches of 2: each batch's size, negated if it is padded.
std::vector<test::numbers> batch_sizes(std::size_t samples, mr::rank_remainder remainder,
                                       bool drop_last = false) {
  std::vector<test::numbers> ranks(3);
  for (std::size_t rank = 0; rank < 3; ++rank) {
    const mr::loader loader{test::pattern_source{samples},
                            mr::pipeline{},
                            {.batch_size = 2,
                             .rank = rank,
                             .world = 3,
                             .remainder = remainder,
                             .drop_last = drop_last}};
    auto epoch = loader.epoch(0);
    for (const auto& batch : epoch) {
      ranks[rank].push_back(std::ssize(batch) * (batch.padding == 1 ? -1 : 1));
    }
    CHECK(epoch.batches() == ranks[rank].size());
  }
  return ranks;
}

}  // namespace

TEST_CASE("a job resumes on any number of ranks with exactly the samples not yet consumed") {
  check_resumes(mr::shuffled{});
  check_resumes(mr::windowed{.lanes = 4, .block = 5});
  check_resumes(mr::weighted{std::vector<double>(101, 1.0), 150});
  check_resumes(backwards_twice{});
}

TEST_CASE("resuming reads nothing that was consumed") {
  std::mutex mutex;
  std::set<std::size_t> read;
  const auto note = [&](std::size_t index) {
    const std::scoped_lock lock{mutex};
    read.insert(index);
  };
  const mr::loader loader{test::pattern_source{.samples = 100, .on_read = note},
                          mr::pipeline{},
                          {.rank = 2, .world = 3},
                          mr::sequential{}};
  CHECK(test::drain(loader.epoch(0, 90)).indices == test::numbers{92, 95, 98});
  CHECK(read == std::set<std::size_t>{92, 95, 98});
}

TEST_CASE("samples that do not divide by the ranks are padded, dropped or left uneven") {
  using sizes = std::vector<test::numbers>;
  using enum mr::rank_remainder;
  CHECK(batch_sizes(7, pad) == sizes{{2, 1}, {2, -1}, {2, -1}});
  CHECK(batch_sizes(11, pad) == sizes{{2, 2}, {2, 2}, {2, -2}});
  CHECK(batch_sizes(1, pad) == sizes{{1}, {-1}, {-1}});
  CHECK(batch_sizes(0, pad) == sizes{{}, {}, {}});
  CHECK(batch_sizes(7, pad, true) == sizes{{2}, {2}, {2}});
  CHECK(batch_sizes(11, drop) == sizes{{2, 1}, {2, 1}, {2, 1}});
  CHECK(batch_sizes(7, uneven) == sizes{{2, 1}, {2}, {2}});
}

TEST_CASE("contiguous shares, gathered rank by rank, are the epoch's order and then the padding") {
  const auto check = [](const auto& order, std::size_t samples, std::size_t start) {
    const test::pattern_source data{samples};
    const test::seen alone =
        test::drain(mr::loader{data, crop_and_flip, {}, order}.epoch(1, start));
    std::vector<test::numbers> steps;
    std::size_t padding = 0;
    for (std::size_t rank = 0; rank < 4; ++rank) {
      const mr::loader_options options{
          .batch_size = 3, .rank = rank, .world = 4, .split = mr::rank_split::contiguous};
      auto epoch = mr::loader{data, crop_and_flip, options, order}.epoch(1, start);
      steps.resize(epoch.batches());
      for (auto& step : steps) {
        const auto batch = epoch.next();
        step.insert(step.end(), batch->indices.begin(), batch->indices.end());
        padding += batch->padding;
      }
    }
    test::numbers gathered;
    for (const auto& step : steps) gathered.insert(gathered.end(), step.begin(), step.end());
    CHECK(padding < 4);
    gathered.resize(gathered.size() - padding);
    return std::pair{gathered, alone.indices};
  };
  for (std::size_t samples = 2; samples < 30; ++samples) {
    CAPTURE(samples);
    const auto [gathered, expected] = check(mr::shuffled{}, samples, samples % 3);
    CHECK(gathered == expected);
    const auto [by_lanes, windowed] = check(mr::windowed{4, 2}, samples, 0);
    CHECK(std::is_permutation(by_lanes.begin(), by_lanes.end(), windowed.begin(), windowed.end()));
  }
}

TEST_CASE("ranks that are left uneven agree on the state at each step") {
  for (std::size_t rank = 0; rank < 4; ++rank) {
    const mr::loader loader{
        test::pattern_source{22},
        mr::pipeline{},
        {.batch_size = 3, .rank = rank, .world = 4, .remainder = mr::rank_remainder::uneven}};
    auto epoch = loader.epoch(0);
    CHECK(epoch.next()->state.consumed == 12);
    CHECK(epoch.next()->state.consumed == 22);
  }
}

TEST_CASE("a state of another dataset, order or seed is refused") {
  const mr::loader_state saved = mr::loader{test::pattern_source{20}}.state_at(1);
  CHECK(test::drain(mr::loader{test::pattern_source{20}}.resume(saved)).indices.size() == 20);
  const auto refuses = [&](std::string_view words, const auto& loader) {
    test::check_error(mr::errc::mismatch, {words}, [&] { (void)loader.resume(saved); });
  };
  refuses("another dataset", mr::loader{test::pattern_source{20, 9}});
  refuses("another order",
          mr::loader{test::pattern_source{20}, mr::pipeline{}, {}, mr::windowed{}});
  refuses("seed 0, not 5", mr::loader{test::pattern_source{20}, mr::pipeline{}, {.seed = 5}});
}

TEST_CASE("a repeated sample is augmented anew, and its first draw as in any other order") {
  const auto pixels_in = [](const auto& order) {
    return test::drain(
               mr::loader{test::pattern_source{1, 30, 30}, crop_and_flip, {}, order}.epoch(0))
        .pixels;
  };
  const std::vector<float> once = pixels_in(mr::sequential{});
  const std::vector<float> twice = pixels_in(mr::index_list{{0, 0}});
  CHECK(std::equal(once.begin(), once.end(), twice.begin()));
  CHECK(!std::equal(once.rbegin(), once.rend(), twice.rbegin()));
}
