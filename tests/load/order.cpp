#include "millrace/load/order.hpp"

#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "millrace/load/weighted.hpp"
#include "millrace/load/windowed.hpp"
#include "support/test.hpp"

namespace {

static_assert(mr::order<mr::sequential> && mr::order<mr::shuffled> && mr::order<mr::windowed> &&
              mr::order<mr::weighted> && mr::order<mr::index_list> && !mr::order<int>);

template <class Order>
std::vector<std::size_t> arranged(const Order& order, const mr::epoch_key& key) {
  const auto sequence = order.arrange(key);
  std::vector<std::size_t> indices(sequence.size());
  for (std::size_t position = 0; position < indices.size(); ++position) {
    indices[position] = sequence[position];
  }
  return indices;
}

bool holds_each_once(std::vector<std::size_t> indices, std::size_t samples) {
  std::sort(indices.begin(), indices.end());
  return indices == arranged(mr::sequential{}, {samples});
}

// How many standard deviations Pearson's statistic for equal chances lies above its mean.
template <class Key>
double unevenness(const std::map<Key, int>& counts, double cells, double draws) {
  const double expected = draws / cells;
  double statistic = (cells - static_cast<double>(counts.size())) * expected;
  for (const auto& [key, count] : counts) statistic += std::pow(count - expected, 2) / expected;
  return (statistic - (cells - 1)) / std::sqrt(2 * (cells - 1));
}

}  // namespace

TEST_CASE("with repeats, one pass of the order fills several epochs, and each repeat differs") {
  const auto check = [](const auto& order) {
    const auto epoch_of = [&](std::uint64_t epoch, std::size_t repeats) {
      const auto draw = [](mr::canvas& picture, mr::random_stream& random) {
        const std::uint64_t number = random.next();
        std::memcpy(picture.pixels().data(), &number, 3);
      };
      return test::drain(mr::loader{test::pattern_source{100, 1, 1},
                                    mr::pipeline{draw},
                                    {.batch_size = 7, .repeats = repeats},
                                    order}
                             .epoch(epoch));
    };
    test::numbers wanted;
    for (const std::int64_t index : epoch_of(1, 1).indices) wanted.insert(wanted.end(), 3, index);
    test::numbers found;
    std::set<std::vector<float>> images;
    for (std::uint64_t epoch = 3; epoch < 6; ++epoch) {
      const test::seen part = epoch_of(epoch, 3);
      CHECK(3 * part.indices.size() == wanted.size());
      found.insert(found.end(), part.indices.begin(), part.indices.end());
      for (auto at = part.pixels.begin(); at != part.pixels.end(); at += 3)
        images.emplace(at, at + 3);
    }
    CHECK(found == wanted);
    CHECK(images.size() == wanted.size());
  };
  check(mr::shuffled{});
  check(mr::sequential{});
  check(mr::windowed{.lanes = 3, .block = 5});
  check(mr::index_list{{4, 4, 9, 4, 1}});
  const mr::loader once{test::pattern_source{10}};
  const mr::loader thrice{test::pattern_source{10}, mr::pipeline{}, {.repeats = 3}};
  test::check_error(mr::errc::mismatch, {"order"}, [&] { return thrice.resume(once.state_at(0)); });
}

TEST_CASE("shuffled and windowed orders hold each sample once, at any size") {
  CHECK(arranged(mr::sequential{}, {4}) == std::vector<std::size_t>{0, 1, 2, 3});
  mr::random_stream random{1};
  for (std::size_t trial = 0; trial < 300; ++trial) {
    const mr::epoch_key key{trial < 70 ? trial : random.below(5000), trial, random.below(9)};
    const mr::windowed odd{.lanes = random.below(40), .block = random.below(300)};
    INFO("samples ", key.samples, ", lanes ", odd.lanes, ", block ", odd.block);
    CHECK(holds_each_once(arranged(mr::shuffled{}, key), key.samples));
    CHECK(holds_each_once(arranged(mr::windowed{}, key), key.samples));
    CHECK(holds_each_once(arranged(odd, key), key.samples));
  }
  CHECK(holds_each_once(arranged(mr::windowed{SIZE_MAX, SIZE_MAX}, {99}), 99));
}

TEST_CASE("the seed and the epoch each change a random order") {
  const auto check = [](const auto& order) {
    const std::set<std::vector<std::size_t>> orders{
        arranged(order, {900, 0, 0}), arranged(order, {900, 0, 1}), arranged(order, {900, 1, 0}),
        arranged(order, {900, 0, 0})};
    CHECK(orders.size() == 3);
  };
  check(mr::shuffled{});
  check(mr::windowed{});
  check(mr::weighted{std::vector<double>(900, 1.0)});
}

TEST_CASE("shuffling makes all arrangements of a few samples equally likely") {
  std::map<std::vector<std::size_t>, int> counts;
  for (std::uint64_t epoch = 0; epoch < 24000; ++epoch) {
    ++counts[arranged(mr::shuffled{}, {5, 3, epoch})];
  }
  CHECK(unevenness(counts, 120, 24000) < 4);
}

