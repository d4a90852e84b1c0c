// Training data for detection: COCO's boxes through a mosaic, and answers back to the photo.
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <millrace/coco.hpp>
#include <millrace/dataset.hpp>
#include <millrace/load.hpp>

namespace mr = millrace;

int main() {
  const auto photos =
      mr::prepare(mr::coco{"examples/annotations/boxes.json", {.root = "examples/data"}},
                  {.resize = mr::resize::longer_side(320)});

  // As in YOLO: four photos in an image of twice the size, which is then scaled, shifted and cut.
  const mr::pipeline steps{mr::mosaic{640},
                           mr::random_affine{{.translate = {0.05, 0.05},
                                              .scale = {0.5, 1},
                                              .filter = mr::filter::bilinear,
                                              .fill = 114}},
                           mr::center_crop{320}, mr::random_flip{}, mr::normalize{0, 1}};
  const mr::loader training{
      photos, steps, {.batch_size = 6, .targets = {.min_box_side = 2, .min_box_visible = 0.1}}};

  std::size_t found = 0;
  for (const auto& batch : training.epoch(0)) {
    // One tensor has the boxes of all images. Each row starts with its image's place in the batch.
    for (std::size_t row = 0; row < batch.boxes.shape(0); ++row, ++found) {
      const auto label = static_cast<std::size_t>(batch.box_labels(row));
      std::cout << "image " << batch.boxes(row, 0) << ": " << photos.schema().classes.at(label)
                << " from (" << batch.boxes(row, 1) << ", " << batch.boxes(row, 2) << ") to ("
                << batch.boxes(row, 3) << ", " << batch.boxes(row, 4) << ")\n";
    }
    const auto picture = std::filesystem::temp_directory_path() / "millrace-boxes.png";
    mr::write_png(picture, mr::preview(batch, mr::normalize{0, 1}));
    std::cout << "See " << picture.native() << '\n';
  }

  // To score a detector, take its boxes back to the original file, from before `prepare` resized.
  const mr::loader scoring{photos, mr::pipeline{mr::resize::pad_to_fit(256)}, {}, mr::sequential{}};
  const auto batch = scoring.epoch(0).next().value();
  const mr::affine_map back = batch.geometry[0].matrix().inverse();
  const mr::point corner = back.map({batch.boxes(0, 1), batch.boxes(0, 2)});
  std::cout << "The first box starts at (" << corner.x << ", " << corner.y << ") of a photo of "
            << batch.geometry[0].source << '\n';
  return found > 0 && batch.geometry[0].source == mr::image_size{451, 300} ? 0 : 1;
}
