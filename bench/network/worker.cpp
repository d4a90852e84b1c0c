// usage: bench_network MODEL THREADS INPUT.npy. Millrace in speed.py; peer.py has the protocol.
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
  const auto input = mr::read_npy<float, 4>(argv[3]);
  mr::dynamic_tensor<float> logits;

  for (std::size_t calls = 0; std::cin >> calls;) {
    const double seconds = bench::best_seconds([&] { net(input, logits); }, calls);
    std::cout << seconds << ' ' << peak_megabytes() << std::endl;
  }
}
