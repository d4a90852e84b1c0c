// python/tests/test_write_onnx.py runs onnx's checker and other runtimes on such files.
#include <filesystem>
#include <string>

#include "conv/reference.hpp"
#include "millrace/net/detail/dataflow.hpp"
#include "millrace/onnx.hpp"

namespace {

// Every method of a graph, with a linear layer on tokens and another on a matrix.
mr::graph graph_of_everything() {
  mr::random_stream random{3};
  mr::graph made{{mr::varying, 3, mr::varying, mr::varying}};
  const auto conv = [&](mr::graph::value x, const test::shape4& shape, std::size_t groups = 1) {
    return made.conv(x, test::random_tensor(random, shape),
                     test::random_tensor<1>(random, {shape[0]}),
                     {.padding = shape[2] / 2, .groups = groups});
  };
  const mr::batch_norm norm{{1, 2, 1, -2}, {0, 1, 0, 1}, {1, 0, 0, 1}, {9, 16, 9, 16}};
  auto x = made.clamp(made.batch_norm(conv(mr::graph::input(), {4, 3, 3, 3}), norm), -1, 2);
  x = made.add(made.silu(conv(x, {4, 2, 3, 3}, 2)), made.gelu(x));
  x = made.multiply(made.hard_swish(conv(x, {4, 4, 1, 1})), made.hard_sigmoid(x));
  x = made.concat({made.max_pool(made.leaky_relu(x, 0.2F)),
                   made.average_pool(made.sigmoid(x), {.size = 1, .stride = 2, .dilation = 2})});
  made.add_output(x, "features");
  x = made.reshape(made.global_average_pool(made.relu(x)), {-1, 2, 4});
  x = made.linear(x, test::random_tensor<2>(random, {3, 4}), test::random_tensor<1>(random, {3}));
  made.add_output(made.softmax(made.flatten(x)), "scores");
  return made;
}

template <class Input>
void check_round_trip(const mr::graph& model, const Input& input) {
  const test::scratch_folder folder;
  mr::write_onnx(model, folder / "a.onnx");
  mr::write_onnx(model, folder / "b.onnx");
  CHECK(test::read(folder / "a.onnx") == test::read(folder / "b.onnx"));
  const mr::network before{model};
  const mr::network after{mr::read_onnx(folder / "a.onnx")};
  CHECK(after.inputs()[0].shape == before.inputs()[0].shape);
  CHECK(after.outputs()[1].name == "scores");
  std::vector<mr::dynamic_tensor<float>> expected;
  std::vector<mr::dynamic_tensor<float>> found;
  before(input, expected);
  after(input, found);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK(std::ranges::equal(found[i].storage(), expected[i].storage(),
                             [](float a, float b) { return std::abs(a - b) < 1e-5F; }));
  }
  const auto int8_layers = [&](const mr::network<>& net) {
    return std::ranges::count_if(net.profile(input, 1), [](const mr::layer_profile& step) {
      return step.plan && to_string(step.precision) == "int8";
    });
  };
  CHECK(int8_layers(after) == int8_layers(before));
}

}

TEST_CASE("a graph built in code is saved with its results: plain, pruned, int8 or on pixels") {
  mr::random_stream random{1};
  const auto input = test::random_tensor(random, {2, 3, 8, 10});
  mr::graph model = graph_of_everything();
  check_round_trip(model, input);
  model.prune(0.5);
  check_round_trip(model, input);
  check_round_trip(mr::quantize(model, std::array{input}), input);
  model.take_pixels({0.4F, 0.5F, 0.6F}, {0.2F, 0.3F, 0.25F});
  check_round_trip(model, mr::tensor<std::uint8_t, 4>{xt::cast<std::uint8_t>(xt::abs(input) * 99)});
}

TEST_CASE("a graph is not saved over its own file, under any name") {
  const test::scratch_folder folder;
  mr::write_onnx(graph_of_everything(), folder / "model.onnx");
  std::filesystem::create_symlink("model.onnx", folder / "link.onnx");
  const std::string whole = test::read(folder / "model.onnx");
  mr::graph model = mr::read_onnx(folder / "model.onnx");
  model.prune(0.5);
  for (const char* name : {"model.onnx", "link.onnx"}) {
    test::check_error(mr::errc::invalid_argument, {"would replace the input"},
                      [&] { mr::write_onnx(model, folder / name); });
  }
  CHECK(test::read(folder / "model.onnx") == whole);
}

TEST_CASE("a graph past protobuf's limit is refused, and leaves no file") {
  namespace in = mr::detail;
  const auto shared =
      std::make_shared<const in::constant>(in::dims{1U << 20U}, mr::element_kind::real);
  in::dataflow flow;
  in::node sum{
      "sum", "Sum", {flow.add_input({"x", mr::element_kind::real, {1}})}, {flow.add(nullptr)}};
  for (int i = 0; i < 512; ++i) sum.inputs.push_back(flow.add(shared));
  flow.nodes = {sum};
  flow.outputs = {{"y"}};
  flow.output_values = sum.outputs;
  flow.origin.ports["y"] = {1, in::declared_shape{{1U << 20U}}};
  const test::scratch_folder folder;
  test::check_error(mr::errc::limit_exceeded, {"2 GiB"},
                    [&] { mr::write_onnx(mr::graph{flow}, folder / "large.onnx"); });
  CHECK(!std::filesystem::exists(folder / "large.onnx"));
}
