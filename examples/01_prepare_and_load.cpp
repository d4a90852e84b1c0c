// From a folder of photos to batches. Run it twice: the second time, nothing is decoded.
#include <iostream>
#include <millrace/dataset.hpp>
#include <millrace/load.hpp>

namespace mr = millrace;

int main(int argc, char** argv) {
  // Each subfolder is a class. For a CSV file or a "path label" list, use mr::manifest{path}.
  const mr::image_folder photos{argc > 1 ? argv[1] : "examples/data"};
  const mr::split_lists sides = mr::split(photos, {.validation_share = 0.33, .seed = 1});

  // Decoding and shrinking are done once for each photo, and kept under $XDG_CACHE_HOME.
  const mr::content_cache cache;
  const mr::prepare_options options{.resize = mr::resize::shorter_side(160)};
  const mr::prepared_dataset train = mr::prepare(sides.train, options, cache);
  std::cout << train.size() << " photos to train on, of which " << train.report().decoded
            << " had to be decoded; " << sides.validation.size() << " held out\n";

  // What is random is done afresh in each epoch, by worker threads, ahead of the loop.
  const mr::loader loader{train,
                          mr::pipeline{mr::random_resized_crop{128, 128}, mr::random_flip{}},
                          {.batch_size = 2, .seed = 1}};
  for (const auto& batch : loader.epoch(0)) {
    std::cout << "a batch of " << batch.images.shape(0) << " images:";  // An xtensor, NCHW.
    for (const auto label : batch.labels) {
      std::cout << ' ' << train.schema().classes.at(static_cast<std::size_t>(label));
    }
    std::cout << '\n';
  }
}
