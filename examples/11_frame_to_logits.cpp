// From one camera frame in memory to logits, with no file, no loader and no allocation per frame.
#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <millrace/load/transforms.hpp>
#include <millrace/onnx.hpp>
#include <vector>

namespace mr = millrace;

constexpr std::size_t width = 640;
constexpr std::size_t height = 480;
constexpr std::size_t pitch = 2048;  // Cameras often pad their rows.

// Stands in for the camera: light trousers on black, in BGR.
std::vector<std::uint8_t> take_picture() {
  std::vector<std::uint8_t> frame(height * pitch);
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 225; x < 415; ++x) {
      const bool between_legs = y > 150 && x > 300 && x < 340;
      std::fill_n(&frame[y * pitch + 3 * x], 3, between_legs ? 0 : 200);
    }
  }
  return frame;
}

int main() {
  // Set-up, once. `serial` keeps the work on this thread, which suits a small model.
  const mr::network net{mr::read_onnx("examples/models/fashion_mnist.onnx"), {}, mr::serial{}};
  const mr::pipeline to_input{mr::resize{28}, mr::center_crop{28}, mr::normalize{0, 1}};
  auto input = mr::tensor<float, 4>::from_shape({1, 1, 28, 28});
  mr::tensor<float, 2> logits;

  // For each frame.
  const std::vector<std::uint8_t> pixels = take_picture();
  const mr::image_view frame{pixels.data(), {width, height}, mr::channel_order::bgr, pitch};
  to_input(frame, input, {.channels = 1});
  net(input, logits);

  constexpr std::array names{"T-shirt", "trousers", "pullover", "dress", "coat",
                             "sandal",  "shirt",    "sneaker",  "bag",   "ankle boot"};
  const auto best =
      static_cast<std::size_t>(std::ranges::max_element(logits.storage()) - logits.data());
  std::cout << "the camera sees: " << names.at(best) << '\n';
  return best == 1 ? 0 : 1;
}
