#include "millrace/load/mixup.hpp"
#include "millrace/load/detail/batch/blend.hpp"

#include <numbers>

#include "load/loader_fixtures.hpp"

namespace {

std::vector<double> mixup_weights(double alpha) {
  std::vector<double> weights(20'000);
  for (std::size_t draw = 0; draw < weights.size(); ++draw) {
    mr::random_stream random{draw};
    weights[draw] = mr::detail::symmetric_beta(alpha, random);
  }
  std::sort(weights.begin(), weights.end());
  return weights;
}

// Checks the loader with `steps` and then mixup against a plain blend of its unmixed batches.
template <class... Steps>
void check_blends(double tolerance, const Steps&... steps) {
  const test::pattern_source data{11, 23, 17};  // An image is more than one strip.
  auto plain = mr::loader{data, mr::pipeline{steps...}, {.batch_size = 5}}.epoch(0);
  for (const auto& mixed :
       mr::loader{data, mr::pipeline{steps..., mr::mixup{4}}, {.batch_size = 5}}.epoch(0)) {
    const auto own = *plain.next();
    CHECK((own.mix_weight == 1 && own.mixed_labels.size() == 0));
    CHECK((mixed.mix_weight > 0 && mixed.mix_weight < 1));
    const std::size_t values = own.images.size() / own.size();
    double worst = 0;
    for (std::size_t n = 0; n < own.size(); ++n) {
      const std::size_t previous = (n + own.size() - 1) % own.size();
      CHECK(mixed.labels(n) == own.labels(n));
      CHECK(mixed.mixed_labels(n) == own.labels(previous));
      for (std::size_t at = 0; at < values; ++at) {
        const double expected =
            std::lerp(double(own.images.data()[previous * values + at]),
                      double(own.images.data()[n * values + at]), double{mixed.mix_weight});
        worst = std::max(worst, std::abs(mixed.images.data()[n * values + at] - expected));
      }
    }
    CHECK(worst <= tolerance);
  }
}

}  // namespace

TEST_CASE("mixup blends each image with the one before, and gives both labels and the weight") {
  check_blends(0.5);
  check_blends(1e-6, mr::normalize::imagenet());
}

TEST_CASE("mixup's weight follows the Beta distribution") {
  // Kolmogorov and Smirnov's test, for the cases whose distribution function has a closed form.
  const auto check = [](double alpha, const auto& share_below) {
    const std::vector<double> weights = mixup_weights(alpha);
    double worst = 0;
    for (std::size_t at = 0; at < weights.size(); ++at) {
      worst =
          std::max(worst, std::abs(share_below(weights[at]) - static_cast<double>(at) / 20'000));
    }
    CHECK(worst < 0.014);
  };
  check(0.5, [](double x) { return 2 / std::numbers::pi * std::asin(std::sqrt(x)); });
  check(1, [](double x) { return x; });
  check(2, [](double x) { return x * x * (3 - 2 * x); });

  for (const double alpha : {1e-6, 0.2, 8.0, 1e4}) {
    double variance = 0;
    for (const double weight : mixup_weights(alpha)) variance += std::pow(weight - 0.5, 2) / 20'000;
    CHECK(variance * (8 * alpha + 4) == doctest::Approx(1).epsilon(0.02));
  }
  test::check_error(mr::errc::invalid_argument, {"alpha", "not 0"}, [] { mr::mixup{0}; });
}
