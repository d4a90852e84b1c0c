#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "conv/reference.hpp"
#include "millrace/compress.hpp"
#include "millrace/net/detail/quantize/calibration_data.hpp"

namespace {

using rows_of_floats = mr::tensor<float, 2>;

// Three linear layers. The first makes 32 features of 6, so the inputs of the second are redundant.
mr::graph redundant_model(std::size_t batch = mr::varying) {
  mr::random_stream random{1};
  mr::graph made{{batch, 6}};
  const auto linear = [&](mr::graph::value x, std::size_t outputs, std::size_t inputs) {
    return made.linear(x, test::random_tensor<2>(random, {outputs, inputs}),
                       test::random_tensor<1>(random, {outputs}));
  };
  made.add_output(linear(made.relu(linear(linear(mr::graph::input(), 32, 6), 32, 32)), 1, 32));
  return made;
}

rows_of_floats random_rows(std::size_t count, std::uint64_t seed) {
  mr::random_stream random{seed};
  return test::random_tensor<2>(random, {count, 6});
}

mr::tensor<float, 1> zero_bias(std::size_t outputs) {
  return mr::tensor<float, 1>(std::array{outputs}, 0.0F);
}

// The root-mean-square change of the outputs, over their standard deviation.
double change_between(const mr::graph& original, const mr::graph& changed,
                      const rows_of_floats& inputs) {
  const auto wanted = mr::network{original}(inputs);
  const auto found = mr::network{changed}(inputs);
  const double mean =
      std::accumulate(wanted.begin(), wanted.end(), 0.0) / static_cast<double>(wanted.size());
  double error = 0;
  double spread = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    error += std::pow(found.flat(i) - wanted.flat(i), 2);
    spread += std::pow(wanted.flat(i) - mean, 2);
  }
  return std::sqrt(error / spread);
}

struct compressing {
  [[nodiscard]] mr::compress_result run(const mr::compress_options& options,
                                        std::size_t samples = 200) const {
    return mr::compress(redundant_model(), std::vector{random_rows(samples, 2)}, options, cache);
  }

  test::scratch_folder folder;
  mr::content_cache<> cache{{.folder = folder / "cache"}};
  rows_of_floats unseen = random_rows(300, 3);
};

}

TEST_CASE_FIXTURE(compressing, "a refit makes up for the weights that magnitude pruning loses") {
  const mr::compress_result made = run({.sparsity = 0.4, .float32 = true});
  CHECK(made.sparsity == doctest::Approx(0.4).epsilon(0.01));
  CHECK(made.layers.at(0).sparsity == 0);
  CHECK(made.held_out == 50);
  CHECK(!made.agreement);

  mr::graph by_magnitude = redundant_model();
  mr::prune(by_magnitude, 0.4);
  const double error = change_between(redundant_model(), made.model, unseen);
  CHECK(5 * error < change_between(redundant_model(), by_magnitude, unseen));
  CHECK(std::abs(std::log(made.error / error)) < std::log(2));
}

TEST_CASE_FIXTURE(compressing, "the tolerance holds on samples that compress has not seen") {
  double last_sparsity = 0;
  for (const double tolerance : {0.01, 0.2}) {
    // For another CPU, so that the noise of timing so small a model cannot withhold it.
    const mr::isa other = mr::active_isa() == mr::isa::avx2 ? mr::isa::avx512 : mr::isa::avx2;
    const auto made = run({.tolerance = tolerance, .instruction_set = other});
    CHECK(made.error <= tolerance);
    CHECK(change_between(redundant_model(), made.model, unseen) < 1.5 * tolerance);
    CHECK(made.sparsity >= std::exchange(last_sparsity, made.sparsity));
  }
}

TEST_CASE_FIXTURE(compressing, "a regression's large outputs are not taken for confident logits") {
  for (const std::size_t outputs : {2U, 4U, 40U}) {
    mr::random_stream random{outputs};
    mr::graph model{{mr::varying, 6}};
    const rows_of_floats weights = 100.0F * test::random_tensor<2>(random, {outputs, 6});
    model.add_output(model.linear(mr::graph::input(), weights, zero_bias(outputs)));
    CHECK(!mr::compress(model, std::vector{unseen}, {}, cache).agreement);
  }
}

TEST_CASE_FIXTURE(compressing, "a softmax, or labels that it follows, show a binary classifier") {
  const auto classifier = [&](bool has_softmax) {
    mr::graph model{{mr::varying, 6}};
    const rows_of_floats weights{{9, 0, 0, 0, 0, 0}, {0, 9, 0, 0, 0, 0}};
    const auto logits = model.linear(mr::graph::input(), weights, zero_bias(2));
    model.add_output(has_softmax ? model.softmax(logits) : logits);
    return model;
  };
  CHECK(mr::compress(classifier(true), std::vector{unseen}, {}, cache).agreement);
  std::vector<std::int64_t> labels(unseen.shape(0));
  for (std::size_t row = 0; row < labels.size(); ++row)
    labels[row] = unseen(row, 1) > unseen(row, 0) ? 1 : 0;
  mr::calibrator seen{classifier(false)};
  seen.add_labelled({unseen}, {labels});
  const auto made = mr::compress(seen, {}, cache);
  CHECK(made.agreement);
  CHECK(made.accuracy_before == 1);
}

TEST_CASE_FIXTURE(compressing, "a fixed batch counts as its rows") {
  const auto with_batch = [&](std::size_t batch) {
    return mr::compress(redundant_model(batch), std::vector{random_rows(128, 2)}, {}, cache);
  };
  CHECK(with_batch(8).held_out == 32);
  test::check_error(mr::errc::invalid_argument, {"2 batches"}, [&] { return with_batch(64); });
}

