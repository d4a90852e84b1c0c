// usage: bench_conv [CASE...]. Convolution beside oneDNN. Every ratio is oneDNN's time over ours.
#include <cstdio>
#include <filesystem>
#include <string_view>

#include "conv/race.hpp"

namespace bench {
namespace {

std::vector<variant> sweep(std::initializer_list<int> percents = {0, 50, 70, 80, 90, 95, 98}) {
  std::vector<variant> variants;
  for (const int percent : percents) variants.push_back(uniform_zeros(percent));
  return variants;
}

std::vector<variant> in_int8(std::vector<variant> variants) {
  for (variant& each : variants) each.int8 = true;
  return variants;
}

void print_sums(const std::string& title, const network& layers,
                const std::vector<variant>& variants, std::size_t threads = 1) {
  const results found = race(layers, variants, threads);
  std::printf("\n%s; %zu thread%s; FMA peak %s\n", title.c_str(), threads, threads == 1 ? "" : "s",
              spread(found.peak_flops / 1e9, 0, " GFLOP/s").c_str());
  constexpr const char* row = "%-20s %-26s %-26s %-22s %-19s %-23s %-16s %s\n";
  std::printf(row, "weights", "oneDNN ms", "Millrace ms", "ratio", "dense-eq. GFLOP/s",
              "useful GFLOP/s", "of peak", "lowest ratio");
  for (std::size_t v = 0; v < variants.size(); ++v) {
    series theirs(turns);
    series ours(turns);
    double dense_flops = 0;
    double useful_flops = 0;
    std::size_t worst = 0;
    const auto ratio = [&](std::size_t l) -> series {
      return found.onednn[l] / found.variants[v][l].seconds;
    };
    for (std::size_t l = 0; l < layers.size(); ++l) {
      const auto count = static_cast<double>(layers[l].count);
      theirs += count * found.onednn[l];
      ours += count * found.variants[v][l].seconds;
      dense_flops += count * found.variants[v][l].plan.dense_equivalent_flops;
      useful_flops += count * found.variants[v][l].plan.useful_flops;
      if (median(ratio(l)) < median(ratio(worst))) worst = l;
    }
    std::printf(row, variants[v].name.c_str(), spread(theirs * 1e3, 2).c_str(),
                spread(ours * 1e3, 2).c_str(), spread(theirs / ours, 2, "x").c_str(),
                spread(dense_flops / 1e9 / ours, 0).c_str(),
                spread(useful_flops / 1e9 / ours, 1).c_str(),
                spread(100 * useful_flops / ours / found.peak_flops, 0, "%").c_str(),
                (spread(ratio(worst), 2, "x") + " " + layers[worst].name).c_str());
  }
}

void resnet() { print_sums("ResNet-50's 53 layers, float32", resnet50(), sweep()); }

void stem() { print_sums("The 7x7 stride-2 first layer, batch 16", {resnet_stem(16)}, sweep()); }

template <bool Int8>
void layers() {
  const network all = resnet50();
  const std::vector<variant> variants = Int8 ? in_int8(sweep()) : sweep();
  const results found = race(all, variants);
  std::printf("\nResNet-50's distinct layers, batch 1; 1 thread\n%-22s %-22s", "layer",
              "oneDNN ms");
  for (const variant& each : variants) std::printf(" %-23s", each.name.c_str());
  for (std::size_t l = 0; l < all.size(); ++l) {
    std::printf("\n%-22s %-22s", all[l].name.c_str(), spread(found.onednn[l] * 1e3, 2).c_str());
    for (const auto& times : found.variants) {
      std::printf(" %-23s", spread(found.onednn[l] / times[l].seconds, 2, "x").c_str());
    }
  }
  std::printf("\n");
}

std::vector<variant> real_masks() {
  std::vector<variant> variants;
  for (const std::string& percent : std::array<std::string, 2>{"90", "95"}) {
    const std::filesystem::path folder = ".bench/masks/resnet50_" + percent;
    if (!std::filesystem::exists(folder)) {
      std::printf("\nReal masks at %s%%: absent\n", percent.c_str());
      continue;
    }
    variants.push_back({"real masks, " + percent + "%", [folder](const layer& shape) {
                          const auto mask = mr::read_npy<std::uint8_t, 4>(
                              folder / ("resnet50." + shape.name + ".npy"));
                          return tensor4{random_weights(shape, 0) * mask};
                        }});
  }
  return variants;
}

void masks() {
  if (const std::vector<variant> variants = real_masks(); !variants.empty())
    print_sums("ResNet-50 as magnitude pruning leaves it", resnet50(), variants);
}

void int8() {
  std::printf("\nInt8 %s a dot product of bytes\n",
              mr::has_dot_product(mr::active_isa()) ? "with" : "without");
  std::vector<variant> variants = sweep();
  std::ranges::copy(real_masks(), std::back_inserter(variants));
  print_sums("ResNet-50's 53 layers, int8 beside int8", resnet50(), in_int8(variants));
  print_sums("ResNet-50's 53 layers, int8 beside int8", resnet50(), in_int8(sweep({0, 90})),
             mr::available_cores());
  print_sums("MobileNet-v1's 27 layers, int8 beside int8", mobilenet_v1(), in_int8(sweep({0})));
}

void mobilenet() {
  const auto pointwise_pruned = [](const layer& shape) {
    return random_weights(shape, shape.name == "pointwise" ? 0.9 : 0);
  };
  print_sums("MobileNet-v1's 27 layers, batch 1", mobilenet_v1(),
             {uniform_zeros(0), {"pointwise 90% zeros", pointwise_pruned}});
}

template <bool Int8>
void depthwise() {
  network all;
  for (const layer& each : mobilenet_v1()) {
    if (each.groups > 1) all.push_back(each);
  }
  // EfficientNet-B0's, and then ConvNeXt-T's.
  for (const auto& [channels, side, kernel, stride] :
       std::vector<std::array<std::size_t, 4>>{{144, 56, 5, 2},
                                               {240, 28, 5, 1},
                                               {672, 14, 5, 1},
                                               {672, 14, 5, 2},
                                               {1152, 7, 5, 1},
                                               {96, 56, 7, 1},
                                               {192, 28, 7, 1},
                                               {384, 14, 7, 1},
                                               {768, 7, 7, 1}}) {
    all.push_back({"depthwise", channels, channels, side, kernel, stride, channels});
  }
  std::vector ways = Int8 ? in_int8(sweep({0})) : sweep({0});
  if (!Int8) ways.emplace_back(ways[0]).channels_last = true;
  const results found = race(all, ways);
  std::printf(
      "\nDepthwise layers, dense, in %s; 1 thread\nchannels side kernel stride  %-28s %-24s%s\n",
      Int8 ? "int8" : "float32", "oneDNN us", "NCHW", Int8 ? "" : " NHWC, as in a network");
  for (std::size_t l = 0; l < all.size(); ++l) {
    std::printf("%8zu %4zu %6zu %6zu  %-28s", all[l].inputs, all[l].side, all[l].kernel,
                all[l].stride, spread(found.onednn[l] * 1e6, 1).c_str());
    for (const auto& way : found.variants)
      std::printf(" %-24s", spread(found.onednn[l] / way[l].seconds, 2, "x").c_str());
    std::printf("\n");
  }
}

void threads() {
  for (std::size_t count = 1; count <= mr::available_cores(); ++count) {
    print_sums("ResNet-50's 53 layers, batch 1", resnet50(), sweep({0, 90}), count);
  }
}

void batches() {
  const network stems{resnet_stem(15), resnet_stem(16), resnet_stem(17)};
  const results found = race(stems, sweep({90}));
  std::printf("\nThe first layer at 90%% zeros; 1 thread\n%5s  %-24s %14s\n", "batch",
              "ms an image", "scratch bytes");
  for (std::size_t l = 0; l < stems.size(); ++l) {
    const timing& time = found.variants[0][l];
    const series each = time.seconds / static_cast<double>(stems[l].batch);
    std::printf("%5zu  %-24s %14zu\n", stems[l].batch, spread(each * 1e3, 3).c_str(),
                time.plan.scratch_bytes);
  }
}

template <bool Int8>
void choice() {
  network all = resnet50();
  all.push_back({"fully connected", 2048, 1000, 1});
  all.push_back({"depthwise", 256, 256, 28, 3, 1, 256});
  all.push_back({"32 groups", 256, 256, 28, 3, 1, 32});
  std::printf("\n`automatic` over the better forced kernel, in time, on %zu layers\n", all.size());
  for (const int percent : {0, 10, 20, 30, 40, 50, 70, 90}) {
    const std::vector ways{uniform_zeros(percent, mr::kernel_kind::dense),
                           uniform_zeros(percent, mr::kernel_kind::sparse), uniform_zeros(percent)};
    const results found = race(all, Int8 ? in_int8(ways) : ways);
    series worst(turns);
    std::string where;
    int sparse_layers = 0;
    for (std::size_t l = 0; l < all.size(); ++l) {
      const timing& automatic = found.variants[2][l];
      const std::array forced{found.variants[0][l].seconds, found.variants[1][l].seconds};
      const series loss = automatic.seconds / least(forced);
      sparse_layers += automatic.plan.kernel == mr::kernel_kind::sparse ? 1 : 0;
      if (median(loss) > median(worst)) std::tie(worst, where) = std::tie(loss, all[l].name);
    }
    std::printf("%2d%% zeros: sparse on %2d; at worst %s %s\n", percent, sparse_layers,
                spread(worst, 2, "x").c_str(), where.c_str());
  }
}

void set_up() {
  constexpr std::array percents{0, 30, 50, 90};
  const mr::thread_pool one{1};
  series pass(turns);
  std::vector<series> seconds(percents.size(), series(turns));
  for (const layer& shape : resnet50()) {
    const auto count = static_cast<double>(shape.count);
    std::array<tensor4, percents.size()> weights;
    for (std::size_t p = 0; p < percents.size(); ++p) {
      weights[p] = random_weights(shape, percents[p] / 100.0);
    }
    const auto dense = make_layer(shape, weights[0], one);
    operands data{random_tensor({1, shape.inputs, shape.side, shape.side})};
    for (std::size_t turn = 0; turn < turns; ++turn) {
      pass[turn] += count * best_seconds([&] { dense(data.input, data.output); }, calls_in_a_turn);
      for (std::size_t p = 0; p < percents.size(); ++p) {
        seconds[p][turn] += count * seconds_of([&] { keep(make_layer(shape, weights[p], one)); });
      }
    }
  }
  std::printf("\nSetting up ResNet-50's 53 layers, once in a turn; a dense pass takes %s\n",
              spread(pass * 1e3, 0, " ms").c_str());
  for (std::size_t p = 0; p < percents.size(); ++p) {
    std::printf("%2d%% zeros: %s, %s\n", percents[p], spread(seconds[p] * 1e3, 0, " ms").c_str(),
                spread(seconds[p] / pass, 1, " dense passes").c_str());
  }
}

void avx2() {
  if (mr::active_isa() != mr::isa::avx512 && mr::active_isa() != mr::isa::avx2) {
    std::printf("\nHeld to AVX2: this CPU has none\n");
    return;
  }
  if (dnnl::set_max_cpu_isa(dnnl::cpu_isa::avx2) != dnnl::status::success) {
    throw std::runtime_error{"the avx2 case must be the first"};
  }
  mr::use_isa(mr::isa::avx2);
  print_sums("ResNet-50's 53 layers, both libraries held to AVX2", resnet50(), sweep({0, 90}));
  mr::use_dot_product(false);
  print_sums("The same in int8, without VNNI", resnet50(), in_int8(sweep({0, 80, 90, 95})));
}

struct named_case {
  std::string_view name;
  void (*run)();
  bool by_default = true;
};

constexpr named_case cases[] = {{"resnet", resnet},
                                {"stem", stem},
                                {"masks", masks},
                                {"mobilenet", mobilenet},
                                {"depthwise", depthwise<false>},
                                {"threads", threads},
                                {"batches", batches},
                                {"choice", choice<false>},
                                {"set-up", set_up},
                                {"int8", int8},
                                {"int8-depthwise", depthwise<true>},
                                {"layers", layers<false>, false},
                                {"int8-layers", layers<true>, false},
                                {"int8-choice", choice<true>, false},
                                {"avx2", avx2, false}};

}
}

int main(int argc, char** argv) {
  using bench::cases;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::printf("Millrace on %s, NCHW to NCHW, beside oneDNN %s in its own layouts\n",
              std::string{millrace::to_string(millrace::active_isa())}.c_str(),
              bench::onednn_version().c_str());
  std::printf(
      "Median and range of %zu turns. In a turn, a layer's time is the best of %zu calls.\n",
      bench::turns, bench::calls_in_a_turn);
  for (const auto& each : cases) {
    if (argc == 1 && each.by_default) each.run();
  }
  for (const std::string_view name : std::span{argv + 1, argv + argc}) {
    const auto* found = std::ranges::find(cases, name, &bench::named_case::name);
    if (found == std::end(cases)) {
      for (const auto& each : cases)
        std::fprintf(stderr, "case: %s\n", std::string{each.name}.c_str());
      return 2;
    }
    found->run();
  }
}
