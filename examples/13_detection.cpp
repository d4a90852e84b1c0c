// From a photo, through a detector, to a picture with its boxes drawn.
// usage: 13_detection [MODEL.onnx PHOTO [PICTURE.png]]
// The model is any with YOLOv8's conventions: an input of a fixed size, from 0 to 1, and an output
// of (1, 4 + classes, candidates), whose first four rows are each box's centre and size in pixels.
#include <filesystem>
#include <iostream>
#include <millrace/load/transforms.hpp>
#include <millrace/onnx.hpp>
#include <vector>

namespace mr = millrace;

// Stands in for a trained model. Each cell of a grid is a candidate, scored by its brightness.
mr::graph bright_spot_detector() {
  constexpr std::size_t cells = 80;
  auto boxes = mr::tensor<float, 4>({1, 4, cells, cells}, 28.0F);
  for (std::size_t y = 0; y < cells; ++y) {
    for (std::size_t x = 0; x < cells; ++x) {
      boxes(0, 0, y, x) = static_cast<float>(8 * x + 4);
      boxes(0, 1, y, x) = static_cast<float>(8 * y + 4);
    }
  }
  mr::graph made{{1, 3, 8 * cells, 8 * cells}};
  const auto brightness = made.conv(mr::graph::input(), mr::tensor<float, 4>({1, 3, 8, 8}, 0.05F),
                                    mr::tensor<float, 1>{-6}, {.stride = 8});
  made.add_output(
      made.reshape(made.concat({made.constant(boxes), made.sigmoid(brightness)}), {1, 5, -1}));
  return made;
}

void draw(const mr::mutable_image_view& picture, const mr::detection& box) {
  for (std::size_t y = 0; y < picture.height(); ++y) {
    for (std::size_t x = 0; x < picture.width(); ++x) {
      const auto across = static_cast<float>(x);
      const auto down = static_cast<float>(y);
      const float inset =
          std::min({across - box.left, box.right - across, down - box.top, box.bottom - down});
      if (std::abs(inset) < 1)
        std::ranges::copy(std::array<std::uint8_t, 3>{0, 255, 0}, picture.at(x, y));
    }
  }
}

int main(int argc, char** argv) {
  const mr::network net{argc > 2 ? mr::read_onnx(argv[1]) : bright_spot_detector()};
  mr::image photo = mr::read_image(argc > 2 ? argv[2] : "examples/data/space/galaxies.jpg");

  // The photo keeps its proportions, and `where` says how it lies in the input.
  const mr::image_size size{net.input_shape().at(3), net.input_shape().at(2)};
  const mr::pipeline to_input{mr::resize::pad_to_fit(size, {.fill = 114}), mr::normalize{0, 1}};
  auto input = mr::tensor<float, 4>::from_shape({1, 3, size.height, size.width});
  const mr::crop_geometry where = to_input(photo, input);
  const auto scale = static_cast<float>(where.width / static_cast<double>(size.width));

  mr::tensor<float, 3> output;
  net(input, output);
  std::vector<mr::detection> candidates;
  for (std::size_t i = 0; i < output.shape(2); ++i) {
    const float x = static_cast<float>(where.left) + scale * output(0, 0, i);
    const float y = static_cast<float>(where.top) + scale * output(0, 1, i);
    const float across = scale * output(0, 2, i) / 2;
    const float down = scale * output(0, 3, i) / 2;
    for (std::size_t row = 4; row < output.shape(1); ++row) {
      candidates.push_back(
          {x - across, y - down, x + across, y + down, output(0, row, i), row - 4});
    }
  }

  // Neighbouring candidates find the same thing, and the best of each cluster stands for it.
  const auto found = mr::non_max_suppression(candidates, {.min_score = 0.5F, .max_overlap = 0.2F});
  for (const mr::detection& box : found) {
    std::cout << "class " << box.label << " at (" << box.left << ", " << box.top
              << "): " << box.score << '\n';
    draw(photo.view(), box);
  }
  const std::filesystem::path path =
      argc > 3 ? argv[3] : std::filesystem::temp_directory_path() / "millrace-boxes.png";
  mr::write_png(path, photo);
  std::cout << found.size() << " boxes are drawn in " << path.native() << '\n';
  return found.empty() ? 1 : 0;
}
