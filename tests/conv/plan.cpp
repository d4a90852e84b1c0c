#include "conv/reference.hpp"
#include "millrace/conv/detail/cost_model.hpp"

TEST_CASE("automatic is dense without zeros, sparse with many, and changes over once") {
  test::on_each_isa([] {
    std::string choices;
    for (int tenths = 0; tenths <= 10; ++tenths) {
      const auto given = test::make_case({1, 1, 1, 1}, {64, 64, 1, 1}, {}, tenths / 10.0);
      choices += mr::to_string(mr::conv2d{given.weights}.plan({1, 64, 28, 28}).kernel).front();
    }
    CHECK(choices.starts_with("dd"));
    CHECK(choices.ends_with("ssssss"));
    CHECK(std::ranges::is_sorted(choices));
  });
}

TEST_CASE("the cost model allows for slow loads, and for weights that outgrow L2") {
  const mr::detail::cache_sizes caches{.l1 = 48U << 10U, .l2 = 1U << 20U};
  const mr::detail::target_facts ice_lake{16, 32, caches, false};
  const mr::detail::target_facts zen5{16, 32, caches, true};
  const auto prefers_sparse = [](const auto& target, const test::shape4& weights,
                                 std::size_t vectors, std::size_t percent_zeros) {
    const mr::detail::layer_geometry layer{weights, {}};
    const std::size_t non_zeros = layer.weights() * (100 - percent_zeros) / 100;
    return mr::detail::cost_model{layer, non_zeros, target}.sparse_over_dense(vectors) < 1;
  };
  CHECK(!prefers_sparse(ice_lake, {256, 64, 1, 1}, 5, 20));
  CHECK(prefers_sparse(zen5, {256, 64, 1, 1}, 5, 20));
  CHECK(!prefers_sparse(zen5, {1000, 2048, 1, 1}, 1, 30));
  CHECK(prefers_sparse(zen5, {1000, 2048, 1, 1}, 1, 70));
}

TEST_CASE("a plan gives the kernel, instruction set, sparsity, work, memory and reason") {
  auto weights = test::make_case({1, 1, 1, 1}, {64, 3, 7, 7}, {}, 0).weights;
  mr::prune(weights, 0.75);
  const mr::conv_options options{.stride = 2, .padding = 3};
  test::on_each_isa([&] {
    const mr::conv2d layer{weights, options};
    const mr::conv_plan plan = layer.plan({16, 3, 224, 224});
    CHECK(plan.instruction_set == mr::active_isa());
    CHECK(plan.output_shape == test::shape4{16, 64, 112, 112});
    CHECK(plan.dense_equivalent_flops == 2.0 * 9408 * 16 * 112 * 112);
    CHECK(plan.useful_flops == plan.dense_equivalent_flops / 4);
    CHECK(plan.weight_bytes > 2352 * sizeof(float));
    CHECK(plan.weight_bytes < 9408 * sizeof(float));
    CHECK(plan.scratch_bytes > 0);
    CHECK(plan.scratch_bytes == layer.plan({1000, 3, 224, 224}).scratch_bytes);
    CHECK(mr::detail::concat(plan).starts_with(
        mr::detail::concat("sparse kernel, ", mr::to_string(mr::active_isa()),
                           ": 75.0% of 9408 weights are zero; the sparse kernel is estimated")));
  });
  const mr::conv_plan forced = mr::conv2d{weights, options, mr::dense{}}.plan({1, 3, 9, 9});
  CHECK(forced.kernel == mr::kernel_kind::dense);
  CHECK(forced.reason == "the kernel was chosen by the caller");
}

TEST_CASE("a layer keeps the instruction set that it was built for") {
  const auto given = test::make_case({1, 4, 9, 9}, {5, 4, 3, 3}, {}, 0.8);
  const mr::conv2d layer{given.weights, given.bias};
  test::on_each_isa([&] {
    CHECK(layer.plan(given.input.shape()).instruction_set == mr::supported_isas().front());
    CHECK(test::reference{given}.mismatches(layer(given.input)) == 0);
  });
}
