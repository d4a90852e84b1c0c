// Making and comparing images in tests, and asking Pillow for the right answer.
#ifndef MILLRACE_TESTS_SUPPORT_IMAGES_HPP
#define MILLRACE_TESTS_SUPPORT_IMAGES_HPP

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>

#include "millrace/core/random.hpp"
#include "millrace/image/image.hpp"
#include "support/test.hpp"

namespace test {

inline mr::image noise_image(mr::image_size size, mr::channel_order order = mr::channel_order::rgb,
                             std::uint64_t seed = 0) {
  mr::image result{size, order};
  mr::random_stream random{seed};
  for (std::uint8_t& value : result.values()) value = static_cast<std::uint8_t>(random.next());
  return result;
}

struct image_difference {
  int largest = 0;
  double mean = 0;
  double mean_square = 0;
};

/// Images of different shapes differ by 255.
inline image_difference difference(const mr::image_view& a, const mr::image_view& b) {
  if (a.size() != b.size() || a.order() != b.order()) return {255, 255, 255 * 255};
  image_difference result;
  const auto count = static_cast<double>(a.row_bytes() * a.height());
  for (std::size_t y = 0; y < a.height(); ++y) {
    for (std::size_t i = 0; i < a.row_bytes(); ++i) {
      const int apart = std::abs(a.row(y)[i] - b.row(y)[i]);
      result.largest = std::max(result.largest, apart);
      result.mean += apart / count;
      result.mean_square += apart * apart / count;
    }
  }
  return result;
}

inline bool same_pixels(const mr::image_view& a, const mr::image_view& b) {
  return difference(a, b).largest == 0;
}

/// A folder in which Python scripts run, and through which images pass to and from them.
class pillow : public scratch_folder {
 public:
  /// Reports a skip if Pillow or NumPy is not installed.
  static bool missing() {
    static const bool absent = std::system("/usr/bin/python3 -c 'import PIL, numpy' 2>&-") != 0;
    if (absent) skip("python3-pil or python3-numpy is not installed");
    return absent;
  }

  /// The script has `Image`, `np`, `take(name)`, `give(name, image)` and `resize`.
  void run(std::string_view script) const {
    constexpr std::string_view prelude = R"(
import numpy as np
from PIL import Image
def take(name):
    return Image.open(f'{name}.pixels')
def give(name, image):
    image.save(f'{name}.pixels', 'PPM')
def resize(image, size, kind=Image.BILINEAR):
    if int(Image.__version__.split('.')[0]) >= 13:  # It may take the two passes in the other order.
        image = image.resize((size[0], image.height), kind)
    return image.resize(size, kind)
)";
    write(path() / "script.py", std::string{prelude} + std::string{script});
    REQUIRE(std::system(("cd '" + path().string() + "' && /usr/bin/python3 script.py").c_str()) ==
            0);
  }

  void give(const std::string& name, const mr::image& pixels) const {
    std::string file = mr::detail::concat(pixels.channels() == 1 ? "P5 " : "P6 ",
                                          pixels.size().width, " ", pixels.size().height, " 255\n");
    file.append(pixels.values().begin(), pixels.values().end());
    write(path() / (name + ".pixels"), file);
  }

  [[nodiscard]] mr::image take(const std::string& name) const {
    std::istringstream file{read(path() / (name + ".pixels"))};
    std::string magic;
    mr::image_size size;
    int white = 0;
    file >> magic >> size.width >> size.height >> white;
    REQUIRE_MESSAGE(white == 255, name);
    mr::image pixels{size, magic == "P5" ? mr::channel_order::gray : mr::channel_order::rgb};
    file.ignore().read(reinterpret_cast<char*>(pixels.values().data()),
                       std::ssize(pixels.values()));
    return pixels;
  }
};

}  // namespace test

#endif  // MILLRACE_TESTS_SUPPORT_IMAGES_HPP
