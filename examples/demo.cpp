// usage: demo [IMAGES]. The main job: photos to cached records to batches to a sparse convolution.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <millrace/conv.hpp>
#include <millrace/dataset.hpp>
#include <millrace/load.hpp>
#include <string>
#include <vector>

namespace mr = millrace;

namespace {

constexpr std::size_t batch_size = 16;

class stopwatch {
 public:
  [[nodiscard]] double milliseconds() const {
    return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start_}
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

mr::prepared_dataset prepare_photos(const char* folder) {
  const stopwatch time;
  auto photos = mr::prepare(mr::image_folder{folder}, {.resize = mr::resize{256}});
  std::printf("prepare   %8.1f ms  %zu photos: %zu decoded, %zu reused from the cache\n",
              time.milliseconds(), photos.size(), photos.report().decoded, photos.report().reused);
  return photos;
}

// Returns the last batch. A small folder is drawn from again and again, with new crops.
mr::tensor<float, 4> load_batches(const mr::prepared_dataset& photos) {
  constexpr std::size_t draws = 32 * batch_size;
  const mr::pipeline steps{mr::random_resized_crop{224}, mr::random_flip{},
                           mr::normalize::imagenet()};
  const mr::weighted evenly{std::vector<double>(photos.size(), 1), draws};
  const mr::loader loader{photos, steps, {.batch_size = batch_size, .seed = 1}, evenly};

  const stopwatch time;
  mr::tensor<float, 4> last;
  for (const auto& batch : loader.epoch(0)) {
    if (batch.state.consumed == draws) last = batch.images;
  }
  std::printf(
      "load      %8.1f ms  %zu shuffled, cropped and normalised 224x224 images, %.0f a second\n",
      time.milliseconds(), draws, draws / time.milliseconds() * 1e3);
  return last;
}

void convolve(const mr::tensor<float, 4>& images) {
  auto weights = mr::tensor<float, 4>::from_shape({64, 3, 7, 7});
  mr::random_stream random{1};
  for (float& weight : weights.storage()) weight = static_cast<float>(random.uniform(-1, 1));

  std::printf(
      "convolve  ResNet-50's first layer (3 to 64 channels, 7x7, stride 2) on a batch of %zu\n",
      batch_size);
  mr::tensor<float, 4> features;
  double dense = 0;
  for (const int percent : {0, 50, 70, 90, 98}) {
    mr::prune(weights, percent / 100.0);
    const mr::conv2d stem{weights, {.stride = 2, .padding = 3}, mr::relu{}};
    double best = 1e9;
    for (int call = 0; call < 10; ++call) {
      const stopwatch time;
      stem(images, features);
      best = std::min(best, time.milliseconds());
    }
    if (percent == 0) dense = best;
    const std::string kernel{to_string(stem.plan(images.shape()).kernel)};
    std::printf("          %8.1f ms  %2d%% zeros, %-6s kernel, %.1fx\n", best, percent,
                kernel.c_str(), dense / best);
  }
}

}

int main(int argc, char** argv) {
  try {
    std::printf("Millrace on %s, with %zu threads\n",
                std::string{to_string(mr::active_isa())}.c_str(), mr::available_cores());
    convolve(load_batches(prepare_photos(argc > 1 ? argv[1] : "examples/data")));
  } catch (const mr::error& failure) {
    std::fprintf(stderr, "demo: %s\n", failure.what());
    return 1;
  }
}
