// From a camera's frame, as pixels or as a JPEG, to logits, with no loader and no allocation per
// frame.
#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <millrace/load/transforms.hpp>
#include <millrace/onnx.hpp>
#include <span>
#include <string_view>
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

// The same picture, as a Motion-JPEG camera or an HTTP request would deliver it.
std::vector<char> receive_jpeg() {
  std::ifstream file{"examples/frames/trousers.jpg", std::ios::binary};
  return {std::istreambuf_iterator{file}, {}};
}

std::string_view name_of(const mr::tensor<float, 2>& logits) {
  constexpr std::array names{"T-shirt", "trousers", "pullover", "dress", "coat",
                             "sandal",  "shirt",    "sneaker",  "bag",   "ankle boot"};
  return names.at(
      static_cast<std::size_t>(std::ranges::max_element(logits.storage()) - logits.data()));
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
  const std::string_view in_pixels = name_of(logits);

  // Give a JPEG's bytes to the pipeline as they are. It then decodes only the middle, which the
  // crop keeps, at 1/8 of its size. `decode_image` would decode every pixel first.
  const std::vector<char> jpeg = receive_jpeg();
  to_input(std::as_bytes(std::span{jpeg}), input, {.channels = 1});
  net(input, logits);
  const std::string_view in_jpeg = name_of(logits);

  std::cout << "the frame shows " << in_pixels << ", and the JPEG shows " << in_jpeg << '\n';
  return in_pixels == "trousers" && in_jpeg == "trousers" ? 0 : 1;
}
