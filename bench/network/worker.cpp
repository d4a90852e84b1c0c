// usage: bench_network MODEL THREADS SIDE. Millrace's side of speed.py; peer.py has the protocol.
#include <fstream>
#include <iostream>
#include <millrace/core.hpp>
#include <millrace/onnx.hpp>
#include <string>

#include "support/measure.hpp"

namespace mr = millrace;

double peak_megabytes() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const mr::network net{mr::read_onnx(argv[1]), {}, mr::thread_pool{std::stoul(argv[2])}};
  const std::size_t side = std::stoul(argv[3]);
  auto input = mr::tensor<float, 4>::from_shape({1, 3, side, side});
  mr::random_stream random{0};
  for (float& value : input.storage()) value = static_cast<float>(random.uniform(-2, 2));
  mr::dynamic_tensor<float> logits;

  for (std::size_t calls = 0; std::cin >> calls;) {
    const double seconds = bench::best_seconds([&] { net(input, logits); }, calls);
    std::cout << seconds << ' ' << peak_megabytes() << std::endl;
  }
}
