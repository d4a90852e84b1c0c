// The main job: prepare, load and convolve, and any opt-in parts. It runs beside examples/.
#ifndef MILLRACE_TESTS_EMBED_JOB_HPP
#define MILLRACE_TESTS_EMBED_JOB_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <millrace.hpp>
#include <numeric>
#include <string>
#include <vector>

#include "convolution.hpp"
#include "expect.hpp"

// Policies of the user's own.
struct backwards {
  static std::vector<std::size_t> arrange(const millrace::epoch_key& key) {
    std::vector<std::size_t> indices(key.samples);
    std::iota(indices.rbegin(), indices.rend(), std::size_t{0});
    return indices;
  }
  static std::string describe() { return "backwards"; }
};
struct own_decoder : millrace::builtin_decoder {};

static void run_job() {
  namespace mr = millrace;
  const auto photos = mr::prepare(mr::image_folder{"examples/data"});
  const mr::pipeline steps{mr::random_resized_crop{32},
                           [](mr::canvas& picture) { picture.flip_vertically(); },
                           mr::normalize::imagenet()};
  const mr::loader loader{photos,      steps,         {.batch_size = 2, .seed = 1},
                          backwards{}, own_decoder{}, mr::serial{}};

  std::ptrdiff_t batches = 0;
  std::ptrdiff_t of_space = 0;
  for (const auto& batch : loader.epoch(0)) {
    expect(batch.indices(0) == 5 - 2 * batches, "the order is the user's");
    ++batches;
    of_space += std::count(batch.labels.begin(), batch.labels.end(), 1);
    const auto [least, most] = std::minmax_element(batch.images.begin(), batch.images.end());
    expect(-2.2F < *least && *least + 1 < *most && *most < 2.7F, "photos are normalised");
    check_convolution(batch.images);
  }
  expect(batches == 3 && of_space == 3, "an epoch has the six photos, three of each class");

#ifdef MILLRACE_WITH_TURBO
  const char* cat = "examples/data/everyday/cat.jpg";
  expect(mr::read_image(cat, {}, mr::turbo_decoder{}).size() == mr::read_image(cat).size(),
         "the decoders agree on a photo's size");
#endif
#ifdef MILLRACE_WITH_ONNX
  const mr::graph model = mr::read_onnx("examples/models/fashion_mnist.onnx");
  const auto logits_with = [&](mr::isa set) {
    mr::use_isa(set);
    mr::tensor<float, 2> logits;
    mr::network{model}(mr::tensor<float, 4>({1, 1, 28, 28}, 0.5F), logits);
    return logits;
  };
  const auto plain = logits_with(mr::isa::baseline);
  const auto best = logits_with(mr::supported_isas().front());
  for (std::size_t label = 0; label < 10; ++label) {
    expect(std::abs(best(0, label) - plain(0, label)) < 1e-3F, "a network's kernels agree");
  }
#endif
}

#endif  // MILLRACE_TESTS_EMBED_JOB_HPP
