// Instance masks, between Python's forms and the bytes that a record holds.
#include "values.hpp"

namespace binding {
namespace {

/// From a uint8 array, a list of polygons, or (height, width, counts) with a list or text as
/// counts.
mr::segmentation segmentation_of(nb::handle given) {
  if (nb::isinstance<nb::list>(given)) return nb::cast<mr::polygon_list>(given);
  if (!nb::isinstance<nb::tuple>(given)) {
    const auto pixels = nb::cast<array_in<std::uint8_t, nb::ndim<2>>>(given, false);
    return mr::mask_from_pixels({pixels.data(), pixels.size()}, {pixels.shape(1), pixels.shape(0)});
  }
  const mr::image_size size{nb::cast<std::size_t>(given[1]), nb::cast<std::size_t>(given[0])};
  if (nb::isinstance<nb::str>(given[2])) {
    return mr::parse_run_lengths(nb::cast<std::string>(given[2]), size);
  }
  return mr::run_lengths{size, nb::cast<std::vector<std::uint32_t>>(given[2])};
}

nb::bytes pack_masks(const nb::list& given, std::size_t height, std::size_t width) {
  std::vector<mr::instance_mask> masks;
  for (const nb::handle each : given) {
    masks.push_back(mr::mask_from_segmentation(segmentation_of(each), {width, height}));
  }
  const std::vector<std::byte> bytes = mr::encode_instance_masks(masks, {width, height});
  return nb::bytes(bytes.data(), bytes.size());
}

/// The upright height and width of an image file.
nb::tuple size_of_image(const nb::bytes& file) {
  const mr::builtin_decoder codec;
  mr::canvas picture;
  picture.open(bytes_of(file), codec);
  return nb::make_tuple(picture.size().height, picture.size().width);
}

}  // namespace

nb::object drawn_masks(std::span<const mr::instance_mask> masks, mr::image_size size) {
  if (size.area() > mr::decode_options{}.max_pixels) {
    mr::detail::fail(mr::errc::limit_exceeded, "instance masks of ", size,
                     " are too large to draw");
  }
  auto pixels = std::make_unique<std::vector<std::uint8_t>>(masks.size() * size.area());
  std::uint8_t* const first = pixels->data();
  for (std::size_t at = 0; at < masks.size(); ++at) {
    mr::draw_mask(masks[at], first + at * size.area(), size);
  }
  return array(first, {masks.size(), size.height, size.width}, owner_of(std::move(pixels)));
}

void bind_instances(nb::module_& module) {
  module.def("pack_masks", pack_masks);
  module.def("size_of_image", size_of_image);
}

}  // namespace binding
