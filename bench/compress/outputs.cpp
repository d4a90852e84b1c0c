// usage: bench_outputs MODEL X.npy FOLDER. Runs each sample alone, and writes 0.npy, 1.npy and so
// on: each output of the model, with a row for each sample.
#include <filesystem>
#include <millrace/core.hpp>
#include <millrace/onnx.hpp>
#include <string>
#include <vector>

namespace mr = millrace;

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const mr::network net{mr::read_onnx(argv[1])};
  const auto images = mr::read_npy<float, 4>(argv[2]);
  const std::size_t count = images.shape(0);
  std::vector<std::vector<float>> all(net.outputs().size());
  std::vector<mr::dynamic_tensor<float>> outputs;
  for (std::size_t sample = 0; sample < count; ++sample) {
    net.run({mr::network_input{images}.samples(sample, 1)}, outputs);
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i].insert(all[i].end(), outputs[i].begin(), outputs[i].end());
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::vector<std::size_t> shape(outputs[i].shape().begin(), outputs[i].shape().end());
    shape[0] = count;
    mr::write_npy(std::filesystem::path{argv[3]} / (std::to_string(i) + ".npy"),
                  xt::adapt(all[i], shape));
  }
}
