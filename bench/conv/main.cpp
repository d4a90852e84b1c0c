// usage: bench_conv [CASE...]. Convolution beside oneDNN. Every ratio is oneDNN's time over ours.
#include <cstdio>
#include <filesystem>
#include <string_view>

#include "conv/race.hpp"

namespace bench {
namespace {

constexpr int turns = 9;

std::vector<variant> sweep(std::initializer_list<int> percents = {0, 50, 70, 80, 90, 95, 98}) {
  std::vector<variant> variants;
  for (const int percent : percents) variants.push_back(uniform_zeros(percent));
  return variants;
}

void print_sums(const std::string& title, const network& layers,
                const std::vector<variant>& variants, std::size_t threads = 1) {
  const results found = race(layers, variants, threads, turns);
  std::printf("\n%s; %zu thread%s; FMA peak %.0f GFLOP/s\n", title.c_str(), threads,
              threads == 1 ? "" : "s", found.peak_flops / 1e9);
  std::printf("%-22s %10s %12s %6s %17s %15s %8s  %s\n", "weights", "oneDNN ms", "Millrace ms",
              "ratio", "dense-eq. GFLOP/s", "useful GFLOP/s", "of peak", "lowest ratio");
  for (std::size_t v = 0; v < variants.size(); ++v) {
    double theirs = 0;
    double ours = 0;
    double dense_flops = 0;
    double useful_flops = 0;
    std::size_t worst = 0;
    const auto ratio = [&](std::size_t l) {
      return found.onednn[l] / found.variants[v][l].seconds;
    };
    for (std::size_t l = 0; l < layers.size(); ++l) {
      const auto count = static_cast<double>(layers[l].count);
      theirs += count * found.onednn[l];
      ours += count * found.variants[v][l].seconds;
      dense_flops += count * found.variants[v][l].plan.dense_equivalent_flops;
      useful_flops += count * found.variants[v][l].plan.useful_flops;
      if (ratio(l) < ratio(worst)) worst = l;
    }
    std::printf("%-22s %10.2f %12.2f %6.2f %17.0f %15.1f %7.0f%%  %.2f (%s)\n",
                variants[v].name.c_str(), theirs * 1e3, ours * 1e3, theirs / ours,
                dense_flops / ours / 1e9, useful_flops / ours / 1e9,
                100 * useful_flops / ours / found.peak_flops, ratio(worst),
                layers[worst].name.c_str());
  }
}

void resnet() { print_sums("ResNet-50's 53 layers, batch 1", resnet50(), sweep()); }

void stem() { print_sums("The 7x7 stride-2 first layer, batch 16", {resnet_stem(16)}, sweep()); }

void layers() {
  const network all = resnet50();
  const std::vector<variant> variants = sweep();
  const results found = race(all, variants, 1, turns);
  std::printf("\nResNet-50's distinct layers, batch 1; 1 thread\n%-22s %10s", "layer", "oneDNN ms");
  for (const variant& each : variants) std::printf(" %10s", each.name.c_str());
  for (std::size_t l = 0; l < all.size(); ++l) {
    std::printf("\n%-22s %10.2f", all[l].name.c_str(), found.onednn[l] * 1e3);
    for (const auto& times : found.variants)
      std::printf(" %10.2f", found.onednn[l] / times[l].seconds);
  }
  std::printf("\n");
}

void masks() {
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
  if (!variants.empty())
    print_sums("ResNet-50 as magnitude pruning leaves it", resnet50(), variants);
}

void mobilenet() {
  const auto pointwise_pruned = [](const layer& shape) {
    return random_weights(shape, shape.name == "pointwise" ? 0.9 : 0);
  };
  print_sums("MobileNet-v1's 27 layers, batch 1", mobilenet_v1(),
             {uniform_zeros(0), {"pointwise 90% zeros", pointwise_pruned}});
}

void threads() {
  for (std::size_t count = 1; count <= mr::available_cores(); ++count) {
    print_sums("ResNet-50's 53 layers, batch 1", resnet50(), sweep({0, 90}), count);
  }
}

void batches() {
  const network stems{resnet_stem(15), resnet_stem(16), resnet_stem(17)};
  const results found = race(stems, sweep({90}), 1, 3 * turns);
  std::printf("\nThe first layer at 90%% zeros; 1 thread\n%5s %13s %14s\n", "batch", "ms an image",
              "scratch bytes");
  for (std::size_t l = 0; l < stems.size(); ++l) {
    const timing& time = found.variants[0][l];
    std::printf("%5zu %13.3f %14zu\n", stems[l].batch,
                time.seconds * 1e3 / static_cast<double>(stems[l].batch), time.plan.scratch_bytes);
  }
}

void choice() {
  network all = resnet50();
  all.push_back({"fully connected", 2048, 1000, 1});
  all.push_back({"depthwise", 256, 256, 28, 3, 1, 256});
  all.push_back({"32 groups", 256, 256, 28, 3, 1, 32});
  std::printf("\n`automatic` over the better forced kernel, in time, on %zu layers\n", all.size());
  for (const int percent : {0, 10, 20, 30, 40, 50, 70, 90}) {
    const results found = race(all,
                               {uniform_zeros(percent, mr::kernel_kind::dense),
                                uniform_zeros(percent, mr::kernel_kind::sparse)},
                               1, turns);
    double worst = 0;
    std::string where;
    int sparse_layers = 0;
    for (std::size_t l = 0; l < all.size(); ++l) {
      // `automatic` runs one of the two, so timing it a third time would only add noise.
      const auto conv =
          make_layer(all[l], random_weights(all[l], percent / 100.0), mr::thread_pool{1});
      const bool sparse =
          conv.plan({1, all[l].inputs, all[l].side, all[l].side}).kernel == mr::kernel_kind::sparse;
      const double dense_time = found.variants[0][l].seconds;
      const double sparse_time = found.variants[1][l].seconds;
      const double loss = (sparse ? sparse_time : dense_time) / std::min(dense_time, sparse_time);
      sparse_layers += sparse ? 1 : 0;
      if (loss > worst) std::tie(worst, where) = std::tie(loss, all[l].name);
    }
    std::printf("%2d%% zeros: sparse on %2d; at worst %.2f (%s)\n", percent, sparse_layers, worst,
                where.c_str());
  }
}

void set_up() {
  const mr::thread_pool one{1};
  const network all = resnet50();
  const results dense = race(all, sweep({0}), 1, 3);
  double pass = 0;
  for (std::size_t l = 0; l < all.size(); ++l)
    pass += static_cast<double>(all[l].count) * dense.variants[0][l].seconds;
  std::printf("\nSetting up ResNet-50's 53 layers; a dense pass takes %.0f ms\n", pass * 1e3);
  for (const int percent : {0, 30, 50, 90}) {
    double seconds = 0;
    for (const layer& shape : all) {
      const tensor4 weights = random_weights(shape, percent / 100.0);
      seconds += static_cast<double>(shape.count) *
                 seconds_of([&] { keep(make_layer(shape, weights, one)); });
    }
    std::printf("%2d%% zeros: %4.0f ms, %.1f dense passes\n", percent, seconds * 1e3,
                seconds / pass);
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
}

struct named_case {
  std::string_view name;
  void (*run)();
  bool by_default = true;
};

constexpr named_case cases[] = {
    {"resnet", resnet},        {"stem", stem},       {"masks", masks},   {"mobilenet", mobilenet},
    {"threads", threads},      {"batches", batches}, {"choice", choice}, {"set-up", set_up},
    {"layers", layers, false}, {"avx2", avx2, false}};

}
}

int main(int argc, char** argv) {
  using bench::cases;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::printf("Millrace on %s, NCHW to NCHW, beside oneDNN %s in its own layouts\n",
              std::string{millrace::to_string(millrace::active_isa())}.c_str(),
              bench::onednn_version().c_str());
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
