// A pruned layer, checked against plain loops. Include Millrace first, by any of its headers.
#ifndef MILLRACE_TESTS_EMBED_CONVOLUTION_HPP
#define MILLRACE_TESTS_EMBED_CONVOLUTION_HPP

#include <cmath>
#include <cstddef>

#include "expect.hpp"

// Static, so that each translation unit runs the copy that was compiled with its own flags.
static void check_convolution(const millrace::tensor<float, 4>& images) {
  millrace::tensor<float, 4> weights({2, 3, 3, 3}, 0.0F);
  weights(1, 0, 0, 2) = 2;
  weights(1, 2, 2, 1) = -3;

  for (const millrace::isa set : millrace::supported_isas()) {
    millrace::use_isa(set);
    const millrace::conv2d layer{weights, {.stride = 2}};
    expect(layer.plan(images.shape()).instruction_set == set, "the layer uses the chosen set");

    const millrace::tensor<float, 4> result = layer(images);
    expect(result.shape(2) == (images.shape(2) - 1) / 2, "the result has the right height");
    for (std::size_t y = 0; y < result.shape(2); ++y) {
      for (std::size_t x = 0; x < result.shape(3); ++x) {
        const float sum =
            2 * images(1, 0, 2 * y, 2 * x + 2) - 3 * images(1, 2, 2 * y + 2, 2 * x + 1);
        expect(std::abs(result(1, 1, y, x) - sum) < 1e-4F, "the convolution is right");
      }
    }
  }
}

#endif  // MILLRACE_TESTS_EMBED_CONVOLUTION_HPP
