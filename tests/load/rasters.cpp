#include <cmath>

#include "painted.hpp"
#include "support/images.hpp"

namespace {

/// Any values, in three channels.
template <class T>
std::vector<T> raster_noise(mr::image_size size) {
  mr::random_stream random{3};
  std::vector<T> values(3 * size.area());
  for (T& value : values) value = static_cast<T>(random.uniform(0, 255));
  return values;
}

template <class T>
std::vector<T> values_of_raster(const mr::raster_view& planes, mr::layout order = mr::layout::chw) {
  std::vector<T> values(planes.bytes() / sizeof(T));
  mr::write_raster(planes, values.data(), order);
  return values;
}

void move_canvas_about(mr::canvas& picture, mr::filter kind) {
  picture.crop({3, 2, 41, 29});
  picture.flip_horizontally();
  picture.flip_vertically();
  picture.resize({27, 35}, kind);
  picture.pad({4, 1, 9, 2}, {}, mr::padding_mode::reflect);
  picture.warp({0.9, 0.3, -2, -0.3, 0.9, 7}, {37, 33}, kind);
}

}  // namespace

TEST_CASE("a uint8 raster moves as the same pixels do in an image") {
  const mr::image_size size{50, 36};
  const auto values = raster_noise<std::uint8_t>(size);
  const auto planes = mr::raster_view::of(values.data(), mr::element_type::uint8, size, 3);
  const auto pixels = values_of_raster<std::uint8_t>(planes, mr::layout::hwc);
  for (const mr::filter kind : {mr::filter::nearest, mr::filter::bilinear}) {
    mr::canvas picture;
    picture.open({pixels.data(), size, mr::channel_order::rgb});
    picture.follow_raster(planes);
    move_canvas_about(picture, kind);
    const auto found = values_of_raster<std::uint8_t>(picture.followed_raster(0), mr::layout::hwc);
    const mr::image wanted = picture.to_image();
    REQUIRE(found.size() == wanted.values().size());
    // An image is rounded between the two passes of a resize, and a raster only after both.
    const int within = kind == mr::filter::nearest ? 0 : 2;
    CHECK(std::equal(found.begin(), found.end(), wanted.values().begin(),
                     [&](int one, int other) { return std::abs(one - other) <= within; }));
  }
}

TEST_CASE("a raster of floats has the same bits on every instruction set") {
  const mr::image_size size{50, 36};
  const auto values = raster_noise<float>(size);
  std::vector<float> first;
  test::on_each_isa([&] {
    mr::canvas picture;
    picture.open(mr::raster_view::of(values.data(), mr::element_type::float32, size, 3));
    move_canvas_about(picture, mr::filter::bilinear);
    const auto found = values_of_raster<float>(picture.planes());
    if (first.empty()) first = found;
    CHECK(found == first);
  });
}

TEST_CASE("half floats are the nearest to float32's values on every instruction set") {
  const mr::pipeline steps{mr::center_crop{47}, mr::normalize::imagenet()};
  const auto load = [&](mr::element_type type) {
    return mr::loader{test::painted_source{}, steps, {.float_type = type}, mr::serial{}}
        .epoch(0)
        .next()
        .value();
  };
  const auto exact = load(mr::element_type::float32);
  test::on_each_isa([&] {
    const auto batch = load(mr::element_type::bfloat16);
    CHECK(batch.images.size() == 0);
    const auto bits = batch.images_as<std::uint16_t>().images;
    REQUIRE(bits.size() == exact.images.size());
    CHECK(std::equal(bits.data(), bits.data() + bits.size(), exact.images.data(),
                     [](std::uint32_t half, float wanted) {
                       return std::abs(std::bit_cast<float>(half << 16U) - wanted) <=
                              std::ldexp(1.0F, std::ilogb(wanted) - 8);
                     }));
    test::check_error(mr::errc::mismatch, {"bfloat16"}, [&] { return batch.image(0); });
  });
}

TEST_CASE("augmenting stores the rasters that the loader would give") {
  const test::scratch_folder folder;
  const mr::any_source data = test::painted_rasters{};
  const mr::pipeline steps{mr::random_resized_crop{20}, mr::random_flip{}};
  const auto stored = mr::augment(data, steps, {}, mr::content_cache{{.folder = folder / "cache"}});
  const auto live = mr::loader{data, steps}.epoch(0).next().value();
  const auto kept = mr::loader{stored}.epoch(0).next().value();
  CHECK(kept.raster<std::uint16_t>("fine").images == live.raster<std::uint16_t>("fine").images);
  CHECK(kept.raster<float>("same").images == live.raster<float>("same").images);
  test::check_error(mr::errc::mismatch, {"uint16"}, [&] { return live.raster<float>("fine"); });
}
