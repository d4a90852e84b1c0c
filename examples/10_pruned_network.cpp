// Classify Fashion-MNIST's test images with a pruned network, on dense kernels and on sparse ones.
// models/train_fashion_mnist.py trained it, pruned it to 90% zeros and exported it.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <millrace/formats.hpp>
#include <millrace/load.hpp>
#include <millrace/onnx.hpp>

namespace mr = millrace;

// Returns the accuracy.
double classify(const char* kernels, const auto& net, const auto& loader) {
  std::chrono::duration<double, std::milli> time{};
  std::size_t right = 0;
  mr::tensor<float, 2> logits;
  for (const auto& batch : loader.epoch(0)) {
    const auto start = std::chrono::steady_clock::now();
    net(batch.images, logits);
    time += std::chrono::steady_clock::now() - start;

    for (std::size_t i = 0; i < batch.size(); ++i) {
      const float* row = &logits(i, 0);
      if (std::max_element(row, row + logits.shape(1)) - row == batch.labels(i)) ++right;
    }
  }
  const double accuracy = static_cast<double>(right) / static_cast<double>(loader.samples());
  std::printf("          %8.1f ms  %s kernels, %.2f%% right\n", time.count(), kernels,
              100 * accuracy);
  return accuracy;
}

int main() {
  const char* images = "/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz";
  if (!std::filesystem::exists(images)) {
    std::puts("Debian's dataset-fashion-mnist is not installed.");
    return 77;  // A skipped test.
  }
  // Grey values from 0 to 1, as in training. The labels are found beside the images.
  const mr::loader loader{mr::open_dataset(images),
                          mr::pipeline{mr::normalize{0, 1}},
                          {.batch_size = 100, .decoding = {.channels = 1}},
                          mr::sequential{}};
  std::printf("classify  %zu Fashion-MNIST images, on a CNN with 90%% zeros\n", loader.samples());

  // A graph is the description. A network is that with its weights packed, ready to run.
  const mr::graph model = mr::read_onnx("examples/models/fashion_mnist.onnx");
  classify("dense ", mr::network{model, {}, mr::dense{}}, loader);
  return classify("sparse", mr::network{model}, loader) >= 0.89 ? 0 : 1;
}
