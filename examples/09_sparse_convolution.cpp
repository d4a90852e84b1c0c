// Prune a layer, and watch it get faster with no other change.
#include <chrono>
#include <iostream>
#include <millrace/conv.hpp>
#include <millrace/core.hpp>
#include <vector>

namespace mr = millrace;

// Stands in for trained weights and real activations.
mr::tensor<float, 4> random_tensor(const std::array<std::size_t, 4>& shape) {
  auto values = mr::tensor<float, 4>::from_shape(shape);
  mr::random_stream random{1};
  for (float& value : values) value = static_cast<float>(random.uniform(-1, 1));
  return values;
}

int main() {
  const auto input = random_tensor({8, 128, 28, 28});  // NCHW
  auto weights = random_tensor({128, 128, 3, 3});      // OIHW
  const mr::tensor<float, 1> bias = xt::zeros<float>({128});
  mr::tensor<float, 4> output;

  for (const double sparsity : {0.0, 0.7, 0.9}) {
    mr::prune(weights, sparsity);

    // The layer packs its own copy of the weights, for the kernel that suits them.
    const mr::conv2d layer{weights, bias, {.padding = 1}, mr::relu{}};
    std::cout << layer.plan(input.shape()) << '\n';

    layer(input, output);  // The first call sizes the output. Later ones allocate nothing.
    const auto start = std::chrono::steady_clock::now();
    layer(input, output);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::cout << "  " << time.count() << " ms\n";
  }

  // Policies follow the options in any order. An epilogue can be any function of a float.
  const auto leaky_relu = [](float value) { return value < 0 ? value / 10 : value; };
  const mr::conv2d block{weights, bias, {.padding = 1}, leaky_relu, mr::serial{}};

  // Buffers of your own are used in place. The plan says how large the output is.
  const mr::conv_plan plan = block.plan({1, 128, 28, 28});
  const auto [images, channels, height, width] = plan.output_shape;
  std::vector<float> result(images * channels * height * width);
  const auto first_image = mr::as_tensor(input.data(), {1, 128, 28, 28});

  // A residual is added before the epilogue: here, leaky_relu(image * weights + bias + image).
  block(first_image, first_image, mr::as_tensor(result.data(), plan.output_shape));
  std::cout << "the first output of the residual block is " << result.front() << '\n';
}
