// Images without a dataset: decode a photo, resize it, and make a model's input from a camera
// frame.
#include <cstddef>
#include <filesystem>
#include <iostream>
#include <millrace/image.hpp>
#include <millrace/load/transforms.hpp>
#include <vector>

namespace mr = millrace;

// A transform of your own is any callable on a canvas. This one is fused with the steps around it.
void keep_upper_half(mr::canvas& picture) {
  picture.crop({0, 0, picture.size().width, picture.size().height / 2});
}

int main() {
  // The format is told by the content, and the result is upright RGB whatever the file holds.
  const mr::image cat = mr::read_image("examples/data/everyday/cat.jpg");
  std::cout << "decoded: " << cat.size() << '\n';

  // One number is the shorter side. The pixels are the same as Pillow's.
  std::cout << "shorter side 128: " << mr::resize{128}(cat).size() << '\n';

  const mr::image boxed = mr::resize::pad_to_fit(224, {.filter = mr::filter::bicubic})(cat);
  const auto picture = std::filesystem::temp_directory_path() / "millrace-cat.png";
  mr::write_png(picture, boxed);
  std::cout << "padded to " << boxed.size() << ": " << picture.string() << '\n';

  // A view describes memory that is yours: a camera's buffer, or an OpenCV matrix.
  const mr::image_view frame{cat.values().data(), cat.size(), mr::channel_order::rgb,
                             /*pitch=*/cat.size().width * 3};

  // All four steps are one pass over the part of the frame that is kept. Only the first frame
  // allocates.
  const mr::pipeline to_input{keep_upper_half, mr::resize{256}, mr::center_crop{224},
                              mr::normalize::imagenet()};
  std::vector<float> input(std::size_t{3} * 224 * 224);
  const mr::crop_geometry geometry = to_input(frame, input);

  // The geometry carries boxes and key points along.
  const mr::point eye = geometry.map({172, 114});
  std::cout << "the cat's eye is now at (" << eye.x << ", " << eye.y << ")\n";

  try {
    static_cast<void>(mr::read_image("examples/data/README.md"));
  } catch (const mr::error& refusal) {
    std::cout << refusal.what() << '\n';
  }
}
