#include "conv/reference.hpp"
#include "support/xtensor.hpp"

TEST_CASE("impossible layers are refused, with the cause") {
  const test::tensor4 weights({6, 2, 3, 3}, 1.0F);
  const auto refused = [&](std::initializer_list<std::string_view> words,
                           const mr::conv_options& options) {
    test::check_error(mr::errc::invalid_argument, words, [&] {
      const mr::conv2d layer{weights, options};
    });
  };
  refused({"stride", "not 0"}, {.stride = {1, 0}});
  refused({"dilation", "not 0"}, {.dilation = 0});
  refused({"padding", "not -1"}, {.padding = static_cast<std::size_t>(-1)});
  refused({"4 groups", "6 output channels"}, {.groups = 4});
  refused({"0 groups"}, {.groups = 0});

  test::check_error(mr::errc::invalid_argument, {"weights", "(6, 0, 3, 3)"}, [] {
    const mr::conv2d layer{test::tensor4::from_shape({6, 0, 3, 3})};
  });
  test::check_error(mr::errc::invalid_argument, {"weights", "4 dimensions", "(2)"}, [] {
    const mr::conv2d layer{xt::xarray<float>{1, 2}};
  });
  test::check_error(mr::errc::mismatch, {"bias", "(2)", "(6)"}, [&] {
    const mr::conv2d layer{weights, test::tensor1{1, 2}};
  });
  test::check_error(mr::errc::invalid_argument, {"from 1 to 0"}, [] {
    static_cast<void>(mr::clamp{1, 0});
  });
}

TEST_CASE("inputs that do not fit the layer are refused, and the output is left alone") {
  const mr::conv2d layer{test::tensor4({6, 2, 3, 3}, 1.0F), {.dilation = {2, 1}}};
  test::tensor4 output({1, 1, 1, 1}, 5.0F);
  const auto call = [&](const test::shape4& shape) {
    return [&, shape] { layer(test::tensor4(shape, 0.0F), output); };
  };
  test::check_error(mr::errc::mismatch, {"(1, 3, 9, 9)", "3 channels", "take 2"},
                    call({1, 3, 9, 9}));
  test::check_error(mr::errc::invalid_argument, {"height is 4", "the 5"}, call({1, 2, 4, 9}));
  test::check_error(mr::errc::invalid_argument, {"width is 0"}, call({1, 2, 9, 0}));
  test::check_error(mr::errc::invalid_argument, {"input", "4 dimensions"}, [&] {
    layer(xt::xarray<float>{1, 2}, output);
  });
  const test::tensor4 input({1, 2, 9, 9}, 0.0F);
  test::check_error(mr::errc::mismatch, {"residual", "(1, 6, 5, 7)"},
                    [&] { layer(input, input, output); });
  test::check_error(mr::errc::mismatch, {"output", "(1, 1, 1, 1)", "(1, 6, 5, 7)"},
                    [&] { layer(input, mr::as_tensor(output.data(), output.shape())); });
  CHECK((output == test::tensor4({1, 1, 1, 1}, 5.0F)));

  test::tensor4 wider({1, 6, 5, 8}, 0.0F);
  test::check_error(mr::errc::invalid_argument, {"output", "contiguous"}, [&] {
    layer(input, xt::view(wider, xt::all(), xt::all(), xt::all(), xt::range(0, 7)));
  });
}

TEST_CASE("sizes that overflow are refused") {
  const mr::conv2d layer{test::tensor4({6, 2, 1, 1}, 1.0F)};
  constexpr std::size_t huge = std::size_t{1} << 29U;
  test::check_error(mr::errc::limit_exceeded, {"overflows"}, [&] {
    static_cast<void>(layer.plan({huge, 2, huge, huge}));
  });
  test::check_error(mr::errc::limit_exceeded, {"width", "limit"}, [&] {
    static_cast<void>(layer.plan({1, 2, 1, 4 * huge}));
  });
}

TEST_CASE("an output that overlaps the input, or a part of the residual, is refused") {
  const mr::conv2d layer{test::tensor4({2, 2, 1, 1}, 1.0F)};
  test::tensor4 memory({3, 2, 4, 4}, 1.0F);
  const auto at = [&](std::size_t offset) {
    return mr::as_tensor(memory.data() + offset, test::shape4{1, 2, 4, 4});
  };
  const auto overlapping = mr::errc::invalid_argument;
  test::check_error(overlapping, {"overlaps the input"}, [&] { layer(memory, memory); });
  test::check_error(overlapping, {"overlaps the input"}, [&] { layer(at(0), at(31)); });
  test::check_error(overlapping, {"overlaps the input"}, [&] { layer(at(31), at(0)); });
  test::check_error(overlapping, {"overlaps the input"}, [&] { layer(at(0), memory); });
  test::check_error(overlapping, {"residual"}, [&] { layer(at(0), at(33), at(64)); });
  layer(at(0), at(32));
  CHECK(memory(1, 0, 0, 0) == 2);
}
