#include "millrace/onnx.hpp"

#include "conv/reference.hpp"

namespace {

std::string trained_model() {
  return test::read(test::source_dir() / "examples/models/fashion_mnist.onnx");
}

mr::dynamic_tensor<float> logits_of(mr::graph graph) {
  const mr::network net{std::move(graph), {.max_tensor_bytes = 1U << 24U}, mr::serial{}};
  return net(test::tensor4({1, 1, 28, 28}, 0.5F));
}

}

TEST_CASE("a model in memory is the model in its file") {
  const auto from_file =
      logits_of(mr::read_onnx(test::source_dir() / "examples/models/fashion_mnist.onnx"));
  CHECK(from_file.size() == 10);
  CHECK((logits_of(mr::read_onnx(mr::detail::bytes_of_text(trained_model()))).storage() ==
         from_file.storage()));
}

TEST_CASE("a model that is cut short is an error") {
  const std::string whole = trained_model();
  for (std::size_t length = 0; length < whole.size();
       length += length + 300 < whole.size() ? 1 + length / 50 : 1) {
    test::check_error(mr::errc::corrupt, {"cut short"},
                      [&] { mr::read_onnx(mr::detail::bytes_of_text(whole).first(length)); });
  }
}

TEST_CASE("a model with a damaged byte runs or is an error, never a crash") {
  std::string bytes = trained_model();
  mr::random_stream random{1};
  int refused = 0;
  // Nodes come first in the file, and inputs and outputs last. Between them are weights.
  for (int round = 0; round < 1500; ++round) {
    const std::size_t at =
        random.chance(0.7) ? random.below(1500) : bytes.size() - 1 - random.below(1500);
    const char before = std::exchange(
        bytes[at], static_cast<char>(random.chance(0.5) ? random.below(8) : random.next()));
    try {
      logits_of(mr::read_onnx(mr::detail::bytes_of_text(bytes)));
    } catch (const mr::error&) {
      ++refused;
    }
    bytes[at] = before;
  }
  CHECK(refused > 300);
}
