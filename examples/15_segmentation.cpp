// Training data for segmentation: each mask goes wherever its image goes.
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <map>
#include <millrace/dataset.hpp>
#include <millrace/load.hpp>

namespace mr = millrace;

int main() {
  // A mask is a PNG of class indices, at its photo's path in another folder.
  const auto photos =
      mr::prepare(mr::image_folder{"examples/data", {.masks = "examples/annotations/masks"}});

  // Steps that move pixels move the mask too, by nearest. Steps that change colours leave it alone.
  const mr::pipeline steps{mr::scale_jitter{256, {.scale = {0.5, 2}}},
                           mr::random_crop{256, {.pad_if_needed = true}},
                           mr::random_rotation{10, {.filter = mr::filter::bilinear}},
                           mr::random_flip{},
                           mr::color_jitter{{.brightness = 0.3, .contrast = 0.3}},
                           mr::normalize::imagenet()};
  const mr::loader loader{photos, steps, {.batch_size = 6, .seed = 1}};

  std::map<std::int32_t, std::size_t> pixels;
  for (const auto& batch : loader.epoch(0)) {
    for (const std::int32_t index : batch.masks) ++pixels[index];  // Samples, height, width.

    const auto picture = std::filesystem::temp_directory_path() / "millrace-segmentation.png";
    mr::write_png(picture, mr::preview(batch));
    std::cout << "See " << picture.native() << '\n';
  }

  // Padding and the corners that rotation uncovers hold 255: give your loss that index to ignore.
  for (const auto& [index, count] : pixels) std::cout << index << ": " << count << " pixels\n";
  const bool invents_none = pixels.upper_bound(6) == pixels.find(255);
  return invents_none && pixels.size() > 3 ? 0 : 1;
}
