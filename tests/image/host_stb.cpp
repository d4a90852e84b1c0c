// A host program with an stb_image of its own, set up differently from ours.
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_PNM
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image.h>
#include <stb_image_write.h>

#include "image/samples.hpp"

TEST_CASE("a host's own stb_image and ours do not disturb each other") {
  const std::string file = test::read(test::cat_photo());
  const mr::image before = mr::decode_image(test::as_bytes(file));
  stbi_set_flip_vertically_on_load(1);
  CHECK(test::same_pixels(mr::decode_image(test::as_bytes(file)), before));

  int width = 0;
  int height = 0;
  const auto host_reads = [&](std::string_view bytes) {
    return stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                                 static_cast<int>(bytes.size()), &width, &height, nullptr) != 0;
  };
  CHECK(host_reads("P5 1 1 255\nx"));
  CHECK_FALSE(host_reads(file));

#if !defined(STBI_NO_JPEG) || defined(STBI_ONLY_JPEG) || defined(STBI_NO_STDIO)
  FAIL("the host's macros have changed");
#endif
}

TEST_CASE("the settings of a host's own stb_image_write do not reach ours") {
  const mr::image pixels = test::noise_image({16, 16});
  const std::vector<std::byte> before = mr::stb_encoder{}.encode(pixels, 90);
  stbi_flip_vertically_on_write(1);
  CHECK(mr::stb_encoder{}.encode(pixels, 90) == before);
}
