// A training feed: batches made while the model computes, with a transform of your own, and a
// checkpoint that resumes mid-epoch.
#include <cstdint>
#include <iostream>
#include <millrace/dataset.hpp>
#include <millrace/load.hpp>

namespace mr = millrace;

// Many threads call a transform. Its draws repeat with the seed, since they come from `random`.
struct random_solarize {
  std::uint8_t threshold = 128;

  void operator()(mr::canvas& picture, mr::random_stream& random) const {
    if (!random.chance(0.2)) return;
    const mr::mutable_image_view pixels = picture.pixels();
    for (std::size_t y = 0; y < pixels.height(); ++y) {
      for (std::uint8_t& level : pixels.row(y)) {
        if (level >= threshold) level = 255 - level;
      }
    }
  }
};

int main() {
  const auto photos = mr::prepare(mr::image_folder{"examples/data"});
  const mr::pipeline steps{mr::random_resized_crop{224}, mr::random_flip{}, random_solarize{},
                           mr::normalize::imagenet()};

  // Saying how many epochs will run lets the loader start each during the last step of the one
  // before.
  const mr::loader loader{photos, steps, {.batch_size = 4, .seed = 1, .epochs = 2}};
  for (std::uint64_t epoch = 0; epoch < 2; ++epoch) {
    for (const auto& batch : loader.epoch(epoch)) {
      const auto [count, channels, height, width] = batch.images.shape();  // Float32, NCHW.
      std::cout << "epoch " << epoch << ": " << count << " images of " << channels << 'x' << height
                << 'x' << width << ", the first of class "
                << photos.schema().classes.at(static_cast<std::size_t>(batch.labels(0)))
                << (batch.geometry[0].flipped_horizontally ? ", mirrored\n" : "\n");
    }
  }
  std::cout << loader.times() << "\n\n";

  // Each batch carries the state after it. Save that with the model's weights.
  const std::string checkpoint = loader.epoch(1).next()->state.to_string();
  std::cout << checkpoint << '\n';

  // The job comes back on two ranks with another batch size, and gets just what it has not seen.
  std::size_t left = 0;
  for (std::size_t rank = 0; rank < 2; ++rank) {
    const mr::loader resumed{photos, steps, {.batch_size = 1, .seed = 1, .rank = rank, .world = 2}};
    for (const auto& batch : resumed.resume(mr::loader_state::parse(checkpoint))) {
      std::cout << "rank " << rank << " gets sample " << batch.indices(0) << '\n';
      left += batch.size() - batch.padding;
    }
  }
  return left == photos.size() - 4 ? 0 : 1;
}
