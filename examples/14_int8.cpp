// Quantise the pruned network of tutorial 10 to int8, and feed it the loader's bytes as they are.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <millrace/formats.hpp>
#include <millrace/load.hpp>
#include <millrace/onnx.hpp>

namespace mr = millrace;

// Returns the accuracy.
double classify(const char* precision, const mr::network<>& net, const auto& loader) {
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
  std::printf("          %8.1f ms  %s, %.2f%% right\n", time.count(), precision, 100 * accuracy);
  return accuracy;
}

int main() {
  const std::filesystem::path folder = "/usr/share/datasets/fashion-mnist";
  if (!std::filesystem::exists(folder)) {
    std::puts("Debian's dataset-fashion-mnist is not installed.");
    return 77;  // A skipped test.
  }
  // With no normalising step, batches are uint8. The network does (pixel / 255 - 0) / 1 itself.
  const auto pixels_of = [&](const char* file) {
    return mr::loader{mr::open_dataset(folder / file),
                      mr::pipeline{},
                      {.batch_size = 100, .decoding = {.channels = 1}},
                      mr::sequential{}};
  };
  mr::graph model = mr::read_onnx("examples/models/fashion_mnist.onnx");
  model.take_pixels({0}, {1});

  // A few hundred typical inputs show what range each tensor's 8 bits must cover.
  mr::calibrator calibrator{model};
  int batches = 0;
  for (const auto& batch : pixels_of("train-images-idx3-ubyte.gz").epoch(0)) {
    calibrator.add({batch.images});
    if (++batches == 5) break;
  }
  const mr::graph small = calibrator.quantized();

  std::puts("quantise  the same network, calibrated on 500 training images");
  const auto tests = pixels_of("t10k-images-idx3-ubyte.gz");
  const double before = classify("float32", mr::network{model}, tests);
  const double after = classify("int8   ", mr::network{small}, tests);
  return before >= 0.89 && after >= before - 0.005 ? 0 : 1;
}