TEST_CASE_FIXTURE(compressing, "where nothing can be gained, the model comes back as it was") {
  mr::graph one_layer{{mr::varying, 6}};
  one_layer.add_output(one_layer.linear(mr::graph::input(), random_rows(3, 4), zero_bias(3)));
  const auto made = mr::compress(one_layer, std::vector{unseen}, {.tolerance = 1e-6}, cache);
  CHECK(!made.is_improved);
  CHECK(change_between(one_layer, made.model, unseen) == 0);
}

TEST_CASE_FIXTURE(compressing, "the model is the same bits for any threads, and from the cache") {
  std::set<std::string> stages;
  const mr::compress_options options{
      .sparsity = 0.3, .progress = [&](const mr::progress& now) { stages.emplace(now.stage); }};
  const auto outputs = [&](std::size_t threads, const fs::path& cache_name) {
    stages.clear();
    mr::calibrator seen{redundant_model(), {}, mr::thread_pool{threads}};
    seen.add({random_rows(200, 2)});
    const mr::content_cache<> kept{{.folder = folder / cache_name}};
    return mr::network{mr::compress(seen, options, kept).model}(unseen);
  };
  const auto first = outputs(1, "a");
  CHECK(outputs(3, "b") == first);
  CHECK(stages.contains("gathering statistics"));
  CHECK(outputs(2, "a") == first);
  CHECK(!stages.contains("gathering statistics"));
  CHECK(!stages.contains("measuring pruning's harm"));
}

TEST_CASE_FIXTURE(compressing, "compress can be stopped at each of its stages") {
  for (const std::string_view stage :
       {"running the model", "gathering statistics", "refitting", "timing"}) {
    std::stop_source source;
    const auto stop_there = [&](const mr::progress& now) {
      if (now.stage == stage) source.request_stop();
    };
    test::check_error(mr::errc::cancelled, {}, [&] {
      return run({.sparsity = 0.3, .progress = stop_there, .stop = source.get_token()});
    });
  }
}

TEST_CASE_FIXTURE(compressing, "compress refuses options that cannot be met, and too few samples") {
  const auto refuses = [&](std::string_view words, const mr::compress_options& options,
                           std::size_t samples = 40) {
    test::check_error(mr::errc::invalid_argument, {words}, [&] { return run(options, samples); });
  };
  refuses("31 calibration samples are too few", {}, 31);
  refuses("give only one", {.tolerance = 0.1, .sparsity = 0.5});
  refuses("`tolerance` must be", {.tolerance = NAN});
  refuses("`sparsity` must be", {.sparsity = 1});
  refuses("`sparsity` can be at most 0.8", {.sparsity = 0.9});
  refuses("`group` must be", {.group = 2});
  const mr::graph in_int8 = mr::quantize(redundant_model(), std::vector{unseen});
  test::check_error(mr::errc::unsupported, {"quantised already"},
                    [&] { return mr::compress(in_int8, std::vector{unseen}, {}, cache); });
}

TEST_CASE_FIXTURE(compressing, "a plan for training removes the share of work that it is given") {
  mr::calibrator seen{redundant_model()};
  seen.add({unseen});
  double removed = 0;
  double all = 0;
  for (const mr::layer_choice& layer : mr::plan_pruning(seen, 0.6, {}, cache)) {
    const auto weights = static_cast<double>(layer.shape.at(0) * layer.shape.at(1));
    all += weights;
    removed += weights * layer.sparsity;
    CHECK(layer.group == (layer.sparsity == 0 ? 1 : 4));
  }
  CHECK(removed / all == doctest::Approx(0.6));
}

TEST_CASE("quantize keeps the answers of a layer whose inputs have very unequal ranges") {
  // One scale for all six would round five of them to zero.
  rows_of_floats weights = random_rows(4, 5);
  rows_of_floats inputs = random_rows(200, 6);
  for (std::size_t row = 0; row < 4; ++row) weights(row, 0) /= 1000;
  for (std::size_t row = 0; row < 200; ++row) inputs(row, 0) *= 1000;
  mr::graph model{{mr::varying, 6}};
  model.add_output(model.linear(mr::graph::input(), weights, zero_bias(4)));
  CHECK(change_between(model, mr::quantize(model, std::vector{inputs}), inputs) < 0.05);
}

TEST_CASE("quantize keeps an output that varies little beside another's offset and range") {
  // The second output is the small difference of two inputs, which int8 rounds away.
  const rows_of_floats weights{{1000, 0, 0, 0, 0, 0}, {0, 1, -1, 0, 0, 0}};
  rows_of_floats inputs = random_rows(200, 6);
  for (std::size_t row = 0; row < 200; ++row)
    inputs(row, 2) = inputs(row, 1) + inputs(row, 2) / 100;
  mr::graph model{{mr::varying, 6}};
  model.add_output(model.linear(mr::graph::input(), weights, mr::tensor<float, 1>{0, 50}));
  const auto outputs = mr::network{mr::quantize(model, std::vector{inputs})}(inputs);
  for (std::size_t row = 0; row < 200; ++row)
    CHECK(std::abs(outputs(row, 1) - 50 - (inputs(row, 1) - inputs(row, 2))) < 1e-3);
}

TEST_CASE("a calibrator keeps a bounded draw from all its samples") {
  mr::calibrator seen{redundant_model()};
  for (const float value : {0.0F, 1.0F})
    seen.add({rows_of_floats(std::array<std::size_t, 2>{5000, 6}, value)});
  const auto kept = data_of(seen).samples.all();
  CHECK(kept.size() == 4096);
  const auto early = std::ranges::count_if(
      kept, [](const auto& sample) { return sample.inputs[0].bytes()[3] == std::byte{0}; });
  CHECK(std::abs(early - 2048) < 150);
}