TEST_CASE("a shuffled sample says nothing of the next") {
  for (const std::size_t samples : {16U, 129U, 256U, 1000U}) {
    std::map<std::size_t, int> steps;
    for (std::uint64_t epoch = 0; epoch < 50000; ++epoch) {
      const auto sequence = mr::shuffled::arrange({samples, 0, epoch});
      ++steps[(sequence[1] + samples - sequence[0]) % samples];
    }
    CHECK(unevenness(steps, static_cast<double>(samples - 1), 50000) < 4);
  }
}

TEST_CASE("an order over a trillion samples starts at once") {
  const mr::epoch_key key{1'000'000'000'000, 1, 2};
  std::set<std::size_t> seen;
  for (std::size_t position = key.samples - 500; position < key.samples; ++position) {
    seen.insert(mr::shuffled::arrange(key)[position]);
    seen.insert(mr::windowed{}.arrange(key)[position]);
  }
  CHECK(seen.size() == 1000);
  CHECK(*seen.rbegin() < key.samples);
}

TEST_CASE("a window is one run of consecutive samples for each lane") {
  const std::size_t samples = 10'007;
  const auto indices = arranged(mr::windowed{.lanes = 6, .block = 50}, {samples, 5, 1});
  for (std::size_t first = 0; first < samples; first += 300) {
    for (std::size_t lane = 0; lane < 6; ++lane) {
      std::set<std::size_t> run;
      for (std::size_t at = first + lane; at < std::min(first + 300, samples); at += 6) {
        run.insert(indices[at]);
      }
      const auto ends_run = [&](std::size_t index) { return !run.contains((index + 1) % samples); };
      CHECK(std::count_if(run.begin(), run.end(), ends_run) == 1);
    }
  }
}

TEST_CASE("a default window is at most 1/32 of the dataset, and at most 48 blocks of 4 MiB") {
  CHECK(mr::windowed{}.arrange({4096, 0, 0, 400'000'000}).window() == 24 * 5);
  CHECK(mr::windowed{}.arrange({1'281'167, 0, 0, 1'281'167ULL << 17U}).window() == 48 * 32);
}

TEST_CASE("windowed batches mix classes when the source is sorted by class") {
  const std::size_t samples = 64 * 701;
  const auto indices = arranged(mr::windowed{}, {samples, 0, 0, samples * 3000});
  for (std::size_t first = 0; first < samples; first += 64) {
    std::set<std::size_t> classes;
    for (std::size_t at = first; at < first + 64; ++at) classes.insert(indices[at] * 10 / samples);
    CHECK(classes.size() >= 6);
  }
}

TEST_CASE("weighted draws follow the weights, and number each sample's repeats") {
  const std::vector<double> weights{0, 1, 0.25, 0, 6, 2.75, 0};
  const mr::weighted order{weights, 1000};
  std::vector<double> firsts(weights.size());
  for (std::uint64_t epoch = 0; epoch < 4000; ++epoch) ++firsts[order.arrange({7, 0, epoch})[0]];

  const auto sequence = order.arrange({7, 1, 0});
  std::vector<std::vector<std::size_t>> occurrences(weights.size());
  for (std::size_t at = 0; at < 1000; ++at) {
    occurrences[sequence[at]].push_back(sequence.occurrence(at));
  }
  for (std::size_t sample = 0; sample < weights.size(); ++sample) {
    const std::size_t count = occurrences[sample].size();
    CHECK(std::abs(firsts[sample] - 400 * weights[sample]) <= 4 * std::sqrt(400 * weights[sample]));
    CHECK(std::abs(static_cast<double>(count) - 100 * weights[sample]) < (count == 0 ? 1 : 2));
    CHECK(holds_each_once(occurrences[sample], count));
  }
}

TEST_CASE("weights that cannot be drawn from are refused") {
  const auto invalid = mr::errc::invalid_argument;
  test::check_error(invalid, {"sample 1", "-2"}, [] { mr::weighted{{1, -2}}; });
  test::check_error(invalid, {"sample 0", "finite"}, [] { mr::weighted{{std::nan(""), 1}}; });
  test::check_error(invalid, {"above 0"}, [] { mr::weighted{{0, 0}}; });
  test::check_error(mr::errc::mismatch, {"2 weights", "3 samples"}, [] {
    arranged(mr::weighted{{1, 2}}, {3});
  });
}

TEST_CASE("orders that differ in kind or options describe themselves differently") {
  const std::set<std::string> texts{
      mr::sequential::describe(),          mr::shuffled::describe(),
      mr::windowed{}.describe(),           mr::windowed{.lanes = 8}.describe(),
      mr::windowed{.block = 8}.describe(), mr::weighted{{1, 2}}.describe(),
      mr::weighted{{2, 1}}.describe(),     mr::weighted{{1, 2}, 5}.describe(),
      mr::index_list{{1, 2}}.describe(),   mr::index_list{{2, 1}}.describe()};
  CHECK(texts.size() == 10);
}
