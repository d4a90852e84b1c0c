// Today's training recipes, which need more than `millrace load` has flags for. recipes.py and
// detection.py have the same steps in torchvision.
#include <iomanip>
#include <iostream>
#include <map>
#include <millrace/formats.hpp>
#include <millrace/load.hpp>
#include <numeric>

#include "private_memory.hpp"
#include "support/measure.hpp"

namespace mr = millrace;

namespace {

struct recipe {
  mr::multi_view<float> views;
  std::size_t batch_size;
  bool has_instances = false;
};

recipe classification() {
  const mr::pipeline steps{mr::random_resized_crop{224},
                           mr::random_flip{},
                           mr::trivial_augment_wide{{.filter = mr::filter::bilinear}},
                           mr::normalize::imagenet(),
                           mr::random_erasing{{.probability = 0.1}},
                           mr::mixup_or_cutmix{mr::mixup{0.2}, mr::cutmix{1}}};
  return {mr::multi_view{steps}, 64};
}

recipe dino() {
  const auto view = [](std::size_t side, mr::interval scale, double blur, double solarize) {
    return mr::pipeline{mr::random_resized_crop{
                            side, {scale.low, scale.high, 3.0 / 4, 4.0 / 3, mr::filter::bicubic}},
                        mr::random_flip{},
                        mr::random_apply{0.8, mr::color_jitter{{0.4, 0.4, 0.2, 0.1}}},
                        mr::random_grayscale{0.2},
                        mr::random_apply{blur, mr::gaussian_blur{{.kernel = 9}}},
                        mr::random_apply{solarize, mr::solarize{128}},
                        mr::normalize::imagenet()};
  };
  mr::multi_view views{view(224, {0.4, 1}, 1, 0), view(224, {0.4, 1}, 0.1, 0.2)};
  return {views.add(view(96, {0.05, 0.4}, 0.5, 0), 8), 32};
}

recipe segmentation() {
  const mr::pipeline steps{mr::scale_jitter{512, {.scale = {0.5, 2}}},
                           mr::random_crop{512, {.pad_if_needed = true}}, mr::random_flip{},
                           mr::normalize::imagenet()};
  return {mr::multi_view{steps}, 16};
}

recipe hflip() {
  const mr::pipeline steps{mr::random_flip{}, mr::sanitize_bounding_boxes{}, mr::to_float{}};
  return {mr::multi_view{steps}, 2, true};
}

recipe multiscale() {
  const mr::random_shortest_size resize{{480, 512, 544, 576, 608, 640, 672, 704, 736, 768, 800},
                                        {.max_size = 1333}};
  const mr::pipeline steps{resize, mr::random_flip{}, mr::sanitize_bounding_boxes{},
                           mr::to_float{}};
  return {mr::multi_view{steps}, 2, true};
}

auto loader_of(const recipe& chosen, const mr::any_source& data, std::size_t samples,
               std::uint64_t epochs) {
  std::vector<std::size_t> first(std::min(samples, data.size()));
  std::iota(first.begin(), first.end(), std::size_t{0});
  return mr::loader{
      mr::subset{data, first},
      chosen.views,
      {.batch_size = chosen.batch_size,
       .epochs = epochs,
       .collate = chosen.has_instances ? mr::collation::ragged : mr::collation::stacked},
      mr::thread_pool{2}};
}

double samples_per_second(const recipe& chosen, mr::epoch_range<float> epoch) {
  return static_cast<double>(epoch.samples()) / bench::seconds_of([&] {
           for (const auto& batch : epoch) {
             bench::keep(batch);
             // Masks are drawn only for a program that asks for them.
             for (std::size_t at = 0; chosen.has_instances && at < batch.size(); ++at) {
               bench::keep(batch.targets(at));
             }
           }
         });
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, recipe (*)()> recipes{{"classification", classification},
                                                    {"dino", dino},
                                                    {"segmentation", segmentation},
                                                    {"hflip", hflip},
                                                    {"multiscale", multiscale}};
  if (argc != 4 || !recipes.contains(argv[1])) {
    std::cerr << "usage: bench_recipes classification|dino|segmentation|hflip|multiscale DATA "
                 "SAMPLES|memory\n";
    return 2;
  }
  const std::string name = argv[1];
  const recipe chosen = recipes.at(name)();
  const mr::any_source data = mr::open_dataset(argv[2]);
  if (std::string_view{argv[3]} != "memory") {
    // With no `epochs`, none of the timed one is made during the untimed one, as for the peers.
    const auto loader = loader_of(chosen, data, std::stoul(argv[3]), 0);
    samples_per_second(chosen, loader.epoch(0));
    std::cout << samples_per_second(chosen, loader.epoch(1)) << '\n';
    return 0;
  }
  const auto loader = loader_of(chosen, data, 4 * chosen.batch_size, 0);
  std::cout << std::fixed << std::setprecision(1) << name << ": private MiB after epoch";
  for (std::uint64_t epoch = 1; epoch <= 50; ++epoch) {
    samples_per_second(chosen, loader.epoch(epoch));
    if (epoch % 10 == 0 || epoch == 2)
      std::cout << "  " << epoch << ": " << bench::private_mebibytes();
  }
  std::cout << '\n';
}
