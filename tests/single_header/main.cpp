// With other.cpp: a user's program of two files that both include the single header.
#include <iostream>
#include <millrace.hpp>

namespace mr = millrace;

mr::tensor<float, 4> first_batch(const char* folder);

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto images = first_batch(argv[1]);
  auto weights = mr::tensor<float, 4>({1, 3, 3, 3}, 0.0F);
  weights(0, 1, 1, 1) = 2;
  const mr::conv2d twice_green{weights, {.padding = 1}};
  const mr::conv_plan plan = twice_green.plan(images.shape());
  std::cout << plan << '\n';

  const bool right = twice_green(images)(1, 0, 5, 7) == 2 * images(1, 1, 5, 7);
  return right && plan.instruction_set == mr::supported_isas().front() ? 0 : 1;
}
