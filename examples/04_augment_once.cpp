// Augmenting once: decode, crop and flip before training, and get the same batches from the result.
#include <iostream>
#include <millrace/dataset.hpp>
#include <millrace/load.hpp>

namespace mr = millrace;

int main() {
  const mr::content_cache cache;
  const auto photos = mr::prepare(mr::image_folder{"examples/data"}, {}, cache);
  const mr::pipeline steps{mr::random_resized_crop{96}, mr::random_flip{},
                           mr::normalize::imagenet(), mr::mixup{0.2}};

  // Stores three results of the uint8 steps, here the crop and the flip, for each photo.
  const auto stored = mr::augment(photos, steps, {.copies = 3, .seed = 7}, cache);
  std::cout << stored.stored_bytes() << " bytes, "
            << (stored.reused() ? "found in the cache\n" : "newly made\n");

  // What is left for the loader is to normalise and to mix.
  const mr::loader replayed{stored, steps.finishing_part(), {.seed = 7}};
  const mr::loader live{photos, steps, {.seed = 7}};

  // The price: from epoch 3 on, the same three views come round again.
  for (std::uint64_t epoch = 0; epoch < 4; ++epoch) {
    const auto from_file = *replayed.epoch(epoch).next();
    const bool same = from_file.images == live.epoch(epoch).next()->images;
    std::cout << "epoch " << epoch << " reads copy " << epoch % 3 << ", mixes with weight "
              << from_file.mix_weight << ", and " << (same ? "equals" : "differs from")
              << " live augmentation\n";
    if (same != (epoch < 3)) return 1;
  }
}
