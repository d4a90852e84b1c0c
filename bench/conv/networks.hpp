// The convolutions of ResNet-50 v1.5 and MobileNet-v1, for a 224x224 input.
#ifndef MILLRACE_BENCH_CONV_NETWORKS_HPP
#define MILLRACE_BENCH_CONV_NETWORKS_HPP

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace bench {

/// A square layer, padded by half its kernel.
struct layer {
  std::string name;
  std::size_t inputs;
  std::size_t outputs;
  std::size_t side;
  std::size_t kernel = 1;
  std::size_t stride = 1;
  std::size_t groups = 1;
  std::size_t batch = 1;
  std::size_t count = 1;  ///< How many of the network's layers have this shape.

  [[nodiscard]] std::size_t padding() const { return kernel / 2; }
  [[nodiscard]] std::size_t output_side() const { return (side - 1) / stride + 1; }
};

using network = std::vector<layer>;

inline void add(network& layers, const layer& next) {
  const auto twin = std::ranges::find_if(layers, [&](const layer& old) {
    return old.inputs == next.inputs && old.outputs == next.outputs && old.side == next.side &&
           old.kernel == next.kernel && old.stride == next.stride && old.groups == next.groups;
  });
  if (twin == layers.end()) {
    layers.push_back(next);
  } else {
    ++twin->count;
  }
}

inline layer resnet_stem(std::size_t batch) { return {"conv1", 3, 64, 224, 7, 2, 1, batch}; }

inline network resnet50() {
  network layers{resnet_stem(1)};
  std::size_t inputs = 64;
  std::size_t side = 56;
  std::size_t stage = 0;
  for (const std::size_t blocks : {3U, 4U, 6U, 3U}) {
    const std::size_t width = std::size_t{64} << stage++;
    for (std::size_t block = 0; block < blocks; ++block) {
      const std::string name = "layer" + std::to_string(stage) + "." + std::to_string(block);
      const std::size_t stride = block == 0 && stage > 1 ? 2 : 1;
      add(layers, {name + ".conv1", inputs, width, side});
      add(layers, {name + ".conv2", width, width, side, 3, stride});
      add(layers, {name + ".conv3", width, 4 * width, side / stride});
      if (block == 0) add(layers, {name + ".downsample", inputs, 4 * width, side, 1, stride});
      inputs = 4 * width;
      side /= stride;
    }
  }
  return layers;
}

inline network mobilenet_v1() {
  network layers{{"conv1", 3, 32, 224, 3, 2}};
  std::size_t inputs = 32;
  std::size_t side = 112;
  for (const std::size_t outputs :
       {64U, 128U, 128U, 256U, 256U, 512U, 512U, 512U, 512U, 512U, 512U, 1024U, 1024U}) {
    const std::size_t stride = outputs != inputs && inputs != 32 ? 2 : 1;
    add(layers, {"depthwise", inputs, inputs, side, 3, stride, inputs});
    side /= stride;
    add(layers, {"pointwise", inputs, outputs, side});
    inputs = outputs;
  }
  return layers;
}

}

#endif  // MILLRACE_BENCH_CONV_NETWORKS_HPP
